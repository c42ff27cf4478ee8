"""Findings and errors, with the buttons that mend them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import Finding, Fix, UserError
from engine.study.titles import without_keys
from gui.core import theme
from gui.widgets.buttons import button, icon_button
from gui.widgets.flow import FlowLayout
from gui.widgets.icon_label import IconLabel
from gui.widgets.text import Label, clear_layout

SEVERITY_COLOURS = {"leak": "bad", "error": "bad", "warning": "warning", "info": "accent", "good": "good"}
"""Each severity's name in `Colours`, gravest first. Its icon has the severity's own name."""

_LONG_WORD = re.compile(r"(?<!\S)\S*[,;|]\S{25,}")
"""Such as a whole line of a file. It would be cut off, unless it has places to break at."""

Action = tuple[str, Callable[[], object]]


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(SEVERITY_COLOURS).index(finding.severity))


class Notice(QFrame):
    def __init__(
        self, severity: str, message: str, actions: Sequence[Action] = (), on_close: Callable[[], object] | None = None
    ) -> None:
        """Study keys are shown as their controls' labels, except in a banner, which may be about a study file."""
        super().__init__()
        message = message if on_close else without_keys(message)
        self.setProperty("notice", severity)
        self.setAccessibleName(f"{severity}: {message}")
        self.label = Label(_LONG_WORD.sub(lambda word: re.sub(r"(?<=[,;|])", "\u200b", word[0]), message))
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(80)
        self.body = body = QVBoxLayout()
        body.setSpacing(6)
        body.addWidget(self.label)
        # A notice that can be closed spans the window, and has room for its buttons beside its text.
        buttons = QHBoxLayout() if on_close else FlowLayout()
        for text, on_click in actions:
            buttons.addWidget(button(text, on_click))
        row = QHBoxLayout(self)
        row.setContentsMargins(10, theme.GAP, 10, theme.GAP)
        row.setSpacing(theme.GAP)
        level = Qt.AlignmentFlag.AlignVCenter if on_close else Qt.AlignmentFlag.AlignTop
        row.addWidget(IconLabel(severity, SEVERITY_COLOURS[severity]), 0, level)
        row.addLayout(body, 1)
        if actions:
            (row if on_close else body).addLayout(buttons)
        if on_close:
            close = icon_button("remove", "Dismiss", on_close)
            close.setStyleSheet("padding: 0")
            row.addWidget(close, 0, level)


class Notices(QWidget):
    """An error, then findings, gravest first. It takes no room while it has none."""

    def __init__(self, on_fix: Callable[[Fix], object] | None = None, most: int = 4) -> None:
        super().__init__()
        self._on_fix, self._most = on_fix, most
        self._shown: tuple[list[Finding], UserError | None] = [], None
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(6)
        self.hide()

    @property
    def messages(self) -> list[str]:
        findings, error = self._shown
        return [str(error)] * bool(error) + [finding.message for finding in findings]

    def show_all(self, findings: Iterable[Finding] = (), error: UserError | None = None) -> None:
        shown = gravest_first(findings), error
        if shown != self._shown:
            self._shown = shown
            self._fill(self._most)

    def show_error(self, error: UserError | None) -> None:
        self.show_all((), error)

    def _fill(self, most: int) -> None:
        findings, error = self._shown
        clear_layout(self._column)
        if error:
            self._column.addWidget(Notice("error", str(error), self._actions(error.fixes)))
        for finding in findings[:most]:
            self._column.addWidget(Notice(finding.severity, finding.message, self._actions(finding.fixes)))
        if len(findings) > most:
            more = button(f"Show more ({len(findings) - most:,} left)", partial(self._fill, most + 20), "link")
            self._column.addWidget(more, 0, Qt.AlignmentFlag.AlignLeft)
        self._show_if_any()

    def _show_if_any(self) -> None:
        # Without a parent it would show as a window of its own.
        self.setVisible(self.parentWidget() is not None and any(self._shown))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ParentChange:
            self._show_if_any()
        super().changeEvent(event)

    def _actions(self, fixes: Sequence[Fix]) -> list[Action]:
        return [(fix.label, partial(self._on_fix, fix)) for fix in fixes] if self._on_fix else []

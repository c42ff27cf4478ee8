"""The holdout's state as the ledger has it, always in view."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QToolButton

from engine.workflow.seal import status_of
from gui.core import theme
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.text import plain_tip

if TYPE_CHECKING:
    from engine.ledger.openings import HoldoutStatus

_ICONS = {
    "none": ("unlock", "baseline"),
    "sealed": ("lock", "good"),
    "opened": ("unlock", "warning"),
    "damaged": ("warning", "bad"),
}


class HoldoutBadge(QToolButton):
    known = Signal(bool)
    """Whether there is a state to show."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._asking = Task(self)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.clicked.connect(lambda: document.go_to("holdout"))
        for signal in (document.prepared_changed, document.holdout_changed, document.run_changed):
            signal.connect(self._ask)
        self._ask()

    def event(self, event: QEvent) -> bool:
        # Another window or a command may have opened it meanwhile.
        if event.type() == QEvent.Type.WindowActivate:
            self._ask()
        return super().event(event)

    def _ask(self) -> None:
        if prepared := self._document.prepared:
            self._asking.start(partial(status_of, prepared), self._show)
        else:
            self._asking.cancel()
            self._show(None)

    def _show(self, status: HoldoutStatus | None) -> None:
        self.known.emit(status is not None)
        if status:
            self.setText(status.title)
            self.setToolTip(plain_tip(status.detail))
            self.setIcon(theme.icon(*_ICONS[status.state]))

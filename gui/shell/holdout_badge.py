"""The holdout's state as the ledger has it, always in view."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QToolButton

from engine.core.progress import Progress
from engine.splits.prepared import PreparedStudy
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
            self._asking.start(partial(_status, prepared), self._show)
        else:
            self._asking.cancel()
            self._show(None)

    def _show(self, holdout_status: HoldoutStatus | None) -> None:
        self.setEnabled(holdout_status is not None)
        self.setText(holdout_status.title if holdout_status else "Holdout")
        self.setToolTip(plain_tip(holdout_status.detail if holdout_status else ""))
        self.setIcon(theme.icon(*_ICONS[holdout_status.state if holdout_status else "sealed"]))


def _status(prepared: PreparedStudy, _: Progress) -> HoldoutStatus:
    from engine.ledger.openings import holdout_status

    return holdout_status(prepared.table, prepared.study, prepared.plan)

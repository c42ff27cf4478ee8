"""The holdout's state as the ledger has it, always in view."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QToolButton

from engine.setup import Setup
from engine.watch import Watch
from gui import theme
from gui.document import Document
from gui.tasks import Task
from gui.widgets.text import plain_tip

if TYPE_CHECKING:
    from engine.records.ledger import Standing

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
        for signal in (document.setup_changed, document.holdout_changed, document.run_changed):
            signal.connect(self._ask)
        self._ask()

    def event(self, event: QEvent) -> bool:
        # Another window or a command may have opened it meanwhile.
        if event.type() == QEvent.Type.WindowActivate:
            self._ask()
        return super().event(event)

    def _ask(self) -> None:
        if setup := self._document.setup:
            self._asking.start(partial(_standing, setup), self._show)
        else:
            self._asking.cancel()
            self._show(None)

    def _show(self, standing: Standing | None) -> None:
        self.setEnabled(standing is not None)
        self.setText(standing.title if standing else "Holdout")
        self.setToolTip(plain_tip(standing.detail if standing else ""))
        self.setIcon(theme.icon(*_ICONS[standing.state if standing else "sealed"]))


def _standing(setup: Setup, _: Watch) -> Standing:
    from engine.records.ledger import standing

    return standing(setup.table, setup.study, setup.plan)

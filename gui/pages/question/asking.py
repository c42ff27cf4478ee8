"""What the page shows while the target, or the time at which it is known, is still to be chosen."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError
from gui.core import theme
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.flow import FlowLayout
from gui.widgets.text import Label, clear_layout

_HELP = {
    "target.column": "The likeliest columns come first. The list on the left has them all.",
    "target.horizon": "A model may learn only from outcomes known at the time. Set any other wait on the left.",
}


class Asking(QWidget):
    def __init__(self, document: Document, on_answer: Callable[[Fix], object]) -> None:
        super().__init__()
        self._document, self._on_answer = document, on_answer
        self._shown: UserError | None = None
        self.question, self._help, self._answers = Label(kind="lead"), Label(kind="muted"), FlowLayout()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addWidget(self.question)
        column.addWidget(self._help)
        column.addLayout(self._answers)
        column.addStretch()

    def refresh(self) -> None:
        error = self._document.error_under("target")
        if error is self._shown:
            return
        self._shown = error
        # What follows the question names the keys, for those who write study files.
        self.question.setText("".join(str(error or "").rpartition("?")[:2]) or str(error or ""))
        self._help.setText(_HELP.get(error.key, "") if error else "")
        clear_layout(self._answers)
        for fix in error.fixes if error else ():
            self._answers.addWidget(button(fix.label, partial(self._on_answer, fix)))

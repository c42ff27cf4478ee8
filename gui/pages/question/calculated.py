"""The list of the study's calculated columns."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from gui.state.document import Document
from gui.widgets.buttons import button, icon_button
from gui.widgets.text import Label, clear_layout, plain_tip


class CalculatedColumns(QWidget):
    edit_wanted = Signal(object)
    """A column's name, or None for a new one."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: dict[str, str] = {}
        self._rows = QVBoxLayout()
        add = button("Calculate a column", lambda: self.edit_wanted.emit(None), "link", "add")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(Label("Calculated columns", "heading"))
        column.addWidget(Label("To predict, to build on, or to test as a rule.", "muted"))
        column.addLayout(self._rows)
        column.addWidget(add, 0, Qt.AlignmentFlag.AlignLeft)

    def refresh(self) -> None:
        columns = self._document.study.columns if self._document.study else {}
        if columns == self._shown:
            return
        self._shown = columns
        clear_layout(self._rows)
        for name, formula in columns.items():
            label, row = Label(name), QHBoxLayout()
            label.setToolTip(plain_tip(formula))
            label.setMinimumWidth(40)
            row.addWidget(label, 1)
            row.addWidget(button("Change", partial(self.edit_wanted.emit, name), "link"))
            row.addWidget(icon_button("remove", f"Remove {name}", partial(self._remove, name)))
            self._rows.addLayout(row)

    def _remove(self, name: str) -> None:
        self._document.change({f"columns.{name}": None})

"""The list of the study's calculated columns."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.data.base.names import unused_name
from engine.features.questions import question_of
from engine.study.catalogue import RESERVED_NAMES
from gui.state.document import Document
from gui.widgets.buttons import button, icon_button
from gui.widgets.text import Label, clear_layout, plain_tip


class CalculatedColumns(QWidget):
    edit_wanted = Signal(object)
    """A column's name, or None for a new one."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: tuple[dict[str, str], set[str]] = {}, set()
        self._rows = QVBoxLayout()
        add = button("Calculate a column", lambda: self.edit_wanted.emit(None), "link", "add")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(Label("Calculated columns", "heading"))
        self._uses = Label(kind="muted")
        column.addWidget(self._uses)
        column.addLayout(self._rows)
        column.addWidget(add, 0, Qt.AlignmentFlag.AlignLeft)

    def refresh(self) -> None:
        study = self._document.study
        columns, untested = study.columns if study else {}, set[str]()
        self._uses.setText("To predict, or to build on.")
        if study and question_of(study) == "price":
            self._uses.setText("To predict, to build on, or to test as a rule.")
            untested = columns.keys() - {study.target.column, *(model.column for model in study.models)}
        if (columns, untested) == self._shown:
            return
        self._shown = columns, untested
        clear_layout(self._rows)
        for name, formula in columns.items():
            label, row = Label(name), QHBoxLayout()
            label.setToolTip(plain_tip(formula))
            label.setMinimumWidth(40)
            row.addWidget(label, 1)
            if name in untested:
                row.addWidget(button("Test as a rule", partial(self._add_rule, name), "link"))
            row.addWidget(button("Change", partial(self.edit_wanted.emit, name), "link"))
            row.addWidget(icon_button("remove", f"Remove {name}", partial(self._remove, name)))
            self._rows.addLayout(row)

    def _add_rule(self, column: str) -> None:
        if study := self._document.study:
            name = unused_name(column, [*RESERVED_NAMES, *(model.name for model in study.models)])
            rule = {"kind": "column", "name": name, "column": column, "predicts": "side"}
            self._document.change({f"models.{len(study.models)}": rule, "trading": study.trading or {}})
            self._document.selection.set(model=name)

    def _remove(self, name: str) -> None:
        self._document.change({f"columns.{name}": None})

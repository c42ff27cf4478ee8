"""Publication delays: columns whose values come out some time after the row that holds them."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.features.sets import usual_length
from gui.state.document import Document
from gui.widgets.buttons import button, icon_button
from gui.widgets.editors import ChoiceEditor, LengthEditor
from gui.widgets.text import Label, clear_layout


class Delays(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._lengths: dict[str, LengthEditor] = {}
        self._built_for: object = None
        document.table_changed.connect(self._forget_table)
        self._rows = QVBoxLayout()
        self._add = button("Delay a column", self._add_one, "link", "add")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(Label("Publication delays", "heading"))
        column.addWidget(Label("For figures that come out after their row's date.", "muted"))
        column.addLayout(self._rows)
        column.addWidget(self._add, 0, Qt.AlignmentFlag.AlignLeft)

    @property
    def _delays(self) -> dict[str, str]:
        return self._document.study.preparation.delays if self._document.study else {}

    @property
    def _free_columns(self) -> list[str]:
        table = self._document.table
        return [name for name in (table.frame.columns if table else ()) if name not in self._delays]

    def _forget_table(self) -> None:
        self._built_for = None

    def refresh(self) -> None:
        table, delays = self._document.table, self._delays
        self._add.setEnabled(bool(self._free_columns))
        if self._built_for != (table, list(delays)):
            self._built_for = table, list(delays)
            clear_layout(self._rows)
            self._lengths = {name: self._add_row(name) for name in delays}
        for name, editor in self._lengths.items():
            editor.call_bars(self._document.bar_word)
            editor.set_value(delays[name])

    def _add_row(self, name: str) -> LengthEditor:
        column, length = ChoiceEditor((each, each) for each in (name, *self._free_columns)), LengthEditor()
        column.set_name("Delayed column")
        length.set_name(f"Delay of {name}")
        column.setObjectName(f"delay.column.{name}")
        length.setObjectName(f"delay.length.{name}")
        column.edited.connect(partial(self._rename, name))
        length.edited.connect(lambda value: self._set(self._delays | {name: value}))
        row = QHBoxLayout()
        row.addWidget(column, 2)
        row.addWidget(length, 3)
        row.addWidget(icon_button("remove", f"Remove the delay of {name}", partial(self._rename, name, None)))
        self._rows.addLayout(row)
        return length

    def _add_one(self) -> None:
        study, table = self._document.study, self._document.table
        assert study and table
        name = min(self._free_columns, key=lambda column: column == study.target.column)
        self._set(self._delays | {name: usual_length(table, 1)})

    def _rename(self, old: str, new: str | None) -> None:
        renamed = {new if name == old else name: delay for name, delay in self._delays.items()}
        self._set({name: delay for name, delay in renamed.items() if name is not None})

    def _set(self, delays: dict[str, str]) -> None:
        self._document.change({"preparation.delays": delays})

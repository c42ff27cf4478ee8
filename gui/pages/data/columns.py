"""Each column's type and role."""

import pandas as pd
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.data.reading import Reading
from engine.workflow.data_edits import column_changes, role_columns
from gui.core.tasks import Task
from gui.pages.data.changes import change
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.editors import ChoiceEditor, TextEditor
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_USES = {
    "number": "Numbers", "text": "Text (categories)", "skip": "Left out", "time": "Time",
    "time_parts": "Part of the time", "symbol": "Symbol", "symbol_parts": "Part of the symbol",
}  # fmt: skip
_TITLES = {
    "name": ColumnStyle("Column"),
    "use": ColumnStyle("Read as"),
    "missing": ColumnStyle("Missing", "Rows that a feature made from this column cannot use", best="high"),
    "examples": ColumnStyle("First values"),
}


class ColumnsTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._reading: Reading | None = None
        self._uses: dict[str, str] = {}
        self._name: str | None = None
        self._task, self._table, self._notices = Task(self), DataTable("Columns", tools=False), Notices()
        self._table.row_selected.connect(lambda row: self._select(list(self._uses)[row]))
        self._title = Label(kind="heading")
        self._use, self._codes = ChoiceEditor(_USES.items()), TextEditor()
        self._codes.line.setPlaceholderText("such as -999")
        row = QHBoxLayout()
        self._labels: dict[QWidget, Label] = {}
        for title, editor, on_edit in (
            ("Read as", self._use, self._set_use),
            ("Missing codes", self._codes, self._set_codes),
        ):
            editor.setObjectName(title)
            editor.set_name(title)
            editor.edited.connect(on_edit)
            self._labels[editor] = Label(title, wrap=False)
            row.addWidget(self._labels[editor])
            row.addWidget(editor, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._table, 1)
        column.addWidget(self._title)
        column.addLayout(row)
        column.addWidget(self._notices)

    def refresh(self) -> None:
        loaded = self._document.loaded
        self.setEnabled(loaded is not None)
        if loaded is None or loaded.first_rows is self._reading:
            return
        self._reading = loaded.first_rows
        self._task.start(lambda _: _describe(loaded.first_rows, loaded.missing), self._show)

    def _show(self, described: tuple[pd.DataFrame, dict[str, str]]) -> None:
        frame, self._uses = described
        self._table.set_frame(frame, _TITLES)
        name = self._name if self._name in self._uses else next(iter(self._uses))
        self._table.select_row(list(self._uses).index(name))
        self._select(name)

    def _select(self, name: str) -> None:
        assert self._reading
        self._name = name
        self._title.setText(name)
        self._use.set_value(self._uses[name])
        self._codes.set_value(" ".join(f"{code:.15g}" for code in self._reading.settings.missing_codes.get(name, ())))
        for widget in (self._labels[self._codes], self._codes):
            widget.setVisible(self._uses[name] == "number")

    def _set_use(self, use: str) -> None:
        if self._reading and self._name:
            change(self._document, column_changes(self._reading.settings, self._name, use))

    def _set_codes(self, text: str) -> None:
        if self._document.data and self._name:
            others = {name: codes for name, codes in self._document.data.missing_codes.items() if name != self._name}
            codes = text.replace(";", " ").replace(", ", " ").replace("−", "-").split()
            self._document.change({"data.missing_codes": others | ({self._name: codes} if codes else {})})
            self._notices.show_error(self._document.error_under("data.missing_codes"))


def _describe(reading: Reading, missing: dict[str, int]) -> tuple[pd.DataFrame, dict[str, str]]:
    uses: dict[str, str] = {}
    for role in ("time", "symbol"):
        uses |= {name: f"{role}_parts" if at else role for at, name in enumerate(role_columns(reading.settings, role))}
    uses |= reading.settings.types
    frame = reading.frame
    firsts = {name: values.head(50).dropna().unique()[:4] for name, values in frame.items()}
    described = {
        "name": list(uses),
        "use": [_USES[use] for use in uses.values()],
        "missing": [missing.get(name, float("nan")) for name in uses],
        "examples": [
            ", ".join(f"{value:.10g}" if isinstance(value, float) else value[:30] for value in firsts.get(name, ()))
            for name in uses
        ],
    }
    return pd.DataFrame(described), uses

"""A checklist of the columns that are features as they stand."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.data.base.names import unused_name
from engine.features.formula import column_text
from engine.features.target_kinds import kind_of
from gui.state.document import Document
from gui.widgets.dialog_window import Dialog
from gui.widgets.text import Label
from gui.widgets.tick_list import TickList


class ColumnPicker(Dialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent, "Pick columns")
        study, table = document.study, document.table
        assert study and table
        self._document = document
        self.columns = TickList("Columns")
        label = study.target.column if kind_of(study.target).is_ready_made else None
        formulas = set(study.features.values())
        names = [name for name in table.frame.columns if name != label]
        self.columns.show_names(names, {name for name in names if formulas & {name, column_text(name)}})
        self.columns.toggled.connect(self._toggle)
        self.body.addWidget(Label("Each ticked column is a feature, as it stands in its row."))
        self.body.addWidget(self.columns)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.resize(380, 460)

    def _toggle(self, column: str, ticked: bool) -> None:
        assert self._document.study
        features = self._document.study.features
        kept = {name: text for name, text in features.items() if text not in (column, column_text(column))}
        if ticked:
            kept[unused_name(column, kept)] = column_text(column)
        self._document.change({"features": kept})

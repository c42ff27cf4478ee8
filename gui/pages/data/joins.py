"""Columns from other files: how each file is matched, and a preview of the match."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.lengths import UNIT_WORDS
from engine.core.progress import Progress
from engine.data.base.names import unused_name
from engine.data.base.notes import RawPreview
from engine.data.reading import ReadingError
from engine.data.table import JoinMatch
from engine.features.formula import column_text
from engine.study.data import DataSettings, JoinSettings
from gui.core import theme
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.pages.data.choices import DETAILS, ROLES, ReadingChoices
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.dialogs import choose_files_to_open
from gui.widgets.editors import ChoiceEditor, LengthEditor, OptionalEditor, TextEditor
from gui.widgets.frame import Card, Fold
from gui.widgets.text import Label, plain_tip
from gui.widgets.tick_list import TickList

_UNSET = {"time": "None: by symbol alone", "symbol": "None: by time alone"}
_TITLES = {
    " symbol": ColumnStyle("Symbol"),
    " row": ColumnStyle("Row"),
    " time": ColumnStyle("Time"),
    " dated": ColumnStyle("Value dated", "The time of the matched row in the other file"),
    " known": ColumnStyle("Known from", "When that row's values count as known"),
}

_Contents = tuple[DataSettings, RawPreview, list[str] | None]
"""A file's settings with their guesses, its first lines, and its columns if it can be read."""


class JoinEditor(QWidget):
    """Adds files, and edits one of them at a time."""

    chosen = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.index = document, 0
        self._adding, self._reading = Task(self), Task(self)
        self._read_with: DataSettings | None = None
        self._contents: _Contents | None = None
        self._file, self._prefix = ChoiceEditor(), TextEditor()
        delay = LengthEditor([unit for unit in UNIT_WORDS if unit != "s"])
        delay.call_bars("period")
        delay.set_value("1d")
        self._delay = OptionalEditor(delay, "Its period")
        self._columns = TickList("Columns", most_lines=5)
        self._columns.setObjectName("join.columns")
        self._columns.toggled.connect(lambda: self._edit("columns", self._columns.ticked))
        self._file.setObjectName("join.file")
        self._file.set_name("Added file")
        self._file.edited.connect(self._choose)
        self._choices = [ReadingChoices(self._edit, "join", _UNSET) for _ in range(2)]
        for choices, names in zip(self._choices, (ROLES, ("duplicates", *DETAILS)), strict=True):
            for name in names:
                choices.add(name)
        self._editors = {"delay": self._delay, "prefix": self._prefix}
        self._rows: dict[str, FormRow] = {}
        self._card = Card()
        heading = QHBoxLayout()
        heading.addWidget(self._file, 1)
        heading.addWidget(button("Remove", lambda: self._change(None), "link"))
        self._card.body.addLayout(heading)
        self._card.body.addWidget(self._choices[0])
        for name, editor in self._editors.items():
            field = JoinSettings.model_fields[name]
            editor.setObjectName(f"join.{name}")
            editor.edited.connect(lambda value, name=name: self._edit(name, value))
            self._card.body.addWidget(row := FormRow(field.title or name, editor))
            self._rows[name] = row
            row.setToolTip(plain_tip(field.description or ""))
        self._card.body.addWidget(FormRow("Columns", self._columns))
        self._card.body.addWidget(Fold("How this file is read", self._choices[1]))
        self._add = button("Add columns from another file…", self._browse, "link")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addWidget(self._card)
        column.addWidget(self._add, 0, Qt.AlignmentFlag.AlignLeft)

    def refresh(self) -> None:
        document = self._document
        joins = document.data.joins if document.data else ()
        self._add.setVisible(document.table is not None)
        self._card.setVisible(bool(joins))
        if not joins:
            self._read_with = self._contents = None
            return
        self.index = min(self.index, len(joins) - 1)
        join = joins[self.index]
        self._file.set_choices((index, Path(each.path).name) for index, each in enumerate(joins))
        self._file.set_value(self.index)
        for name, editor in self._editors.items():
            editor.set_value(getattr(join, name))
        self._rows["delay"].setVisible(join.time is not None)
        if (settings := join.file_settings) != self._read_with:
            self._read_with, self._contents = settings, None
            self._reading.start(lambda progress: _contents(settings, progress), self._show)
        seen, preview, names = self._contents or (settings, RawPreview(), None)
        for choices in self._choices:
            choices.show_settings(seen, preview, unread=names is None)
        names = names or list(join.columns or ())
        self._columns.show_names(names, set(names if join.columns is None else join.columns))

    def _show(self, contents: _Contents) -> None:
        self._contents = contents
        self.refresh()

    def _choose(self, index: int) -> None:
        self.index = index
        self.refresh()
        self.chosen.emit()

    def _edit(self, name: str, value: object) -> None:
        stale = {f"{name}_parts": None, "columns": None} if name in ROLES else {}
        self._change(stale | {name: value})

    def _change(self, changes: dict[str, object] | None) -> None:
        """Features that are just a column go when it does."""
        data, table, study = self._document.data, self._document.table, self._document.study
        if data is None:
            return
        edits, wanted = data.changing_join(self.index, changes), () if changes is None else changes.get("columns")
        if table and study and self.index < len(table.joins) and isinstance(wanted, list | tuple):
            prefix, columns = data.joins[self.index].prefix, table.joins[self.index].columns
            gone = {column_text(name) for name in columns if name.removeprefix(prefix) not in wanted}
            edits["features"] = {name: text for name, text in study.features.items() if text not in gone}
        self._document.change(edits)

    def _browse(self) -> None:
        data, table = self._document.data, self._document.table
        if data and table and (paths := choose_files_to_open(self, "Add columns from")):

            def propose(progress: Progress) -> list[JoinSettings]:
                from engine.data.joins import proposed_join

                return [proposed_join(str(path), data, table, progress) for path in paths]

            self._adding.start(propose, lambda joins: self._append(data, joins), "Reading the file")

    def _append(self, before: DataSettings, joins: list[JoinSettings]) -> None:
        if (data := self._document.data) and data.path == before.path:
            self._document.change({"data.joins": (*data.joins, *joins)})
            self._choose(len(data.joins))


def _contents(settings: DataSettings, progress: Progress) -> _Contents:
    from engine.data.reader import read

    try:
        reading = read(settings, progress)
    except ReadingError as error:
        return error.settings, error.preview, None
    return reading.settings, reading.preview, list(reading.frame)


class MatchTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._use = button("Use as features", self._add_features)
        self._match: JoinMatch | None = None
        self.summary, self._rows = Label(), DataTable("Match", tools=False)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, theme.GAP, 0, 0)
        row = QHBoxLayout()
        row.addWidget(self.summary, 1)
        row.addWidget(self._use)
        column.addLayout(row)
        column.addWidget(self._rows, 1)
        column.addStretch()

    def show_match(self, match: JoinMatch | None) -> None:
        self.summary.setText(match.summary if match else "The match appears here once the file can be added.")
        self._rows.setVisible(match is not None)
        if match and match is not self._match:
            numbers = {name: ColumnStyle(format="{:.10g}".format) for name in match.preview.select_dtypes(float)}
            self._rows.set_frame(match.preview, numbers | _TITLES)
        self._match = match
        self._use.setVisible(bool(self._unused()))

    def _unused(self) -> list[str]:
        """The added columns that are not features as they stand."""
        if not (self._match and (study := self._document.study)):
            return []
        formulas = set(study.features.values())
        return [
            name for name in self._match.columns if column_text(name) not in formulas and name != study.target.column
        ]

    def _add_features(self) -> None:
        features = dict(self._document.study.features if self._document.study else {})
        for name in self._unused():
            features[unused_name(name, features)] = column_text(name)
        self._document.change({"features": features})

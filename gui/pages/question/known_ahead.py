"""Ticks for the columns whose later values are known, such as holidays and planned prices."""

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.data.base.names import match_name
from engine.workflow.known_ahead import candidates, ticked
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.text import Label
from gui.widgets.tick_list import TickList


class KnownAhead(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._listing = document, Task(self)
        self._columns: list[str] = []
        self._listed: object = None
        self.list, self.all = (
            TickList("Columns that are known ahead", most_lines=5),
            button("Tick all", self._tick_all, "link"),
        )
        self.list.setObjectName("preparation.known_ahead")
        self.list.toggled.connect(lambda name, known: self._set([name], known))
        heading, column = QHBoxLayout(), QVBoxLayout(self)
        heading.addWidget(Label("Known ahead", "heading"), 1)
        heading.addWidget(self.all)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(heading)
        column.addWidget(Label("Tick what you will know for the date that is forecast, such as holidays.", "muted"))
        column.addWidget(self.list)
        document.table_changed.connect(self._forget)
        self.hide()

    def _forget(self) -> None:
        self._listed, self._columns = None, []
        self._listing.cancel()

    def refresh(self) -> None:
        study, table = self._document.study, self._document.table
        if not (study and table):
            return
        if self._listed != (wanted := (table, study.target.column, study.target.kind, study.question)):
            self._listed = wanted
            self._listing.start(lambda _: candidates(study, table), self._take)
        self.setVisible(bool(self._columns))
        self.list.show_names(self._columns, self._ticked)
        self.all.setText("Untick all" if self._ticked == self._columns else "Tick all")
        self.all.setVisible(len(self._columns) > 1)

    @property
    def _ticked(self) -> list[str]:
        names = self._document.study.preparation.known_ahead if self._document.study else ()
        return [column for column in self._columns if match_name(column, names) is not None]

    def _take(self, columns: list[str]) -> None:
        self._columns = columns
        self.refresh()

    def _tick_all(self) -> None:
        self._set(self._columns, self._ticked != self._columns)

    def _set(self, columns: list[str], known: bool) -> None:
        if (study := self._document.study) and (table := self._document.table):
            self._document.change(ticked(study, table, columns, known))

"""The leaderboard, the fold table and the timeline, linked through the selection."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from engine.scoring.tables import table_notes
from gui.charts.figures.scores import timeline_scores
from gui.charts.timeline.painting import CellScores
from gui.charts.timeline.panel import TimelinePanel
from gui.document import Document
from gui.pages.results.score_table import ScoreTable, Sheet
from gui.pages.results.sheets import fold_sheet, leaderboard_sheet, symbol_sheet
from gui.pages.results.view import Focus, View
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label

_PIVOTS = {"fold": "By fold", "symbol": "By symbol", "both": "By symbol and fold"}


@dataclass(frozen=True)
class _Prepared:
    leaderboard: Sheet
    folds: Sheet
    colours: CellScores
    notes: str


class Overview(View[_Prepared]):
    title = "Overview"
    pickers = ("metric", "symbol")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._pivot = "fold"
        self.pivot = ChoiceEditor()
        self.pivot.set_name("Arrange the scores")
        self.pivot.setFixedWidth(160)
        self.pivot.edited.connect(self._set_pivot)
        self.leaderboard = ScoreTable("Leaderboard", document.selection)
        self.folds = ScoreTable("Fold scores", document.selection, self.pivot)
        self.notes = Label(kind="muted")
        self.timeline = TimelinePanel(document.selection)
        self.timeline.setMinimumHeight(200)

        tables = QSplitter(childrenCollapsible=False, handleWidth=10)
        for table in (self.leaderboard, self.folds):
            table.setMinimumHeight(150)
            tables.addWidget(table)
        tables.setSizes([5000, 5600])
        upper = QWidget()
        column = QVBoxLayout(upper)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(tables, 1)
        column.addWidget(self.notes)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        halves.addWidget(upper)
        halves.addWidget(self.timeline)
        halves.setSizes([280, 210])
        halves.setStretchFactor(0, 1)
        halves.setStretchFactor(1, 3)
        self.column.addWidget(halves)

    def _set_pivot(self, pivot: str) -> None:
        self._pivot = pivot
        self.outdated.emit()

    def prepare(self, focus: Focus) -> _Prepared:
        scores, metric = focus.scores, focus.metric
        pivot = self._pivot if scores.is_panel else "fold"
        symbol = focus.symbol if pivot == "fold" else None
        return _Prepared(
            focus.once(leaderboard_sheet, focus.outcome, metric),
            focus.once(symbol_sheet, scores, metric)
            if pivot == "symbol"
            else focus.once(fold_sheet, scores, metric, symbol, pivot == "both"),
            focus.once(timeline_scores, scores, focus.model, metric),
            focus.once(table_notes, scores, metric),
        )

    def display(self, focus: Focus, prepared: _Prepared) -> None:
        plan, setup = focus.results.plan, self.document.setup
        pivots = _PIVOTS if focus.scores.is_panel else {"fold": _PIVOTS["fold"]}
        whose = "" if focus.symbol is None else f": {plan.symbols[focus.symbol]}"
        self.pivot.set_choices((key, text + whose * (key == "fold")) for key, text in pivots.items())
        self.pivot.set_value(self._pivot if self._pivot in pivots else "fold")
        self.pivot.setEnabled(len(pivots) > 1)
        self.leaderboard.show_sheet(prepared.leaderboard, focus)
        self.folds.show_sheet(prepared.folds, focus)
        self.notes.setText(prepared.notes)
        self.timeline.set_plan(plan, setup.problem if setup and setup.plan is plan else None, prepared.colours)

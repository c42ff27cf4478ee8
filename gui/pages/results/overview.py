"""The leaderboard, the fold table and the timeline, linked through the selection."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QVBoxLayout, QWidget

from engine.features.questions import QUESTION_WORDS, question_of
from engine.scoring.leaderboard import leaderboard_notes
from gui.charts.figures.scores import timeline_scores
from gui.charts.figures.wording import lesser_baselines
from gui.charts.timeline.painting import CellScores
from gui.charts.timeline.panel import TimelinePanel
from gui.core.stepper import Stepper
from gui.pages.results.score_table import ScoreTable, Sheet
from gui.pages.results.sheets import fold_sheet, leaderboard_sheet, symbol_sheet
from gui.pages.results.view import Focus, View
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label

_MOST_FOR_THE_LEADERBOARD = 0.56
_WIDEST_COLUMN = 180
_NARROWEST_NAMES = 90
_PIVOTS = {"fold": "By fold", "symbol": "By {}", "both": "By {} and fold"}


@dataclass(frozen=True)
class _Sheets:
    leaderboard: Sheet
    folds: Sheet
    colours: CellScores
    notes: str
    folded: list[str]
    """The built-in baselines but the best."""


class Overview(View[_Sheets]):
    title = "Overview"
    summary = "The leaderboard, each fold’s scores and the timeline"
    pickers = ("metric", "symbol")

    def assemble(self) -> Iterator[None]:
        document = self.document
        self._dragged, self._later = False, Stepper(self)
        self._pivot = "fold"
        self.pivot = ChoiceEditor()
        self.pivot.set_name("Arrange the scores")
        self.pivot.setFixedWidth(200)
        self.pivot.edited.connect(self._set_pivot)
        self.leaderboard = ScoreTable("Leaderboard", document.selection)
        self.all_baselines = QCheckBox("All baselines")
        self.all_baselines.toggled.connect(self.outdated)
        self.leaderboard.tools.insertWidget(2, self.all_baselines)
        yield
        self.folds = ScoreTable("Fold scores", document.selection, self.pivot)
        self.folds.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._heading = Label("By fold", "heading", wrap=False)
        self.folds.tools.insertWidget(0, self._heading)
        self.notes = Label(kind="muted")
        yield
        self.timeline = TimelinePanel(document.selection)
        self.timeline.setMinimumHeight(200)
        self.timeline.search.setMaximumWidth(170)

        yield
        self._tables = QSplitter(childrenCollapsible=False, handleWidth=10)
        for table in (self.leaderboard, self.folds):
            table.setMinimumHeight(130)
            table.view.horizontalHeader().setMaximumSectionSize(_WIDEST_COLUMN)
            self._tables.addWidget(table)
        upper = QWidget()
        column = QVBoxLayout(upper)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self._tables, 1)
        column.addWidget(self.notes)
        self._halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._halves.addWidget(upper)
        self._halves.addWidget(self.timeline)
        yield
        self.column.addWidget(self._halves)
        for splitter in (self._tables, self._halves):
            splitter.splitterMoved.connect(self._note_drag)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _note_drag(self) -> None:
        self._dragged = True

    def _share_room(self) -> None:
        """The leaderboard gets what it needs, within reason, until the user moves a divider."""
        if not self._dragged:
            needed = self.leaderboard.whole_size
            width = min(needed.width(), round(self.width() * _MOST_FOR_THE_LEADERBOARD))
            height = max(needed.height(), self.folds.whole_size.height()) + self.notes.heightForWidth(self.width())
            height = min(max(height, self.height() // 4), self.height() * 3 // 5)
            self._tables.setSizes([width, self.width() - width - self._tables.handleWidth()])
            self._halves.setSizes([height, self.height() - height - self._halves.handleWidth()])

    def _shorten_names(self) -> None:
        """Narrows the fold table's names, if that brings all its figures into view."""
        view = self.folds.view
        if self.isVisible() and view.model().columnCount():
            left = self._tables.sizes()[1] - self.folds.whole_size.width() + view.columnWidth(0)
            if _NARROWEST_NAMES <= left < view.columnWidth(0):
                view.setColumnWidth(0, left)

    def _set_pivot(self, pivot: str) -> None:
        self._pivot = pivot
        self.outdated.emit()

    def prepare(self, focus: Focus) -> _Sheets:
        scores, metric = focus.scores.shown, focus.metric
        pivot = self._pivot if scores.is_panel else "fold"
        symbol = focus.symbol if pivot == "fold" else None
        return _Sheets(
            focus.once(leaderboard_sheet, focus.evaluation, metric),
            focus.once(symbol_sheet, scores, metric)
            if pivot == "symbol"
            else focus.once(fold_sheet, scores, metric, symbol, pivot == "both"),
            focus.once(timeline_scores, scores, focus.model, metric),
            focus.once(leaderboard_notes, focus.evaluation, metric),
            lesser_baselines(scores),
        )

    def display(self, focus: Focus, content: _Sheets) -> None:
        plan, titles = focus.results.plan, focus.results.series_titles
        whose = "" if focus.symbol is None else f": {titles[focus.symbol]}"
        words = QUESTION_WORDS[question_of(focus.results.study)]
        self.timeline.call_series(words.series, words.series_plural)
        self.pivot.set_choices(
            (key, text.format(words.series) + whose * (key == "fold")) for key, text in _PIVOTS.items()
        )
        self.pivot.set_value(self._pivot)
        self.pivot.setVisible(focus.scores.is_panel)
        self._heading.setVisible(not focus.scores.is_panel)
        self.all_baselines.setVisible(bool(content.folded))
        folds_away = not (content.folded and self.all_baselines.isChecked())
        folded = content.folded * folds_away
        self.leaderboard.show_sheet(content.leaderboard, focus, folded)
        # The best baseline's skill is 0 in every fold.
        all_zero = [focus.scores.best_baseline] * (folds_away and focus.metric == "skill")
        self.folds.show_sheet(content.folds, focus, folded + all_zero)
        self.notes.setText(content.notes)
        self._share_room()
        self._shorten_names()
        # The tables are painted first: with the timeline, that is too much to do at one go beside a run.
        self._later.soon(partial(self.timeline.set_plan, plan, focus.labelled, content.colours, titles))

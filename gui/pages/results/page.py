"""The Results page. Only the tab on show is worked out, and never on the UI thread."""

from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from engine.pipeline import Outcome
from engine.watch import Watch
from gui import theme
from gui.document import Document
from gui.pages.results.comparing import FitsView, SpreadView, SymbolsView
from gui.pages.results.evidence import EvidenceView
from gui.pages.results.explain import ExplainView
from gui.pages.results.header import Header
from gui.pages.results.overview import Overview
from gui.pages.results.periods import PeriodsView
from gui.pages.results.pickers import Pickers
from gui.pages.results.predictions import ClassesView, ForecastsView
from gui.pages.results.tuning import TuningView
from gui.pages.results.view import Focus, Memory, View
from gui.tasks import Task
from gui.widgets.empty import EmptyState
from gui.widgets.frame import scrolling
from gui.widgets.progress import TaskBar

VIEWS: tuple[type[View[Any]], ...] = (
    Overview, EvidenceView, PeriodsView, SymbolsView, SpreadView, ForecastsView, ClassesView, TuningView, ExplainView,
    FitsView,
)  # fmt: skip


class ResultsPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._task, self._behind = Task(self), False
        self._outcome: Outcome | None = None
        self._memory: Memory = {}
        self._views: dict[int, tuple[View[Any], QScrollArea]] = {}
        self.empty, self.header, self.pickers = EmptyState(), Header(document), Pickers(document)
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Views of the results")
        for view in VIEWS:
            self.tabs.addTab(view.title)
        self._stack, self._content = QStackedWidget(), QWidget()
        self._waiting = QWidget()
        self._stack.addWidget(self._waiting)
        self._lay_out()
        self.tabs.currentChanged.connect(self._switch_tab)
        self._task.changed.connect(self._catch_up)
        document.opened.connect(self._forget)
        document.selection.changed.connect(self._refresh)
        document.setup_changed.connect(self._refresh)
        document.outcome_changed.connect(self._follow_outcome)
        document.run_changed.connect(self._follow_run)
        self._follow_outcome()

    @property
    def view(self) -> View[Any]:
        """The one on show. Each is built on its first visit."""
        at = self.tabs.currentIndex()
        if at not in self._views:
            view = VIEWS[at](self._document)
            view.outdated.connect(self._refresh)
            self._views[at] = view, scrolling(view)
            self._stack.addWidget(self._views[at][1])
        return self._views[at][0]

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        row.addWidget(self.tabs, 1)
        row.addWidget(self.pickers)
        column = QVBoxLayout(self._content)
        column.setContentsMargins(theme.MARGIN, theme.GAP + 2, theme.MARGIN, theme.GAP)
        column.setSpacing(6)
        column.addWidget(self.header)
        column.addLayout(row)
        column.addWidget(self._stack, 1)
        column.addWidget(TaskBar(self._task))
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(self.empty)
        whole.addWidget(self._content)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _forget(self) -> None:
        """Lets go of the views, which hold on to the earlier study's results."""
        self._task.cancel()
        self._stack.setCurrentWidget(self._waiting)
        for _, area in self._views.values():
            self._stack.removeWidget(area)
            area.deleteLater()
        self._views = {}
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(0)
        self._refresh()

    def _follow_outcome(self) -> None:
        before, self._outcome = self._outcome, self._document.outcome
        if self._outcome is None or before is None or self._outcome.scores is not before.scores:
            self._memory = {}
        if self._outcome:
            with QSignalBlocker(self.tabs):
                if not VIEWS[self.tabs.currentIndex()].applies(self._outcome.results):
                    self.tabs.setCurrentIndex(0)
                for at, view in enumerate(VIEWS):
                    self.tabs.setTabVisible(at, view.applies(self._outcome.results))
        self._follow_run()
        self._refresh()

    def _follow_run(self) -> None:
        self.empty.setVisible(self._outcome is None)
        self._content.setVisible(self._outcome is not None)
        if self._outcome:
            self.header.show_outcome(self._outcome)
        elif self._document.run_state.active:
            self.empty.say("Running…", "Scores appear here as the first fits finish.")
        else:
            text = "Run the study to see whether any model beats the simple baselines on rows that it has not seen."
            self.empty.say("No results yet", text, "Run", self._document.run)

    def _switch_tab(self) -> None:
        self._stack.setCurrentWidget(self._waiting)
        self._refresh()

    def _refresh(self) -> None:
        """Work under way is left to land, or a run's stream of results would never show."""
        self._behind = True
        self._catch_up()

    def _catch_up(self) -> None:
        outcome = self._outcome
        if not self._behind or self._task.busy or outcome is None or not self.isVisible():
            return
        self._behind = False
        view, selection, memory, plan = self.view, self._document.selection, self._memory, outcome.results.plan
        models, model = view.models(outcome.results), selection.model
        symbol = plan.symbols.index(selection.symbol) if selection.symbol in plan.symbols else None
        fold = selection.fold if selection.fold is not None and selection.fold < plan.folds else None

        def prepare(_: Watch) -> tuple[Focus, object]:
            scores = outcome.scores
            metric = scores.metric_or_skill(outcome.results.study.metric)
            best = (name for name in scores.order("skill") if name in models and name not in scores.baselines)
            focus = Focus(outcome, metric, model if model in models else next(best), symbol, fold, memory)
            return focus, view.prepare(focus)

        def display(prepared: tuple[Focus, object]) -> None:
            if view is self.view:
                view.display(*prepared)
                self.pickers.show_focus(prepared[0], view.pickers, models)
                self._stack.setCurrentWidget(self._views[self.tabs.currentIndex()][1])

        self._task.start(prepare, display, "Working out the scores")

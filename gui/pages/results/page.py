"""The Results page: the verdict, and below it the views of the scores, each behind a tab."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from gui.core import theme
from gui.core.stepper import finish
from gui.pages.results.comparing import FitsView, SpreadView, SymbolsView
from gui.pages.results.evidence import EvidenceView
from gui.pages.results.explain import ExplainView
from gui.pages.results.header import Header
from gui.pages.results.overview import Overview
from gui.pages.results.periods import PeriodsView
from gui.pages.results.pickers import Pickers
from gui.pages.results.predictions import ClassesView, ForecastsView
from gui.pages.results.ranking import RankingView
from gui.pages.results.tab import Tab
from gui.pages.results.tuning import TuningView
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Page

VIEWS: tuple[type[View[Any]], ...] = (
    Overview, EvidenceView, RankingView, PeriodsView, SymbolsView, SpreadView, ForecastsView, ClassesView, TuningView,
    ExplainView, FitsView,
)  # fmt: skip


class ResultsPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._built: dict[int, Tab] = {}

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.empty, self.header = EmptyState(), Header(document)
        yield
        self.pickers = Pickers(document)
        yield
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Views of the results")
        for at, view in enumerate(VIEWS):
            self.tabs.addTab(view.title)
            self.tabs.setTabToolTip(at, view.summary)
        self._stack, self._content = QStackedWidget(), QWidget()
        self._lay_out()
        yield
        yield from self._build_tab(0)
        yield
        self.tabs.currentChanged.connect(self._show_tab)
        document.opened.connect(self._forget)
        document.evaluation_changed.connect(self._follow_evaluation)
        document.run_changed.connect(self._follow_run)
        self._follow_evaluation()

    @property
    def view(self) -> View[Any]:
        return self._built[self.tabs.currentIndex()].view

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
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(self.empty)
        whole.addWidget(self._content)

    def _show_tab(self) -> None:
        """Each is built on its first visit."""
        at = self.tabs.currentIndex()
        if at not in self._built:
            finish(self._build_tab(at))
        self._stack.setCurrentWidget(self._built[at])

    def _build_tab(self, at: int) -> Iterator[None]:
        view = VIEWS[at](self._document)
        yield from view.assemble()
        yield
        self._built[at] = Tab(self._document, view, self._stack)
        self._built[at].displayed.connect(self._show_pickers)
        self._stack.addWidget(self._built[at])

    def _show_pickers(self, focus: Focus) -> None:
        if self.sender() is self._stack.currentWidget():
            self.pickers.show_focus(focus, self.view.pickers, self.view.models(focus.results))
            self._fit_pickers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pickers()

    def _fit_pickers(self) -> None:
        self.pickers.fit_into(self.width() - 2 * theme.MARGIN - self.tabs.sizeHint().width())

    def _forget(self) -> None:
        """Lets go of the views, which hold on to the earlier study's results."""
        while self._built:
            self._built.popitem()[1].deleteLater()
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(0)
        self._follow_run()

    def _follow_evaluation(self) -> None:
        if evaluation := self._document.evaluation:
            if not VIEWS[self.tabs.currentIndex()].applies(evaluation.results):
                self.tabs.setCurrentIndex(0)
            for at, view in enumerate(VIEWS):
                # A call that changes nothing makes Qt forget to lay out the earlier changes.
                if self.tabs.isTabVisible(at) != (applies := view.applies(evaluation.results)):
                    self.tabs.setTabVisible(at, applies)
        self._follow_run()

    def _follow_run(self) -> None:
        document = self._document
        if document.evaluation or document.run_state.active:
            self._show_tab()
        self.empty.setVisible(document.evaluation is None)
        self._content.setVisible(document.evaluation is not None)
        if document.evaluation:
            self.header.show_evaluation(document.evaluation)
        elif document.run_state.active:
            self.empty.say("Running…", "Scores appear here as the first fits finish.")
        else:
            text = "Run the study to see whether any model beats the simple baselines on rows that it has not seen."
            self.empty.say("No results yet", text, "Run", document.run)

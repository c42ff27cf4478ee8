"""The tabs of the Results page, and within a tab the choice of view."""

from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QTabBar

from engine.results.results import Results
from gui.pages.results.comparing import FitsView, SpreadView, SymbolsView
from gui.pages.results.decisions import DecisionsView, LiftView
from gui.pages.results.embedded import AuditView, TradingTab
from gui.pages.results.evidence import EvidenceView
from gui.pages.results.explain import ExplainView
from gui.pages.results.overview import Overview
from gui.pages.results.periods import PeriodsView
from gui.pages.results.planner import HorizonsView, PlannerView
from gui.pages.results.predictions import ClassesView, NumbersView
from gui.pages.results.ranking import RankingView
from gui.pages.results.segments import DriftView, SegmentsView
from gui.pages.results.tuning import TuningView
from gui.pages.results.view import View
from gui.widgets.tabs import show_tabs

ViewClass = type[View[Any]]
TABS: tuple[tuple[ViewClass, ...], ...] = (
    (Overview,),
    (PlannerView, DecisionsView, LiftView, RankingView, HorizonsView, NumbersView, ClassesView),
    (TradingTab,),
    (EvidenceView, SegmentsView, SymbolsView, PeriodsView, SpreadView, FitsView),
    (ExplainView, DriftView, TuningView),
    (AuditView,),
)
"""The views of each tab. A tab is named after the first of them that applies to the run."""
VIEWS = tuple(view for tab in TABS for view in tab)


class Navigation(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.current: ViewClass = Overview
        self._offered: list[ViewClass] = [Overview]
        self.tabs, self.views = QTabBar(expanding=False), QTabBar(expanding=False)
        self.tabs.setAccessibleName("Tabs of the results")
        self.views.setAccessibleName("Views in this tab")
        self.views.setObjectName("views")
        for _ in TABS:
            self.tabs.addTab("")
        for at, view in enumerate(VIEWS):
            self.views.addTab(view.title)
            self.views.setTabToolTip(at, view.summary)
        self.tabs.currentChanged.connect(lambda at: self._select(self._offered_in(TABS[at])[0]))
        self.views.currentChanged.connect(lambda at: self._select(VIEWS[at]))
        self._arrange()

    def offer(self, results: Results | None) -> None:
        """Shows only the views that apply to these results."""
        offered = [view for view in VIEWS if view is Overview or (results and view.applies(results))]
        if offered != self._offered:
            self._offered = offered
            self.current = self.current if self.current in offered else Overview
            self._arrange()

    def show(self, title: str) -> None:
        self._select(next((view for view in self._offered if view.title == title), Overview))

    def _offered_in(self, tab: tuple[ViewClass, ...]) -> list[ViewClass]:
        return [view for view in tab if view in self._offered]

    def _select(self, view: ViewClass) -> None:
        self.current = view
        self._arrange()
        self.changed.emit()

    def _arrange(self) -> None:
        own = next(at for at, tab in enumerate(TABS) if self.current in tab)
        beside = self._offered_in(TABS[own])
        with QSignalBlocker(self.tabs), QSignalBlocker(self.views):
            for at, tab in enumerate(TABS):
                offered = self._offered_in(tab)
                self.tabs.setTabText(at, (offered or tab)[0].title)
                self.tabs.setTabToolTip(
                    at, ", ".join(view.title for view in offered[1:]) or (offered or tab)[0].summary
                )
            show_tabs(self.tabs, {at: bool(self._offered_in(tab)) for at, tab in enumerate(TABS)})
            show_tabs(self.views, {at: view in beside for at, view in enumerate(VIEWS)})
            self.tabs.setCurrentIndex(own)
            self.views.setCurrentIndex(VIEWS.index(self.current))
        if self.views.parentWidget():
            self.views.setVisible(len(beside) > 1)

"""The Results page: the verdict, and below it the views of the scores, each behind a tab."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from gui.core import theme
from gui.core.stepper import finish
from gui.pages.results.embedded import AuditView
from gui.pages.results.header import Header
from gui.pages.results.navigation import Navigation, ViewClass
from gui.pages.results.pickers import Pickers
from gui.pages.results.tab import Tab
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Page


class ResultsPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._built: dict[ViewClass, Tab] = {}

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.empty, self.header = EmptyState(), Header(document)
        yield
        self.pickers = Pickers(document)
        yield
        self.navigation = Navigation(self)
        self._stack, self._content = QStackedWidget(), QWidget()
        self._lay_out()
        yield
        yield from self._build_tab(self.navigation.current)
        yield
        self.navigation.changed.connect(self._follow_run)
        document.opened.connect(self._forget)
        document.evaluation_changed.connect(self._follow_evaluation)
        document.run_changed.connect(self._follow_run)
        document.holdout_changed.connect(self._follow_run)
        self._follow_evaluation()

    @property
    def view(self) -> View[Any]:
        return self._built[self.navigation.current].view

    def show_view(self, title: str) -> None:
        self.navigation.show(title)

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        row.addWidget(self.navigation.tabs, 1)
        row.addWidget(self.pickers)
        column = QVBoxLayout(self._content)
        column.setContentsMargins(theme.MARGIN, theme.GAP + 2, theme.MARGIN, theme.GAP)
        column.setSpacing(6)
        column.addWidget(self.header)
        column.addLayout(row)
        column.addWidget(self.navigation.views)
        self.navigation.views.hide()
        column.addWidget(self._stack, 1)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(self.empty)
        whole.addWidget(self._content)

    def _show_tab(self) -> None:
        """Each is built on its first visit."""
        if (current := self.navigation.current) not in self._built:
            finish(self._build_tab(current))
        self._stack.setCurrentWidget(self._built[current])

    def _build_tab(self, kind: ViewClass) -> Iterator[None]:
        view = kind(self._document)
        yield from view.assemble()
        yield
        self._built[kind] = Tab(self._document, view, self._stack)
        self._built[kind].displayed.connect(self._show_pickers)
        self._stack.addWidget(self._built[kind])

    def _show_pickers(self, focus: Focus) -> None:
        if self.sender() is self._stack.currentWidget():
            self.pickers.show_focus(focus, self.view.pickers, self.view.models(focus.results))
            self._fit_pickers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pickers()

    def _fit_pickers(self) -> None:
        self.pickers.fit_into(self.width() - 2 * theme.MARGIN - self.navigation.tabs.sizeHint().width())

    def _forget(self) -> None:
        """Lets go of the views, which hold on to the earlier study's results."""
        while self._built:
            self._built.popitem()[1].deleteLater()
        self.navigation.offer(None)
        self._follow_evaluation()

    def _follow_evaluation(self) -> None:
        if evaluation := self._document.evaluation:
            self.navigation.offer(evaluation.results)
        self._follow_run()

    def _follow_run(self) -> None:
        document = self._document
        if document.evaluation or document.run_state.active:
            self._show_tab()
        self.empty.setVisible(document.evaluation is None)
        self._content.setVisible(document.evaluation is not None)
        if document.evaluation:
            self.header.show_evaluation(document.evaluation, self.navigation.current is AuditView)
        elif document.run_state.active:
            self.empty.say("Running…", "Scores appear here as the first fits finish.")
        else:
            text = "Run the study to see whether any model beats the simple baselines on rows that it has not seen."
            self.empty.say("No results yet", text, "Run", document.run)

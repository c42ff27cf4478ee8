"""Keeps one view up with the outcome and the selection, while it is on show and off the UI thread."""

from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from engine.pipeline import Outcome
from engine.scoring.scores import Scores
from engine.watch import Watch
from gui.document import Document
from gui.pages.results.view import Focus, Memory, View
from gui.tasks import Task
from gui.widgets.empty import EmptyState
from gui.widgets.frame import scrolling
from gui.widgets.progress import ProgressBar

_QUIET_MILLISECONDS = 300


class Tab(QWidget):
    displayed = Signal(object)
    """The `Focus` that the view now shows."""

    def __init__(self, document: Document, view: View[Any], parent: QWidget) -> None:
        # Each new parent styles the view all over again, so it goes in last.
        super().__init__(parent)
        self._document, self.view = document, view
        self._task, self._slow_task, self._behind = Task(self), Task(self), True
        self._scores: Scores | None = None
        self._memory: Memory = {}
        self._blank, self._notice, self._area = QWidget(), EmptyState(), scrolling(QWidget())
        self._stack, self._bar = QStackedWidget(), ProgressBar()
        for widget in (self._blank, self._notice, self._area):
            self._stack.addWidget(widget)
        self._bar.show_share(0)
        self._bar.hide()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self._stack, 1)
        column.addWidget(self._bar)
        self._area.setWidget(view)
        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._delay.timeout.connect(self._show_busy)
        for task in (self._task, self._slow_task):
            task.changed.connect(self._catch_up)
            task.failed.connect(self._show_failure)
        for signal in (view.outdated, document.selection.changed, document.setup_changed, document.outcome_changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        """Work under way is left to land, or a run's stream of results would never show."""
        outcome = self._document.outcome
        if outcome is None or outcome.scores is not self._scores:
            self._scores, self._memory = outcome.scores if outcome else None, {}
            if not self.isVisible():
                self._task.cancel()
                self._stack.setCurrentWidget(self._blank)
        self._behind = True
        self._catch_up()

    def _catch_up(self) -> None:
        outcome = self._document.outcome
        if self._task.busy:
            return
        if self._behind and outcome and self.isVisible() and self.view.applies(outcome.results):
            self._behind = False
            self._start(outcome)
            self._delay.start()
        elif not self._slow_task.busy:
            self._delay.stop()
            self._bar.hide()

    def _start(self, outcome: Outcome) -> None:
        selection, plan, memory = self._document.selection, outcome.results.plan, self._memory
        models, model = self.view.models(outcome.results), selection.model
        symbol, fold = selection.within(plan)

        def prepare(_: Watch) -> tuple[Focus, object]:
            scores = outcome.scores
            metric = scores.metric_or_skill(outcome.results.study.metric)
            own = (name for name in scores.order("skill") if name in models and name not in scores.baselines)
            focus = Focus(outcome, metric, model if model and model in models else next(own), symbol, fold, memory)
            return focus, self.view.prepare(focus)

        self._task.start(prepare, self._display)

    def _display(self, prepared: tuple[Focus, object]) -> None:
        self._stack.setCurrentWidget(self._area)
        self.view.display(*prepared)
        self.displayed.emit(focus := prepared[0])
        if focus.put_off and not self._slow_task.busy:
            self._slow_task.start(lambda _: focus.put_off[0](), lambda _: self._refresh())

    def _show_busy(self) -> None:
        if self._stack.currentWidget() is not self._area:
            self._notice.say("Working it out…")
            self._stack.setCurrentWidget(self._notice)
        self._bar.setVisible(not self._document.run_state.active)

    def _show_failure(self, error: Exception) -> None:
        self._notice.say("This view cannot be shown", str(error))
        self._stack.setCurrentWidget(self._notice)

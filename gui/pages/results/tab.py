"""Keeps one view up with the outcome and the selection, while it is on show and off the UI thread."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from engine.core.progress import Progress
from engine.features.questions import horizon_words
from engine.scoring.evaluation import Evaluation
from engine.scoring.horizons import scores_at
from engine.scoring.scores import Scores
from gui.core.tasks import Task
from gui.pages.results.view import Focus, Memory, View
from gui.state.document import Document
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
        for signal in (
            view.outdated,
            document.selection.changed,
            document.prepared_changed,
            document.evaluation_changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        """Work under way is left to land, or a run's stream of results would never show."""
        evaluation = self._document.evaluation
        if evaluation is None or evaluation.scores is not self._scores:
            self._scores, self._memory = evaluation.scores if evaluation else None, {}
            if not self.isVisible():
                self._task.cancel()
                self._stack.setCurrentWidget(self._blank)
        self._behind = True
        self._catch_up()

    def _catch_up(self) -> None:
        evaluation = self._document.evaluation
        if self._task.busy:
            return
        if self._behind and evaluation and self.isVisible() and self.view.applies(evaluation.results):
            self._behind = False
            self._start(evaluation)
            self._delay.start()
        elif not self._slow_task.busy:
            self._delay.stop()
            self._bar.hide()

    def _start(self, evaluation: Evaluation) -> None:
        selection, plan, memory = self._document.selection, evaluation.results.plan, self._memory
        models, model = self.view.models(evaluation.results), selection.model
        (symbol, fold), horizon = selection.within(plan), selection.horizon
        prepared = self._document.prepared
        labelled = prepared.labelled if prepared and not (self._document.stale or self._document.data_differs) else None

        def prepare(_: Progress) -> tuple[Focus, object]:
            scores = evaluation.scores
            metric = scores.metric_or_skill(evaluation.results.study.metric)
            own = (name for name in scores.order("skill") if name in models and name not in scores.baselines)
            best = next(own, models[0])
            focus = Focus(
                evaluation, metric, model if model and model in models else best, symbol, fold, memory, labelled
            )
            if model not in models:
                focus = replace(focus, model=self.view.first_model(focus))
            if self.view.one_horizon and evaluation.results.horizons:
                focus = _at_horizon(focus, horizon)
            return focus, self.view.prepare(focus)

        self._task.start(prepare, self._display)

    def _display(self, content: tuple[Focus, object]) -> None:
        self._stack.setCurrentWidget(self._area)
        self.view.display(*content)
        self.displayed.emit(focus := content[0])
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


def _at_horizon(focus: Focus, position: int) -> Focus:
    results, runs = focus.results, focus.results.horizons
    position = min(position, len(runs) - 1)
    scores = focus.once(scores_at, focus.scores, position)
    own = replace(scores.results, study=results.study.at_horizon(scores.results.study.target.horizon_text))
    words = tuple(horizon_words(run.study, results.info.spacing) for run in runs)
    return replace(
        focus, evaluation=Evaluation(own, scores, focus.evaluation.verdict), horizons=words, horizon=position
    )

"""Importance, coefficients and the learning curve. All fit the model again, so each waits to be asked."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.progress import Progress
from engine.explain.coefficients import coefficients, linear_models
from engine.explain.importance import importance
from engine.explain.learning import learning_curve
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.workflow.horizons import at_horizon
from gui.charts.dots import DotChart
from gui.charts.figure import Figure, FigureChart
from gui.charts.figures.diagnostics import coefficients_figure
from gui.charts.figures.models import importance_figure, learning_figure
from gui.charts.xy import XYChart
from gui.core.tasks import Task
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.empty import EmptyState
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_IMPORTANCE = (
    "Each feature in turn is shuffled in the test rows. The more the loss grows, the more the model relies on it. "
    "Features that carry the same information can hide each other."
)
_COEFFICIENTS = (
    "The model is fitted again in each fold. Trust a coefficient that keeps its sign in every fit. Features that "
    "carry the same information share its weight."
)
_LEARNING = (
    "The model is fitted again on fewer training rows (on time data, the latest) and tested on the same rows. "
    "If the curve still rises at its end, more data should help."
)


class Request(QWidget):
    """A question about the model in focus: a button until it is asked, then its chart."""

    def __init__(
        self,
        document: Document,
        words: tuple[str, str, str],
        chart: FigureChart[Any],
        compute: Callable[..., object],
        figure: Callable[..., Figure],
    ) -> None:
        """`words` are the question, how it is answered, and the button's text."""
        super().__init__()
        self._document, self._words, self._compute, self._figure = document, words, compute, figure
        self._scores: Scores | None = None
        self._subject: tuple[str, int | None] = "", None
        self._answers: dict[tuple[str, int | None], Figure] = {}
        self.task, self.chart, self.prompt = Task(self), chart, EmptyState()
        self._note = Label(words[1], "muted")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.prompt, 1)
        column.addWidget(chart, 1)
        column.addWidget(self._note)
        column.addWidget(TaskBar(self.task))
        self.task.changed.connect(self._refresh)
        document.run_changed.connect(self._follow_run)

    def show_focus(self, focus: Focus) -> None:
        if focus.scores is not self._scores:
            self._scores, self._answers = focus.scores, {}
            self.task.cancel()
        self._subject = focus.model, focus.symbol
        self._refresh()

    def _follow_run(self) -> None:
        # A run needs the workers, and is about to replace the results.
        if self._document.run_state.active:
            self.task.cancel()
        self._refresh()

    def _refresh(self) -> None:
        document, answer = self._document, self._answers.get(self._subject)
        self.prompt.setVisible(answer is None)
        for widget in (self.chart, self._note):
            widget.setVisible(answer is not None)
        if answer is not self.chart.figure:
            self.chart.show_figure(answer)
        question, method, action = self._words
        if document.run_state.active:
            self.prompt.say(question, "This can be asked when the run has finished.")
        elif document.stale:
            self.prompt.say(question, "This needs results that match the settings.", "Run again", document.run)
        elif document.untrusted:
            self.prompt.say(question, "This study’s custom models need your consent first.", "Run again", document.run)
        elif document.prepared is None:
            self.prompt.say(question, "This needs the data file, which has not been read.")
        else:
            self.prompt.say(question, method, action, self._start)
        self.prompt.button.setEnabled(not self.task.busy)

    def _start(self) -> None:
        prepared, scores, (model, symbol) = self._document.prepared, self._scores, self._subject
        options = self._document.run_options()

        def work(progress: Progress) -> Figure:
            assert prepared and scores
            own = at_horizon(prepared, scores.results.study.target.horizon_text)
            return self._figure(scores, model, self._compute(own, scores, model, symbol, options, progress), symbol)

        self.task.start(work, partial(self._answers.__setitem__, self._subject), "Starting")


class ExplainView(View[None]):
    title = "Explain"
    summary = "Which features matter, and whether more data would help"
    pickers = ("model", "symbol")
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        words = "Which features matter?", _IMPORTANCE, "Measure importance"
        self.importance = Request(document, words, DotChart(), importance, importance_figure)
        words = "Would more data help?", _LEARNING, "Draw the learning curve"
        self.learning = Request(document, words, XYChart(), learning_curve, learning_figure)
        words = "What are its coefficients?", _COEFFICIENTS, "Show the coefficients"
        self.coefficients = Request(document, words, DotChart(), coefficients, coefficients_figure)
        row = QHBoxLayout()
        for request in (self.importance, self.coefficients, self.learning):
            row.addWidget(request, 1)
        self.column.addLayout(row)

    @staticmethod
    def applies(results: Results) -> bool:
        return bool(ExplainView.models(results))

    @staticmethod
    def models(results: Results) -> list[str]:
        return [model.name for model in results.study.models if model.traits.uses_features]

    def prepare(self, focus: Focus) -> None:
        return None

    def display(self, focus: Focus, content: None) -> None:
        self.importance.show_focus(focus)
        self.coefficients.setVisible(focus.model in linear_models(focus.results))
        self.coefficients.show_focus(focus)
        self.learning.show_focus(focus)

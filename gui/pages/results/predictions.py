"""One model's test predictions, of numbers or of classes."""

from dataclasses import dataclass

from PySide6.QtWidgets import QHBoxLayout

from engine.results.results import Results
from engine.scoring.curves import chosen_cells, confusion_in_words
from gui.charts.figures.predictions import confusion_figure, forecast_figures, gain_figure, probability_figures
from gui.charts.heat_map import HeatFigure, HeatMap
from gui.charts.xy import XYChart, XYFigure, show_figures
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.frame import Card, scrolling
from gui.widgets.text import Label

_RESIDUALS = "Residuals are the misses, and should show no pattern."
_CURVES = (
    "The ROC curve bows above the diagonal if the model ranks rows well. Calibration follows the diagonal if its "
    "probabilities can be taken at their word."
)
_GAIN = " The running gain climbs while the model beats the baseline and ends at its skill: trust a steady climb."
_LEAST_HEIGHT = 190


def _charts(count: int) -> list[XYChart]:
    charts = [XYChart() for _ in range(count)]
    for chart in charts:
        chart.setMinimumHeight(_LEAST_HEIGHT)
    return charts


def _gain(focus: Focus) -> list[XYFigure]:
    """The running gain needs an order in time."""
    return [gain_figure(focus.scores, focus.model, focus.symbol, focus.fold)] if focus.results.plan.timed else []


class NumbersView(View[tuple[XYFigure, ...]]):
    title = "Predictions"
    summary = "One model’s predictions against what happened"
    pickers = ("model", "symbol", "fold")
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.charts, self._note = _charts(3), Label(kind="muted")
        row = QHBoxLayout()
        for chart in self.charts[1:]:
            row.addWidget(chart, 1)
        self.column.addWidget(self.charts[0], 1)
        self.column.addLayout(row, 1)
        self.column.addWidget(self._note)

    @staticmethod
    def applies(results: Results) -> bool:
        return not results.classes

    def prepare(self, focus: Focus) -> tuple[XYFigure, ...]:
        shown = focus.scores, focus.model, focus.symbol, focus.fold
        return *forecast_figures(*shown), *_gain(focus)

    def display(self, focus: Focus, content: tuple[XYFigure, ...]) -> None:
        show_figures(self.charts, content)
        self._note.setText(_RESIDUALS + _GAIN * focus.results.plan.timed)


@dataclass(frozen=True)
class _Classes:
    confusion: HeatFigure
    words: list[str]
    curves: tuple[XYFigure, ...]


class ClassesView(View[_Classes]):
    title = "Predictions"
    summary = "One model’s predictions against what happened"
    pickers = ("model", "symbol", "fold")
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.confusion, self.words, self.charts = HeatMap(), Label(), _charts(3)
        self.confusion.setMinimumHeight(_LEAST_HEIGHT)
        card = Card("Precision and recall")
        card.body.addWidget(self.words)
        card.body.addStretch()
        upper, lower = QHBoxLayout(), QHBoxLayout()
        upper.addWidget(self.confusion, 1)
        upper.addWidget(scrolling(card), 1)
        for chart in self.charts:
            lower.addWidget(chart, 1)
        self.column.addLayout(upper, 4)
        self.column.addLayout(lower, 5)
        self._note = Label(kind="muted")
        self.column.addWidget(self._note)

    @staticmethod
    def applies(results: Results) -> bool:
        return bool(results.classes)

    def prepare(self, focus: Focus) -> _Classes:
        shown = focus.scores, focus.model, focus.symbol, focus.fold
        counts = focus.scores.confusion(focus.model, chosen_cells(focus.results, focus.symbol, focus.fold))
        words = confusion_in_words(counts, focus.results.classes)
        return _Classes(confusion_figure(*shown), words, (*probability_figures(*shown), *_gain(focus)))

    def display(self, focus: Focus, content: _Classes) -> None:
        self.confusion.show_figure(content.confusion)
        self.words.setText("\n".join(content.words))
        show_figures(self.charts, content.curves)
        self._note.setText(_CURVES + _GAIN * focus.results.plan.timed)

"""One model's test predictions, of numbers or of classes."""

from dataclasses import dataclass

from PySide6.QtWidgets import QHBoxLayout

from engine.results.results import Results
from engine.scoring.curves import chosen_cells, confusion_in_words
from gui.charts.figures.predictions import confusion_figure, forecast_figures, gain_figure, probability_figures
from gui.charts.heat_map import HeatFigure, HeatMap
from gui.charts.xy import XYChart, XYFigure
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.frame import Card, scrolling
from gui.widgets.text import Label

_GAIN = "The running gain climbs while the model beats the baseline and ends at its skill: trust a steady climb."
_LEAST_HEIGHT = 190


def _charts(count: int) -> list[XYChart]:
    charts = [XYChart() for _ in range(count)]
    for chart in charts:
        chart.setMinimumHeight(_LEAST_HEIGHT)
    return charts


class ForecastsView(View[tuple[XYFigure, ...]]):
    title = "Predictions"
    summary = "One model’s predictions against what happened"
    pickers = ("model", "symbol", "fold")
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.charts = _charts(3)
        row = QHBoxLayout()
        for chart in self.charts[1:]:
            row.addWidget(chart, 1)
        self.column.addWidget(self.charts[0], 1)
        self.column.addLayout(row, 1)
        self.column.addWidget(Label(f"Residuals are the misses, and should show no pattern. {_GAIN}", "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return not results.classes

    def prepare(self, focus: Focus) -> tuple[XYFigure, ...]:
        shown = focus.scores, focus.model, focus.symbol, focus.fold
        return *forecast_figures(*shown), gain_figure(*shown)

    def display(self, focus: Focus, content: tuple[XYFigure, ...]) -> None:
        for chart, figure in zip(self.charts, content, strict=True):
            chart.show_figure(figure)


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
        note = (
            "The ROC curve bows above the diagonal if the model ranks rows well. Calibration follows the diagonal if "
            f"its probabilities can be taken at their word. {_GAIN}"
        )
        self.column.addWidget(Label(note, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return bool(results.classes)

    def prepare(self, focus: Focus) -> _Classes:
        shown = focus.scores, focus.model, focus.symbol, focus.fold
        counts = focus.scores.confusion(focus.model, chosen_cells(focus.results, focus.symbol, focus.fold))
        words = confusion_in_words(counts, focus.results.classes)
        return _Classes(confusion_figure(*shown), words, (*probability_figures(*shown), gain_figure(*shown)))

    def display(self, focus: Focus, content: _Classes) -> None:
        self.confusion.show_figure(content.confusion)
        self.words.setText("\n\n".join(content.words))
        for chart, figure in zip(self.charts, content.curves, strict=True):
            chart.show_figure(figure)

"""A planner's views: each series with its forecasts from a chosen origin, and the scores by horizon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSlider, QVBoxLayout

from engine.core.number_text import share_text
from engine.results.results import Results
from engine.scoring import accuracy
from engine.scoring.picks import suggested_pick
from gui.charts.figures.forecasts import MEASURES_NOTE, charted_models, fan_figure, horizon_figures
from gui.charts.xy import XYChart, XYFigure, show_figures
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.text import Label

_LEAST_HEIGHT = 220
_MOST_FIGURES = 3


@dataclass(frozen=True)
class _Forecasts:
    sentence: str
    fan: accuracy.Fan | None
    figure: XYFigure
    series: pd.DataFrame


class PlannerView(View[_Forecasts]):
    title = "Forecasts"
    summary = "Each series with its forecasts and their intervals, and the series that are forecast worst"
    pickers = ("model", "symbol")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._origin: int | None = None
        self._series: pd.DataFrame | None = None
        self.sentence, self.chart, self.table = (
            Label(),
            XYChart(),
            DataTable("Series, worst first", tools=False, fits_width=True),
        )
        self.origin = QSlider(Qt.Orientation.Horizontal)
        self.origin.setAccessibleName("Forecast origin")
        self.origin.setObjectName("results.origin")
        self.chart.setMinimumHeight(_LEAST_HEIGHT)
        self.origin.valueChanged.connect(self._move_origin)
        self.table.row_selected.connect(self._choose_series)
        slider, left, row = QHBoxLayout(), QVBoxLayout(), QHBoxLayout()
        slider.addWidget(Label("Forecast from", wrap=False))
        slider.addWidget(self.origin, 1)
        left.addWidget(self.chart, 1)
        left.addLayout(slider)
        row.addLayout(left, 10)
        row.addWidget(self.table, 11)
        self.column.addWidget(self.sentence)
        self.column.addLayout(row, 1)
        self.column.addWidget(Label(MEASURES_NOTE, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return accuracy.is_forecast(results)

    @staticmethod
    def first_model(focus: Focus) -> str:
        return suggested_pick(focus.evaluation) if focus.evaluation.verdict else focus.model

    def _move_origin(self, origin: int) -> None:
        self._origin = origin
        self.outdated.emit()

    def _choose_series(self, row: int) -> None:
        assert self._series is not None
        self.document.selection.set(symbol=self._series["symbol"].iloc[row])

    def prepare(self, focus: Focus) -> _Forecasts:
        scores, model = focus.scores, focus.model
        symbol = focus.once(accuracy.largest_series, scores.results) if focus.symbol is None else focus.symbol
        fan = accuracy.fan_of(focus.results, model, symbol, self._origin)
        sentence, series = (
            focus.once(make, scores, model) for make in (accuracy.accuracy_sentence, accuracy.series_table)
        )
        figure = fan_figure(scores, model, symbol, fan)
        if scores.is_panel and focus.symbol is None:
            figure = replace(figure, title=f"{figure.title} (the largest)")
        return _Forecasts(sentence, fan, figure, series)

    def display(self, focus: Focus, content: _Forecasts) -> None:
        self.sentence.setText(content.sentence)
        self.chart.show_figure(content.figure)
        self.origin.setEnabled(content.fan is not None)
        if content.fan and not self.origin.isSliderDown():
            with QSignalBlocker(self.origin):
                self.origin.setRange(0, len(content.fan.origins) - 1)
                self.origin.setValue(content.fan.origin)
        self.table.setVisible(focus.scores.is_panel)
        if content.series is not self._series:
            self._series = series = content.series
            columns = ["name", "wape", "bias", "seasonal_mase"]
            self.table.set_frame(series[columns].reset_index(drop=True), _styles(series))
        self.table.select_row(None if focus.symbol is None else content.series.index.tolist().index(focus.symbol))


def _styles(series: pd.DataFrame) -> dict[str, ColumnStyle]:
    tips, names, notes = accuracy.EXPLANATIONS, series["name"].tolist(), series["note"].tolist()
    return {
        "name": ColumnStyle(
            "Series, worst first",
            cell_text=lambda row: f"{names[row]} · not scored" * bool(notes[row]),
            cell_tip=lambda row: f"{names[row]}: {notes[row]}" if notes[row] else names[row],
        ),
        "wape": ColumnStyle("WAPE", tips["wape"], "low", format=share_text),
        "bias": ColumnStyle("Bias", tips["bias"], format=share_text),
        "seasonal_mase": ColumnStyle("MASE", tips["seasonal_mase"], "low", format="{:.2f}".format),
    }


class HorizonsView(View[Sequence[XYFigure]]):
    title = "Horizons"
    summary = "How error and skill change with the horizon"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.charts, row = [XYChart() for _ in range(_MOST_FIGURES)], QHBoxLayout()
        for chart in self.charts:
            chart.setMinimumHeight(_LEAST_HEIGHT)
            row.addWidget(chart, 1)
        self.column.addLayout(row, 1)
        note = "The verdict is on all horizons together. A lead at one horizon alone may be luck."
        self.column.addWidget(Label(note, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return bool(results.horizons)

    def prepare(self, focus: Focus) -> Sequence[XYFigure]:
        models = tuple(charted_models(focus.scores))
        table = focus.once(accuracy.horizon_table, focus.scores, models, focus.scores.best_baseline)
        return horizon_figures(focus.scores, table)

    def display(self, focus: Focus, content: Sequence[XYFigure]) -> None:
        show_figures(self.charts, content)

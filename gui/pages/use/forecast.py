"""The Forecast tab: prices ranked by their latest prediction, or the coming periods of a quantity."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from engine.core.progress import Progress
from engine.data.roles import is_identifier
from engine.data.table import Table
from engine.export.forecasts import forecast_table
from engine.features.questions import QUESTION_WORDS, question_of
from engine.features.target_kinds import kind_of
from engine.workflow.final import FinalModel
from engine.workflow.forecast import Forecasts, caveats, future_needed, headline, newest_first
from gui.charts.dots import DotChart, DotFigure
from gui.charts.use import ranked_figure, series_figure
from gui.charts.xy import XYChart
from gui.core import theme
from gui.pages.use.tables import displayed
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.empty import EmptyState
from gui.widgets.text import Label

LONGER = "Choose a longer file…"
_MOST_RANKED_ABOVE = 4
"""The chart of so few symbols stands above their table, which then has the whole width."""


@dataclass(frozen=True, eq=False)
class ForecastContent:
    final: FinalModel
    latest: Forecasts
    shown: Forecasts
    table: pa.Table
    frame: tuple[pd.DataFrame, dict[str, ColumnStyle]]
    ranked: DotFigure | None
    words: tuple[str, str]
    names: dict[str, str]
    """Each series’ name for people, where it has one besides its code."""
    lacking: str
    """What the data must be given before anything can be forecast, if anything."""

    @staticmethod
    def of(final: FinalModel, progress: Progress) -> "ForecastContent":
        """Predicts the latest rows. It runs on another thread."""
        study, latest = final.prepared.study, final.latest(progress)
        is_price = question_of(study) == "price" and final.prepared.table.is_series
        shown = newest_first(latest) if is_price else latest
        many = len(shown.rows) > _MOST_RANKED_ABOVE
        table = forecast_table(final, shown)
        frame, styles = displayed(table, percent=kind_of(study.target).is_return)
        frame = frame[sorted(frame.columns, key=lambda name: name != "rank")]
        styles["symbol"] = replace(styles["symbol"], title=QUESTION_WORDS[question_of(study)].series.capitalize())
        if "rank" in styles and frame["predicted"].nunique() == 1 and shown.probabilities is None:
            # A baseline may predict the same for all, and their order then means nothing.
            styles["rank"] = replace(styles["rank"], hidden=True)
        results = final.evaluation.results if final.evaluation else None
        names = dict(zip(results.plan.symbols, results.series_names, strict=False)) if results else {}
        if names:
            frame = frame.assign(name=frame["symbol"].map(names))
            styles["name"] = ColumnStyle("Name")
        if identifier := _identifier(final.prepared.table):
            cells = final.prepared.table.frame[identifier].iloc[shown.rows].to_numpy()
            frame.insert(0, "identifier", cells)
            styles["identifier"] = ColumnStyle(identifier, format="{:.0f}".format if cells.dtype.kind == "f" else None)
            styles["row"] = replace(styles["row"], hidden=True)
        for name in ("time", "target_time") if is_price else ():
            # The headline says it, and the chart needs the room.
            styles[name] = replace(styles[name], hidden=frame[name].nunique() == 1 or (name == "time" and many))
        words = headline(study, shown), " ".join(caveats(shown))
        ranked = ranked_figure(study, shown.taken(np.flatnonzero(shown.horizon == 0))) if is_price else None
        return ForecastContent(
            final, latest, shown, table, (frame, styles), ranked, words, names, future_needed(study, shown)
        )


def _identifier(table: Table) -> str | None:
    """Gives the first column that tells the cases apart. Series have none."""
    return None if table.is_series else next((name for name in table.frame.columns if is_identifier(table, name)), None)


class ForecastView(QStackedWidget):
    def __init__(self, choose_longer_file: Callable[[], object]) -> None:
        super().__init__()
        self.empty, self._filled = (
            EmptyState("Add the coming dates first", "", LONGER, choose_longer_file, "open"),
            QWidget(),
        )
        self.addWidget(self._filled)
        self.addWidget(self.empty)
        self._content: ForecastContent | None = None
        self.headline, self.detail = Label(kind="lead"), Label(kind="muted")
        self.ranked, self.series, self._charts = DotChart(), XYChart(), QStackedWidget()
        self.table = DataTable("Forecasts")
        self.table.row_selected.connect(self._show_series)
        self._charts.addWidget(self.ranked)
        self._charts.addWidget(self.series)
        self._charts.setMinimumSize(240, 180)
        self._both = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._both.addWidget(self._charts, 1)
        self._both.addWidget(self.table, 1)
        column = QVBoxLayout(self._filled)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addWidget(self.headline)
        column.addWidget(self.detail)
        column.addLayout(self._both, 1)

    def forget(self) -> None:
        """Lets go of the final model, which holds the whole table and its results."""
        self._content = None

    def display(self, content: ForecastContent) -> None:
        self._content, labelled = content, content.shown.labelled
        self.empty.text.setText(content.lacking)
        self.setCurrentWidget(self.empty if content.lacking else self._filled)
        self.headline.setText(content.words[0])
        self.detail.setText(content.words[1])
        self.table.set_frame(*content.frame)
        draws_series = labelled.table.is_series and not (content.ranked or labelled.classes)
        self._charts.setVisible(bool(content.ranked or draws_series))
        self._charts.setCurrentWidget(self.series if draws_series else self.ranked)
        beside = content.ranked is not None and len(content.table) > _MOST_RANKED_ABOVE
        self._both.setDirection(QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom)
        self._both.setStretch(1, 3)
        self._both.setStretch(0, 2 if beside else 3)
        self.ranked.show_figure(content.ranked)
        if draws_series:
            self.table.select_row(0)
            self._show_series(0)

    def _show_series(self, line: int) -> None:
        if (content := self._content) and self._charts.currentWidget() is self.series:
            symbol = int(content.shown.labelled.table.symbol_of_row[content.shown.rows[line]])
            figure = series_figure(content.final.prepared.study, content.shown, symbol)
            self.series.show_figure(replace(figure, title=content.names.get(figure.title, figure.title)))

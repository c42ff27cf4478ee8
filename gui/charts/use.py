"""The figures of the Use step."""

import numpy as np

from engine.core.arrays import extremes
from engine.data.future import times_ahead
from engine.features.target_kinds import kind_of
from engine.scoring.curves import MOST_POINTS
from engine.scoring.track_record import TrackRecord
from engine.study.study import Study
from engine.study.titles import model_title
from engine.workflow.forecast import Forecasts, expected_rise
from gui.charts.axes import days
from gui.charts.dots import DotFigure
from gui.charts.xy import Series, XYFigure

_FEWEST_PAST_ROWS, _MOST_PAST_ROWS = 36, 400
_INTERVAL = "90% interval"


def ranked_figure(study: Study, forecasts: Forecasts) -> DotFigure:
    """Shows a forecast for each symbol, in the order given. A level is shown as its change."""
    labelled, table, spans = forecasts.labelled, forecasts.labelled.table, forecasts.interval
    title = "Probability of a rise" if "up" in labelled.classes else "Predicted return"
    percent = bool(labelled.classes) or labelled.is_level or kind_of(study.target).is_return
    if spans is not None and labelled.is_level and labelled.present is not None:
        present = labelled.present[forecasts.rows, None]
        spans = (spans - present) / np.where(present, np.abs(present), np.nan)
    elif not percent or (labelled.classes and "up" not in labelled.classes):
        title = f"Probability of {labelled.classes[-1]}" if labelled.classes else "Prediction"
    return DotFigure(
        title=title,
        rows=tuple(table.symbols[symbol] or labelled.target_column for symbol in table.symbol_of_row[forecasts.rows]),
        inks=("accent",) * len(forecasts.rows),
        values=expected_rise(forecasts),
        value_title="Prediction",
        spans=spans,
        span_title="" if spans is None else _INTERVAL,
        x_title=title,
        percent=percent,
        reference=1 / len(labelled.classes) if labelled.classes else 0.0,
    )


def series_figure(study: Study, forecasts: Forecasts, symbol: int) -> XYFigure:
    """Shows one series' recent outcomes, then its forecasts with their interval."""
    labelled, table = forecasts.labelled, forecasts.labelled.table
    own = np.flatnonzero(table.symbol_of_row[forecasts.rows] == symbol)
    ahead = days(forecasts.target_time[own])
    count = np.clip(3 * max([len(own), *table.calendar.periods[:1]]), _FEWEST_PAST_ROWS, _MOST_PAST_ROWS)
    past = np.arange(table.bounds[symbol], forecasts.rows[own].max() + 1)[-count:]
    if labelled.is_level and labelled.present is not None:
        actual = Series("Actual", days(table.times[past]), labelled.present[past], "text")
    else:
        actual = Series("Actual", days(times_ahead(table, past, labelled.horizon)), labelled.labels[past], "text")
    series = [actual, Series("Forecast", ahead, forecasts.predicted[own], "accent", "marked line")]
    if forecasts.interval is not None:
        ends = np.column_stack([forecasts.interval[own], np.full(len(own), np.nan)])
        series.insert(1, Series(_INTERVAL, ahead.repeat(3), ends.ravel(), "baseline"))
    return XYFigure(
        title=table.symbols[symbol] or labelled.target_column,
        series=tuple(series),
        y_title=labelled.target_column,
        dates=True,
        time_unit=table.time_unit,
        percent="y" if kind_of(study.target).is_return else "",
    )


def track_figure(record: TrackRecord) -> XYFigure:
    """Shows the skill on the live rows so far, with its band, beside validation's."""
    kept = extremes(record.skill, MOST_POINTS)
    x = days(record.times[kept]) if record.time_unit else (kept + 1).astype(np.float64)
    # The first few rows' figures are so wild that they would flatten the rest.
    latest = [0, record.expected, record.skill[-1], record.low[-1], record.high[-1]]
    floor, ceiling = 2 * np.nanmin(latest) - 0.1, 2 * np.nanmax(latest) + 0.1

    def line(values: np.ndarray) -> np.ndarray:
        return np.where((floor <= values[kept]) & (values[kept] <= ceiling), values[kept], np.nan)

    return XYFigure(
        title=f"{model_title(record.pick)} on the live rows so far",
        series=(
            Series("Validation", x[[0, -1]], np.full(2, record.expected), "text", "dashed"),
            Series("What chance allows", x, line(record.low), "baseline"),
            Series("", x, line(record.high), "baseline"),
            Series("Live", x, line(record.skill), "accent"),
        ),
        x_title="" if record.time_unit else "Live rows",
        y_title="Skill",
        dates=bool(record.time_unit),
        time_unit=record.time_unit,
        percent="y",
    )

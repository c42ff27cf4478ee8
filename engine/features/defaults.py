"""The question, the target and the features that suit a column.

These functions read the values of the table that they are given, so it must hold no sealed row.
"""

import numpy as np

from engine.core.lengths import MONTH
from engine.data.roles import is_positive, is_text, market_columns, sounds_later
from engine.data.table import Table, column_values
from engine.features.formula import bars_text, column_text
from engine.features.parser import window_of
from engine.features.sets import calendar_parts, other_columns
from engine.features.target_choice import holds_classes, is_label, is_price
from engine.features.target_kinds import kind_of
from engine.features.target_names import names_label, names_market_label
from engine.study.horizons import horizon_choices, horizons_in
from engine.study.study import USUAL_KINDS, Question
from engine.study.target import TargetSettings

_LONG_SERIES = 170
_CYCLES = 3
"""How often a season must come round before a feature is spent on it."""
_MOST_MISSING = 0.1
_WITHOUT_SEASON, _WEEKS_A_YEAR, _A_QUARTER = 3, 52, 13
_ROWS_PER_BAR = 8
"""A series needs so many rows for each bar of its longest horizon, to leave enough tests for a verdict."""
_MOST_HORIZONS, _MOST_FORECASTS = 24, 1_000_000


def default_question(table: Table, column: str) -> Question:
    """Gives the question that a column most likely stands for."""
    if not table.is_series:
        return "cases"
    if is_label(table, column):
        return "price" if names_market_label(column) or "close" in market_columns(table) else "forecast"
    return "price" if column not in table.calculated and is_price(table, column) else "forecast"


def default_target(table: Table, column: str, question: Question | None = None) -> TargetSettings:
    """Gives the usual way to predict a column. A ready-made label on time data has no horizon until the user says."""
    question = question or default_question(table, column)
    task = "classification" if holds_classes(table, column) and not is_text(table, column) else None
    kind = "as_is" if not table.is_series or is_label(table, column) else USUAL_KINDS[question]
    if kind == "future_return" and not is_positive(table, column, exceptions=0.01):
        kind = "future_value"
    horizon: str | tuple[str, ...] | None = None if kind == "as_is" else "1 bar"
    if horizon and (window := window_of(column, table)):
        # Any sooner, part of the outcome would be known already.
        horizon = bars_text(window)
    elif question == "forecast" and kind == "future_value" and not (task or is_text(table, column)):
        horizon = default_horizon(table)
    return TargetSettings.model_validate({"column": column, "kind": kind, "horizon": horizon, "task": task})


def default_features(target: TargetSettings, table: Table, question: Question = "price") -> dict[str, str]:
    """Gives the features that a study starts with, as formulas by name."""
    if not table.is_series:
        return _case_features(target, table)
    if kind_of(target).is_ready_made:
        return _recent_values(target, table) | _prepared_columns(target, table)
    joined = {name: column_text(name) for name in table.joined_columns if name != target.column}
    usual = {"price": _recent_values, "forecast": _forecast_features, "cases": _case_features}[question]
    return usual(target, table) | joined


def classifies(target: TargetSettings, table: Table) -> bool:
    """Whether the target's labels are classes."""
    text = is_text(table, table.column_name(target.column, "target.column"))
    return "classification" in (kind_of(target).task, target.task) or text


def _case_features(target: TargetSettings, table: Table) -> dict[str, str]:
    return calendar_parts(table, _CYCLES) | other_columns(target, table)


def _recent_values(target: TargetSettings, table: Table) -> dict[str, str]:
    """The last three values, or moves, with their mean and deviation."""
    column = table.column_name(target.column, "target.column")
    series = column_text(column)
    if kind_of(target).is_ready_made:
        # A ready-made label may be used only once it is known.
        wait = target.horizon if target.wait.span else "1 bar"
        series = f"delayed({series}, {wait!r})"
    if is_text(table, column):
        return _lags("latest", series)
    if not kind_of(target).task:
        name = "value"
    elif is_positive(table, column, exceptions=0.01):
        name, series = "return", f"pct_change({series}, '1 bar')"
    else:
        name, series = "change", f"diff({series}, '1 bar')"
    window = 10 if _usual_rows(table) >= _LONG_SERIES else 3
    steady = _steady(table, column, series)
    if target.kind == "volatility":
        windows = [bars for bars in (2, 5, 20, 60) if bars <= max(_usual_rows(table) // 10, 2)]
        return {name: steady} | {f"deviation_{bars}": f"rolling_std({steady}, '{bars} bars')" for bars in windows}
    return _lags(name, steady) | {
        f"mean_{window}": f"rolling_mean({steady}, '{window} bars')",
        f"deviation_{window}": f"rolling_std({steady}, '{window} bars')",
    }


def default_horizon(table: Table) -> str | tuple[str, ...]:
    """Gives a season's worth of horizons, or fewer where the series are short or the table is large."""
    season = _WITHOUT_SEASON if table.counts_steps else (*table.calendar.periods, _WITHOUT_SEASON)[0]
    longest = min(_A_QUARTER if season == _WEEKS_A_YEAR else season, int(np.diff(table.bounds).max()) // _ROWS_PER_BAR)
    for written in list(horizon_choices(bars_text(max(longest, 1))))[1:]:
        if len(horizons_in(written)) <= min(_MOST_HORIZONS, _MOST_FORECASTS // len(table)):
            return written
    return "1 bar"


def known_ahead_features(table: Table, column: str) -> dict[str, str]:
    """Gives the features of a column that is known ahead: its value then, and how unusual that is.

    It is set against the recent level and each season, since smoothing has already taken in their effects.
    """
    text, periods = column_text(column), _periods(table)
    if is_text(table, column):
        if len(table.frame[column].cat.categories) != 2:
            return {f"{column}_ahead": f"at_target({text})"}
        text = f"category_number({text})"
    usual = {"recent": f"ewm({text}, {bars_text((*periods, 10)[0])!r})"}
    usual |= {f"season_{period}": f"seasonal_mean({text}, {bars_text(period)!r})" for period in periods}
    gaps = {f"{column}_less_{name}": f"at_target({text}) - {formula}" for name, formula in usual.items()}
    return {f"{column}_ahead": f"at_target({text})"} | gaps


def _forecast_features(target: TargetSettings, table: Table) -> dict[str, str]:
    """Recent values, and the same time in earlier seasons and the calendar, both for the date that is forecast."""
    if not kind_of(target).is_level:
        return _recent_values(target, table)
    column, periods = table.column_name(target.column, "target.column"), _periods(table)
    value, numbers = _steady(table, column, column_text(column)), not classifies(target, table)
    window = repr(bars_text((*periods, 10 if _usual_rows(table) >= _LONG_SERIES else 3)[0]))
    features = {"value": value, "value_lag_1": f"lag({value}, '1 bar')"}
    features |= {"mean": f"rolling_mean({value}, {window})"} if numbers else {}
    for period in periods:
        season = repr(bars_text(period))
        features[f"season_{period}"] = f"seasonal_lag({value}, {season})"
        if numbers and table.calendar.season.months:
            # Years grow on each other, where days and weeks repeat.
            features[f"season_{period}_before"] = f"lag(seasonal_lag({value}, {season}), {season})"
            features["year_change"] = f"diff({value}, {season})"
            features["year_change_mean"] = f"rolling_mean(diff({value}, {season}), {season})"
        elif numbers:
            features[f"season_{period}_mean"] = f"seasonal_mean({value}, {season})"
    parts = calendar_parts(table, _CYCLES) if table.spacing < 2 * MONTH else {}
    return features | {name: f"at_target({part})" for name, part in parts.items()}


def _periods(table: Table) -> list[int]:
    rows = 0 if table.counts_steps else _usual_rows(table)
    return [period for period in table.calendar.periods if rows >= _CYCLES * period]


def _prepared_columns(target: TargetSettings, table: Table) -> dict[str, str]:
    """The well-filled columns beside a ready-made label, if the file looks like prepared features.

    A file with raw prices or with further labels is a workbench, where any column may look ahead.
    """
    others = other_columns(target, table)
    if market_columns(table) or any(sounds_later(name) or names_label(name) for name in others):
        return {}
    return {name: text for name, text in others.items() if np.isnan(column_values(table, name)).mean() < _MOST_MISSING}


def _usual_rows(table: Table) -> float:
    return float(np.median(np.diff(table.bounds)))


def _lags(name: str, series: str) -> dict[str, str]:
    return {name: series} | {f"{name}_lag_{bars}": f"lag({series}, {bars_text(bars)!r})" for bars in (1, 2)}


def _steady(table: Table, column: str, series: str) -> str:
    """One missing value would cost a whole window of rows, which in a series with holidays is most of them."""
    missing = np.isnan(column_values(table, column))
    starts = missing[1:] & ~missing[:-1]
    return f"fill_forward({series}, '3 bars')" if starts.sum() > 0.01 * len(starts) else series

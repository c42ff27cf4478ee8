"""The target and the features that suit a column."""

import numpy as np

from engine.data.roles import is_positive, is_text, sampled_values, sounds_later
from engine.data.table import Table, column_values
from engine.features.formula import bars_text, column_text
from engine.features.sets import other_columns
from engine.features.target_kinds import kind_of
from engine.study.target import TargetSettings

_MOST_CODED_CLASSES = 10
_LONG_SERIES = 200


def default_target(table: Table, column: str) -> TargetSettings:
    """How this column is best predicted."""
    text = is_text(table, column)
    task = "classification" if not text and _holds_class_codes(table, column) else None
    if table.time is None:
        return TargetSettings.model_validate({"column": column, "kind": "as_is", "task": task})
    # A column that may be a ready-made label is not trusted to be known at its own row.
    is_label = text or task or sounds_later(column)
    kind = "as_is" if is_label else "future_return" if is_positive(table, column) else "future_value"
    return TargetSettings.model_validate({"column": column, "kind": kind, "horizon": "1 bar", "task": task})


def default_features(target: TargetSettings, table: Table) -> dict[str, str]:
    if table.time is None:
        return other_columns(target, table)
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
    window = 10 if np.median(np.diff(table.bounds)) >= _LONG_SERIES else 3
    # One missing value would cost a whole window of rows, which in a series with holidays is most of them.
    steady = f"fill_forward({series}, '3 bars')" if _has_holes(table, column) else series
    return _lags(name, steady) | {
        f"mean_{window}": f"rolling_mean({steady}, '{window} bars')",
        f"deviation_{window}": f"rolling_std({steady}, '{window} bars')",
    }


def classifies(target: TargetSettings, table: Table) -> bool:
    text = is_text(table, table.column_name(target.column, "target.column"))
    return "classification" in (kind_of(target).task, target.task) or text


def _lags(name: str, series: str) -> dict[str, str]:
    return {name: series} | {f"{name}_lag_{bars}": f"lag({series}, {bars_text(bars)!r})" for bars in (1, 2)}


def _has_holes(table: Table, column: str) -> bool:
    missing = np.isnan(column_values(table, column))
    return bool((missing[1:] & ~missing[:-1]).mean() > 0.01)


def _holds_class_codes(table: Table, column: str) -> bool:
    """Two whole numbers, or in a plain table 0, 1, 2… up to a few."""
    values = sampled_values(table, column)
    codes = np.unique(values)
    if not 2 <= len(codes) <= min(_MOST_CODED_CLASSES, len(values) / 5) or (codes % 1).any():
        return False
    return len(codes) == 2 or (table.time is None and np.array_equal(codes, np.arange(len(codes))))

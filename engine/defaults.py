"""The study that the window starts with, so that Open, then Run, gives an honest answer."""

import numpy as np

from engine.data.settings import DataSettings
from engine.data.table import Table
from engine.features.columns import is_identifier, is_text, price_column, sample, varies
from engine.features.evaluate import column_values
from engine.features.formula import bars_text, column_text
from engine.features.settings import TargetSettings
from engine.findings import UserError
from engine.lengths import Length
from engine.models.sets import quick_set
from engine.study import Study

_MOST_CODED_CLASSES = 10
_LONG_SERIES = 200


def default_study(data: DataSettings, table: Table) -> Study:
    target = default_target(table, _default_column(table))
    return Study.of(
        {
            "data": data,
            "target": target,
            "features": default_features(target, table),
            "models": quick_set(classifies(target, table)),
        }
    )


def default_target(table: Table, column: str) -> TargetSettings:
    """How this column is best predicted."""
    text = is_text(table, column)
    task = "classification" if not text and _holds_class_codes(table, column) else None
    if table.time is None:
        return TargetSettings.model_validate({"column": column, "kind": "as_is", "task": task})
    kind = "future_return" if not text and not task and _is_positive(table, column) else "future_value"
    return TargetSettings.model_validate({"column": column, "kind": kind, "horizon": "1 bar", "task": task})


def classifies(target: TargetSettings, table: Table) -> bool:
    return target.kind == "direction" or target.task == "classification" or is_text(table, target.column)


def default_features(target: TargetSettings, table: Table) -> dict[str, str]:
    if table.time is None:
        return other_columns(target, table)
    column = column_text(target.column)
    if target.kind == "as_is":
        # A ready-made label may be used only once it is known.
        wait = target.horizon if target.horizon and Length.parse(target.horizon).span else "1 bar"
        column = f"delayed({column}, {wait!r})"
    if is_text(table, target.column):
        return _lags("latest", column)
    if target.kind in ("future_value", "as_is"):
        name, series = "value", column
    elif target.kind == "future_return" or _is_positive(table, target.column):
        name, series = "return", f"pct_change({column}, '1 bar')"
    else:
        name, series = "change", f"diff({column}, '1 bar')"
    window = 10 if np.median(np.diff(table.bounds)) >= _LONG_SERIES else 3
    return _lags(name, series) | {
        f"mean_{window}": f"rolling_mean({series}, '{window} bars')",
        f"deviation_{window}": f"rolling_std({series}, '{window} bars')",
    }


def other_columns(target: TargetSettings, table: Table) -> dict[str, str]:
    """Every column that describes its row, but the target's."""
    return {
        name: column_text(name) for name in table.frame.columns if name != target.column and _describes(table, name)
    }


def _lags(name: str, series: str) -> dict[str, str]:
    return {name: series} | {f"{name}_lag_{bars}": f"lag({series}, {bars_text(bars)!r})" for bars in (1, 2)}


def _default_column(table: Table) -> str:
    if table.time is None:
        column = next((name for name in reversed(table.frame.columns) if _describes(table, name)), None)
    else:
        column = price_column(table)
    if column is None:
        raise UserError("There is nothing to predict: the table has no numeric column whose values vary.", "data")
    return column


def _describes(table: Table, column: str) -> bool:
    return varies(table, column) and not is_identifier(table, column)


def _is_positive(table: Table, column: str) -> bool:
    return not (column_values(table, column) <= 0).any()


def _holds_class_codes(table: Table, column: str) -> bool:
    """Two whole numbers, or in a plain table 0, 1, 2… up to a few."""
    values = sample(table, column)
    codes = np.unique(values)
    if len(codes) > _MOST_CODED_CLASSES or len(values) < 5 * len(codes) or (codes % 1).any():
        return False
    return len(codes) == 2 or (table.time is None and np.array_equal(codes, np.arange(len(codes))))

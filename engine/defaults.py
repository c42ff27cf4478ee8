"""The study that the window starts with, so that Open, then Run, gives an honest answer."""

from collections.abc import Mapping

import numpy as np

from engine.data.names import match_name
from engine.data.settings import DataSettings
from engine.data.table import Table
from engine.features.columns import is_positive, is_text, price_column, sampled_values, sounds_later
from engine.features.evaluate import column_values
from engine.features.formula import bars_text, column_text
from engine.features.sets import describes_rows, other_columns
from engine.features.settings import TargetSettings
from engine.findings import UserError
from engine.models.catalogue import KINDS
from engine.models.sets import quick_set
from engine.scoring.metrics import metrics_for
from engine.study import Study

_MOST_CODED_CLASSES = 10
_LONG_SERIES, _SHORT_SERIES = 200, 60
_FEW_TRAIN_ROWS = 8
_MOST_INCOMPLETE = 0.1


def default_study(data: DataSettings, table: Table) -> Study:
    target = default_target(table, _default_column(table))
    study = completed(Study.of({"data": data, "target": target}), table)
    if table.time is None:
        incomplete = table.frame[list(study.features)].isna().any(axis=1).mean()
        return study.changed({"preparation.impute": bool(incomplete > _MOST_INCOMPLETE)})
    if np.diff(table.bounds).max() < _SHORT_SERIES:
        few = [model.model_copy(update={"params": {}}) if model.kind == "knn" else model for model in study.models]
        return study.changed({"split.min_train_rows": _FEW_TRAIN_ROWS, "models": few})
    return study


def completed(study: Study, table: Table) -> Study:
    """Features or models that a study leaves out are the ones that the window starts with."""
    defaults: dict[str, object] = {}
    if "features" not in study.model_fields_set:
        defaults["features"] = default_features(study.target, table)
    if "models" not in study.model_fields_set:
        defaults["models"] = quick_set(classifies(study.target, table))
    return study.changed(defaults) if defaults else study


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
    if target.kind == "as_is":
        # A ready-made label may be used only once it is known.
        wait = target.horizon if target.wait.span else "1 bar"
        series = f"delayed({series}, {wait!r})"
    if is_text(table, column):
        return _lags("latest", series)
    if target.kind in ("future_value", "as_is"):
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
    return target.kind == "direction" or target.task == "classification" or text


def retargeted(study: Study, table: Table, edits: Mapping[str, object]) -> dict[str, object]:
    """The changes that make these edits to the target's fields and keep the study runnable. Raises UserError."""
    old, new = study.target, _edited_target(study, table, edits)
    changes: dict[str, object] = {"target": new}
    known = match_name(old.column, table.frame.columns) is not None
    if not known or study.features == default_features(old, table):
        changes["features"] = default_features(new, table)
    elif new.kind == "as_is" and (new.column, new.kind) != (old.column, old.kind):
        label = (new.column, column_text(new.column))
        changes["features"] = {name: text for name, text in study.features.items() if text not in label}
    classify = classifies(new, table)
    if not known or classify != classifies(old, table):
        able = [model for model in study.models if KINDS[model.kind].can(classify)]
        untouched = study.models == quick_set(not classify)
        changes["models"] = quick_set(classify) if untouched or not able else able
        changes["metric"] = study.metric if study.metric in metrics_for(classify) else None
        if getattr(study.split, "stratify", None):
            changes["split.stratify"] = None
    return changes


def _edited_target(study: Study, table: Table, edits: Mapping[str, object]) -> TargetSettings:
    target = study.changed({f"target.{field}": value for field, value in edits.items()}).target
    usual = default_target(table, table.column_name(target.column, "target.column"))
    kind, task, horizon = target.kind, target.task, target.horizon
    if "column" in edits:
        fits = usual.kind == "future_return" or (kind == "direction" and usual.kind != "as_is")
        kind = kind if fits and kind != "as_is" else usual.kind
    if "column" in edits or "kind" in edits:
        task = usual.task if kind in ("future_value", "as_is") else None
        if table.time is not None and not (horizon and (kind == "as_is" or target.wait.span)):
            horizon = usual.horizon
    return target.model_copy(update={"column": usual.column, "kind": kind, "task": task, "horizon": horizon})


def _lags(name: str, series: str) -> dict[str, str]:
    return {name: series} | {f"{name}_lag_{bars}": f"lag({series}, {bars_text(bars)!r})" for bars in (1, 2)}


def _default_column(table: Table) -> str:
    column: str | None
    if table.time is None:
        column = next((name for name in reversed(table.frame.columns) if describes_rows(table, name)), None)
    else:
        column = price_column(table)
    if column is None:
        raise UserError("There is nothing to predict: the table has no numeric column whose values vary.", "data")
    return column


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

"""The study that the window starts with, so that Open, then Run, gives an honest answer."""

from collections.abc import Mapping

import numpy as np

from engine.core.findings import UserError
from engine.data.names import match_name
from engine.data.roles import price_column
from engine.data.table import Table
from engine.features.defaults import classifies, default_features, default_target
from engine.features.formula import column_text
from engine.features.sets import describes_rows
from engine.features.target_kinds import kind_of
from engine.scoring.metrics import metrics_for
from engine.study.data import DataSettings
from engine.study.study import Study
from engine.study.target import TargetSettings
from engine.workflow.model_sets import quick_set

_SHORT_SERIES = 60
_FEW_TRAIN_ROWS = 8
_MOST_INCOMPLETE = 0.1


def default_study(data: DataSettings, table: Table) -> Study:
    target = default_target(table, _default_column(table))
    study = completed(Study.of({"data": data, "target": target}), table)
    if table.time is None:
        incomplete = table.frame[list(study.features)].isna().any(axis=1).mean()
        return study.changed({"preparation.impute": bool(incomplete > _MOST_INCOMPLETE)})
    if np.diff(table.bounds).max() < _SHORT_SERIES:
        few = [
            model.model_copy(update={"params": {}}) if "n_neighbors" in model.params else model
            for model in study.models
        ]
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


def retargeted(study: Study, table: Table, edits: Mapping[str, object]) -> dict[str, object]:
    """The changes that make these edits to the target's fields and keep the study runnable. Raises UserError."""
    old, new = study.target, _edited_target(study, table, edits)
    changes: dict[str, object] = {"target": new}
    known = match_name(old.column, table.frame.columns) is not None
    if not known or study.features == default_features(old, table):
        changes["features"] = default_features(new, table)
    elif kind_of(new).is_ready_made and (new.column, new.kind) != (old.column, old.kind):
        label = (new.column, column_text(new.column))
        changes["features"] = {name: text for name, text in study.features.items() if text not in label}
    classify = classifies(new, table)
    if not known or classify != classifies(old, table):
        able = [model for model in study.models if model.traits.can(classify)]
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


def _default_column(table: Table) -> str:
    column: str | None
    if table.time is None:
        column = next((name for name in reversed(table.frame.columns) if describes_rows(table, name)), None)
    else:
        column = price_column(table)
    if column is None:
        raise UserError("There is nothing to predict: the table has no numeric column whose values vary.", "data")
    return column

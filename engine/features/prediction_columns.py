"""Columns that hold ready-made predictions: which date each is for."""

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.findings import Finding, Fix
from engine.data.base.names import match_name
from engine.data.roles import is_text
from engine.data.table import Table, column_values
from engine.features.labelled import LabelledData, settled
from engine.features.panel import panels
from engine.features.questions import horizon_words
from engine.features.rules import is_rule, rule_finding
from engine.features.target_kinds import kind_of
from engine.study.study import Study
from engine.study.target import TargetSettings

_FEWEST_ROWS = 8


def aligned_predictions(labelled: LabelledData, target: TargetSettings, values: Floats, predicts: str | None) -> Floats:
    """Takes a column of predictions, and gives for each row the one that is set against that row's label.

    With `predicts="own_row"`, each value is a forecast of the target's column on its own row's date. It is then
    moved back by one horizon, and turned from a level into the kind of label.
    """
    kind = kind_of(target)
    if predicts != "own_row" or kind.is_ready_made:
        return values
    later = _one_horizon_later(labelled.table, values, target)
    return later if labelled.present is None else kind.from_level(labelled.present, later)


def alignment_finding(labelled: LabelledData, study: Study, position: int, visible: Bools) -> Finding | None:
    """Asks which date a model's column is for, with the answer that fits the data first.

    Once that is answered, it warns only of levels that are scored as returns.
    """
    model, table, target = study.models[position], labelled.table, study.target
    if is_rule(labelled, study, model, visible):
        return rule_finding(model, position)
    column = match_name(model.column or "", table.frame.columns)
    if column is None or model.predicts == "own_row" or labelled.present is None or is_text(table, column):
        return None
    values, actual = column_values(table, column), column_values(table, labelled.target_column)
    if model.predicts or column in table.calculated:
        # A formula knows its own row, so moving it back would show it the outcome.
        return _levels_for_returns(column, values[visible], actual[visible], target)
    own_row = aligned_predictions(labelled, target, values, "own_row")
    rows = settled(table, labelled.label_end, visible) & ~np.isnan(values + actual + own_row + labelled.labels)
    if rows.sum() < _FEWEST_ROWS:
        return None
    errors = [np.abs(predicted - labelled.labels)[rows].mean() for predicted in (own_row, values)]
    ahead, key = horizon_words(study, table.spacing), f"models.{position}.predicts"
    fixes = Fix("For their own row's date", {key: "own_row"}), Fix(f"For {ahead} later", {key: "later_row"})
    asking = f"Which date is each prediction in {column!r} for?"
    if errors[0] < errors[1]:
        message = (
            f"{asking} They fit their own row's {labelled.target_column} best, but are scored as for {ahead} later."
        )
        return Finding("prediction_date", "warning", message, column=column, fixes=fixes)
    message = f"{asking} They fit {ahead} after their row best, and are scored so."
    return Finding("prediction_date", "info", message, column=column, fixes=fixes[::-1])


def _levels_for_returns(column: str, values: Floats, levels: Floats, target: TargetSettings) -> Finding | None:
    if not kind_of(target).is_return or not np.nansum(np.abs(values - levels)) < np.nansum(np.abs(values)) / 2:
        return None
    message = f"{column!r} holds values like those of {target.column}, but is scored as a prediction of its return."
    fix = Fix("Predict the value instead", {"target.kind": "future_value"})
    return Finding("prediction_unit", "warning", message, column=column, fixes=(fix,))


def _one_horizon_later(table: Table, values: Floats, target: TargetSettings) -> Floats:
    return np.concatenate([panel.shifted(values[panel.rows], target.wait.span, 1) for panel in panels(table)])

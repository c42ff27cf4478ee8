"""Rules: columns that say which way a price will go, such as a crossover's ±1, and not how far."""

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.findings import Finding, Fix
from engine.data.base.names import match_name
from engine.data.roles import is_text
from engine.data.table import column_values
from engine.features.labelled import LabelledData, settled
from engine.features.paths import BARRIERS
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.models import ModelSettings
from engine.study.study import Study

_SIZE = 0.03
"""The share of a usual move that a rule is taken to predict: about what a good one knows."""
_FIRST_ROWS = 250


def is_rule(labelled: LabelledData, study: Study, model: ModelSettings, visible: Bools) -> bool:
    """Whether a model's column is a rule: it says so, or its values cannot be predictions of this target."""
    kind, column = kind_of(study.target), match_name(model.column or "", labelled.table.frame.columns)
    has_side = kind.is_return or kind.is_level or bool(kind.classes)
    if column is None or is_text(labelled.table, column) or not has_side or labelled.present is None:
        return False
    if model.predicts or question_of(study) != "price":
        return model.predicts == "side"
    values, present = column_values(labelled.table, column)[visible], labelled.present[visible]
    known = ~np.isnan(values + present)
    values, present = values[known], present[known]
    if not known.any() or (np.abs(values - present) < np.abs(present) / 2).mean() > 0.9:
        return False
    if kind.is_level:
        return bool(np.median(np.abs(values)) < np.median(np.abs(present)) / 2 or values.min() < 0 < present.min())
    return bool((values < 0).any() if kind.classes else (np.abs(values) >= 1).mean() > 0.1)


def rule_forecasts(labelled: LabelledData, study: Study, scores: Floats, visible: Bools) -> Floats:
    """Turns a rule's scores into small forecasts of the label with the same sign and order. Nothing is learned.

    Their size comes from the earliest rows alone, so that no later value can change it. For a direction they are the
    probability of a rise, and for a barrier those of each class.
    """
    kind, table, present = kind_of(study.target), labelled.table, labelled.present
    assert present is not None
    moves = labelled.labels / np.where(present > 0, present, np.nan) - 1 if kind.is_level else labelled.labels
    rows = np.flatnonzero(settled(table, labelled.label_end, visible) & ~np.isnan(moves + scores) & (scores != 0))
    rows = rows[np.argsort(table.times[rows], kind="stable")[:_FIRST_ROWS]]
    sides = _SIZE * scores / (np.abs(scores[rows]).mean() if len(rows) else 1)
    if kind.classes == BARRIERS:
        return np.asarray((1 + np.outer(np.tanh(sides), (1, -1, 0))) / len(BARRIERS))
    if kind.classes:
        return np.asarray(0.5 + np.tanh(sides) / 2)
    forecasts = sides * (np.abs(moves[rows]).mean() if len(rows) else 1)
    return np.asarray(present * (1 + forecasts) if kind.is_level else forecasts)


def rule_finding(model: ModelSettings, position: int) -> Finding:
    """Says that a column is taken as a rule. Trading reads this too."""
    message = (
        f"{model.column!r} is taken as a rule: only its sign and its rank count. For the error scores it stands for a "
        f"forecast of {_SIZE:.0%} of a usual move, so judge it by its signal, its ranking and its trading."
    )
    fixes = () if model.predicts else (Fix("Score it as it stands", {f"models.{position}.predicts": "later_row"}),)
    return Finding("rule", "info", message, column=model.column or "", fixes=fixes)

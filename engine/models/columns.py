"""Reads predictions that were made elsewhere from a column of the table."""

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.findings import UserError
from engine.features.labelled import LabelledData
from engine.features.positive import with_shown_classes
from engine.features.prediction_columns import aligned_predictions
from engine.features.rules import is_rule, rule_forecasts
from engine.study.study import Study


def column_predictions(study: Study, position: int, labelled: LabelledData, visible: Bools) -> Floats:
    """Returns a `column` model's predictions: numbers, class positions, or the second of two classes' probability.

    If an opened holdout adds a third class, probabilities come as rows × classes. Raises UserError for anything else.
    """
    model, key = study.models[position], f"models.{position}.column"
    name = model.column or ""
    column = labelled.table.frame[labelled.table.column_name(name, key)]
    is_text = column.dtype == "category"
    if is_rule(labelled, study, model, visible):
        return rule_forecasts(labelled, study, np.asarray(column, dtype=np.float64), visible)
    # For its own row's date, a direction is predicted by a level.
    if not labelled.classes or (model.predicts == "own_row" and labelled.present is not None):
        if is_text:
            raise UserError(f"The predictions in {name!r} must be numbers, as {labelled.target_column} is.", key)
        return aligned_predictions(labelled, study.target, np.asarray(column, dtype=np.float64), model.predicts)
    positions, values = column.factorize()
    # A class that only the sealed holdout has is no error, and no prediction either.
    codes = {label.casefold(): np.nan for label in labelled.unsealed.classes}
    codes |= {label.casefold(): 0 for label in labelled.unsealed.merged_from}
    codes |= {label.casefold(): code for code, label in enumerate(labelled.classes)}
    found = [codes.get(value.casefold() if is_text else f"{value:.15g}") for value in values]
    if None not in found:
        named = np.array([*found, np.nan], dtype=np.float64)[positions]
        return aligned_predictions(labelled, study.target, named, model.predicts)
    shown = (with_shown_classes(labelled, study, visible) if len(labelled.classes) > 2 else labelled).classes
    if not is_text and len(shown) == 2 and column.dropna().between(0, 1).all():
        second = aligned_predictions(labelled, study.target, np.asarray(column, dtype=np.float64), model.predicts)
        if shown == labelled.classes:
            return second
        return np.asarray(np.column_stack([1 - second, second]) @ (np.c_[list(shown)] == np.array(labelled.classes)))
    probability = f", or the probability of {shown[1]!r}" if len(shown) == 2 else ""
    raise UserError(
        f"The predictions in {name!r} must be class names ({', '.join(shown[:10])}){probability}; found "
        f"'{values[found.index(None)]}'.",
        key,
    )

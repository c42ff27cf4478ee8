"""Reads predictions that were made elsewhere from a column of the table."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import UserError
from engine.features.labelled import LabelledData


def column_predictions(labelled: LabelledData, name: str, key: str) -> Floats:
    """Returns a column as numbers, class positions or, with two classes, the probability of the second.

    Raises UserError at `key` if it holds anything else.
    """
    column = labelled.table.frame[labelled.table.column_name(name, key)]
    is_text = column.dtype == "category"
    if not labelled.classes:
        if is_text:
            raise UserError(f"The predictions in {name!r} must be numbers, since the target is a number.", key)
        return np.asarray(column, dtype=np.float64)
    positions, values = column.factorize()
    codes = {label.casefold(): code for code, label in enumerate(labelled.classes)}
    found = [codes.get(value.casefold() if is_text else f"{value:.15g}") for value in values]
    if None not in found:
        return np.asarray(np.array([*found, np.nan], dtype=np.float64)[positions])
    if not is_text and len(labelled.classes) == 2 and column.dropna().between(0, 1).all():
        return np.asarray(column, dtype=np.float64)
    probability = f", or the probability of {labelled.classes[1]!r}" if len(labelled.classes) == 2 else ""
    raise UserError(
        f"The predictions in {name!r} must be class names ({', '.join(labelled.classes[:10])}){probability}; found "
        f"'{values[found.index(None)]}'.",
        key,
    )

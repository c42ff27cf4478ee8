"""Which rows the final model forecasts, and how wide its intervals are."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, expand, reduce_groups
from engine.features.labelled import LabelledData
from engine.results.results import Results, Status

COVERAGE = 0.9
_ERRORS_PER_TAIL = round(2 / (1 - COVERAGE))


def latest_rows(labelled: LabelledData) -> Ints:
    """Each symbol's rows after its last label, or else its last row. In a plain table, the rows with no label."""
    table, unlabelled = labelled.table, np.isnan(labelled.labels)
    if table.time is None:
        return np.flatnonzero(unlabelled)
    first, stop = table.bounds[:-1], table.bounds[1:]
    last_label = reduce_groups(np.maximum, np.where(unlabelled, -1.0, np.arange(len(table))), table.bounds)
    return expand(np.clip(last_label.astype(np.int64) + 1, first, stop - 1), stop)


def can_forecast(labelled: LabelledData, rows: Ints, impute: bool) -> Bools:
    return np.asarray(impute | ~np.isnan(labelled.features[rows]).any(axis=1))


def intervals(
    results: Results, model: str, labelled: LabelledData, rows: Ints, predicted: Floats
) -> tuple[Floats, Floats]:
    """The forecast plus the tails of its own symbol's out-of-fold errors. Undefined where those are too few.

    A positive level's errors count as shares of the value at the time, since they grow with it.
    """
    tested, result, table = results.tested, results.model(model), labelled.table
    bounds = tested.bounds[:: results.plan.folds]
    row_bounds = np.searchsorted(rows, table.bounds)
    lower, upper = np.full((2, len(rows)), np.nan)
    for symbol in np.flatnonzero(np.diff(row_bounds)):
        entries = np.arange(bounds[symbol], bounds[symbol + 1])
        entries = entries[result.status[tested.cell[entries]] == Status.OK]
        if not (rank := (len(np.unique(tested.row[entries])) + 1) // _ERRORS_PER_TAIL):
            continue
        own = slice(row_bounds[symbol], row_bounds[symbol + 1])
        errors, size = tested.actual[entries] - result.predicted[entries], np.ones(own.stop - own.start)
        if labelled.is_level and labelled.present is not None and (tested.reference_value[entries] > 0).all():
            present = labelled.present[rows[own]]
            if not (present <= 0).any():
                errors, size = errors / tested.reference_value[entries], present
        # A row that several folds tested has several errors, and counts once towards the rank.
        rank = rank * len(errors) // len(np.unique(tested.row[entries]))
        errors.sort()
        lower[own], upper[own] = (predicted[own] + size * errors[at] for at in (rank - 1, -rank))
    return lower, upper

"""Which rows the final model forecasts, how wide its intervals are, and how its forecasts are described."""

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, expand, reduce_groups
from engine.core.findings import counted
from engine.features.labelled import LabelledData
from engine.results.results import Results, Status
from engine.scoring.evaluation import Evaluation
from engine.scoring.verdict_words import TITLES

COVERAGE = 0.9
_ERRORS_PER_TAIL = round(2 / (1 - COVERAGE))


def latest_rows(labelled: LabelledData) -> Ints:
    """Gives each series' rows after its last label, or else its last row; in other tables, the rows with no label."""
    table, unlabelled = labelled.table, np.isnan(labelled.labels)
    if not table.is_series:
        return np.flatnonzero(unlabelled)
    first, stop = table.bounds[:-1], table.bounds[1:]
    last_label = reduce_groups(np.maximum, np.where(unlabelled, -1.0, np.arange(len(table))), table.bounds)
    return expand(np.clip(last_label.astype(np.int64) + 1, first, stop - 1), stop)


def intervals(
    results: Results, model: str, labelled: LabelledData, rows: Ints, predicted: Floats
) -> tuple[Floats, Floats]:
    """Gives each forecast's lower and upper bound, from its symbol's out-of-fold errors, or NaN if they are too few.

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


def describe_forecasts(evaluation: Evaluation, model: str, forecasts: pd.DataFrame) -> str:
    """Gives a paragraph on the forecasts, their caveats and the model's verdict in validation."""
    made = int(forecasts["predicted"].notna().sum())
    sentences = [f"{model} was fitted on all labelled rows, and forecasts {counted(made, 'row')}."]
    if forecasts.empty:
        sentences.append("Every row has its outcome: to forecast new rows, add them with that cell empty.")
    if "lower" in forecasts and forecasts["lower"].notna().any():
        sentences.append(f"Each interval holds {COVERAGE:.0%} of its series’ out-of-fold errors.")
    for note, count in forecasts["note"][forecasts["note"] != ""].value_counts().head(3).items():
        sentences.append(f"For {counted(count, 'row')}, {note}.")
    if evaluation.verdict:
        sentences.append(f"Its verdict in validation: {TITLES[evaluation.verdict.models[model].verdict].lower()}.")
    return " ".join(sentences)

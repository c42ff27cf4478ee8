"""The same rows in train and test, beyond what chance gives in a table of few distinct values."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Bools, Floats, Hashes, Ints, expand
from engine.core.evidence import bars
from engine.core.findings import Finding, Fix
from engine.features.labelled import LabelledData
from engine.features.repeats import example_hashes, row_hashes
from engine.splits.plan import Plan, Role
from engine.study.study import Study

_LEAST_SHARE, _LEAST_ROWS = 0.02, 5
_MOST_FOLDS = 5
_MOST_ROWS = 20_000
_MOST_COPIES_IN_TIME = 4
"""A stretch that comes back more often than this is a cycle, not a copy."""


def repeat_findings(labelled: LabelledData, study: Study, plan: Plan, readable: Bools) -> Iterator[Finding]:
    """Yields a leak if many test rows are copies of training rows."""
    if not labelled.feature_names:
        return
    rows = _rows_to_compare(labelled, readable)
    features, labels = labelled.features[rows], labelled.labels[rows]
    hashes = example_hashes(features, labels)
    if not any(model.scope == "pooled" for model in study.models):
        hashes += row_hashes(labelled.table.symbol_of_row[rows, None].astype(float), salt=2)
    copies = _copies(hashes)
    repeated = (copies > 1) & ((copies <= _MOST_COPIES_IN_TIME) | (labelled.table.time is None))
    if repeated.sum() < max(_LEAST_SHARE * len(rows), 2 * _LEAST_ROWS):
        return
    if _could_be_chance(np.column_stack([features, labels]), hashes):
        return
    shares = {str(fold + 1): share for fold, share in _shares_seen(plan, rows, hashes, repeated)}
    if shares and (share := float(np.mean(list(shares.values())))) >= _LEAST_SHARE:
        yield Finding(
            "repeated_rows",
            "leak",
            f"About {share:.0%} of the test rows are also training rows: every feature and the outcome are the same, "
            "far more often than chance would give. A model can score by remembering them.",
            fixes=(Fix("Use repeated rows once", {"preparation.drop_repeats": True}),),
            evidence=bars("Fold", "Share of test rows seen in training", shares),
        )


def _rows_to_compare(labelled: LabelledData, readable: Bools) -> Ints:
    """Large data is thinned by the values of its rows, so that a row and its copies stay or go together."""
    rows = np.flatnonzero(readable & labelled.usable)
    if len(rows) <= _MOST_ROWS:
        return rows
    ends = example_hashes(labelled.features[:, :: max(len(labelled.feature_names) - 1, 1)], labelled.labels)[rows]
    return np.compress(ends <= np.partition(ends, _MOST_ROWS)[_MOST_ROWS], rows)


def _copies(hashes: Hashes) -> Ints:
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return counts[kinds]


def _could_be_chance(values: Floats, hashes: Hashes) -> bool:
    """Rows that match by chance come with many more that match in all but one column."""
    _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    distinct, repeated = values[firsts], int((counts > 1).sum())
    match_rates = np.array([_match_rate(column) for column in distinct.T])
    if len(distinct) ** 2 / 2 * match_rates.prod() > 0.05 * repeated:
        return True
    whole = len(np.unique(row_hashes(distinct)))
    near = (len(np.unique(row_hashes(np.delete(distinct, column, axis=1)))) for column in np.argsort(match_rates)[:8])
    return whole - min(near) > 0.25 * repeated


def _match_rate(column: Floats) -> float:
    """The chance that two different rows hold the same value."""
    counts = np.unique(column, return_counts=True)[1]
    return float(counts @ (counts - 1) / max(len(column) * (len(column) - 1), 1))


def _shares_seen(plan: Plan, rows: Ints, hashes: Hashes, repeated: Bools) -> Iterator[tuple[int, float]]:
    regions, folds = plan.regions, plan.scored_folds
    for fold in folds[:: -(-len(folds) // _MOST_FOLDS)]:
        train, test = (
            expand(np.searchsorted(rows, regions.start[own]), np.searchsorted(rows, regions.stop[own]))
            for own in ((regions.fold == fold) & (regions.role == role) for role in (Role.TRAIN, Role.TEST))
        )
        if len(test):
            yield int(fold), float((np.isin(hashes[test], hashes[train]) & repeated[test]).mean())

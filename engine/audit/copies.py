"""Target leakage: features that copy the label, or separate its classes."""

import numpy as np

from engine.audit.measures import auc, correlation, mean_ranks
from engine.audit.sample import AuditSample
from engine.core.arrays import Floats, Ints

_LEAST_ROWS = 25
_LEAST_VALUES = 12


def is_copy(sample: AuditSample, feature: Floats, labels: Floats, classify: bool) -> bool:
    """Returns whether the feature is exactly the label, renamed or on another scale."""
    known = ~np.isnan(feature + labels)
    feature, labels, symbols = feature[known], labels[known], sample.symbols[known]
    if len(labels) < _LEAST_ROWS:
        return False
    distinct, counts = np.unique(labels, return_counts=True)
    if classify or len(distinct) < _LEAST_VALUES:
        one_to_one = len(np.unique(feature)) == len(distinct) == len(np.unique(feature + 1j * labels))
        return bool(one_to_one and len(labels) - counts.max() >= 5 and _varies_within(symbols, labels))
    in_time = np.diff(labels)[np.diff(symbols) == 0]
    if (in_time >= 0).all() or (in_time <= 0).all():
        # Any two running totals are in the same order, with dates or without, so only a straight line is proof.
        return not sample.table.is_series and correlation(feature, labels) ** 2 > 1 - 1e-9
    order = np.lexsort((labels, symbols))
    alike = np.diff(symbols[order]) == 0
    label_steps, steps = np.diff(labels[order])[alike], np.diff(feature[order])[alike]
    steps[np.abs(steps) <= 1e-12 * np.abs(feature[order][1:][alike])] = 0
    in_order = (steps >= 0).all() or (steps <= 0).all()
    moving = np.count_nonzero(steps)
    return bool(in_order and moving >= max(_LEAST_VALUES - 1, np.count_nonzero(label_steps) / 2))


def separation(feature: Floats, labels: Floats, earlier_labels: Floats) -> float:
    """Returns the feature's best one-against-rest AUC, among classes that their own past does not predict."""
    known = ~np.isnan(feature + labels + earlier_labels)
    feature, labels, earlier_labels = feature[known], labels[known], earlier_labels[known]
    ranks, best = mean_ranks(feature), 0.5
    for code, inside in zip(*np.unique(labels, return_counts=True), strict=True):
        member, outside = labels == code, len(labels) - inside
        if min(inside, outside) < _LEAST_ROWS:
            continue
        was_member = earlier_labels == code
        if abs(was_member[member].mean() - was_member[~member].mean()) < 0.3:
            area = auc(ranks, member)
            best = max(best, area, 1 - area)
    return float(best)


def _varies_within(symbols: Ints, labels: Floats) -> bool:
    return bool(np.diff(labels)[np.diff(symbols) == 0].any())

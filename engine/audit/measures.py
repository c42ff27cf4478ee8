"""Measures of association that several of the audit's tests share."""

import numpy as np

from engine.core.arrays import Bools, Floats


def auc(ranks: Floats, member: Bools) -> float:
    """Returns the chance that a member ranks above another row, given all rows' `mean_ranks`."""
    return float((ranks[member].mean() - (member.sum() - 1) / 2) / (~member).sum())


def correlation(one: Floats, other: Floats) -> float:
    """Returns Pearson's correlation, or 0 if either array is constant."""
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other) / max(float(np.linalg.norm(one) * np.linalg.norm(other)), 1e-300)


def mean_ranks(values: Floats) -> Floats:
    """Returns each value's rank from 0. Equal values share the mean of their ranks."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - (counts + 1) / 2)[kinds]
    return ranks

"""The population stability index (PSI): how far the distribution of some values has moved from a reference."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.core.arrays import Floats, Ints

MODERATE, LARGE = 0.1, 0.25
"""The customary limits of a shift."""
SCORE_PSI = "score_psi"
"""Kept with the training scores of cases: the PSI of a model's predictions, from its training rows to its test rows."""
_BINS = 10
_EMPTY = 0.5
"""The count given to a bin that is empty on one side, whose term would be infinite."""
_CHANCE = 0.01


@dataclass(frozen=True)
class Shift:
    psi: float
    chance: float
    """The PSI that two samples of these sizes from one population exceed once in a hundred times."""

    @property
    def size(self) -> str:
        """`large`, `moderate`, or "" for a shift that is small or that chance explains."""
        if not self.psi > max(self.chance, MODERATE):
            return ""
        return "large" if self.psi > LARGE else "moderate"


def shift_between(reference: Floats, current: Floats, categorical: bool = False) -> Shift:
    """Takes two samples, with NaN for a blank, and gives their PSI. It is undefined if either is empty.

    The bins are the reference's deciles, or its values if it has at most ten, and one for blanks. With `categorical`,
    the values are codes: the reference's ten commonest have a bin each, and the others share one.
    """
    if not (len(reference) and len(current)):
        return Shift(np.nan, np.nan)
    counts = np.array(_category_counts(reference, current) if categorical else _number_counts(reference, current))
    counts = counts[:, counts.any(axis=0)]
    before, after = np.maximum(counts, _EMPTY) / counts.sum(axis=1, keepdims=True)
    psi = float((after - before) @ np.log(after / before))
    return Shift(psi, chance_psi(len(reference), len(current), counts.shape[1]))


def chance_psi(reference_rows: float, current_rows: float, bins: int = _BINS) -> float:
    """Gives `Shift.chance`. Without a shift, the PSI is a scaled chi-squared (Yurdakul and Naranjo, 2020)."""
    return _chi_squared(max(bins - 1, 1)) * float(1 / reference_rows + 1 / current_rows)


@cache
def _chi_squared(freedom: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(freedom, _CHANCE))


def _number_counts(reference: Floats, current: Floats) -> list[Ints]:
    known = [np.sort(values[~np.isnan(values)]) for values in (reference, current)]
    edges = _distinct(known[0])
    if len(edges) > _BINS:
        edges = _distinct(known[0][-(-np.arange(1, _BINS) * len(known[0]) // _BINS) - 1])
    ends = (
        np.array([0, *own.searchsorted(edges, "right").tolist(), len(own), len(whole)])
        for own, whole in zip(known, (reference, current), strict=True)
    )
    return [own[1:] - own[:-1] for own in ends]


def _distinct(ascending: Floats) -> Floats:
    """Unlike `np.unique`, it does not sort again, which counts in a table of thousands of columns."""
    return np.concatenate([ascending[:1], ascending[1:][ascending[1:] != ascending[:-1]]])


def _category_counts(reference: Floats, current: Floats) -> list[Ints]:
    codes = [np.nan_to_num(values + 1).astype(np.int64) for values in (reference, current)]
    counts = [np.bincount(own, minlength=max(codes[0].max(), codes[1].max()) + 1) for own in codes]
    common = 1 + np.argsort(-counts[0][1:], kind="stable")[:_BINS]
    common = common[counts[0][common] > 0]
    return [np.r_[own[common], own[1:].sum() - own[common].sum(), own[0]] for own in counts]

"""The population stability index (PSI): how far the distribution of some values has moved from a reference."""

from collections.abc import Iterable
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
    return column_shifts(reference[:, None], current[:, None], [0] * categorical)[0]


def column_shifts(reference: Floats, current: Floats, categorical: Iterable[int]) -> list[Shift]:
    """Gives `shift_between` for each column of two matrices. `categorical` holds the positions of those with codes."""
    if not (len(reference) and len(current)):
        return [Shift(np.nan, np.nan)] * reference.shape[1]
    counts = _number_counts(*(np.ascontiguousarray(each.T) for each in (reference, current)))
    for at in categorical:
        own = np.array(_category_counts(reference[:, at], current[:, at]))
        counts[:, at] = np.pad(own, ((0, 0), (0, counts.shape[2] - own.shape[1])))
    used = counts.any(axis=0)
    before, after = np.maximum(counts, _EMPTY) / counts.sum(axis=2, keepdims=True)
    psi = ((after - before) * np.log(after / before)).sum(axis=1, where=used)
    return [
        Shift(own, chance_psi(len(reference), len(current), bins))
        for own, bins in zip(psi.tolist(), used.sum(axis=1).tolist(), strict=True)
    ]


def chance_psi(reference_rows: float, current_rows: float, bins: int = _BINS) -> float:
    """Gives `Shift.chance`. Without a shift, the PSI is a scaled chi-squared (Yurdakul and Naranjo, 2020)."""
    return _chi_squared(max(bins - 1, 1)) * float(1 / reference_rows + 1 / current_rows)


@cache
def _chi_squared(freedom: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(freedom, _CHANCE))


def _number_counts(reference: Floats, current: Floats) -> Ints:
    """Takes columns × rows, and gives samples × columns × bins. An edge that repeats makes an empty bin."""
    ordered = np.sort(reference, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True)
    is_new = ~np.isnan(ordered)
    is_new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    at = -(-np.arange(1, _BINS + 1).clip(max=_BINS - 1) * known // _BINS) - 1
    few = np.count_nonzero(is_new, axis=1) <= _BINS
    at[few] = np.argsort(~is_new[few], axis=1, kind="stable")[:, np.arange(_BINS) % ordered.shape[1]]
    edges = np.take_along_axis(ordered, at, axis=1)

    def counts(values: Floats) -> Ints:
        below = [np.count_nonzero(values <= edge[:, None], axis=1) for edge in (*edges.T, np.array([np.inf]))]
        return np.diff(np.sort(below, axis=0), axis=0, prepend=0, append=values.shape[1]).T

    return np.array([counts(reference), counts(current)])


def _category_counts(reference: Floats, current: Floats) -> list[Ints]:
    codes = [np.nan_to_num(values + 1).astype(np.int64) for values in (reference, current)]
    counts = [np.bincount(own, minlength=max(codes[0].max(), codes[1].max()) + 1) for own in codes]
    common = 1 + np.argsort(-counts[0][1:], kind="stable")[:_BINS]
    common = common[counts[0][common] > 0]
    return [np.r_[own[common], own[1:].sum() - own[common].sum(), own[0]] for own in counts]

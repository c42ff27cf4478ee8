"""The recent average: it follows a base rate that drifts, so that a model cannot win by merely noticing the drift."""

from itertools import pairwise

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.features.labelled import LabelledData

_WINDOWS = (30_000, 10_000, 3000, 1000, 300, 100, 30, 10)
_PRIOR_ROWS = 4
"""Each window also counts so many rows at the overall mean, so that a short one rules out no class."""


def recent_mean(labelled: LabelledData, visible: Bools) -> Floats:
    """Returns each row's mean of its symbol's latest known labels or, as rows × classes, their class shares.

    The window is the one with the least squared error so far. It is NaN until a label is known.
    """
    table, classes = labelled.table, len(labelled.classes)
    known_from = np.maximum(labelled.label_end, table.times + 1)
    means = np.empty((len(table), max(classes, 1)))
    for start, stop in pairwise(table.bounds.tolist()):
        times, labels, shown = table.times[start:stop], labelled.labels[start:stop], visible[start:stop]
        # A holdout of groups lies among the other rows, and must not inform them.
        allowed = shown | (times > times[shown].max(initial=times[0] - 1))
        rows = np.flatnonzero(allowed & ~np.isnan(labels))
        rows = rows[np.argsort(known_from[start:stop][rows], kind="stable")]
        outcomes = labels[rows, None] == np.arange(classes) if classes else labels[rows, None]
        known = np.searchsorted(known_from[start:stop][rows], times, side="right")
        means[start:stop] = _best_window(outcomes.astype(np.float64), known[rows])[known]
    return means if classes else means[:, 0]


def _best_window(outcomes: Floats, known_to_each: Ints) -> Floats:
    """Line k is the forecast once k outcomes are known. `known_to_each` is that number at each outcome's own row."""
    sums = np.vstack([np.zeros_like(outcomes, shape=(1, outcomes.shape[1])), outcomes.cumsum(axis=0)])
    overall = sums / np.r_[np.nan, 1 : len(sums)][:, None]

    def losses_so_far(forecasts: Floats) -> Floats:
        errors = forecasts[known_to_each] - outcomes
        return np.asarray(np.r_[0.0, np.nancumsum(np.einsum("ij,ij->i", errors, errors))])

    best, least = overall.copy(), losses_so_far(overall)
    for window in (window for window in _WINDOWS if window < len(outcomes)):
        forecasts = overall.copy()
        forecasts[window:] = (sums[window:] - sums[:-window] + _PRIOR_ROWS * overall[window:]) / (window + _PRIOR_ROWS)
        losses = losses_so_far(forecasts)
        better = losses < least * (1 - 1e-9)
        best[better], least[better] = forecasts[better], losses[better]
    return np.asarray(best)

"""The further test for undated rows that follow each other in time.

Unrelated series that drift often drift together, so a model can lower the error on their levels by chance, however
the folds are cut. Their changes from row to row are unrelated all the same, while a real effect shows in those too.
"""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, group_sums, offsets, ratio
from engine.scoring.scores import Scores
from engine.scoring.significance import FEWEST_ROWS, cosine_estimate
from engine.splits.ordering import CHANGE_LAGS

CHANCE_DRIFT = "\0chance drift"
"""Stands for this test where the hardest rival is named. No model can have this name."""
_CLIP = 2


def changes_p_value(scores: Scores, cells: Bools, model: str) -> float:
    """Returns the p-value that the model's predictions rise and fall with the outcome, or 0 if rows have no order."""
    results, tested = scores.results, scores.results.tested
    if tested.step is None:
        return 0.0
    own, entries = results.model(model), np.flatnonzero(cells[tested.cell])
    predicted, actual = own.predicted[:, None], tested.actual[:, None]
    if own.probabilities is not None:
        predicted, actual = own.probabilities, (actual == np.arange(len(results.classes))).astype(np.float64)
    # Only rows of one cell are paired, since they were predicted by one fit.
    keys = tested.cell * (tested.step.max() + 1 + max(CHANGE_LAGS)) + tested.step
    entries = entries[np.argsort(keys[entries])]
    keys, p_values = keys[entries], [1.0]
    stretch = np.cumsum(np.diff(keys, prepend=0) > max(CHANGE_LAGS))
    for lag in CHANGE_LAGS:
        before = np.searchsorted(keys, keys - lag)
        paired = np.flatnonzero(keys[before] == keys - lag)
        now, earlier = entries[paired], entries[before[paired]]
        step = np.unique(tested.step[now], return_inverse=True)[1]
        if step.max(initial=0) >= FEWEST_ROWS:
            foreseen, seen = (_beyond_drift(side[now] - side[earlier], stretch[paired]) for side in (predicted, actual))
            products = np.bincount(step, (foreseen * seen).sum(axis=1)) / np.bincount(step)
            p_values.append(cosine_estimate(products, lag).p_above_zero(1.0))
    return min(1.0, len(CHANGE_LAGS) * min(p_values))


def _beyond_drift(changes: Floats, stretch: Ints) -> Floats:
    """Changes less their stretch's mean, which the training rows on both sides of it give away. Jumps are pulled in."""
    usual = np.abs(changes).sum() / max(np.count_nonzero(changes), 1)
    bounded, bounds = (changes / (usual or 1)).clip(-_CLIP, _CLIP), offsets(np.bincount(stretch))
    return np.asarray(bounded - ratio(group_sums(bounded, bounds), np.diff(bounds)[:, None])[stretch])

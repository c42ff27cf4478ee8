"""Brown's double exponential smoothing, which takes over from the blend while it is clearly better.

The blend's weights come from the whole past, so they go on with a trend that has turned, as after a product's launch.
"""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.smoothing.filters import exponential_mean
from engine.models.smoothing.terms import Terms

_WEIGHTS, _DAMPING = (0.03, 0.1), 0.99
_MEMORY = 0.02
_HANDICAP, _LEAST_LEAD = 1.05, 0.02
"""It must lead by a share of the blend's loss, and by some squared typical steps, as it also leads by chance."""
_LARGEST_MISS = 5.0
"""In typical steps, so that one slipped value does not decide the lead."""


def follow_turns(forecasts: Floats, one_ahead: Floats, terms: Terms, ahead: Ints, bases: Sequence[Floats]) -> None:
    """Overwrites some of the blend's `forecasts`, which are those from the last origins.

    `one_ahead` has its forecasts one step ahead, and `bases` each horizon's forecasts of no change but the seasons'.
    """
    start, zeros = ahead.shape[2] - forecasts.shape[2], np.zeros(len(one_ahead))
    counts = terms.known[:, start + 1 :] & (terms.step[:, start:-1] > 0)
    inverse_step = np.divide(1.0, terms.step[:, start:-1], out=np.zeros(counts.shape), where=counts)

    def loss(misses: Floats) -> Floats:
        misses *= inverse_step
        return np.fmin(np.square(misses, out=misses), _LARGEST_MISS**2, out=misses)

    own = loss(np.nan_to_num(one_ahead[:, start:-1] - terms.values[:, start + 1 :], copy=False)) / _HANDICAP
    now = terms.adjusted - terms.adjusted[:, :1]
    best = np.full(own.shape, _LEAST_LEAD)
    for weight in _WEIGHTS:
        once = exponential_mean(now, weight, zeros)
        lag = (once - exponential_mean(once, weight, zeros))[:, start:]
        level, slope = once[:, start:] + lag, lag * (weight / (1 - weight))
        lead = exponential_mean(own - loss((level + slope)[:, :-1] - now[:, start + 1 :]), _MEMORY, zeros)
        series, times = np.nonzero(lead > best)
        best[series, times] = lead[series, times]
        at, origins = (series, times + 1), (series, times + 1 + start)
        for made, steps, base in zip(forecasts, ahead, bases, strict=True):
            reach = (1 - _DAMPING ** steps[origins]) / (1 - _DAMPING)
            made[at] = base[origins] + level[at] - now[origins] + reach * slope[at]

"""The plain mean at each place in a season, which takes over from the blend while it is clearly better.

The blend removes one season after another, which is wasteful where two of them multiply and the level is steady, as in
hourly counts with quiet weekends. With one season it does as well as a profile, so none is tried.
"""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.smoothing.filters import carried_forward, lagged, trailing_mean, typical_step
from engine.models.smoothing.seasons import Cycle

_LEAD_KEPT, _HANDICAP = 0.5, 1.08
"""A profile must be clearly ahead: where the level wanders, it leads now and then by chance, and then falls behind."""
_LARGEST_MISS = 12.0
"""In typical steps, so that one slipped value does not decide the lead."""


class _Profile(Cycle):
    def __init__(self, values: Floats, period: int) -> None:
        super().__init__(values.shape[1], period)
        filled = carried_forward(values)
        step = lagged(typical_step(filled), 1)
        noise = self._noise(step, filled - trailing_mean(filled, period))
        weight = ~np.isnan(values) * np.square(np.divide(step, noise, out=np.ones(step.shape), where=noise > 0))
        self._means = self._summed(weight * filled) / self._summed(weight)

    def at(self, ahead: Ints) -> Floats:
        """Returns the mean so far at the place so many steps after each time. It is NaN in the first season."""
        return np.where(self._times >= self._period, self._latest(self._means, ahead), np.nan)


class Profiles:
    """Arrays are series × time. `step` is the series' typical step without its seasons."""

    def __init__(self, values: Floats, periods: Sequence[int], step: Floats) -> None:
        self._profiles, self._step = [_Profile(values, period) for period in periods], step
        self._next = [profile.at(np.ones(1, np.int64)) for profile in self._profiles]
        self._actual = np.pad(values[:, 1:], ((0, 0), (0, 1)), constant_values=np.nan)
        self._leads = np.zeros((len(periods), len(values)))
        self._leader = np.full(values.shape, -1, np.int8)

    def compare(self, block: slice, blend: Floats) -> None:
        """Picks the block's leader from the blocks before it, and then learns from its one-step forecasts."""
        self._leader[:, block] = np.where(self._leads.max(axis=0) > 0, self._leads.argmax(axis=0), -1)[:, None]
        misses = np.array([blend, *(each[:, block] for each in self._next)]) - self._actual[:, block]
        errors = np.minimum(np.square(misses / self._step[:, block]), _LARGEST_MISS**2)
        self._leads = _LEAD_KEPT * self._leads + np.nansum(errors[0] - _HANDICAP * errors[1:], axis=2)

    def replace(self, forecasts: Floats, ahead: Ints) -> None:
        """Writes each leading profile over the blend's forecasts, which are those from the last origins."""
        last = np.s_[:, -forecasts.shape[2] :]
        for position, profile in enumerate(self._profiles):
            if (leads := self._leader[last] == position).any():
                for own, steps in zip(forecasts, ahead, strict=True):
                    means = profile.at(steps)[last]
                    np.copyto(own, means, where=leads & ~np.isnan(means) & (steps[last] > 0))

"""What the blend is made from: a series without its seasons, and simple rules for where it will move."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.models.smoothing.filters import carried_forward, exponential_mean, lagged, trailing_mean, typical_step
from engine.models.smoothing.seasons import Season

_LEVEL_WEIGHTS = (0.008, 0.03, 0.1, 0.25, 0.5)
_RECENT_WEIGHT = 0.25
STEADY_TERMS = 2
"""The first terms stand for a steady change and a steady growth. The others are moves."""
SLOW_TERMS = 5
"""The first terms move so slowly that they fit chance trends, and always need the evidence of a first term."""


class Terms:
    """The series without its seasons, and the moves from its present value that a forecast may blend."""

    def __init__(self, values: Floats, seasons: Sequence[float], periods: Sequence[int], start: int) -> None:
        self.values, self.known, self._seasons = values, ~np.isnan(values), []
        self.adjusted = filled = carried_forward(values)
        self.step = typical_step(self.adjusted)
        self.valid_until, self.replaced = np.full(len(values), values.shape[1]), np.zeros(len(values), np.int64)
        """By series: the age at which a new season shows, and how many shorter ones that one includes."""
        for at, period in enumerate(seasons):
            season = Season(self.adjusted, self.known, self.step, period, start)
            includes = bool(at) and period % seasons[at - 1] == 0
            new = season.found & (includes | ~season.found[:, :1])
            age = np.where(new.any(axis=1), season.ages[new.argmax(axis=1)], values.shape[1])
            self.replaced[age < self.valid_until] = at * includes
            self.valid_until = np.minimum(self.valid_until, age)
            if season.found.any():
                self._seasons.append(season)
                self.adjusted = carried_forward(np.where(self.known, self.adjusted - season.current(), np.nan))
                self.step = typical_step(self.adjusted)
        self._seasonal, self._excess = filled - self.adjusted, np.zeros(values.shape)
        """The seasonal part of each value, and the share by which the value is above the seasons' own level."""
        for season in self._seasons:
            expected = season.level + self._seasonal
            own = season.is_in_force()
            self._excess[own] = np.nan_to_num((self.adjusted - season.level)[own] / expected[own]).clip(-1, 1)
        self._missed = [_Missed(self.adjusted, self.known, period) for period in periods]
        self._first = self.adjusted[:, :1]
        self._means, self._sum = np.zeros((len(_LEVEL_WEIGHTS), len(values))), np.zeros((len(values), 1))
        self.changes = np.diff(self.adjusted, axis=1, prepend=self._first)
        self._own = [self.changes, lagged(self.changes, 1), lagged(self.changes, 2)]
        self._own += [lagged(missed.at(np.ones(1, np.int64)), 1) for missed in self._missed]
        self.count = len(_LEVEL_WEIGHTS) + 3 + len(self._own)

    def looking(self, ahead: Ints) -> tuple[Floats, list[Floats]]:
        """Returns the forecast of no change but the seasons', so many steps ahead, and that horizon's own terms."""
        pattern = sum((season.pattern(ahead) for season in self._seasons), np.zeros(self.values.shape))
        # On a day that is half as busy as usual, the season may swing half as far.
        swing = (pattern - self._seasonal) * self._excess
        return self.adjusted + pattern, [*(missed.at(ahead) for missed in self._missed), swing]

    def of(self, block: slice) -> list[Floats]:
        """Returns the terms that all horizons share. Blocks must come in order."""
        now = self.adjusted[:, block] - self._first
        means = [exponential_mean(now, *pair) for pair in zip(_LEVEL_WEIGHTS, self._means, strict=True)]
        sums = now.cumsum(axis=1) + self._sum
        self._means, self._sum = np.array([mean[:, -1] for mean in means]), sums[:, -1:]
        to_means = [mean - now for mean in (sums / np.arange(block.start + 1, block.stop + 1), *means)]
        steady = [np.ones(now.shape), means[2] + self._first]
        return [*steady, *to_means, *(term[:, block] for term in self._own)]


class _Missed:
    """What the patterns have missed at each place of a period: an exponential mean over the latest cycles."""

    def __init__(self, adjusted: Floats, known: Bools, period: int) -> None:
        self._period, (series, length) = period, adjusted.shape
        rest = np.zeros((series, length + -length % period))
        rest[:, period:length] = ((adjusted - trailing_mean(adjusted, period)) * known)[:, period:]
        means = exponential_mean(rest.reshape(series, -1, period).swapaxes(1, 2), _RECENT_WEIGHT, np.zeros(1))
        self._means = means.swapaxes(1, 2).reshape(series, -1)[:, :length]

    def at(self, ahead: Ints) -> Floats:
        """Returns the latest mean at the place so many steps after each time."""
        if (first := int(ahead.flat[0])) == ahead.min() == ahead.max():
            return lagged(self._means, back) if (back := -first % self._period) else self._means
        latest = np.maximum(np.arange(self._means.shape[1]) - -ahead % self._period, 0)
        return np.take_along_axis(self._means, latest, axis=1)

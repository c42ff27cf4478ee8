"""A season's pattern, estimated at each time from the seasons before it."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.models.smoothing.filters import exponential_mean, lagged, trailing_mean

_LEAST_F = 3.5
"""The pattern's variance must be so many times what noise alone would give."""
_RECENT_WEIGHT = 0.25
_LARGEST_DEPARTURE = 3


class Cycle:
    """Arithmetic on series × time arrays, by the place of each time in a season of `period` steps."""

    def __init__(self, times: int, period: int) -> None:
        self._period, self._times = period, np.arange(times)

    def _noise(self, step: Floats, departure: Floats) -> Floats:
        """The typical step, or more for a wild value, which thus counts for less."""
        return np.asarray(np.maximum(step, np.abs(departure) / (_LARGEST_DEPARTURE * np.sqrt(self._period))))

    def _summed(self, values: Floats) -> Floats:
        return self._by_time(self._by_place(values).cumsum(axis=1))

    def _latest(self, values: Floats, ahead: Ints) -> Floats:
        if (first := int(ahead.flat[0])) == ahead.min() == ahead.max():
            return lagged(values, back) if (back := -first % self._period) else values
        return np.take_along_axis(values, np.maximum(self._times - -ahead % self._period, 0), axis=1)

    def _by_place(self, values: Floats) -> Floats:
        return np.pad(values, ((0, 0), (0, -values.shape[1] % self._period))).reshape(len(values), -1, self._period)

    def _by_time(self, values: Floats) -> Floats:
        return values.reshape(len(values), -1)[:, : len(self._times)]


class Season(Cycle):
    """Each place in the season has the mean of its departures from the level: as amounts, or as shares of the level.

    Whichever explains more is used, shrunk by its noise. Arrays are series × time, and `values` has no NaN.
    """

    def __init__(self, values: Floats, known: Bools, step: Floats, period: int) -> None:
        super().__init__(values.shape[1], period)
        self._level = level = trailing_mean(values, period)
        departure = values - level
        # The weight comes from before the value, which would otherwise bias the mean.
        noise = self._noise(lagged(step, 1), departure)
        weight = np.divide(known, np.square(noise), out=np.zeros(step.shape), where=(noise > 0) & (step > 0))
        weight[:, :period] = 0.0
        (amount, amounts_explain), (share, shares_explain) = (
            self._fit(weight * departure * unit, weight * unit * unit) for unit in (1.0, level)
        )
        self._in_shares = (shares_explain > amounts_explain) & np.logical_and.accumulate(values >= 0, axis=1)
        explained = np.where(self._in_shares, shares_explain, amounts_explain)
        unexplained = (weight * departure**2).cumsum(axis=1) - period * explained
        spare = (weight > 0).cumsum(axis=1) - period
        self._trust = 1 - np.maximum(unexplained, 0) / np.maximum(spare * explained, 1e-300)
        self._trust[(self._trust < 1 - 1 / _LEAST_F) | (spare < period) | (explained <= 0)] = 0.0
        self._amount, self._share = amount, share
        self._mean = np.where(self._in_shares, trailing_mean(share, period) * level, trailing_mean(amount, period))
        self.current = lagged(self.pattern(np.ones(1, np.int64)), 1)
        """The pattern at each time, as it was estimated one step before."""
        rest = values - self.current
        rest = self._by_place((rest - trailing_mean(rest, period)) * (weight > 0)).swapaxes(1, 2)
        self._recent = self._by_time(exponential_mean(rest, _RECENT_WEIGHT, np.zeros(1)).swapaxes(1, 2))

    def pattern(self, ahead: Ints) -> Floats:
        """Returns the seasonal part of the value so many steps after each time."""
        shares, amounts = (self._latest(values, ahead) for values in (self._share, self._amount))
        return np.asarray((np.where(self._in_shares, shares * self._level, amounts) - self._mean) * self._trust)

    def recent(self, ahead: Ints) -> Floats:
        """Returns what the pattern has missed in the latest seasons, at the place so many steps after each time."""
        return self._latest(self._recent, ahead)

    def _fit(self, products: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """Each place's least-squares coefficient so far, and the mean sum of squares that they explain together."""
        products, squares = self._summed(products), self._summed(squares)
        squares = np.maximum(squares, 1e-300)
        coefficients = products / squares
        # A trend shifts all places alike, which is no season.
        common = np.square(trailing_mean(products, self._period)) / np.maximum(
            trailing_mean(squares, self._period), 1e-300
        )
        return coefficients, trailing_mean(coefficients * products, self._period) - common

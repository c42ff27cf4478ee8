"""Forecasts for a young series: the mean of the best few of a fixed grid of Holt–Winters smoothers."""

from itertools import product

import numpy as np

from engine.core.arrays import Floats, Ints, offsets

_LEVEL_WEIGHTS = (1.0, 0.8, 0.55, 0.35, 0.2, 0.1, 0.03)
_TRENDS = ((0.0, 0.0), (0.0, 1.0), (0.1, 0.9))
"""Weight and damping: no trend, the running mean of the level's changes, and a damped trend."""
_FAST_TRENDS = ((1.0, 0.3), (1.0, 0.6), (1.0, 0.85))
_SEASON_WEIGHTS = (0.0, 0.15, 0.35)
_AVERAGED = 8
_DAMPED_OUT = 400
"""After so many steps, a damped trend adds nothing more."""
_FAST_HANDICAP = 4.0
"""A fast trend must lead by so many times 1/√n, since it extrapolates noise badly."""


def best_candidates(values: Floats, period: int, ahead: Ints) -> Floats:
    """Returns forecasts from every origin, as horizons × series × time like `ahead`, which holds their steps.

    `values` is series × time. Each series starts with a known value; later ones may be NaN. `period` may be 0.
    """
    grid = _Grid(values, period)
    forecasts = np.empty(ahead.shape)
    for time in range(values.shape[1]):
        grid.learn(time)
        forecasts[..., time] = grid.forecast(time, ahead[..., time])
    return forecasts


class _Grid:
    """The states of all candidates, as candidates × series. The second half of the candidates work on logarithms."""

    def __init__(self, values: Floats, period: int) -> None:
        settings = [(alpha, *trend, -1.0) for alpha, trend in product(_LEVEL_WEIGHTS, _TRENDS)]
        settings += [(*each[:3], gamma) for gamma in _SEASON_WEIGHTS * bool(period) for each in settings]
        settings += [(1.0, *trend, -1.0) for trend in _FAST_TRENDS]
        self._alpha, self._beta, self._phi, self._gamma = np.array(settings * 2).T[:, :, None]
        self._half, self._seasonal = len(settings), self._gamma >= 0
        self._values, self._period = values, period or 1
        self._positive = np.logical_and.accumulate(~(values <= 0), axis=1)
        self._inputs = np.stack([values, np.log(np.where(values <= 0, 1.0, values))])
        self._level = self._inputs[..., 0].repeat(self._half, axis=0)
        self._trend, self._errors = np.zeros((2, *self._level.shape))
        self._season = np.zeros((self._period, *self._level.shape))
        self._visits = np.zeros((self._period, len(values)))
        self._size = np.abs(values[:, 0])
        self._counted = np.zeros(len(values))
        self._season_share = self._seasonal * (1 - self._alpha / 2) / np.where(self._alpha == 1, 2, 1)
        self._fast, self._tie_break = np.flatnonzero(self._beta == 1), 1e-12 * np.arange(2 * self._half)
        damping = np.where(self._phi == 1, 0.0, self._phi)
        self._reach = damping * (1 - damping ** np.arange(_DAMPED_OUT + 1)) / (1 - damping)
        """Candidates × steps: how many steps' worth a damped trend adds up to."""

    def learn(self, time: int) -> None:
        """Scores each candidate's one-step forecast of this time, and then updates it."""
        value, slot = self._values[:, time], time % self._period
        known = ~np.isnan(value)
        self._visits[slot] += known
        season, inputs = self._season[slot], self._inputs[..., time].repeat(self._half, axis=0)
        self._trend *= self._phi
        self._level += self._trend
        expected = self._level + season
        error = inputs - expected
        np.exp(expected[self._half :], out=expected[self._half :])
        misses = np.abs(expected - value)
        if not known.all():
            error[:, ~known] = misses[:, ~known] = 0.0
        misses /= np.where(self._size > 0, self._size, np.where(np.abs(value) > 0, np.abs(value), np.inf))
        # Absolute errors favour the median, which for a series with many zeros is a useless zero.
        positive = self._positive[:, time]
        self._errors += misses if positive.all() else np.where(positive, misses, np.square(misses))
        memory = np.where(positive, min(time + 1, max(self._period, 12)), time + 1)
        self._size += np.nan_to_num(np.abs(value) - self._size) / memory
        self._counted += known
        step = error * np.maximum(self._alpha, 1 / (time + 1))
        if time < self._period:
            # The first season starts the seasonal candidates: the level is its mean, and the rest is seasonal.
            step = np.where(self._seasonal, error / self._visits.sum(axis=0), step)
            season += np.where(self._seasonal & known, inputs, 0.0)
            self._trend += ~self._seasonal * step * np.maximum(self._beta, 1 / max(time, 1))
        else:
            season += error * self._season_share * np.maximum(self._gamma, 1 / np.maximum(self._visits[slot], 1))
            self._trend += step * np.maximum(self._beta, (self._phi == 1) / time)
        self._level += step
        if time + 1 == self._period:
            self._season -= self._level * self._seasonal * (self._visits > 0)[:, None]
            self._errors[:] = self._counted[:] = 0.0
        elif time + 1 == 2 * self._period:
            # In the second season, the seasonal terms rested on one value each.
            self._errors *= 0.25

    def forecast(self, time: int, ahead: Ints) -> Floats:
        """Returns the mean forecast of the candidates with the least error so far, for horizons × series of steps."""
        doubt = 1 / np.sqrt(np.maximum(self._counted, 1))
        errors = np.add(self._errors.T, self._tie_break, order="C")
        errors[:, self._fast] *= 1 + _FAST_HANDICAP * doubt[:, None]
        errors[~self._positive[:, time], self._half :] = np.inf
        if time < self._period + 2:
            errors[:, self._fast] = errors[:, self._seasonal[:, 0]] = np.inf
        least = np.partition(errors, _AVERAGED - 1)[:, :_AVERAGED]
        limit = np.fmin(least[:, -1], least.min(axis=1) * (1 + doubt))
        series, best = np.divmod(np.flatnonzero(~(errors > limit[:, None])), errors.shape[1])
        steps, states = ahead.take(series, axis=1), best * len(errors) + series
        each = self._reach.take(best * self._reach.shape[1] + np.minimum(steps, _DAMPED_OUT))
        each += (self._phi[best, 0] == 1) * steps
        each *= self._trend.take(states)
        each += self._level.take(states)
        each += self._season.take(((time + ahead) % self._period * errors.size).take(series, axis=1) + states)
        each = np.where(best < self._half, each, np.exp(each))
        counts = np.bincount(series)
        return np.asarray(np.add.reduceat(each, offsets(counts)[:-1], axis=1) / counts)

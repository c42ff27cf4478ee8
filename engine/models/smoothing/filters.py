"""Backward-looking means along the last axis of an array, which is time."""

import numpy as np

from engine.core.arrays import Floats, slices

_LARGEST_EXPONENT = 200
_STEP_WEIGHT, _SETTLED = 0.05, 200


def exponential_mean(values: Floats, weight: float, start: Floats) -> Floats:
    """Returns the mean that moves by `weight` towards each value in turn, from `start`. `weight` is below 1.

    It is a running sum of growing multiples, since importing SciPy's filters would add a second to every run.
    """
    means, decay = np.empty(values.shape), -np.log1p(-weight)
    longest = int(_LARGEST_EXPONENT / decay)
    growth = np.exp(decay * np.arange(1, 1 + min(longest, values.shape[-1])))
    for piece in slices(values.shape[-1], longest):
        own = means[..., piece]
        np.multiply(values[..., piece], weight * growth[: own.shape[-1]], out=own)
        own[..., 0] += start
        np.cumsum(own, axis=-1, out=own)
        own /= growth[: own.shape[-1]]
        start = own[..., -1]
    return means


def trailing_mean(values: Floats, length: int) -> Floats:
    """Returns the mean of the latest `length` values, or of as many as there are."""
    sums = values.cumsum(axis=-1)
    sums[..., length:] -= sums[..., :-length].copy()
    sums[..., length:] /= length
    sums[..., :length] /= np.arange(1, 1 + min(length, values.shape[-1]))
    return sums


def lagged(values: Floats, steps: int) -> Floats:
    """Returns the value so many steps earlier, or zero."""
    earlier = np.zeros(values.shape, values.dtype)
    earlier[..., steps:] = values[..., :-steps]
    return earlier


def carried_forward(values: Floats) -> Floats:
    """Returns series × time with each missing value replaced by the one before it."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    latest = np.maximum.accumulate(np.where(missing, 0, np.arange(values.shape[1])), axis=1)
    return np.take_along_axis(values, latest, axis=1)


def typical_step(values: Floats) -> Floats:
    """Returns the recent mean size of a series' changes, its latest included. It is zero until the first change."""
    steps = np.abs(np.diff(values, axis=1, prepend=values[:, :1]))
    seen = np.maximum(np.arange(values.shape[1]), 1)
    recent = exponential_mean(steps, _STEP_WEIGHT, steps[:, 0])
    recent[:, :_SETTLED] /= 1 - (1 - _STEP_WEIGHT) ** seen[:_SETTLED]
    # The long-run mean keeps a quiet stretch from making the next change look enormous.
    return np.asarray(recent + steps.cumsum(axis=1) * (0.5 / seen))

"""A season's pattern, estimated afresh at fixed ages of a series from the values before them.

Each place in the season has the mean of its departures from the level. That profile is split into harmonics, each
shrunk by the noise at its own frequency. So a smooth yearly wave needs few years, and a random walk gets no pattern.
"""

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Bools, Floats, Ints, owners, spread_over
from engine.models.smoothing.filters import lagged, trailing_mean

_LARGEST_DEPARTURE, _SETTLED_STEP = 3, 24
_FAINT = 3.0
"""A harmonic with less than so many times the power of its noise may well be noise."""
_LEAST_EVIDENCE = 8.0
_MOST_CYCLES = 300
"""A pattern that takes more cycles than this to show is too faint to matter."""
_NOISE_CYCLES, _NOISE_STEPS = 6, 400
"""The noise is measured on so many of the latest cycles, or steps if those are more."""
_GROWTH, _EDGES = 1.3, 12
_NEIGHBOURS = 5


class Season:
    """Arrays are series × time. `values` has its gaps filled, and `step` is its typical step.

    The pattern is in amounts or in shares of the level, whichever explains more. `period` need not be whole. The first
    estimate, at the age `start`, also stands for the times before it.
    """

    def __init__(self, values: Floats, known: Bools, step: Floats, period: float, start: int) -> None:
        self._period, self._places, self._times = period, int(period), np.arange(values.shape[1])
        self.level = level = trailing_mean(values, self._places)
        ages = _ages(start, period, values.shape[1])
        self._estimate = owners(np.array([0, *ages[1:], values.shape[1]]))
        self._amounts, self._shares = np.zeros((2, len(values), len(ages), self._places))
        self.found = np.zeros((len(values), len(ages)), dtype=bool)
        """By series and estimate: whether it has a pattern."""
        self.ages = np.array(ages)
        for has_two in (False, True):
            own = np.flatnonzero((self.ages >= 1.2 * period) & ((self.ages >= 2 * self._places) == has_two))
            if len(own):
                cycles = _Cycles(values[:, : ages[own[-1]]], known, level, step, period, has_two)
                for at in own:
                    in_shares, pattern = cycles.pattern(ages[at])
                    self._amounts[:, at], self._shares[:, at] = pattern * ~in_shares, pattern * in_shares
                    self.found[:, at] = pattern.any(axis=1)

    def is_in_force(self) -> Bools:
        """Returns whether each time has a pattern."""
        return self.found[:, self._estimate]

    def current(self) -> Floats:
        """Returns the seasonal part of each value, as it was expected one step before."""
        return lagged(self.pattern(np.ones(1, np.int64)), 1)

    def pattern(self, ahead: Ints) -> Floats:
        """Returns the seasonal part of the value so many steps after each time."""
        later = self._times + (ahead.flat[0] if ahead.min() == ahead.max() else ahead)
        firsts = _first_step(np.arange(later.max() // self._period + 3), self._period)
        places = np.minimum(np.arange(firsts[-1]) - spread_over(firsts[:-1], firsts), self._places - 1)
        where = np.atleast_2d(self._estimate * self._places + places.take(later))
        amounts, shares = (
            np.take_along_axis(each.reshape(len(each), -1), where, axis=1) for each in (self._amounts, self._shares)
        )
        return np.asarray(amounts + shares * self.level)


def _first_step(cycle: Floats | Ints, period: float) -> Ints:
    return np.asarray(np.ceil(cycle * period - 0.5), dtype=np.int64)


def _ages(start: int, period: float, stop: int) -> list[int]:
    """Four times a cycle at first, and then at growing whole numbers of cycles."""
    ages, cycles = [start], 1.25
    while (age := int(_first_step(np.array(cycles), period))) < stop:
        ages += [age] * (age > start)
        cycles = cycles + 0.25 if cycles < 2 else max(cycles + 1, int(cycles * _GROWTH))
    return ages


class _Cycles:
    """The departures from the level, over their noise, as series × cycles × places.

    With `has_two`, it serves ages of two cycles or more, and reads whole cycles only.
    """

    def __init__(self, values: Floats, known: Bools, level: Floats, step: Floats, period: float, has_two: bool) -> None:
        places, length = int(period), values.shape[1]
        firsts = _first_step(np.arange(np.ceil(length / period)), period)
        self._times, self._has_two = firsts[:, None] + np.arange(places), has_two
        self._positive = np.logical_and.accumulate(values >= 0, axis=1)
        level = level[:, :length].copy()
        # The first cycle has no trailing mean of its own, so the later ones are extended backwards.
        slope = (level[:, 2 * places - 1, None] - level[:, places - 1, None]) / places if has_two else 0.0
        level[:, :places] = level[:, places - 1, None] + slope * np.arange(1 - places, 1)
        values, level = (each.take(self._times, axis=1, mode="clip") for each in (values, level))
        known = known.take(self._times, axis=1, mode="clip")
        departure = values - level
        if has_two and places > 2 * _EDGES:
            # A season ends where it began. A slope across a cycle comes from a trend that bends.
            departure -= _rises(departure)[..., None] * np.linspace(0, 1, places)
        if has_two:
            # A trend shifts a whole cycle, which is no season.
            departure -= (departure @ np.full(places, 1 / places))[..., None]
        # The step comes from before the cycle, whose values would otherwise bias the mean.
        step = step[:, np.maximum(firsts, max(places, _SETTLED_STEP)) - 1, None]
        # A wild value counts for less.
        noise = np.maximum(step, np.abs(departure) / (_LARGEST_DEPARTURE * np.sqrt(places)))
        weight = np.divide(known, noise, out=np.zeros(noise.shape), where=step > 0)
        self._departure, self._one, self._level = departure * weight, weight, level * weight
        self._whole, self._sums = 0, np.zeros((5, len(values), places))

    def pattern(self, age: int) -> tuple[Bools, Floats]:
        """Whether it is in shares, and its value at each place, from the steps before `age`, which must rise."""
        whole = int(np.searchsorted(self._times[:, -1], age))
        self._sums += self._summed(*self._before(age, slice(self._whole, whole)))
        self._whole, age = whole, int(self._times[whole - 1, -1]) + 1 if self._has_two else age
        sums = self._sums + self._summed(*self._before(age, slice(whole, whole + 1)))
        products, squares, counts = sums[:2], np.maximum(sums[2:4], 1e-300), sums[4]
        explained = (products**2 / squares).sum(axis=2) - products.sum(axis=2) ** 2 / squares.sum(axis=2)
        in_shares = ((explained[1] > explained[0]) & self._positive[:, age - 1])[:, None]
        products, squares = (np.where(in_shares, each[1], each[0]) for each in (products, squares))
        seen, places = counts > 0, counts.shape[1]
        profile = np.where(seen, products / squares, (products.sum(axis=1) / squares.sum(axis=1))[:, None])
        latest = slice(
            max(0, whole - max(_NOISE_CYCLES, _NOISE_STEPS // places)), np.searchsorted(self._times[:, 0], age)
        )
        departure, one, level = self._before(age, latest)
        unit = np.where(in_shares[:, None], level, one)
        # A value's pull on its place's mean. The more it has, the more its residual understates its noise.
        pull = unit / squares[:, None] * (counts > 1)[:, None]
        moves = (departure - profile[:, None] * unit) * pull / np.sqrt(np.maximum(1 - pull * unit, 1e-9))
        whole_to_part = np.where(seen, 1 / squares, 0.0).sum(axis=1) / np.square(pull).sum(axis=(1, 2))
        noise = _power(np.fft.rfft(moves)[..., 1:]).sum(axis=1) * whole_to_part[:, None]
        spare = ((one > 0).sum(axis=1) * (1 - 1 / np.maximum(counts, 1))).sum(axis=1, keepdims=True) / places
        return in_shares, _shrunk(profile, noise, spare, whole)

    def _before(self, age: int, cycles: slice) -> list[Floats]:
        known = self._times[cycles] < age
        arrays = (each[:, cycles] for each in (self._departure, self._one, self._level))
        return list(arrays) if known.all() else [np.where(known, each, 0.0) for each in arrays]

    @staticmethod
    def _summed(departure: Floats, one: Floats, level: Floats) -> Floats:
        pairs = (departure, one), (departure, level), (one, one), (level, level)
        return np.array([*(np.einsum("ijk,ijk->ik", *pair) for pair in pairs), (one > 0).sum(axis=1)])


def _rises(departure: Floats) -> Floats:
    """Each cycle's rise: between single values where a series is smooth, and between means where it is noisy."""
    changes = np.diff(departure[:, :2])
    persistence = (changes[..., 1:] * changes[..., :-1]).sum(axis=(1, 2)) / np.square(changes).sum(axis=(1, 2))
    smooth = np.nan_to_num(4 * persistence).clip(0, 1)[:, None]

    def between(edge: int) -> Floats:
        starts, ends = departure[:, :2, :edge].mean(axis=2), departure[..., -edge:].mean(axis=2)
        return np.hstack([np.diff(starts), np.diff(ends)])

    return np.asarray(smooth * between(1) + (1 - smooth) * between(departure.shape[2] // _EDGES))


def _power(harmonics: NDArray[np.complex128]) -> Floats:
    return np.asarray(harmonics.real**2 + harmonics.imag**2)


def _shrunk(profile: Floats, noise: Floats, spare: Floats, cycles: int) -> Floats:
    """Takes a mean of `cycles`, and its harmonics' noise, as measured on `spare` ones. Gives zeros on weak evidence."""
    harmonics = np.fft.rfft(profile)
    if (count := noise.shape[1]) > _NEIGHBOURS:
        padded = np.pad(noise, ((0, 0), (_NEIGHBOURS // 2,) * 2), mode="symmetric")
        near = sum(padded[:, shift : shift + count] for shift in range(_NEIGHBOURS)) / _NEIGHBOURS
        # Neighbouring frequencies have like noise, but a wandering level has far more at the lowest.
        noise, spare = np.maximum(near, np.minimum(noise, 2.5 * near)), _NEIGHBOURS * spare
    strength = np.nan_to_num(_power(harmonics[:, 1:]) / np.maximum(noise, 1e-300))
    # Minus the logarithm of each harmonic's p-value, by the F distribution.
    surprise = np.nan_to_num(spare * np.log1p(strength * min(1, _MOST_CYCLES / cycles) / spare))
    # Only the strongest few count, since one chance jump shows in all harmonics at once.
    evidence = np.maximum(np.sort(surprise)[:, -2:] - np.log(count), 0).sum(axis=1, keepdims=True)
    harmonics[:, 0] = 0
    # The more harmonics are faint, the likelier it is that a middling one is noise too.
    least = 1 + 2 * (strength < _FAINT).mean(axis=1, keepdims=True)
    harmonics[:, 1:] *= np.where(evidence > _LEAST_EVIDENCE, 1 - least / np.maximum(strength, least), 0.0)
    return np.fft.irfft(harmonics, profile.shape[1])

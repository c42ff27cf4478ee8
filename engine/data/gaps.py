"""Gaps: stretches in which a symbol should have rows and has none. Symbol i has the rows bounds[i]:bounds[i + 1]."""

from itertools import pairwise

import numpy as np

from engine.core.arrays import Floats, Ints, lower_median, spread_over
from engine.core.lengths import DAY, MINUTE, WEEK

_LONG = 1.5
_LONGEST_CLOSURE = 4.5 * DAY
_CLOSURES_A_WEEK = 0.25
_BREAKS_A_WEEK = 2.5
"""A pause within a day, such as for lunch, is a closure only if most days have it."""


def median_intervals(times: Ints, bounds: Ints) -> Floats:
    """Returns each symbol's median time from one row to the next, or NaN for a symbol with one row."""
    own = (np.diff(times[start:stop]) for start, stop in pairwise(bounds.tolist()))
    return np.array([lower_median(each) if len(each) else np.nan for each in own])


def find_gaps(times: Ints, bounds: Ints, clock: Ints, spacing: int) -> Ints:
    """Returns the row after each gap, given the distinct times (`clock`) and the median interval (`spacing`).

    Nights, weekends and holidays are no gaps, unless most other symbols have rows then.
    """
    late = np.diff(times, prepend=0) > spread_over(_LONG * median_intervals(times, bounds), bounds)
    late[bounds[:-1]] = False
    rows, weekdays = np.flatnonzero(late), np.bincount(clock // DAY % 7, minlength=7)
    if not len(rows) or spacing > DAY or (spacing == DAY and weekdays.min() > 0.1 * weekdays.max()):
        return rows
    # A closure shows as the same jump from one time of day to another, week after week.
    before, after = times[rows - 1], times[rows]
    jumps = before % DAY // MINUTE * 1440 + after % DAY // MINUTE
    firsts, lasts = times[bounds[:-1]], times[bounds[1:] - 1]
    a_week = np.where(before // DAY == after // DAY, _BREAKS_A_WEEK, _CLOSURES_A_WEEK)
    recurs = np.bincount(jumps)[jumps] >= np.maximum(2, a_week * (lasts - firsts).sum() / WEEK)
    listed = np.searchsorted(np.sort(firsts), clock, "right") - np.searchsorted(np.sort(lasts), clock)
    ticks = np.searchsorted(clock, times)
    busy = np.cumsum(2 * np.bincount(ticks) >= listed)
    others_traded = busy[ticks[rows] - 1] > busy[ticks[rows - 1]]
    return np.compress(~recurs | (after - before > _LONGEST_CLOSURE) | others_traded, rows)

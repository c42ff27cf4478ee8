"""Times at which a symbol should have a row and has none."""

from itertools import pairwise

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, lower_median
from engine.core.lengths import DAY, MINUTE, WEEK
from engine.data.table import Table

_LONG = 1.5
_LONGEST_CLOSURE = 4.5 * DAY
_CLOSURES_A_WEEK = 0.25


def steps_before(table: Table) -> Floats:
    """The time from each row's predecessor; NaN at a symbol's first row."""
    steps = np.diff(table.times, prepend=table.times[0]).astype(float)
    steps[table.bounds[:-1]] = np.nan
    return steps


def usual_steps(table: Table, steps: Floats) -> Floats:
    """Each symbol's median step."""
    own = (steps[start + 1 : stop] for start, stop in pairwise(table.bounds.tolist()))
    return np.array([lower_median(each) if len(each) else np.nan for each in own])


def rows_after_gaps(table: Table, steps: Floats, usual: Floats) -> Ints:
    """Nights, weekends and holidays are no gaps, unless most other symbols have rows then."""
    rows = np.flatnonzero(steps > _LONG * usual[table.symbol_of_row])
    times = table.times
    weekdays = np.bincount(table.clock // DAY % 7, minlength=7)
    if not len(rows) or table.spacing > DAY or (table.spacing == DAY and weekdays.min() > 0.1 * weekdays.max()):
        return rows
    # A closure shows as the same jump from one time of day to another, week after week.
    shapes = pd.factorize(times[rows - 1] % DAY // MINUTE * 1440 + times[rows] % DAY // MINUTE)[0]
    weeks = (times[table.bounds[1:] - 1] - times[table.bounds[:-1]]).sum() / WEEK
    closed = (np.bincount(shapes)[shapes] >= max(2, _CLOSURES_A_WEEK * weeks)) & (steps[rows] <= _LONGEST_CLOSURE)
    ticks = np.searchsorted(table.clock, times)
    firsts, lasts = np.sort(ticks[table.bounds[:-1]]), np.sort(ticks[table.bounds[1:] - 1])
    clock = np.arange(len(table.clock))
    listed = np.searchsorted(firsts, clock, "right") - np.searchsorted(lasts, clock)
    busy = np.cumsum(2 * np.bincount(ticks) >= listed)
    others_traded = busy[ticks[rows] - 1] > busy[ticks[rows - 1]]
    return np.compress(~closed | others_traded, rows)

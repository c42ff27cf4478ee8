"""When a joined file's values became known, and the latest one known at each of a table's rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.core.arrays import Ints, lower_median
from engine.core.lengths import DAY, LONGEST_CLOSURE, MONTH, WEEK, YEAR, Span, shift
from engine.data.table import Table

_STEPS_JUDGED = 1000
_STALE_PERIODS = 3
_SLOWER = 1.5
_LONGEST_DELAY = 1000 * YEAR
_MANY_ROWS = 20_000
_MONTH_VARIES_BY = 4 * DAY
_LAST_DAYS_FROM = 25
"""A month's last business day is never earlier."""


@dataclass(frozen=True, eq=False)
class Releases:
    """The rows of a joined table that have a value in some column. Symbol i has the entries bounds[i]:bounds[i + 1]."""

    rows: Ints
    bounds: Ints
    known_from: Ints
    periods: Ints
    """For each symbol, the median time from one value to the next."""

    @staticmethod
    def of(other: Table, rows: Ints, delay: Span) -> "Releases":
        """Each of the `rows` is known `delay` after its time, where one bar is the end of the row's own period.

        Periods are measured on these rows alone, so a quarterly column of a monthly file waits for its quarter.
        """
        times = other.times if len(rows) == len(other) else other.times[rows]
        bounds = np.searchsorted(rows, other.bounds)
        own = [times[start:stop] for start, stop in pairwise(bounds.tolist())]
        periods = np.array([_period(each) for each in own])
        periods[periods == 0] = periods.max() or other.spacing
        if delay.bars:
            known = np.concatenate(
                [_period_ends(*each, delay.bars) for each in zip(own, periods.tolist(), strict=True)]
            )
        else:
            known = other.moved(times, delay) if delay.months else times + delay.micros
        return Releases(rows, bounds, known, periods)

    def latest(self, symbol: int, times: Ints) -> Ints:
        """Returns, for each time, the entry of the symbol's latest value that is known by then, or -1."""
        start, stop = self.bounds[symbol : symbol + 2]
        known = self.known_from[start:stop]
        if (
            len(times) > _MANY_ROWS
            and (index := pd.Index(known, copy=False)).is_monotonic_increasing
            and index.is_unique
        ):
            # It walks both in step, which is quicker than a search for each.
            found: Ints = index.get_indexer(pd.Index(times, copy=False), method="pad")
        else:
            # Moving by months can put the hours of a long month's last days out of order.
            found = np.searchsorted(np.maximum.accumulate(known), times, "right") - 1
        return np.where(found < 0, -1, found + start) if start else found

    def count_stale(self, entries: Ints, times: Ints, latest: int) -> int:
        """Counts the rows, none later than `latest`, that repeat a symbol's last value several periods after it."""
        filled = np.flatnonzero(np.diff(self.bounds))
        lasts = self.bounds[filled + 1] - 1
        limits = self.known_from[lasts] + _STALE_PERIODS * self.periods[filled] + LONGEST_CLOSURE
        if not (limits < latest).any():
            return 0
        expiry = np.full(len(self.rows) + 1, latest)
        expiry[lasts] = limits
        return int(np.count_nonzero(times > expiry[entries]))


def _period(times: Ints) -> int:
    """The median step, or 0. A long series may change its frequency, so the slower of its two ends counts."""
    ends = [times] if len(times) <= _STEPS_JUDGED else [times[:_STEPS_JUDGED], times[-_STEPS_JUDGED:]]
    return max(int(lower_median(np.diff(end))) for end in ends) if len(times) > 1 else 0


def _period_ends(times: Ints, period: int, count: int) -> Ints:
    """When `count` periods have ended, for one symbol.

    A time is taken for the start of its period, which is the safe side, unless all are at the ends of months.
    """
    if period < WEEK or not len(times):
        return times + min(period * count, _LONGEST_DELAY)
    periods = np.full(len(times), period)
    if len(times) > 2:
        # Many monthly series were quarterly at first. Two long steps in a row show that, where one is a mere gap.
        steps = np.diff(times)
        recent = np.pad(np.minimum(steps[:-1], steps[1:]), (2, 0), "edge")
        periods = np.where(recent > _SLOWER * period, recent, period)
    count = min(count, _LONGEST_DELAY // int(periods.max()))
    months = np.round(periods / MONTH).astype(np.int64)
    monthly = (months > 0) & (np.abs(periods - months * MONTH) <= _MONTH_VARIES_BY)
    month_starts = times.astype("M8[us]").astype("M8[M]").astype("M8[us]").astype(np.int64)
    if (times - month_starts >= (_LAST_DAYS_FROM - 1) * DAY).all():
        ends = shift(month_starts, months * (count - 1) + 1, 0)
    else:
        ends = shift(times, months * count, 0)
    return np.where(monthly, ends, times + periods * count)

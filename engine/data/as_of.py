"""When a joined file's values became known, and the latest one known at each of a table's rows."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Ints, spread_over
from engine.core.lengths import DAY, MONTH, Span, shift
from engine.data.gaps import median_intervals
from engine.data.table import Table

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
        times, bounds = other.times[rows], np.searchsorted(rows, other.bounds)
        medians = median_intervals(times, bounds)
        periods = np.nan_to_num(medians, nan=np.fmax.reduce(medians, initial=other.spacing)).astype(np.int64)
        if delay.bars:
            known = _period_ends(times, bounds, periods, delay.bars)
        else:
            known = other.moved(times, delay) if delay.months else times + delay.micros
        return Releases(rows, bounds, known, periods)

    def latest(self, symbol: int, times: Ints) -> Ints:
        """Returns, for each time, the entry of the symbol's latest value that is known by then, or -1."""
        start, stop = self.bounds[symbol : symbol + 2]
        # Moving by months can put the hours of a long month's last days out of order.
        counts = np.searchsorted(np.maximum.accumulate(self.known_from[start:stop]), times, "right")
        return np.where(counts > 0, counts + (start - 1), -1)


def _period_ends(times: Ints, bounds: Ints, periods: Ints, count: int) -> Ints:
    """A time is taken for the start of its period, which is the safe side, unless all are at the ends of months."""
    months = np.round(periods / MONTH).astype(np.int64)
    months[np.abs(periods - months * MONTH) > _MONTH_VARIES_BY] = 0
    longest = np.iinfo(np.int64).max // 4 // count
    ends: Ints = times + spread_over(np.where(months > 0, 0, np.minimum(periods, longest) * count), bounds)
    if not months.any():
        return ends
    months = spread_over(months, bounds)
    monthly = months > 0
    month_starts = times.astype("M8[us]").astype("M8[M]").astype("M8[us]").astype(np.int64)
    if ((times - month_starts)[monthly] >= (_LAST_DAYS_FROM - 1) * DAY).all():
        return np.where(monthly, shift(month_starts, months * (count - 1) + 1, 0), ends)
    return shift(ends, months * count, 0)

"""The calendar that a table's rows follow, such as trading days or business month ends, and its seasons."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Ints, lower_median
from engine.core.lengths import DAY, LONGEST_CLOSURE, MONTH, WEEK, YEAR, Span

_SAMPLED_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Calendar:
    """It is told from the rows' times alone, so it says nothing of their values."""

    spacing: int
    """The median microseconds from one of a symbol's rows to its next."""
    season: Span
    """The main season: a day for rows within a day, a week for daily rows, else a year. Empty for yearly rows."""
    periods: tuple[int, ...]
    """The seasons in rows, shortest first: (24, 168) for hours, (5,) for trading days, (13,) for four-week periods."""
    closes: Bools
    """By symbol: whether it has no rows on some day of the week, as a stock exchange has none on Sundays."""
    in_months: bool = False
    """Whether rows come a whole number of times a month, or months apart, so that their distance in days varies."""

    @staticmethod
    def of(times: Ints, bounds: Ints, spacing: int) -> "Calendar":
        """The calendar of rows that are sorted by symbol and time, where symbol i has bounds[i]:bounds[i + 1]."""
        longest = int(np.diff(bounds).argmax())
        own = times[bounds[longest] : bounds[longest + 1]][-_SAMPLED_ROWS:]
        never = np.zeros(len(bounds) - 1, dtype=bool)
        if spacing < 6 * DAY:
            periods = {_rows_in(length, own, spacing) for length in (DAY, WEEK)} - {1}
            closes = _has_closed_days(times, bounds) if spacing <= DAY else never
            return Calendar(spacing, Span(micros=DAY if spacing < DAY else WEEK), tuple(sorted(periods)), closes)
        steps = np.diff(own)
        ordinary = steps[steps <= 1.5 * spacing]
        in_a_year = round(YEAR / (ordinary.mean() if len(ordinary) else spacing))
        if in_a_year < 2:
            return Calendar(spacing, Span(), (), never, in_months=True)
        return Calendar(spacing, Span(months=12), (in_a_year,), never, in_months=36 % in_a_year == 0 or in_a_year == 24)

    def is_whole(self, span: Span) -> bool:
        """Whether the span is in the calendar's own unit, so that a row a few days off is still exactly so far away."""
        if span.months:
            return not span.micros and (self.in_months or span.months % 12 == 0)
        return span.micros % WEEK == self.spacing % WEEK == 0 and span.micros % self.spacing == 0

    def tolerance(self, span: Span) -> int:
        """How far a row may lie from the date that is one span away. None at all unless rows are about a week apart."""
        return min(self.spacing // 2, span.rough_micros // 4, MONTH // 4) if self.spacing >= 6 * DAY else 0

    def next_open(self, symbols: Ints, wanted: Ints, following: Ints) -> Ints:
        """Moves `wanted` times off closed days. `following` is each symbol's first time from the start of that day."""
        closed_days = following // DAY - wanted // DAY
        rolls = self.closes[symbols] & (closed_days > 0) & (closed_days <= LONGEST_CLOSURE // DAY)
        return wanted + np.where(rolls, closed_days * DAY, 0)


def _rows_in(length: int, times: Ints, spacing: int) -> int:
    """How many rows a day or a week has when none is missing: the times of it that are open in most of them."""
    if spacing >= length:
        return 1
    cycles, counts = np.unique(times // length, return_counts=True)
    if len(cycles) < 4:
        return round(length / spacing)
    open_slots = int((2 * np.bincount(times % length // spacing) > len(cycles)).sum())
    return max(open_slots, int(lower_median(counts[1:-1])))


def _has_closed_days(times: Ints, bounds: Ints) -> Bools:
    weekday = (times // DAY % 7).astype(np.int8)
    rows = np.array([np.add.reduceat(weekday == day, bounds[:-1], dtype=np.int64) for day in range(7)])
    return np.asarray(rows.min(axis=0) <= 0.1 * rows.max(axis=0))

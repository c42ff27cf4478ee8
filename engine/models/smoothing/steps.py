"""Puts a table's rows on evenly spaced steps, with empty ones for gaps, so that a season is a fixed number of steps."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.lengths import DAY, SECOND, WEEK, YEAR, Span
from engine.data.table import Table
from engine.models.season import own_season
from engine.models.smoothing.forecasts import smoothing_forecasts
from engine.study.study import Study

_MOST_STEPS_PER_ROW = 3


@dataclass(frozen=True, eq=False)
class Ruler:
    """Measures time in the table's own steps, in which the hours and days that are usually closed do not count."""

    length: int
    """The microseconds of one step."""
    periods: tuple[int, ...]
    """The seasons in steps, shortest first."""
    open_slots: Ints | None = None
    """The steps of a week that have rows, if not all do."""

    @staticmethod
    def of(table: Table) -> "Ruler":
        """Returns the ruler for a table of series."""
        calendar, spacing = table.calendar, table.spacing
        if calendar.in_months and calendar.periods:
            return Ruler(YEAR // calendar.periods[0], calendar.periods)
        if not calendar.periods or DAY % spacing or spacing < SECOND:
            return Ruler(spacing, calendar.periods)
        # The calendar counts the rows of a usual week, which gaps would make too short.
        counts = np.bincount(table.clock % WEEK // spacing, minlength=WEEK // spacing)
        slots = np.flatnonzero(2 * counts >= counts.max())
        in_a_day = len(np.unique(slots % (DAY // spacing)))
        periods = {len(slots), *[in_a_day] * (len(slots) % in_a_day == 0)} - {1}
        return Ruler(spacing, tuple(sorted(periods)), slots if len(slots) < len(counts) else None)

    @property
    def year(self) -> float:
        """The steps of a year, if they are days or weeks; else 0. To shorter steps a year is a slow trend."""
        if not self.periods or self.length not in (DAY, WEEK):
            return 0.0
        return YEAR / self.length * (1 if self.open_slots is None else len(self.open_slots) / 7)

    def between(self, earlier: Ints, later: Ints) -> Ints:
        """Returns the steps from each time to a later one: at least 1."""
        if self.open_slots is None:
            return np.asarray(np.maximum((later - earlier + self.length // 2) // self.length, 1))
        first, last = (
            times // WEEK * len(self.open_slots) + np.searchsorted(self.open_slots, times % WEEK // self.length)
            for times in (earlier, later)
        )
        return np.asarray(np.maximum(last - first, 1))


class Steps:
    """The steps of all the table's series, back to back. The study's `season` replaces the calendar's seasons."""

    def __init__(self, study: Study, table: Table) -> None:
        season = own_season(study, table)
        self._table, self.ruler = table, Ruler.of(table)
        self.periods = self.ruler.periods if season is None else tuple({self.count(season)} - {0, 1})
        self.year = self.ruler.year if season is None or self.periods == self.ruler.periods else 0.0
        cycle = max(self.periods, default=1)
        moves = np.r_[1, self.ruler.between(table.times[:-1], table.times[1:])]
        moves[table.bounds[:-1]] = 1
        # A long gap is cut short by whole seasons, which saves time and loses the place in the year.
        long = np.flatnonzero(moves > max(2 * cycle, self.year / 4))
        moves[long] = cycle + moves[long] % cycle
        self.of_row = moves.cumsum() - 1 if moves.mean() <= _MOST_STEPS_PER_ROW else np.arange(len(table))
        self._bounds = np.r_[self.of_row[table.bounds[:-1]], self.of_row[-1] + 1]

    def count(self, span: Span) -> int:
        """Returns how many steps a span usually has."""
        if not span.rough_micros:
            return span.bars
        times = self._table.times[:: max(1, len(self._table) // 1000)]
        return span.bars + int(np.median(self.ruler.between(times, self._table.moved(times, span))))

    def forecasts(self, values: Floats, origins: Ints, ahead: Ints) -> Floats:
        """Returns smoothing's forecasts of a column, as horizons × rows like `ahead`, which holds their steps.

        Each row's are made at its step in `origins`, from the values up to that step. They are NaN before the first.
        """
        spread = np.full(self._bounds[-1], np.nan)
        spread[self.of_row] = values
        rows = np.flatnonzero(origins >= self._bounds[self._table.symbol_of_row])
        # Of the rows that share an origin the first sets its horizon, so that no row depends on a later one.
        firsts = rows[np.diff(origins[rows], prepend=-1) > 0]
        steps_ahead = np.ones((len(ahead), len(spread)), np.int64)
        steps_ahead[:, origins[firsts]] = ahead[:, firsts]
        made = np.full(ahead.shape, np.nan)
        made[:, rows] = smoothing_forecasts(spread, self._bounds, self.periods, steps_ahead, self.year)[
            :, origins[rows]
        ]
        return made

"""A run of whole symbols: the rows on which a formula is worked out at one go."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.core.arrays import Floats, Ints, owners, spread_over
from engine.core.lengths import Span
from engine.data.table import Table

ROWS_AT_ONCE = 2**16
"""Few enough for a formula's intermediate values to stay in the processor's cache."""
_LOOK_UPS_KEPT = 6


class Panel:
    """Positions are counted from the panel's first row."""

    def __init__(self, table: Table, first_symbol: int = 0, stop_symbol: int | None = None) -> None:
        bounds = table.bounds[first_symbol : None if stop_symbol is None else stop_symbol + 1]
        self.table = table
        self.rows = slice(int(bounds[0]), int(bounds[-1]))
        self.bounds = bounds - bounds[0]
        self.times = table.times[self.rows]
        self._first_symbol = first_symbol
        self._look_ups: dict[tuple[Span, int], Ints] = {}

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def symbols(self) -> Ints:
        """Each row's symbol, as a position in the table's symbols."""
        return owners(self.bounds) + self._first_symbol

    @cached_property
    def starts(self) -> Ints:
        """For each row, its symbol's first row."""
        return spread_over(self.bounds[:-1], self.bounds)

    @cached_property
    def ages(self) -> Ints:
        """For each row, how many rows of its symbol come before it."""
        ages: Ints = np.arange(len(self)) - self.starts
        return ages

    @cached_property
    def rows_left(self) -> Ints:
        """For each row, how many rows of its symbol come after it."""
        left: Ints = spread_over(self.bounds[1:] - 1, self.bounds) - np.arange(len(self))
        return left

    def shifted(self, values: Floats, span: Span, direction: int = -1) -> Floats:
        """Gives the same symbol's value exactly one length earlier, or with `direction=1` later."""
        if span.rough_micros:
            return take(values, self._exactly(span, direction))
        moved = np.roll(values, -direction * span.bars)
        moved[(self.ages if direction < 0 else self.rows_left) < span.bars] = np.nan
        return moved

    def first_after(self, span: Span) -> Ints:
        """Gives for each row its symbol's first row that is less than one length before it."""
        if not span.rough_micros:
            return np.maximum(np.arange(len(self)) - span.bars + 1, self.starts)
        before = self._exactly(span, -1)
        rows, gaps = before + 1, np.flatnonzero(before < 0)
        edges = self.table.moved(self.times[gaps], span, -1)
        rows[gaps] = self.table.first_row_from(self.symbols[gaps], edges + 1) - self.rows.start
        return rows

    def _exactly(self, span: Span, direction: int) -> Ints:
        if (span, direction) not in self._look_ups:
            if len(self._look_ups) == _LOOK_UPS_KEPT:
                del self._look_ups[next(iter(self._look_ups))]
            self._look_ups[span, direction] = self._look_up(span, direction)
        return self._look_ups[span, direction]

    def _look_up(self, span: Span, direction: int) -> Ints:
        """Where rows are evenly spaced, counting finds the time. Only the others need a search."""
        wanted, bars = self.table.moved(self.times, span, direction), span.rough_bars(self.table.spacing)
        rows: Ints = np.arange(len(self)) + direction * np.minimum(self.ages if direction < 0 else self.rows_left, bars)
        missed = np.flatnonzero(self.times[rows] != wanted)
        found = self.table.rows_moved(self.symbols[missed], self.times[missed], span, direction)
        rows[missed] = np.maximum(found - self.rows.start, -1)
        return rows


def panels(table: Table) -> Iterator[Panel]:
    """Cuts a table between symbols, into panels that fit the processor's cache."""
    cuts = np.unique(np.searchsorted(table.bounds, [*range(0, len(table), ROWS_AT_ONCE), len(table)]))
    return (Panel(table, int(first), int(stop)) for first, stop in pairwise(cuts))


def take(values: Floats, rows: Ints) -> Floats:
    """Gives the values at these rows, and NaN where the row is -1."""
    taken = values[rows]
    taken[rows < 0] = np.nan
    return taken

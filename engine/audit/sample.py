"""The rows that the audit looks at. Everything it reads goes through here, so nothing sealed can reach it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, expand, offsets
from engine.data.table import Table, stored_values

_MOST_ROWS = 1500
_ROWS_PER_SYMBOL = 120


@dataclass(frozen=True, eq=False)
class AuditSample:
    """Rows drawn from a few symbols, ascending. The same data always gives the same rows."""

    table: Table
    readable: Bools
    """For every row of the table, whether the audit may read it."""
    rows: Ints

    @staticmethod
    def draw(table: Table, readable: Bools, wanted: Bools, most: int = _MOST_ROWS) -> "AuditSample":
        """Returns a sample of up to `most` of the rows that are both readable and wanted."""
        counts = np.add.reduceat(readable & wanted, table.bounds[:-1], dtype=np.int64)
        random = np.random.default_rng(0)
        symbols = random.permutation(np.flatnonzero(counts))
        symbols = np.sort(symbols[offsets(np.minimum(counts[symbols], _ROWS_PER_SYMBOL))[:-1] < _MOST_ROWS])
        rows = expand(table.bounds[symbols], table.bounds[symbols + 1])
        rows = rows[readable[rows] & wanted[rows]]
        return AuditSample(table, readable, rows).thinned(most)

    def __len__(self) -> int:
        return len(self.rows)

    def thinned(self, most: int) -> "AuditSample":
        # Evenly spaced rows could all fall on one hour or weekday.
        chosen = np.random.default_rng(0).choice(len(self), min(most, len(self)), replace=False)
        return replace(self, rows=self.rows[np.sort(chosen)])

    @cached_property
    def symbols(self) -> Ints:
        return self.table.symbol_of_row[self.rows]

    @cached_property
    def bounds(self) -> Ints:
        """Where each symbol's rows start in the sample, and where the last one's stop."""
        return offsets(np.unique(self.symbols, return_counts=True)[1])

    @cached_property
    def length(self) -> int:
        """How many rows the sampled part of a symbol usually spans."""
        spans = self.rows[self.bounds[1:] - 1] - self.rows[self.bounds[:-1]] + 1
        return int(np.median(np.repeat(spans, np.diff(self.bounds))))

    @cached_property
    def stretch(self) -> Ints:
        """Consecutive rows of the symbol with the most sampled ones, with -1 for any that may not be read."""
        symbol = int(np.diff(self.bounds).argmax())
        first, last = self.rows[self.bounds[symbol]], self.rows[self.bounds[symbol + 1] - 1]
        rows = np.arange(max(first, last - _MOST_ROWS), last + 1)
        return np.where(self.readable[rows], rows, -1)

    def moved(self, shifts: Ints) -> Ints:
        """Returns rows × shifts: the row so many later, or -1 outside the symbol's readable rows."""
        rows, bounds = self.rows[:, None] + shifts, self.table.bounds
        rows[(rows < bounds[self.symbols, None]) | (rows >= bounds[self.symbols + 1, None])] = -1
        rows[~self.readable[rows]] = -1
        return rows

    def read(self, values: Floats | str, rows: Ints) -> Floats:
        """Returns the values of an array or a named column at these rows, with NaN for the row -1."""
        taken = (stored_values(self.table, values) if isinstance(values, str) else values)[rows]
        taken[rows < 0] = taken[np.isinf(taken)] = np.nan
        return taken

    def means(self, values: Floats) -> Floats:
        """Returns, for each row, its symbol's mean of the known values in each column."""
        known, starts = ~np.isnan(values), self.bounds[:-1]
        sums = np.add.reduceat(np.where(known, values, 0), starts)
        means: Floats = sums / np.maximum(np.add.reduceat(known, starts, dtype=np.int64), 1)
        return np.repeat(means, np.diff(self.bounds), axis=0)

"""The table that everything after reading works on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.core.arrays import Floats, Ints, lower_median, offsets, owners
from engine.core.findings import Finding
from engine.core.lengths import DAY, Span, shift, time_unit
from engine.data.base.names import find_name
from engine.data.base.places import Places
from engine.data.calendar import Calendar
from engine.data.gaps import find_gaps

if TYPE_CHECKING:
    import pandas as pd

    from engine.study.data import DataSettings


@dataclass(frozen=True, eq=False)
class JoinMatch:
    """How the rows of a joined file were matched."""

    columns: tuple[str, ...]
    summary: str
    preview: pd.DataFrame
    """Some of the table's first rows: their keys, when the matched value is dated and known, and the added columns."""


@dataclass(frozen=True, eq=False)
class Table:
    """Rows sorted by symbol and time, each symbol-time once. A plain table keeps the file's order within a symbol."""

    frame: pd.DataFrame
    """Every column but the time and the symbol: float64, or categorical with sorted text categories."""
    time: Ints | None
    """Microseconds since 1970, without a zone. None in a plain table."""
    symbols: tuple[str, ...]
    """Sorted. One series has the single symbol ""."""
    bounds: Ints
    """Symbol i has the rows bounds[i]:bounds[i + 1], at least one."""
    row_numbers: Ints
    """Each row's place among the file's data rows, from 1."""
    findings: tuple[Finding, ...] = ()
    """What reading guessed, merged or dropped."""
    places: Places | None = None
    """The file line of each data row. None for a table that was not read from a file."""
    merged_rows: Ints = field(default_factory=lambda: np.arange(0))
    """For each of the file's rows that repeated a symbol-time, the row that stands for it."""
    dated_cases: bool = False
    """Whether each row is a case of its own, such as a loan: it has a time, which it may share, but no past."""
    step_unit: str = ""
    """A key of `STEP_UNITS` if the time counts steps, such as 1, 2, 3. Empty for dates."""
    settings: DataSettings | None = None
    """How the file was read, with every guess resolved. None for a table that was not read from a file."""
    source_sums: pd.DataFrame | None = None
    """If rows were gathered into periods: the `daily_sums` of the file's own rows."""
    joins: tuple[JoinMatch, ...] = ()
    calculated: Mapping[str, str] = field(default_factory=dict)
    """The formula of each column of `frame` that was calculated, not read."""

    def column(self, name: str) -> pd.Series:
        """Returns a column of `frame`. pandas builds one anew at each look-up, which adds up in a wide table."""
        if name not in self._columns:
            self._columns[name] = self.frame[name]
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, pd.Series]:
        return {}

    @property
    def file_frame(self) -> pd.DataFrame:
        """The columns of `frame` that were read from files."""
        return self.frame.drop(columns=list(self.calculated)) if self.calculated else self.frame

    @property
    def counts_steps(self) -> bool:
        """Whether the time is a count, which has no calendar."""
        return bool(self.step_unit)

    @cached_property
    def time_unit(self) -> str:
        """The unit in which `time_text` writes this table's times. Empty for a plain table."""
        return "" if self.time is None else self.step_unit or time_unit(self.clock)

    @property
    def own_columns(self) -> list[str]:
        """The columns that were neither joined nor calculated."""
        added = {*self.calculated, *self.joined_columns}
        return [name for name in self.frame.columns if name not in added]

    @property
    def joined_columns(self) -> tuple[str, ...]:
        """The columns that come from other files."""
        return tuple(name for join in self.joins for name in join.columns)

    @property
    def is_series(self) -> bool:
        """Whether a symbol's rows follow each other in time, so that lags and horizons in bars have a meaning."""
        return self.time is not None and not self.dated_cases

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def take(self, rows: Ints) -> Table:
        """Gives a table of only these rows, which are ascending, without the symbols that have none."""
        sizes = np.diff(np.searchsorted(rows, self.bounds))
        return replace(
            self,
            frame=self.frame.take(rows).reset_index(drop=True),
            time=None if self.time is None else self.time[rows],
            symbols=tuple(symbol for symbol, size in zip(self.symbols, sizes, strict=True) if size),
            bounds=offsets(sizes[sizes > 0]),
            row_numbers=self.row_numbers[rows],
            merged_rows=rows[:0],
        )

    def column_name(self, name: str, key: str = "") -> str:
        """The frame's spelling of a name, whatever its case and spacing, or a UserError at `key` with close matches."""
        return find_name(name, self.frame.columns, key)

    def place(self, rows: Ints | int) -> str:
        """Where rows stand in the file, for a message: `line 7`, `lines 7, 9 and 12 more`."""
        places = self.places or Places(np.arange(1, self.row_numbers.max() + 1), noun="row")
        return places.name(self.row_numbers[rows] - 1)

    def rows_in_file_order(self) -> Ints:
        """Gives the row for each of the file's data rows, in a table that left out and merged none."""
        rows = np.empty(len(self), np.int64)
        rows[self.row_numbers - 1] = np.arange(len(self))
        return rows

    @property
    def times(self) -> Ints:
        """The time axis, which for a plain table is its row numbers."""
        return self.row_numbers if self.time is None else self.time

    @property
    def extent(self) -> tuple[int, int]:
        """The first and the last time."""
        return int(self.times[self.bounds[:-1]].min()), int(self.times[self.bounds[1:] - 1].max())

    @cached_property
    def symbol_of_row(self) -> Ints:
        return owners(self.bounds)

    @cached_property
    def clock(self) -> Ints:
        """The shared clock: the distinct times of all symbols, ascending."""
        import pandas as pd

        return np.sort(pd.unique(self.times))

    def intervals(self) -> Ints:
        """Gives the time from each row to its symbol's next one."""
        return np.delete(np.diff(self.times), self.bounds[1:-1] - 1)

    @property
    def spacing(self) -> int:
        """The median interval from one of a symbol's rows to its next; for dated cases, between distinct times."""
        return self._steps[0]

    @property
    def rows_after_gaps(self) -> Ints:
        """The row that ends each gap. Nights, weekends and holidays are no gaps."""
        return self._steps[1]

    @cached_property
    def _steps(self) -> tuple[int, Ints]:
        """Found together, so that the timeline never waits for the gaps while it paints."""
        own = np.diff(self.clock) if self.dated_cases else self.intervals()
        if not len(own):
            return DAY, own
        spacing = int(lower_median(own))
        return spacing, find_gaps(self.times, self.bounds, self.clock, spacing) if self.is_series else own[:0]

    @cached_property
    def month_ends(self) -> bool:
        """Whether every row is stamped on the last day, or the last business day, of a month."""
        days = (self.clock // DAY).astype("M8[D]")
        later = days + np.timedelta64(4 if self.spacing > 27 * DAY else 1, "D")
        return bool((later.astype("M8[M]") > days.astype("M8[M]")).all())

    @cached_property
    def calendar(self) -> Calendar:
        if self.counts_steps:
            return Calendar(self.spacing, Span(), (), np.zeros(len(self.symbols), bool))
        return Calendar.of(self.times, self.bounds, self.spacing)

    @cached_property
    def _keys(self) -> Ints:
        return self.symbol_of_row * (len(self.clock) + 1) + np.searchsorted(self.clock, self.times)

    def first_row_from(self, symbols: Ints, times: Ints) -> Ints:
        """Each symbol's first row at or after its time, or the end of that symbol's rows. Arguments broadcast."""
        return np.searchsorted(self._keys, symbols * (len(self.clock) + 1) + np.searchsorted(self.clock, times))

    def row_at(self, symbols: Ints, times: Ints) -> Ints:
        """Each symbol's row at exactly its time, or -1."""
        rows = np.minimum(self.first_row_from(symbols, times), len(self) - 1)
        return np.where((self.times[rows] == times) & (self.symbol_of_row[rows] == symbols), rows, -1)

    def moved(self, times: Ints, span: Span, direction: int = 1) -> Ints:
        """Times moved by the calendar part of a span: later, or with `direction=-1` earlier."""
        return shift(times, span.months * direction, span.micros * direction, self.month_ends)

    def rows_moved(self, symbols: Ints, times: Ints, span: Span, direction: int = 1) -> Ints:
        """Each symbol's row one span after its time (or with `direction=-1`, before), on the data's calendar, or -1.

        A month from one business month end is the next one, and a day after a Friday's close is Monday's. Looking back
        never gives a row that is younger than the span, so a delay stays a delay.
        """
        wanted, calendar, last = self.moved(times, span, direction), self.calendar, len(self) - 1
        if not self.is_series or (direction < 0 and not calendar.is_whole(span)):
            return self.row_at(symbols, wanted)
        if direction > 0 and span.micros % DAY == 0 and calendar.closes.any():
            following = self.times[np.minimum(self.first_row_from(symbols, wanted - wanted % DAY), last)]
            wanted = calendar.next_open(symbols, wanted, following)
        tolerance = calendar.tolerance(span)
        rows = np.minimum(self.first_row_from(symbols, wanted - tolerance), last)
        return np.where(
            (np.abs(self.times[rows] - wanted) <= tolerance) & (self.symbol_of_row[rows] == symbols), rows, -1
        )

    def times_after(self, symbols: Ints, times: Ints, span: Span) -> Ints:
        """When one span has passed for each symbol, on the data's calendar: never before the row of `rows_moved`."""
        wanted = self.moved(times, span)
        if not (self.calendar.tolerance(span) or (span.micros % DAY == 0 and self.calendar.closes.any())):
            return wanted
        rows = self.rows_moved(symbols, times, span)
        found = np.where(rows < 0, wanted, self.times[rows])
        return found if self.calendar.is_whole(span) else np.maximum(found, wanted)


def column_values(table: Table, name: str) -> Floats:
    """Returns a column as read-only numbers: text as its category codes, and infinite values as NaN."""
    values = stored_values(table, name)
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def stored_values(table: Table, name: str) -> Floats:
    """Like `column_values`, with infinite values left in."""
    column = table.column(name)
    if column.dtype.kind == "O":
        codes = column.array.codes
        return np.where(codes < 0, np.nan, codes)
    values: Floats = column.to_numpy()
    return values

"""The one purge and embargo, for every strategy.

For each test stretch, a is its first time and b the latest time at which one of its labels is known. A training row
is purged when it is decided by b and known from a on. It is embargoed when it lies after b but within a look-back.
"""

import numpy as np

from engine.core.arrays import Ints
from engine.core.findings import Fix, UserError
from engine.core.lengths import Length, Span
from engine.core.overlap import reaches
from engine.features.labelled import LabelledData
from engine.splits.segments import NOWHERE, Segments
from engine.study.strategies.base import Strategy

_NEVER = np.iinfo(np.int64).min // 2


class Purger:
    """Finds the rows to drop around tests and before the holdout. Label ends may be in any order."""

    def __init__(self, labelled: LabelledData, split: Strategy) -> None:
        self._labelled, self._table, self._split = labelled, labelled.table, split
        self._stride = len(self._table.clock) + 1
        ends = labelled.label_end
        keys = self._table.symbol_of_row * self._stride + np.searchsorted(self._table.clock, ends, side="right") - 1
        self._latest_end = np.maximum.accumulate(keys)
        self._ends_ascend = np.isin(np.flatnonzero(ends[1:] < ends[:-1]) + 1, self._table.bounds).all()

    def reaching(self, symbol: Ints, fold: Ints | int, start: Ints) -> Segments:
        """Returns each symbol's rows before its `start` whose labels are not known by then. Arguments broadcast."""
        first = np.searchsorted(self._latest_end, symbol * self._stride + np.searchsorted(self._table.clock, start))
        zone = Segments.of(symbol, fold, first, self._table.first_row_from(symbol, start))
        if self._ends_ascend:
            return zone
        rows, owner = zone.rows()
        starts = np.broadcast_arrays(symbol, fold, start)[2].ravel()
        reach = reaches(self._labelled.label_end[rows], starts[owner])
        return zone.narrowed(rows[reach], owner[reach])

    def around(self, test: Segments, symbols_in_step: int) -> tuple[Segments, Segments]:
        """Returns the rows to purge and to embargo. Each `symbols_in_step` consecutive stretches are one test."""
        if not self._split.purge or self._split.shuffles(timed=True):
            return NOWHERE, NOWHERE
        table, filled, ends = self._table, test.start < test.stop, self._labelled.label_end
        first = np.where(filled, table.times[np.minimum(test.start, len(table) - 1)], -_NEVER)
        last_end = np.where(filled, ends[test.stop - 1], _NEVER)
        if not self._ends_ascend:
            rows, owner = test.rows()
            np.maximum.at(last_end, owner, ends[rows])
        a = np.repeat(first.reshape(-1, symbols_in_step).min(axis=1), symbols_in_step)
        b = np.repeat(last_end.reshape(-1, symbols_in_step).max(axis=1), symbols_in_step)
        symbol, fold, a, b = (values[b > _NEVER] for values in (test.symbol, test.fold, a, b))
        after = table.first_row_from(symbol, b + 1)
        purge = [self.reaching(symbol, fold, a), Segments(symbol, fold, table.first_row_from(symbol, a), after)]
        stops = [self._embargo_stop(symbol, b, span) for span in self._embargo_spans()]
        return Segments.joined(purge), Segments(symbol, fold, after, np.max([after, *stops], axis=0))

    def _embargo_spans(self) -> set[Span]:
        embargo = self._split.embargo
        if isinstance(embargo, str):
            span = Length.parse(embargo, percent=True).of(len(self._table.clock))
            if span.bars and self._table.dated_cases:
                message = f"Dated cases have no bars: give the embargo as a duration such as '30d', not {embargo!r}."
                raise UserError(message, "split.embargo", (Fix("Use no embargo", {"split.embargo": None}),))
            return {span}
        # A dated case's features look back at no other row.
        spans = {self._labelled.horizon, *self._labelled.look_backs} if embargo and self._table.is_series else set()
        return {span for span in spans if not any(_covers(other, span) for other in spans - {span})}

    def _embargo_stop(self, symbol: Ints, b: Ints, span: Span) -> Ints:
        """A span of both bars and time is walked in both orders, since nesting can look back in either."""
        table = self._table
        last = np.maximum(
            self._bars_on(symbol, self._later(symbol, b, span), span.bars),
            self._later(symbol, self._bars_on(symbol, b, span.bars), span),
        )
        return table.first_row_from(symbol, last + 1)

    def _later(self, symbol: Ints, times: Ints, span: Span) -> Ints:
        """A lag of a month may find a row that is a few days off."""
        return np.maximum(self._table.moved(times, span), self._table.times_after(symbol, times, span))

    def _bars_on(self, symbol: Ints, times: Ints, bars: int) -> Ints:
        if not bars:
            return times
        table = self._table
        on_clock: Ints = table.clock[
            np.minimum(np.searchsorted(table.clock, times, side="right") + bars, len(table.clock)) - 1
        ]
        after = table.first_row_from(symbol, times + 1)
        on_own_rows = table.times[np.minimum(after + bars, table.bounds[symbol + 1]) - 1]
        if isinstance(self._split.embargo, str) and self._split.clock == "shared":
            return np.maximum(times, on_clock)
        # A formula counts the symbol's own rows, which reach further than the clock's ticks across its gaps.
        has_earlier_rows = after > table.bounds[symbol]
        return np.maximum(times, np.where(has_earlier_rows, on_own_rows, on_clock), dtype=np.int64)


def _covers(longer: Span, shorter: Span) -> bool:
    return longer.bars >= shorter.bars and longer.months >= shorter.months and longer.micros >= shorter.micros

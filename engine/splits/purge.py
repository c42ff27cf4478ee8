"""The one purge and embargo, for every strategy.

For each test stretch, a is its first time and b the latest time at which one of its labels is known. A training row
is purged when it is decided by b and known from a on. It is embargoed when it lies after b but within a look-back.
"""

import numpy as np

from engine.core.arrays import Ints
from engine.core.lengths import Length, Span
from engine.features.labelled import LabelledData
from engine.splits.segments import NOWHERE, Segments
from engine.study.strategies.base import Strategy

_NEVER = np.iinfo(np.int64).min // 2


class Purger:
    def __init__(self, labelled: LabelledData, split: Strategy) -> None:
        self._labelled, self._table, self._split = labelled, labelled.table, split
        self._stride = len(self._table.clock) + 1
        known_tick = np.searchsorted(self._table.clock, labelled.label_end, side="right") - 1
        self._known_keys = np.maximum.accumulate(self._table.symbol_of_row * self._stride + known_tick)

    def first_known_from(self, symbols: Ints, times: Ints) -> Ints:
        """Each symbol's first row whose label is known at or after its time, which is a tick of the clock."""
        return np.searchsorted(self._known_keys, symbols * self._stride + np.searchsorted(self._table.clock, times))

    def around(self, test: Segments, symbols_in_step: int) -> tuple[Segments, Segments]:
        """The purge and embargo zones. Each `symbols_in_step` stretches in a row are one test, on a shared clock."""
        if not self._split.purge or self._split.shuffles(timed=True):
            return NOWHERE, NOWHERE
        table, filled = self._table, test.start < test.stop
        first = np.where(filled, table.times[np.minimum(test.start, len(table) - 1)], -_NEVER)
        last_known = np.where(filled, self._labelled.label_end[test.stop - 1], _NEVER)
        a = np.repeat(first.reshape(-1, symbols_in_step).min(axis=1), symbols_in_step)
        b = np.repeat(last_known.reshape(-1, symbols_in_step).max(axis=1), symbols_in_step)
        real = b > _NEVER
        symbol, fold, a, b = test.symbol[real], test.fold[real], a[real], b[real]
        after = table.first_row_from(symbol, b + 1)
        embargo_stop = after
        for span in self._embargo_spans():
            embargo_stop = np.maximum(embargo_stop, self._embargo_stop(symbol, b, span))
        return Segments(symbol, fold, self.first_known_from(symbol, a), after), Segments(
            symbol, fold, after, embargo_stop
        )

    def _embargo_spans(self) -> set[Span]:
        embargo = self._split.embargo
        if isinstance(embargo, str):
            return {Length.parse(embargo, percent=True).of(len(self._table.clock))}
        spans = {self._labelled.horizon, *self._labelled.look_backs} if embargo else set()
        return {span for span in spans if not any(_covers(other, span) for other in spans - {span})}

    def _embargo_stop(self, symbol: Ints, b: Ints, span: Span) -> Ints:
        """A span of both bars and time is walked in both orders, since nesting can look back in either."""
        table = self._table
        last = np.maximum(
            self._bars_on(symbol, table.moved(b, span), span.bars),
            table.moved(self._bars_on(symbol, b, span.bars), span),
        )
        return table.first_row_from(symbol, last + 1)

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

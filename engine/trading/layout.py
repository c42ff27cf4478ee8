"""The rows on which a model trades, in stretches that start and end flat."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, expand, last_where, offsets, owners, spread_over
from engine.core.lengths import STEP_UNITS, Length
from engine.results.results import Results
from engine.results.rows import PriceMoves


@dataclass(frozen=True, eq=False)
class TradedRows:
    """Rows sorted by path, symbol and time. Each stretch is followed by one flat row, on which its exit is paid.

    A stretch includes the rows between its predictions that have none of their own.
    """

    entries: Ints
    """The predictions that are traded, in order, as positions in `Results.tested`."""
    starts: Ints
    """The row of each of them."""
    outcome: Floats
    """For each of them, the sign of the price's move over the horizon."""
    is_exit: Bools
    time: Ints
    move: Floats
    """The return up to the symbol's next price; 0 on an exit."""
    overnight: Floats
    """The part of `move` before the next open; all of it where there is no open."""
    bounds: Ints
    """Series i, which is path × symbols + symbol, has the rows bounds[i]:bounds[i + 1]."""
    symbols: int
    bars_a_year: float
    dated: bool
    """False where the time only counts steps."""

    @staticmethod
    def of(results: Results, cells: Bools) -> TradedRows:
        """Lays out the predictions of these cells."""
        tested, plan, prices = results.tested, results.plan, results.tested.prices
        assert prices is not None
        move_of = np.searchsorted(prices.row, tested.row)
        priced = np.append(prices.row, -1)[move_of] == tested.row
        entries, path = _chosen(results, np.repeat(cells, plan.test_rows) & priced)
        first, series = move_of[entries], path * len(plan.symbols) + tested.cell[entries] // plan.folds
        stop, ends = _held_until(prices, move_of[priced], first, series)
        sizes = stop - first + ends
        edges = offsets(sizes)
        is_exit = np.zeros(edges[-1], dtype=bool)
        is_exit[edges[1:][ends] - 1] = True
        at = expand(first, first + sizes) - is_exit
        move = np.where(is_exit, 0.0, prices.move[at])
        return TradedRows(
            entries=entries,
            starts=edges[:-1],
            outcome=prices.outcome[first],
            is_exit=is_exit,
            time=np.where(is_exit, prices.next_time[at], prices.time[at]),
            move=move,
            overnight=move if prices.overnight is None else np.where(is_exit, 0.0, prices.overnight[at]),
            bounds=edges[np.searchsorted(series, np.arange(plan.paths * len(plan.symbols) + 1))],
            symbols=len(plan.symbols),
            bars_a_year=prices.bars_a_year,
            dated=plan.time_unit not in STEP_UNITS,
        )

    @property
    def paths(self) -> int:
        return (len(self.bounds) - 1) // self.symbols

    @cached_property
    def entry_bounds(self) -> Ints:
        """Series i has the predictions entry_bounds[i]:entry_bounds[i + 1]."""
        return np.searchsorted(self.starts, self.bounds)

    def held(self, signal: Floats, bars: Ints) -> Floats:
        """Returns each row's position: the mean of its stretch's last `bars` signals, with zeros before its start.

        Both arguments have a value for each prediction. A row with no prediction keeps the position before it.
        """
        if (bars > 1).any():
            total, stop = np.append(0, np.cumsum(signal)), np.arange(1, len(signal) + 1)
            start = np.maximum(stop - bars, last_where(self.is_exit[self.starts - 1]))
            signal = (total[stop] - total[start]) / bars
        return np.where(self.is_exit, 0.0, spread_over(signal, np.append(self.starts, len(self.time))))

    @cached_property
    def _ticks(self) -> tuple[Ints, Ints]:
        tick, clock = pd.factorize(self.time, sort=True)
        return tick + owners(self.bounds[:: self.symbols]) * len(clock), clock

    @property
    def clock(self) -> Ints:
        return self._ticks[1]

    @property
    def slot(self) -> Ints:
        """Each row's path × len(clock) + tick."""
        return self._ticks[0]

    def by_slot(self, values: Floats | Bools) -> Floats:
        """Returns the sums of the rows' values, as paths × ticks."""
        sums = np.bincount(self.slot, values, self.paths * len(self.clock))
        return np.asarray(sums, dtype=np.float64).reshape(self.paths, len(self.clock))

    @cached_property
    def invested(self) -> Floats:
        """Paths × ticks: how many symbols are within a stretch, whether or not they have a row just then."""
        return np.cumsum(self.by_slot(np.roll(self.is_exit, 1)) - self.by_slot(self.is_exit), axis=1)

    def holding_bars(self, horizon: str) -> Ints:
        """Returns the horizon in bars for each prediction. A duration is divided by the symbol's median interval."""
        span, bars = Length.parse(horizon).span, np.ones(len(self.bounds) - 1, dtype=np.int64)
        for series in np.flatnonzero(np.diff(self.bounds)):
            rows = slice(self.bounds[series], self.bounds[series + 1])
            steps = np.diff(self.time[rows])[~self.is_exit[rows][:-1]] if span.rough_micros else [1]
            bars[series] = span.rough_bars(max(1, int(np.quantile(steps, 0.5, method="lower"))))
        return np.repeat(bars, np.diff(self.entry_bounds))


def _held_until(prices: PriceMoves, tested: Ints, first: Ints, series: Ints) -> tuple[Ints, Bools]:
    """Returns the move before which each prediction stops being held, and whether its stretch ends there.

    `first` are the traded predictions' moves, and `tested` those of all tested rows. A prediction is held until the
    next one. The last of a stretch is held on through rows with no label, since those are chosen by the future.
    """
    breaks = np.ones(len(prices.row) + 1, dtype=bool)
    breaks[1:-1] = prices.next_row[:-1] != prices.row[1:]
    barriers = breaks.copy()
    barriers[tested] = True

    def next_of(flags: Bools) -> Ints:
        flagged = np.flatnonzero(flags)
        return flagged[np.cumsum(flags)[first]]

    reach = next_of(barriers)
    ends = np.ones(len(first), dtype=bool)
    ends[:-1] = (reach[:-1] != first[1:]) | breaks[reach[:-1]] | (np.diff(series) != 0)
    return np.where(ends, next_of(barriers | np.append(~np.isnan(prices.outcome), True)), reach), ends


def _chosen(results: Results, predicted: Bools) -> tuple[Ints, Ints]:
    """The entries that are traded, in order, and the path of each."""
    tested = results.tested
    if results.plan.paths > 1:
        order = np.argsort(tested.row, kind="stable")
        rows = tested.row[order]
        path = np.arange(len(rows)) - np.searchsorted(rows, rows)
        order, path = order[predicted[order]], path[predicted[order]]
        by_path = np.argsort(path, kind="stable")
        return order[by_path], path[by_path]
    entries = np.flatnonzero(predicted)
    if (np.diff(tested.row[entries]) <= 0).any():
        # Of the folds that test a row, the one whose test starts last was trained last.
        entries = entries[np.lexsort((tested.row[tested.bounds[tested.cell[entries]]], tested.row[entries]))]
        entries = entries[np.append(np.diff(tested.row[entries]) != 0, True)]
    return entries, np.zeros(len(entries), dtype=np.int64)

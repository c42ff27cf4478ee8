"""The rows on which a model trades: one prediction for each, in stretches that start and end flat."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, offsets, owners
from engine.core.lengths import Length
from engine.results.results import Results


@dataclass(frozen=True, eq=False)
class TradedRows:
    """Rows sorted by path, symbol and time. Each stretch is followed by one flat row, on which its exit is paid."""

    entry: Ints
    """Positions in `Results.tested`. An exit repeats the one before it."""
    is_exit: Bools
    time: Ints
    move: Floats
    """The return up to the symbol's next row; 0 on an exit."""
    bounds: Ints
    """Series i, which is path × symbols + symbol, has the rows bounds[i]:bounds[i + 1]."""
    symbols: int

    @staticmethod
    def of(results: Results, cells: Bools) -> TradedRows:
        tested, plan = results.tested, results.plan
        assert tested.next_time is not None and tested.next_return is not None
        entries, path = _chosen(results, np.repeat(cells, plan.test_rows) & np.isfinite(tested.next_return))
        series = path * len(plan.symbols) + tested.cell[entries] // plan.folds
        ends = np.ones(len(entries), dtype=bool)
        ends[:-1] = (np.diff(tested.row[entries]) != 1) | (np.diff(series) != 0)
        entry, series = np.repeat(entries, 1 + ends), np.repeat(series, 1 + ends)
        is_exit = np.zeros(len(entry), dtype=bool)
        is_exit[np.cumsum(1 + ends)[ends] - 1] = True
        return TradedRows(
            entry=entry,
            is_exit=is_exit,
            time=np.where(is_exit, tested.next_time[entry], tested.time[entry]),
            move=np.where(is_exit, 0.0, tested.next_return[entry]),
            bounds=offsets(np.bincount(series, minlength=plan.paths * len(plan.symbols))),
            symbols=len(plan.symbols),
        )

    @property
    def paths(self) -> int:
        return (len(self.bounds) - 1) // self.symbols

    @cached_property
    def stretches(self) -> Ints:
        """Stretch i, with its exit, has the rows stretches[i]:stretches[i + 1]."""
        return np.append(0, np.flatnonzero(self.is_exit) + 1)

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
        """Sums, as paths × ticks."""
        sums = np.bincount(self.slot, values, self.paths * len(self.clock))
        return np.asarray(sums, dtype=np.float64).reshape(self.paths, len(self.clock))

    @cached_property
    def invested(self) -> Floats:
        """Paths × ticks: how many symbols are within a stretch, whether or not they have a row just then."""
        return np.cumsum(self.by_slot(np.roll(self.is_exit, 1)) - self.by_slot(self.is_exit), axis=1)

    def holding_bars(self, horizon: str) -> Ints:
        """By row: the horizon in bars, a duration being divided by that symbol's usual spacing."""
        span, bars = Length.parse(horizon).span, np.ones(len(self.bounds) - 1, dtype=np.int64)
        for series in np.flatnonzero(np.diff(self.bounds)):
            rows = slice(self.bounds[series], self.bounds[series + 1])
            steps = np.diff(self.time[rows])[~self.is_exit[rows][:-1]] if span.rough_micros else [1]
            bars[series] = span.rough_bars(max(1, int(np.quantile(steps, 0.5, method="lower"))))
        return np.repeat(bars, np.diff(self.bounds))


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

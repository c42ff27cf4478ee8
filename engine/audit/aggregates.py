"""Look-ahead from a period's close, mean, sum, high or low that stands on the period's earlier rows.

A period is a run of rows on which a column keeps one value, so days, months and fiscal years need no calendar.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.audit.inputs import ColumnRead
from engine.audit.leakage import Leakage
from engine.audit.sample import AuditSample
from engine.core.arrays import Bools, Floats, Ints, expand
from engine.core.evidence import scatter

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 60_000
_LEAST_PERIODS, _LEAST_TO_RESCALE = 3, 12
_TOLERANCE = 0.02
"""As a share of the aggregate's usual change from one period to the next."""
_LEAST_MATCHING, _LEAST_EARLY = 0.7, 0.25
_EARLIER = range(1, 13)
_WORDS = {"last": "last value", "mean": "mean", "sum": "sum", "max": "high", "min": "low", "median": "median"}


class PeriodAggregates:
    """Tests columns against the aggregates of the `sources` columns. `label` is a ready-made label's column, or ""."""

    def __init__(self, sample: AuditSample, sources: Sequence[str], label: str) -> None:
        self._sample, self._table, self._sources, self._label = sample, sample.table, sources, label
        self._latest: tuple[bytes, list[tuple[str, str, Floats, Floats]]] = b"", []

    def find(self, read: ColumnRead) -> Leakage | None:
        """Returns the leak if the column is its period's aggregate, and is read before the period ends."""
        if not self._keeps_values(read.column):
            return None
        values = self._sample.read(read.column, self._rows)
        opens = np.r_[True, (np.diff(values) != 0) | (np.diff(self._table.symbol_of_row[self._rows]) != 0)]
        starts = np.flatnonzero(opens)
        lengths = np.diff(starts, append=len(values))
        long = lengths > 1
        own = values[starts[long]]
        # Flags and calendar columns, such as the days in a month, come back to a few values.
        if len(np.unique(own)) < max(_LEAST_PERIODS, min(len(own) / 2, _LEAST_TO_RESCALE)):
            return None
        ends = self._rows[starts + lengths - 1][long]
        symbols, rounding = self._table.symbol_of_row[ends], _rounding(own)
        aggregates = self._aggregates(opens, long)
        for source, words, aggregate, known in aggregates:
            if not (matched := _matches(own, aggregate, known, symbols, rounding)).any():
                continue
            # Where the source is itself a lag, its aggregate is an earlier one of another column.
            rivals = [(values, first) for name, kind, values, first in aggregates if kind == words and name != source]
            earlier = (each for values, first in rivals for each in (first, *(np.roll(values, k) for k in _EARLIER)))
            if any(np.isclose(each, aggregate, 1e-6, 0)[matched].mean() > _LEAST_MATCHING for each in earlier):
                continue
            if self._share_early(read, self._rows[starts[long]][matched], ends[matched], source) >= _LEAST_EARLY:
                usual = int(np.median(lengths[long]))
                claim = (
                    f"is the {words} of {source!r} over a period of about {usual:,} rows, and stands on that period's "
                    f"earlier rows too: the two agree in {matched.sum():,} periods"
                )
                evidence = scatter(f"Period's {words} of {source}", read.column, aggregate, own)
                return Leakage(claim, evidence, bars=int(lengths[lengths <= 1.5 * usual].max()))
        return None

    @cached_property
    def _rows(self) -> Ints:
        """The sampled symbols' readable rows, with none left out in between."""
        symbols, bounds = np.unique(self._sample.symbols), self._table.bounds
        rows = expand(bounds[symbols], np.minimum(bounds[symbols + 1], bounds[symbols] + _MOST_ROWS))
        return np.compress(self._sample.readable[rows], rows)[:_MOST_ROWS]

    @cached_property
    def _pairs(self) -> Ints:
        return self._sample.moved(np.array([-1, 0]))

    def _keeps_values(self, column: str) -> bool:
        steps = np.diff(self._sample.read(column, self._pairs))
        return bool(np.count_nonzero(steps == 0) > 0.4 * np.count_nonzero(~np.isnan(steps)))

    @cached_property
    def _frame(self) -> pd.DataFrame:
        """The sources that vary. A row counter is left out, since its later values are known."""
        import pandas as pd

        columns = {name: self._sample.read(name, self._rows) for name in self._sources}
        return pd.DataFrame({name: own for name, own in columns.items() if (np.diff(own, 2) != 0).mean() > 0.02})

    def _aggregates(self, opens: Bools, long: Bools) -> list[tuple[str, str, Floats, Floats]]:
        """Each source and aggregate, with its value in each period, and its value at the period's first row."""
        if self._latest[0] != (key := opens.tobytes()):
            groups = self._frame.groupby(np.cumsum(opens))
            first, tables = groups.first(), {words: groups.agg(how) for how, words in _WORDS.items()}
            last = tables[_WORDS["last"]]
            pairs = [(words, table, first) for words, table in tables.items()]
            for base in (last.shift(), first):
                pairs += [("return", last / base - 1, first / base - 1), ("change", last - base, first - base)]
            found = [
                (source, words, table[source].to_numpy()[long], known[source].to_numpy()[long])
                for source in self._frame.columns[(tables["high"] > tables["low"])[long].mean() > 0.3]
                for words, table, known in pairs
            ]
            self._latest = key, found
        return self._latest[1]

    def _share_early(self, read: ColumnRead, starts: Ints, ends: Ints, source: str) -> float:
        """The share of these periods whose value reaches a row before the period's last value is known."""
        times, rows = self._table.times, expand(starts, ends + 1)
        owner = np.repeat(np.arange(len(starts)), ends + 1 - starts)
        early = read.rows_read(self._table, rows) >= starts[owner]
        early &= (times[rows] < times[ends[owner]]) | (source == self._label)
        return len(np.unique(owner[early])) / len(starts)


def _matches(own: Floats, aggregate: Floats, known: Floats, symbols: Ints, rounding: float) -> Bools:
    """The periods in which a column equals an aggregate that their first row does not tell. None unless most do."""
    none = np.zeros(len(own), bool)
    finite = np.isfinite(aggregate) & np.isfinite(known)
    aggregate, known = np.where(finite, aggregate, np.nan), np.where(finite, known, np.nan)
    steps = np.abs(np.diff(aggregate[finite]))[np.diff(symbols[finite]) == 0]
    if len(steps) < _LEAST_PERIODS - 1:
        return none
    # Symbols differ in scale, so each has a tolerance of its own.
    owner = np.unique(symbols, return_inverse=True)[1]
    stepped = owner[finite][1:][np.diff(symbols[finite]) == 0]
    count = owner.max() + 1
    usual = (np.bincount(stepped, steps, count) / np.maximum(np.bincount(stepped, minlength=count), 1))[owner]
    candidates = [(own, rounding)]
    if finite.sum() >= _LEAST_TO_RESCALE * count and (spread := own[finite].var()):
        slope = np.cov(own[finite], aggregate[finite], bias=True)[0, 1] / spread
        candidates.append((aggregate[finite].mean() + slope * (own - own[finite].mean()), 0))
    for values, slack in candidates:
        tolerance = _TOLERANCE * usual + np.where(slack < usual / 2, slack, 0)
        telling = finite & (np.abs(aggregate - known) > 2 * tolerance) & (usual > 0)
        matched: Bools = telling & (np.abs(values - aggregate) <= tolerance)
        if matched.sum() >= max(_LEAST_PERIODS, _LEAST_MATCHING * telling.sum(), 0.2 * finite.sum()):
            return matched
    return none


def _rounding(values: Floats) -> float:
    """Half a unit of the last decimal that the values have."""
    return next((0.5 / 10**places for places in range(7) if (np.round(values, places) == values).all()), 0.0)

"""Look-ahead from a period's close, mean, sum, high or low that stands on the period's earlier rows.

A period is a run of rows on which a column keeps one value, so days, months and fiscal years need no calendar.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.audit.inputs import ColumnRead
from engine.audit.leakage import Leakage
from engine.audit.sample import AuditSample
from engine.core.arrays import Bools, Floats, Ints, expand
from engine.core.evidence import scatter

_MOST_ROWS = 60_000
_LEAST_PERIODS, _LEAST_TO_RESCALE = 3, 12
_TOLERANCE = 0.02
"""As a share of the aggregate's usual change from one period to the next."""
_LEAST_MATCHING, _LEAST_EARLY = 0.7, 0.25
_MOST_BACK = 12
_KINDS = ("last value", "mean", "sum", "high", "low", "return", "return", "change", "change")
_SHORTLIST = 4


class PeriodAggregates:
    """Tests columns against the aggregates of the `sources` columns. `label` is a ready-made label's column, or ""."""

    def __init__(self, sample: AuditSample, sources: Sequence[str], label: str) -> None:
        self._sample, self._table, self._sources, self._label = sample, sample.table, sources, label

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
        # A stale price keeps its value too, but often for a single row.
        if long.sum() < 0.75 * np.count_nonzero(~np.isnan(values[starts])):
            return None
        # Flags and calendar columns, such as the days in a month, come back to a few values.
        if len(np.unique(own)) < max(_LEAST_PERIODS, min(len(own) / 2, _LEAST_TO_RESCALE)):
            return None
        found = self._test(read, own, starts, lengths, long)
        if not found and (row := self._row_of_close(values, starts, lengths)):
            found = self._test(read, own, starts, np.minimum(lengths, row + 1), long)
        return found

    def _row_of_close(self, values: Floats, starts: Ints, lengths: Ints) -> int:
        """Where a close is taken before its run ends, as at 16:00 in data of all hours: its row in the run, or 0."""
        place, usual = np.arange(len(values)) - np.repeat(starts, lengths), int(np.median(lengths[lengths > 1]))
        for source in self._varying[1].T[:_SHORTLIST]:
            misses = (np.bincount(place, np.nan_to_num(np.abs(source - values))) / np.bincount(place))[:usual]
            if misses.min() < 0.1 * misses[0]:
                return int(misses.argmin())
        return 0

    def _test(self, read: ColumnRead, own: Floats, starts: Ints, lengths: Ints, long: Bools) -> Leakage | None:
        """`own` has the column's value in each of the periods that are `long`."""
        ends = self._rows[starts + lengths - 1][long]
        symbols, rounding = self._table.symbol_of_row[ends], _rounding(own)
        names, sources = self._varying
        aggregates, known = (each[long] for each in _aggregates(sources, starts, lengths))
        # A source that keeps its value through the periods, as the column itself does, has nothing to aggregate.
        varies = (aggregates[:, _KINDS.index("high")] > aggregates[:, _KINDS.index("low")]).mean(axis=0) > 0.3
        aggregates[:, :, ~varies] = known[:, :, ~varies] = np.nan
        for kind, position in _closest(own, aggregates):
            source, words, aggregate = names[position], _KINDS[kind], aggregates[:, kind, position]
            if not (matched := _matches(own, aggregate, known[:, kind, position], symbols, rounding)).any():
                continue
            # Where the source is itself a lag, its aggregate is an earlier value of another column.
            backs = range(1, min(_MOST_BACK + 1, len(own)))
            earlier = np.hstack([known[:, kind], *(np.roll(aggregates[:, kind], back, 0) for back in backs)])
            if np.isclose(earlier, aggregate[:, None], 1e-6, 0)[matched].mean(axis=0).max() > _LEAST_MATCHING:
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
    def _varying(self) -> tuple[list[str], Floats]:
        """The sources' names, and their values as rows × sources. A row counter is left out: its future is known."""
        values = np.column_stack([self._sample.read(name, self._rows) for name in self._sources])
        kept = np.flatnonzero((np.diff(values, 2, axis=0) != 0).mean(axis=0) > 0.02).tolist()
        return [self._sources[position] for position in kept], values[:, kept]

    def _share_early(self, read: ColumnRead, starts: Ints, ends: Ints, source: str) -> float:
        """The share of these periods whose value reaches a row before the period's last value is known."""
        times, rows = self._table.times, expand(starts, ends + 1)
        owner = np.repeat(np.arange(len(starts)), ends + 1 - starts)
        early = read.rows_read(self._table, rows) >= starts[owner]
        early &= (times[rows] < times[ends[owner]]) | (source == self._label)
        return len(np.unique(owner[early])) / len(starts)


def _aggregates(values: Floats, starts: Ints, lengths: Ints) -> tuple[Floats, Floats]:
    """Periods × `_KINDS` × sources: each aggregate, and what it would be if the period ended at its first row."""
    first, last = values[starts], values[starts + lengths - 1]
    before, sums = np.roll(last, 1, axis=0), np.add.reduceat(np.nan_to_num(values), starts)
    high, low = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
    with np.errstate(all="ignore"):
        means = sums / np.add.reduceat(~np.isnan(values), starts, dtype=np.int64)
        moves = [[end / before - 1, end / first - 1, end - before, end - first] for end in (last, first)]
    both = np.stack([last, means, sums, high, low, *moves[0]], 1), np.stack([*[first] * 5, *moves[1]], 1)
    for each in both:
        each[np.isinf(each)] = np.nan
    return both


def _closest(own: Floats, aggregates: Floats) -> list[tuple[int, int]]:
    """The few kinds and sources that lie nearest to a column's values, or that change most like them."""
    flat = aggregates.reshape(len(own), -1)
    distance = np.median(np.nan_to_num(np.abs(flat - own[:, None]), nan=np.inf), axis=0)
    steps = np.nan_to_num(np.diff(flat, axis=0))
    likeness = np.abs(np.diff(own) @ steps) / np.maximum(np.linalg.norm(steps, axis=0), 1e-300)
    best = np.r_[np.argsort(distance, kind="stable")[:_SHORTLIST], np.argsort(-likeness, kind="stable")[:_SHORTLIST]]
    return [divmod(each, aggregates.shape[2]) for each in dict.fromkeys(best.tolist()) if np.isfinite(distance[each])]


def _matches(own: Floats, aggregate: Floats, known: Floats, symbols: Ints, rounding: float) -> Bools:
    """The periods in which a column equals an aggregate that their first row does not tell. None unless most do."""
    none = np.zeros(len(own), bool)
    finite = ~np.isnan(aggregate + known)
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

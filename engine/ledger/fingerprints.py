"""Which rows a record is about, in a form that is found again in any file that holds the same data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from weakref import proxy

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Hashes, Ints
from engine.data.content_hash import content_hash
from engine.data.table import Table
from engine.ledger.entries import Footprint, RowFootprint, TimeFootprint, digest
from engine.ledger.hashing import Moves, cell_hashes, mix, row_hashes

_MARKS_PER_SYMBOL = 40
_MARKED_SYMBOLS = 2000
_CONVINCING_MARKS = 6
_FEWEST_MARKS = 3
_SAMPLED_ROWS = 1024
_HASHED_COLUMNS = 24


def footprint_key(table: Table, rows: Bools) -> str:
    return digest(content_hash(table), sha256(np.packbits(rows).data).hexdigest())


def footprint_of(table: Table, target: str, rows: Bools, marked: Sequence[Bools]) -> Footprint:
    """Covers `rows`. On time data, each of `marked` gets marks of its own. No other row's values are used."""
    key = footprint_key(table, rows)
    columns = [target, *sorted((name for name in table.frame.columns if name != target), key=str.casefold)]
    columns = columns[:_HASHED_COLUMNS]
    if table.time is None:
        cells = [cell_hashes(table.frame[name])[rows] for name in columns]
        _, first, copies = np.unique(row_hashes(cells), return_index=True, return_counts=True)
        sample = np.column_stack([copies[:_SAMPLED_ROWS], *(each[first[:_SAMPLED_ROWS]] for each in cells)])
        return RowFootprint(
            key=key,
            footprint=key,
            data_hash=content_hash(table),
            table_rows=len(table),
            columns=tuple(columns),
            cells=sample.astype("<u4").tobytes(),
        )
    stretches = stretches_of(table, rows)
    position = np.array([-1] * len(table.symbols))
    position[list(stretches)] = np.arange(len(stretches))
    # A target that hardly ever moves cannot be told from another, so the next column stands in.
    choices = (np.concatenate([_marks(table, name, part, position) for part in marked]) for name in columns)
    marks = next((marks for marks in choices if _most_for_a_symbol(marks) >= _FEWEST_MARKS), np.zeros((0, 3)))
    return TimeFootprint(
        key=key,
        footprint=key,
        data_hash=content_hash(table),
        stretches={table.symbols[symbol]: stretch for symbol, stretch in stretches.items()},
        marks=marks.astype("<i8").tobytes(),
    )


def stretches_of(table: Table, rows: Bools) -> dict[int, tuple[int, int]]:
    """The first and last time among `rows`, for each symbol that has some."""
    chosen = np.flatnonzero(rows)
    bounds = np.searchsorted(chosen, table.bounds)
    return {
        int(symbol): (int(table.times[chosen[bounds[symbol]]]), int(table.times[chosen[bounds[symbol + 1] - 1]]))
        for symbol in np.flatnonzero(np.diff(bounds))
    }


def _marks(table: Table, column: str, part: Bools, position: Ints) -> Ints:
    every = -(-len(table.symbols) // _MARKED_SYMBOLS)
    moves = Moves(table, column, (position >= 0) & (position % every == 0))
    symbols, eligible = table.symbol_of_row[moves.rows], part[moves.rows]
    counts = np.bincount(symbols[eligible], minlength=len(table.symbols))
    # Drawn by time, so that all symbols are marked at much the same times and few rows need looking up.
    draws = mix(table.times[moves.rows]) / 2.0**64
    chosen = np.flatnonzero(eligible & (draws * counts[symbols] < _MARKS_PER_SYMBOL))
    return np.column_stack([position[symbols[chosen]], table.times[moves.rows[chosen]], moves.marks(chosen).view("i8")])


def _most_for_a_symbol(marks: Ints) -> int:
    return int(np.unique(marks[:, 0], return_counts=True)[1].max(initial=0))


@dataclass(frozen=True, eq=False)
class TimeMatch:
    table: Table
    """A weak proxy: matches are remembered for as long as their table lives, and must not keep it alive."""
    stretches: list[tuple[int, int, int]]
    """One of the table's symbols, with the first and last time that the footprint covers."""

    def overlap(self, holdout: Bools) -> tuple[int, int] | None:
        """The first and last time at which the footprint covers the holdout, if it does."""
        held = stretches_of(self.table, holdout)
        shared = [(max(first, held[at][0]), min(last, held[at][1])) for at, first, last in self.stretches if at in held]
        shared = [(first, last) for first, last in shared if first <= last]
        return (min(first for first, _ in shared), max(last for _, last in shared)) if shared else None


@dataclass(frozen=True, eq=False)
class RowMatch:
    rows: Ints
    kinds: Ints
    """The table's rows that equal a sampled row, and which one."""
    copies: Ints
    """How many of each kind the footprint covers."""

    def overlap(self, holdout: Bools) -> tuple[()] | None:
        """Rows that look alike cannot be told apart, so only those that the rest of the table cannot supply count."""
        outside = np.bincount(self.kinds[~holdout[self.rows]], minlength=len(self.copies))
        return () if (self.copies > outside)[self.kinds[holdout[self.rows]]].any() else None


Match = TimeMatch | RowMatch


def find(table: Table, footprints: Sequence[Footprint]) -> dict[str, Match]:
    """By key, the footprints that belong to this table's data."""
    if table.time is None:
        return dict(_find_rows(table, [each for each in footprints if isinstance(each, RowFootprint)]))
    return dict(_find_times(table, [each for each in footprints if isinstance(each, TimeFootprint)]))


def _find_times(table: Table, footprints: list[TimeFootprint]) -> Iterator[tuple[str, Match]]:
    marks = {
        each.key: np.frombuffer(each.marks, "<i8").reshape(-1, 3)
        for each in footprints
        if each.data_hash != content_hash(table)
    }
    alike = _symbols_alike(table, marks) if marks else {}
    named = {name: symbol for symbol, name in enumerate(table.symbols)}
    for each in footprints:
        if each.key in alike or each.key not in marks:
            stretches = dict(enumerate(each.stretches.values()))
            pairs = {(at, named[name]) for at, name in enumerate(each.stretches) if name in named}
            pairs |= {(at, symbol) for at, symbol in alike.get(each.key, ()) if at in stretches}
            yield each.key, TimeMatch(proxy(table), [(symbol, *stretches[at]) for at, symbol in pairs])


def _symbols_alike(table: Table, marks: dict[str, Ints]) -> dict[str, list[tuple[int, int]]]:
    """By footprint: which of its symbols are found, in any column, in which of the table's."""
    stored = pd.DataFrame(np.concatenate(list(marks.values())), columns=["stored", "time", "mark"])
    stored["footprint"] = np.repeat(np.arange(len(marks)), [len(each) for each in marks.values()])
    needed = np.clip([_most_for_a_symbol(each) for each in marks.values()], _FEWEST_MARKS, _CONVINCING_MARKS)
    at_a_mark = pd.Index(table.times).isin(stored["time"].unique())
    keys = list(marks)
    alike: dict[str, list[tuple[int, int]]] = {}
    for column in table.frame.columns if at_a_mark.any() else ():
        moves = Moves(table, column)
        chosen = np.flatnonzero(at_a_mark[moves.rows])
        own = pd.DataFrame({"symbol": table.symbol_of_row[moves.rows[chosen]], "mark": moves.marks(chosen).view("i8")})
        # A series that every symbol repeats, such as an index, needs finding only a few times over.
        own = own[own["mark"].isin(stored["mark"])].groupby("mark").head(_CONVINCING_MARKS)
        hits = stored.merge(own, on="mark").groupby(["footprint", "stored", "symbol"]).size()
        for (footprint, at, symbol), count in hits.items():
            if count >= needed[footprint]:
                alike.setdefault(keys[footprint], []).append((at, symbol))
    return alike


def _find_rows(table: Table, footprints: list[RowFootprint]) -> Iterator[tuple[str, Match]]:
    spelling = {name.casefold(): name for name in table.frame.columns}
    hashes: dict[tuple[str, ...], Hashes] = {}
    for each in footprints:
        shared = [at for at, name in enumerate(each.columns) if name.casefold() in spelling]
        if 2 * len(shared) <= len(each.columns):
            continue
        names = tuple(spelling[each.columns[at].casefold()] for at in shared)
        if names not in hashes:
            hashes[names] = row_hashes([cell_hashes(table.frame[name]) for name in names])
        sample = np.frombuffer(each.cells, "<u4").reshape(-1, len(each.columns) + 1)
        kind_of_sampled, distinct = pd.factorize(row_hashes(sample[:, 1:].T[shared]))
        kinds = pd.Index(distinct).get_indexer(hashes[names])
        rows = np.flatnonzero(kinds >= 0)
        expected = len(distinct) * min(1, len(table) / each.table_rows)
        if each.data_hash == content_hash(table) or len(pd.unique(kinds[rows])) > max(expected / 2, _FEWEST_MARKS):
            copies = np.bincount(kind_of_sampled, sample[:, 0]).astype(np.int64)
            yield each.key, RowMatch(rows, kinds[rows], copies)

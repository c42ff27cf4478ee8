"""Finds the rows of a table that stored fingerprints are about."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import proxy

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Hashes, Ints
from engine.data.base.names import match_name
from engine.data.content_hash import content_hash
from engine.data.table import Table
from engine.ledger.daily_sums import sharing_sums
from engine.ledger.entries import Fingerprint, RowFingerprint, TimeFingerprint
from engine.ledger.fingerprints import most_for_a_symbol, time_ranges_of
from engine.ledger.hashing import FEWEST_HITS, ValueChanges, cell_hashes, combined_hashes

_CONVINCING_HITS = 6

_Source = tuple[str, int]
"""A fingerprint's key and one of its columns, of which 0 is the target."""
_Hits = list[tuple[int, int, str]]
"""A stored symbol's position, and the table's symbol and column in which it was found."""


@dataclass(frozen=True, eq=False)
class TimeMatch:
    table: Table
    """A weak proxy: matches are remembered for as long as their table lives, and must not keep it alive."""
    time_ranges: list[tuple[int, int, int]]
    """One of the table's symbols, with the first and last time that the fingerprint covers."""
    regathered: bool = False
    """Whether the table only sums the same source rows in another way."""

    def overlap(self, holdout: Bools) -> tuple[int, int] | None:
        """Gives the first and last time at which the fingerprint covers the holdout, if it does."""
        held = time_ranges_of(self.table, holdout)
        shared = [(max(start, held[at][0]), min(end, held[at][1])) for at, start, end in self.time_ranges if at in held]
        shared = [(first, last) for first, last in shared if first <= last]
        return (min(first for first, _ in shared), max(last for _, last in shared)) if shared else None


@dataclass(frozen=True, eq=False)
class RowMatch:
    rows: Ints
    patterns: Ints
    """The table's rows that equal a sampled row, and which one."""
    copies: Ints
    """How many copies of each pattern the fingerprint covers."""

    def overlap(self, holdout: Bools) -> tuple[()] | None:
        """Gives () if the fingerprint covers a holdout row, and else None.

        Identical rows cannot be told apart, so only copies that the rest of the table cannot supply count.
        """
        outside = np.bincount(self.patterns[~holdout[self.rows]], minlength=len(self.copies))
        return () if (self.copies > outside)[self.patterns[holdout[self.rows]]].any() else None


Match = TimeMatch | RowMatch


def find_matches(table: Table, by_rows: list[RowFingerprint], by_times: list[TimeFingerprint]) -> dict[str, Match]:
    """Gives, by key, a match for each of the fingerprints that was taken from this table's data."""
    every: list[Fingerprint] = [*by_rows, *by_times]
    found = dict(_find_rows(table, by_rows)) | dict(_find_times(table, by_times))
    return found | dict(_find_regathered(table, [each for each in every if each.key not in found]))


def _find_regathered(table: Table, fingerprints: list[Fingerprint]) -> Iterator[tuple[str, Match]]:
    """Sums over other periods or symbols share no value with the fingerprint. It covers all symbols, by its dates."""
    gathered = table.source_sums is not None
    stored = {each.key: each for each in fingerprints if each.time_ranges and (gathered or each.period)}
    for key in sharing_sums(table, {key: each.sum_marks for key, each in stored.items()}):
        ends = [time for time_range in stored[key].time_ranges.values() for time in time_range]
        # A row is stamped with the start of its period, and counts as covered if any of that period is.
        first, last = min(ends) - (table.spacing - 1) * gathered, max(ends) + max(stored[key].period - 1, 0)
        yield key, TimeMatch(proxy(table), [(at, first, last) for at in range(len(table.symbols))], True)


def _find_times(table: Table, fingerprints: list[TimeFingerprint]) -> Iterator[tuple[str, Match]]:
    shingles = {
        (each.key, number): np.frombuffer(stored, "<i8").reshape(-1, 3)
        for each in fingerprints
        if each.data_hash != content_hash(table)
        for number, stored in enumerate((each.shingles, *each.other_shingles))
    }
    found = _find_shingles(table, shingles) if shingles else {}
    named = {name: symbol for symbol, name in enumerate(table.symbols)}
    for each in fingerprints:
        hits = found.get((each.key, 0)) or _hits_without_the_target(table, each, found)
        if hits or each.data_hash == content_hash(table):
            time_ranges = dict(enumerate(each.time_ranges.values()))
            pairs = {(at, named[name]) for at, name in enumerate(each.time_ranges) if name in named}
            pairs |= {(at, symbol) for at, symbol, _ in hits if at in time_ranges}
            yield each.key, TimeMatch(proxy(table), [(symbol, *time_ranges[at]) for at, symbol in pairs])


def _hits_without_the_target(table: Table, stored: TimeFingerprint, found: dict[_Source, _Hits]) -> _Hits:
    """Most of the other columns identify the data, unless the old target's column is there with unknown values.

    Files of two shares may have an index in common, and differ in their `close`.
    """
    others = [found[key] for number in range(len(stored.other_shingles)) if (key := (stored.key, number + 1)) in found]
    hits, namesake = [hit for each in others for hit in each], match_name(stored.column, table.file_frame.columns)
    most = 2 * len(others) > min(len(stored.other_shingles), len(table.file_frame.columns))
    return hits if most and namesake in (None, *(column for _, _, column in hits)) else []


def _find_shingles(table: Table, shingles: dict[_Source, Ints]) -> dict[_Source, _Hits]:
    """Looks for each source's shingles in every column of the table."""
    stored = pd.DataFrame(np.concatenate(list(shingles.values())), columns=["stored", "time", "shingle"])
    stored["source"] = np.repeat(np.arange(len(shingles)), [len(each) for each in shingles.values()])
    needed = np.clip([most_for_a_symbol(each) for each in shingles.values()], FEWEST_HITS, _CONVINCING_HITS)
    is_sampled = pd.Index(table.times).isin(stored["time"].unique())
    keys = list(shingles)
    alike: dict[_Source, _Hits] = {}
    for column in table.frame.columns if is_sampled.any() else ():
        changes = ValueChanges(table, column)
        chosen = np.flatnonzero(is_sampled[changes.rows])
        symbols = table.symbol_of_row[changes.rows[chosen]]
        own = pd.DataFrame({"symbol": symbols, "shingle": changes.shingles(chosen).view("i8")})
        # A series that every symbol repeats, such as an index, needs finding only a few times over.
        own = own[own["shingle"].isin(stored["shingle"])].groupby("shingle").head(_CONVINCING_HITS)
        hits = stored.merge(own, on="shingle").groupby(["source", "stored", "symbol"]).size()
        for (source, at, symbol), count in hits.items():
            if count >= needed[source]:
                alike.setdefault(keys[source], []).append((at, symbol, column))
    return alike


def _find_rows(table: Table, fingerprints: list[RowFingerprint]) -> Iterator[tuple[str, Match]]:
    spelling = {name.casefold(): name for name in table.frame.columns}
    hashes: dict[tuple[str, ...], Hashes] = {}
    for each in fingerprints:
        shared = [at for at, name in enumerate(each.columns) if name.casefold() in spelling]
        if 2 * len(shared) <= len(each.columns):
            continue
        names = tuple(spelling[each.columns[at].casefold()] for at in shared)
        if names not in hashes:
            hashes[names] = combined_hashes([cell_hashes(table.frame[name]) for name in names])
        sample = np.frombuffer(each.cells, "<u4").reshape(-1, len(each.columns) + 1)
        pattern_of_sampled, distinct = pd.factorize(combined_hashes(sample[:, 1:].T[shared]))
        patterns = pd.Index(distinct).get_indexer(hashes[names])
        rows = np.flatnonzero(patterns >= 0)
        expected = len(distinct) * min(1, len(table) / each.table_rows)
        if each.data_hash == content_hash(table) or len(pd.unique(patterns[rows])) > max(expected / 2, FEWEST_HITS):
            copies = np.bincount(pattern_of_sampled, sample[:, 0]).astype(np.int64)
            yield each.key, RowMatch(rows, patterns[rows], copies) if table.time is None else _dated(table, each, rows)


def _dated(table: Table, stored: RowFingerprint, rows: Ints) -> TimeMatch:
    """Dates the match of a sample of rows. One from a plain table covers the times at which they are found."""
    times = table.times if len(table) <= stored.table_rows else table.times[rows]
    ends = [time for time_range in stored.time_ranges.values() for time in time_range] or [times.min(), times.max()]
    whole = int(min(ends)), int(max(ends))
    ranges = [(at, *stored.time_ranges[name]) for at, name in enumerate(table.symbols) if name in stored.time_ranges]
    return TimeMatch(proxy(table), ranges or [(at, *whole) for at in range(len(table.symbols))])

"""Which rows a record is about, in a form that is found again in any file that holds the same data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import islice

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.data.content_hash import content_hash
from engine.data.table import Table
from engine.ledger.daily_sums import sum_marks
from engine.ledger.entries import Fingerprint, RowFingerprint, TimeFingerprint, digest
from engine.ledger.hashing import FEWEST_HITS, ValueChanges, cell_hashes, combined_hashes, mix

_SHINGLES_PER_SYMBOL = 40
_SAMPLED_SYMBOLS = 2000
_OTHER_COLUMNS, _OTHER_SYMBOLS = 8, 30
_IRREGULAR_STEPS = 20
_SAMPLED_ROWS = 1024
_HASHED_COLUMNS = 24


def fingerprint_key(table: Table, rows: Bools) -> str:
    """Gives the key under which the fingerprint of these rows is stored."""
    key = digest(content_hash(table), sha256(np.packbits(rows).data).hexdigest())
    # The same values, read as a series, have another kind of fingerprint.
    return digest(key, "cases") if table.dated_cases else key


def fingerprint_of(table: Table, target: str, rows: Bools, parts: Sequence[Bools]) -> Fingerprint:
    """Gives the fingerprint of `rows`. The values that identify the data are sampled from `parts` alone."""
    key = fingerprint_key(table, rows)
    # Joined and calculated columns come and go. Such a target counts only in a series, where others can stand in.
    own = table.own_columns or [target]
    first = [target] if target in own or table.is_series else []
    columns = [*first, *sorted((name for name in own if name != target), key=str.casefold)][:_HASHED_COLUMNS]
    time_ranges = {} if table.time is None else time_ranges_of(table, rows)
    by_name = {table.symbols[symbol]: time_range for symbol, time_range in time_ranges.items()}
    if not table.is_series:
        # Cases of one date have no order, so they are known by their values.
        shown = np.logical_or.reduce(parts)
        cells = [cell_hashes(table.frame[name])[shown] for name in columns]
        _, rows_at, copies = np.unique(combined_hashes(cells), return_index=True, return_counts=True)
        sample = np.column_stack([copies[:_SAMPLED_ROWS], *(each[rows_at[:_SAMPLED_ROWS]] for each in cells)])
        return RowFingerprint(
            key=key,
            fingerprint=key,
            data_hash=content_hash(table),
            table_rows=len(table),
            columns=tuple(columns),
            cells=sample.astype("<u4").tobytes(),
            time_ranges=by_name,
            sum_marks=sum_marks(table),
        )
    position = np.array([-1] * len(table.symbols))
    position[list(time_ranges)] = np.arange(len(time_ranges))

    def sampled(names: list[str], symbols: int) -> Iterator[tuple[str, bytes]]:
        for name in names:
            shingles = _shingles(table, name, parts, position, symbols)
            if most_for_a_symbol(shingles) >= FEWEST_HITS:
                yield name, shingles.astype("<i8").tobytes()

    # A target that hardly ever changes cannot be told from another, so the next column stands in.
    column, shingles = next(sampled(columns, _SAMPLED_SYMBOLS), ("", b""))
    others = [name for name in columns if name != column and _is_irregular(table, name, parts[0])]
    return TimeFingerprint(
        key=key,
        fingerprint=key,
        data_hash=content_hash(table),
        time_ranges=by_name,
        shingles=shingles,
        column=column,
        sum_marks=sum_marks(table),
        period=0 if table.source_sums is None else table.spacing,
        other_shingles=tuple(each for _, each in islice(sampled(others, _OTHER_SYMBOLS), _OTHER_COLUMNS)),
    )


def time_ranges_of(table: Table, rows: Bools) -> dict[int, tuple[int, int]]:
    """Gives the first and last time among `rows`, for each symbol that has some."""
    chosen = np.flatnonzero(rows)
    bounds = np.searchsorted(chosen, table.bounds)
    return {
        int(symbol): (int(table.times[chosen[bounds[symbol]]]), int(table.times[chosen[bounds[symbol + 1] - 1]]))
        for symbol in np.flatnonzero(np.diff(bounds))
    }


def _is_irregular(table: Table, column: str, rows: Bools) -> bool:
    """Counters and calendar columns move in a few sizes of step, and unrelated data has the very same ones."""
    values = table.frame[column].iloc[np.flatnonzero(rows)[-_SAMPLED_ROWS:]]
    return bool(values.dtype != "category" and values.diff().abs().round(9).nunique() > _IRREGULAR_STEPS)


def _shingles(table: Table, column: str, parts: Sequence[Bools], position: Ints, most_symbols: int) -> Ints:
    every = -(-len(table.symbols) // most_symbols)
    changes = ValueChanges(table, column, (position >= 0) & (position % every == 0))
    symbols, times = table.symbol_of_row[changes.rows], table.times[changes.rows]
    # Drawn by time, so that all symbols are sampled at much the same times and few rows need looking up.
    draws, drawn = mix(times) / 2.0**64, np.zeros(len(times), dtype=bool)
    for part in parts:
        eligible = part[changes.rows]
        counts = np.bincount(symbols[eligible], minlength=len(table.symbols))
        drawn |= eligible & (draws * counts[symbols] < _SHINGLES_PER_SYMBOL)
    chosen = np.flatnonzero(drawn)
    return np.column_stack([position[symbols[chosen]], times[chosen], changes.shingles(chosen).view("i8")])


def most_for_a_symbol(shingles: Ints) -> int:
    """Gives the largest number of shingles that any one symbol has."""
    return int(np.unique(shingles[:, 0], return_counts=True)[1].max(initial=0))

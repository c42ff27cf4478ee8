"""Hashes of a table's values that survive saving it again. They are stored, so they must never change."""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Bools, Hashes, Ints, spread_over
from engine.data.table import Table

if TYPE_CHECKING:
    import pandas as pd

FEWEST_HITS = 3
"""So many hashes must be found again before data counts as the same."""
_SHINGLE_LENGTH = 8
_CHANGE_BITS = 3
_CELL_BITS = 15


def mix(numbers: NDArray[np.integer]) -> Hashes:
    """SplitMix64's scrambler."""
    mixed: Hashes = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def cell_hashes(column: pd.Series) -> NDArray[np.uint32]:
    return _coarse(_values(column), _CELL_BITS)


def combined_hashes(columns: list[NDArray[np.uint32]] | NDArray[np.uint32]) -> Hashes:
    """Takes the `cell_hashes` of some columns, and gives one hash for each row."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for cells in columns:
        hashes = mix(hashes + cells)
    return hashes


class ValueChanges:
    """The rows at which a column of time data changes.

    A shingle hashes the times and rough relative sizes of a few changes in a row. Unrelated data does not share one,
    even in a column of noughts and ones, and it depends on no name, no unit and on no later row.
    """

    def __init__(self, table: Table, column: str, symbols: Bools | None = None) -> None:
        """`symbols` is a mask of the symbols to look at. By default, all are."""
        self._table, self._values = table, _values(table.frame[column])
        wanted = True if symbols is None else spread_over(symbols, table.bounds)
        rows = np.flatnonzero(np.isfinite(self._values) & wanted)
        values = self._values[rows]
        self._changes = rows[1:][values[1:] != values[:-1]]
        symbols = table.symbol_of_row[self._changes]
        reach = _SHINGLE_LENGTH + 1
        self._shingled = np.flatnonzero(symbols[reach:] == symbols[:-reach]) + reach
        self.rows: Ints = self._changes[self._shingled]
        """Those with enough earlier changes of their symbol to carry a shingle."""

    def shingles(self, positions: Ints) -> Hashes:
        """Gives the shingles that end at these positions in `rows`."""
        window = self._changes[self._shingled[positions, None] - np.arange(_SHINGLE_LENGTH + 1)]
        values = self._values[window]
        # Shares, unlike values, stay the same when a price history is adjusted for a dividend or a split.
        shares = (values[:, :-1] - values[:, 1:]) / np.maximum(np.abs(values[:, :-1]), np.abs(values[:, 1:]))
        steps = mix(mix(self._table.times[window[:, :-1]]) + _coarse(shares, _CHANGE_BITS))
        return np.asarray(steps.sum(axis=1))


def _values(column: pd.Series) -> NDArray[np.float32]:
    """Text becomes a number between 1 and 2 ** 64 that depends on that text alone."""
    if column.dtype == "category":
        texts = column.cat.categories.tolist()
        hashes = b"".join([blake2b(str(text).encode(), digest_size=4).digest() for text in texts])
        numbers = (np.frombuffer(hashes, "<u4") // 8 + np.float32(1).view(np.uint32)).view(np.float32)
        return np.asarray(np.append(numbers, np.float32(np.nan))[column.cat.codes.to_numpy()])
    with np.errstate(over="ignore"):
        return np.asarray(column.to_numpy().astype(np.float32) + np.float32(0))


def _coarse(values: NDArray[np.float32], bits: int) -> NDArray[np.uint32]:
    """The sign, the exponent and the first bits of each value."""
    return np.where(np.isnan(values), np.uint32(2**32 - 1), values.view(np.uint32) >> np.uint32(23 - bits))

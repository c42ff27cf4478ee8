"""The rows that a run tested, and what really happened in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Ints, owners


@dataclass(frozen=True, eq=False)
class PriceMoves:
    """The move from each price inside a test to the symbol's next price, whether or not its row has a label.

    Each row appears once, in the table's order. No move starts or ends in a sealed holdout.
    """

    row: Ints
    next_row: Ints
    """Positions in the sorted table. Rows with no price lie between the two."""
    time: Ints
    next_time: Ints
    move: Floats
    """The return from the one price to the other."""
    overnight: Floats | None
    """The part of `move` that comes before the next row's open. None where the data has no opening price."""
    outcome: Floats
    """1, 0 or -1 as the price is higher, the same or lower one horizon later. NaN where the row has no label."""
    bars_a_year: float
    """By the whole table's times. NaN in results of format 1, which also lack opens and the rows with no label."""


@dataclass(frozen=True, eq=False)
class TestRows:
    """Every usable test row of every cell, back to back: by symbol, then fold, then time.

    A row that several folds test appears once for each. The rows of skipped cells are here too, with no prediction.
    """

    BY_ENTRY: ClassVar = ("row", "row_number", "time", "actual", "reference_value", "group", "target_time", "step")

    bounds: Ints
    """Cell i has the entries bounds[i]:bounds[i + 1]."""
    row: Ints
    """Positions in the sorted table: consecutive rows of a symbol differ by 1."""
    row_number: Ints
    """Data row numbers in the file, from 1."""
    time: Ints
    """In a plain table, the row numbers again."""
    actual: Floats
    """A number, or a position in `Results.classes`."""
    reference_value: Floats
    """What a number must exceed to count as "up": the present value for a level, else 0."""
    group: Ints | None
    """The group of each row, in a grouped split."""
    prices: PriceMoves | None = None
    """None unless the target is made from a series of numbers above zero."""
    target_time: Ints | None = None
    """The time that is forecast. None unless the data is a series, and in results of format 1."""
    horizon: NDArray[np.int16] | None = None
    """With several horizons: each entry's position in `Results.horizons`. A cell has them one after another."""
    step: Ints | None = None
    """For undated rows in time order: a number that rises by 1 from each row to the next of its series."""

    @cached_property
    def cell(self) -> Ints:
        return owners(self.bounds)

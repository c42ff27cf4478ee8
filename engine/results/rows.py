"""The rows that a run tested, and what really happened in them."""

from dataclasses import dataclass
from functools import cached_property

from engine.core.arrays import Floats, Ints, owners


@dataclass(frozen=True, eq=False)
class TestRows:
    """Every usable test row of every cell, back to back: by symbol, then fold, then time.

    A row that several folds test appears once for each. The rows of skipped cells are here too, with no prediction.
    """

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
    next_time: Ints | None
    next_return: Floats | None
    """The time of the symbol's next row and the return up to it. None unless the target is a positive price."""

    @cached_property
    def cell(self) -> Ints:
        return owners(self.bounds)

"""Finding the table among a file's first rows: what its columns hold, and which rows are data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from engine.data.values.calendar import take_apart
from engine.data.values.kinds import VALUES, CellKind, cell_kind, usual_kind

RowKind = Literal["data", "heading", "other"]

_MOST_ROWS = 3000
_VALUE_ROWS = 150
_VALUE_CELLS = 20_000
_SURELY_A_TABLE = 10


@dataclass(frozen=True, eq=False)
class Row:
    line: int
    cells: list[str]
    """Trimmed."""

    @cached_property
    def kinds(self) -> list[CellKind]:
        return ["text"] * len(self.cells) if self.is_comment else [cell_kind(cell) for cell in self.cells]

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith(("# ", "##", "// "))

    @cached_property
    def values(self) -> int:
        return sum(map(self.kinds.count, VALUES))

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Returns enough of the first rows to judge a table by, without the blank ones."""
    sample: list[Row] = []
    value_rows = cells = 0
    for row in rows:
        if row.filled:
            sample.append(row)
            value_rows += row.values > 0
            cells += len(row.cells)
        if len(sample) >= _MOST_ROWS or value_rows >= _VALUE_ROWS or (cells > _VALUE_CELLS and len(sample) >= 30):
            break
    return sample


@dataclass(frozen=True, eq=False)
class Pattern:
    """What a data row looks like."""

    kinds: list[CellKind]
    used: list[int]
    """The columns that hold anything."""

    @staticmethod
    def of(sample: list[Row]) -> "Pattern":
        widths: Counter[int] = Counter()
        for row in sample:
            widths[len(row.cells)] += 0 if row.is_comment else 10 * row.values + len(row.filled)
        width = widths.most_common(1)[0][0]
        rows = [row for row in sample if len(row.cells) == width]
        enough = sorted(row.values for row in rows)[len(rows) * 3 // 4] / 2 or any(row.values for row in rows[1:])
        rows = [row for row in rows if row.values >= enough]
        # The first of them may be a header of years or dates, which says nothing of the columns under it.
        rows = rows[len(rows) > 2 or rows[0].kinds.count("date") > rows[-1].kinds.count("date") + 1 :]
        kinds = [usual_kind(column) for column in zip(*(row.kinds for row in rows), strict=True)]
        used = [column for column in range(width) if any(row.cells[column].strip(",;") for row in rows)]
        return Pattern(kinds, used)

    @cached_property
    def typed(self) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in VALUES]

    @cached_property
    def date_column(self) -> int | None:
        return self.kinds.index("date") if "date" in self.kinds else None

    def tally(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells fit their column of values, and how many are labels in one."""
        pairs = [(self.kinds[column], row.kinds[column]) for column in self.typed if column < len(row.cells)]
        labels = sum(found == "text" or (usual, found) == ("number", "date") for usual, found in pairs)
        return sum(found != "missing" for _, found in pairs) - labels, labels

    def role(self, row: Row) -> RowKind:
        fits, labels = self.tally(row)
        if self.date_column is not None:
            if cell_kind(row.cell(self.date_column)) == "date":
                return "data"
        elif fits > labels:
            return "data"
        return "heading" if labels > fits else "other"

    def is_full_heading(self, row: Row) -> bool:
        return self.role(row) == "heading" and 2 * self.tally(row)[1] > len(self.typed)


def find_roles(sample: list[Row], pattern: Pattern) -> list[RowKind]:
    # A row of mere dashes under the header is a rule, or says that there are no units.
    roles = [pattern.role(row) if "".join(row.cells).strip("-–—=") else "heading" for row in sample]
    for index in [index for index, role in enumerate(roles) if role == "data"][:_SURELY_A_TABLE]:
        if _is_numbered_header(sample, index):
            roles[index] = "heading"
            break
    return roles


def _is_numbered_header(sample: list[Row], index: int) -> bool:
    """Whether a row of numbers names the columns: 0, 1, 2 at the very top, or evenly spaced years or months."""
    row = sample[index]
    if index == 0 and len(row.filled) > 2 and row.filled == [str(number) for number in range(len(row.filled))]:
        return True
    return _counts_periods(row, 3 if index else 2) and not any(
        _counts_periods(later, 2) for later in sample[index + 1 : index + 3]
    )


def _counts_periods(row: Row, least: int) -> bool:
    dates = [take_apart(cell) for cell, kind in zip(row.cells, row.kinds, strict=True) if kind == "number"]
    months = [date.first * 12 + date.second for date in dates if date and 1700 <= date.first <= 2200]
    if len(months) < max(least, len(dates)):
        return False
    steps = np.diff(months)
    in_order = bool((steps > 0).all() or (steps < 0).all())
    return in_order and bool(np.median(np.abs(steps)) in (1, 3, 12) or (len(steps) > 2 and np.ptp(steps) == 0))


def table_start(sample: list[Row], roles: list[RowKind], pattern: Pattern) -> int:
    """The first data row of the first table that is more than a few lines of details above the real one."""
    runs: list[list[int]] = [[]]
    for index, (row, role) in enumerate(zip(sample, roles, strict=True)):
        if role == "data":
            runs[-1].append(index)
        elif role == "heading" and (pattern.role(row) == "data" or pattern.is_full_heading(row)):
            runs.append([])
    enough = max(1, min(_SURELY_A_TABLE, max(map(len, runs)) / 3))
    complete = [run for run in runs if len(run) >= enough and run is not runs[0]]
    first = runs[0] if len(runs[0]) >= max(enough, _SURELY_A_TABLE) or not complete else complete[0]
    return first[0] if first else len(sample)

"""Works formulas out on a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.core.arrays import Floats, Ints, slices
from engine.core.progress import Progress
from engine.core.threads import in_parallel
from engine.data.table import Table, stored_values
from engine.features.formula import Call, Column, Formula, Number, parts
from engine.features.panel import Panel, panels

# The matrix is stored row by row, so its columns are written a block at a time, which stays in the cache.
_COLUMNS_AT_ONCE, _ROWS_WRITTEN_AT_ONCE = 8, 4096


@dataclass(frozen=True, eq=False)
class Evaluated:
    values: Floats
    """Rows × formulas. Never infinite."""
    undefined: tuple[Ints, ...]
    """For each formula, the rows at which a step had no answer, such as a division by zero."""


def evaluate(table: Table, formulas: Sequence[Formula], progress: Progress | None = None) -> Evaluated:
    """Computes formulas on every row of a table."""
    evaluator = _Evaluator(table, progress or Progress())
    values = evaluator.matrix(formulas)
    return Evaluated(values, tuple(map(evaluator.undefined_rows, formulas)))


class _Evaluator:
    """Goes through the table a few symbols at a time, and keeps a sub-formula's values only until its last use."""

    def __init__(self, table: Table, progress: Progress) -> None:
        self._table, self._progress = table, progress
        self._whole: dict[Formula, Floats] = {}
        self._undefined: defaultdict[Formula, list[Ints]] = defaultdict(list)

    def matrix(self, formulas: Sequence[Formula]) -> Floats:
        matrix = np.empty((len(self._table), len(formulas)))
        uses = Counter[Formula]()
        for formula in formulas:
            _count_uses(formula, uses)
        fill = partial(self._fill, matrix, formulas, uses)
        all_panels = panels(self._table)
        # The first goes alone, since it also works out whatever needs the whole table.
        fill(next(all_panels))
        for _ in in_parallel(fill, all_panels):
            pass
        return matrix

    def _fill(self, matrix: Floats, formulas: Sequence[Formula], uses: Counter[Formula], panel: Panel) -> None:
        uses_left, kept = uses.copy(), dict[Formula, Floats]()
        for group in slices(len(formulas), _COLUMNS_AT_ONCE):
            columns = {}
            for position in range(len(formulas))[group]:
                done = (panel.rows.start + len(panel) * position / len(formulas)) / len(self._table)
                self._progress.report(done, "Building features")
                columns[position] = self._values(formulas[position], panel, uses_left, kept)
            for rows in slices(len(panel), _ROWS_WRITTEN_AT_ONCE):
                block = matrix[panel.rows][rows]
                for position, values in columns.items():
                    block[:, position] = values[rows]

    def undefined_rows(self, formula: Formula) -> Ints:
        found = [rows for part in set(parts(formula)) for rows in self._undefined.get(part, ())]
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))

    def _values(self, formula: Formula, panel: Panel, uses: Counter[Formula], kept: dict[Formula, Floats]) -> Floats:
        if formula in kept:
            values = kept.pop(formula)
        elif isinstance(formula, Number):
            values = np.full(len(panel), formula.value)
        elif isinstance(formula, Column) or formula.function.crosses_symbols:
            values = self._on_whole_table(formula)[panel.rows]
        else:
            values = self._called(formula, panel, [self._values(inner, panel, uses, kept) for inner in formula.inputs])
        uses[formula] -= 1
        if uses[formula] > 0:
            kept[formula] = values
        return values

    def _on_whole_table(self, formula: Column | Call) -> Floats:
        if formula not in self._whole:
            if isinstance(formula, Column):
                self._whole[formula] = self._finite(formula, stored_values(self._table, formula.name), 0)
            else:
                self._whole[formula] = self._called(formula, Panel(self._table), list(self.matrix(formula.inputs).T))
        return self._whole[formula]

    def _called(self, call: Call, panel: Panel, inputs: list[Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return self._finite(call, call.function.compute(panel, *inputs, *call.options), panel.rows.start)

    def _finite(self, formula: Formula, values: Floats, first_row: int) -> Floats:
        infinite = np.isinf(values)
        if not infinite.any():
            return values
        self._undefined[formula].append(np.flatnonzero(infinite) + first_row)
        return np.where(infinite, np.nan, values)


def _count_uses(formula: Formula, uses: Counter[Formula]) -> None:
    uses[formula] += 1
    if uses[formula] == 1 and isinstance(formula, Call) and not formula.function.crosses_symbols:
        for inner in formula.inputs:
            _count_uses(inner, uses)

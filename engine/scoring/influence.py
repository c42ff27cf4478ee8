"""Finds the few rows, or the one symbol, that could decide a comparison of two losses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, group_sums
from engine.core.findings import counted
from engine.core.lengths import time_text
from engine.results.results import Results

CODES = ("dominant_rows", "dominant_symbol")
_MOST_ROWS = 10
_TIMES_THE_USUAL_LOSS = 30
"""An error of five and a half standard deviations."""
_LEAST_SHARE = 0.2
_TIMES_THE_NEXT_SYMBOL = 2.5


@dataclass(frozen=True, eq=False)
class Influence:
    code: str
    entries: Ints
    """Positions in `Results.tested`."""
    words: str
    """Such as `3 rows (the worst is BTC at 2019-03-04)`, or a symbol's name."""
    symbol: str = ""


def influences(results: Results, loss: Floats, rival_loss: Floats) -> Iterator[Influence]:
    """Takes two scaled losses by test entry, zero where an entry does not count, and gives what stands out in them.

    Only what is far larger than the rest counts. Leaving out the most helpful of ordinary rows or symbols would
    undo any narrow win.
    """
    if not results.classes and (rows := _dominant_rows(results, np.maximum(loss, rival_loss))):
        yield rows
    bounds = results.tested.bounds[:: results.plan.folds]
    gains = np.abs(group_sums(rival_loss - loss, bounds))
    if np.count_nonzero(gains) > 1 and gains.max() > _TIMES_THE_NEXT_SYMBOL * np.partition(gains, -2)[-2]:
        at = int(gains.argmax())
        name = results.plan.symbols[at]
        yield Influence("dominant_symbol", np.arange(bounds[at], bounds[at + 1]), name, name)


def _dominant_rows(results: Results, sizes: Floats) -> Influence | None:
    """Rows are chosen by the larger of the two losses, which favours neither side."""
    tested, plan, counted_entries = results.tested, results.plan, int(np.count_nonzero(sizes))
    tests_of_a_row = -(-len(sizes) // results.info.usable_rows)
    if not (most := min(_MOST_ROWS * tests_of_a_row, counted_entries // 20)):
        return None
    top, total = np.argpartition(sizes, -most)[-most:], sizes.sum()
    top = top[sizes[top] > _TIMES_THE_USUAL_LOSS * (total - sizes[top].sum()) / (counted_entries - most)]
    if sizes[top].sum() < _LEAST_SHARE * total:
        return None
    worst, rows = top[sizes[top].argmax()], np.unique(tested.row[top])
    symbol = plan.symbols[tested.cell[worst] // plan.folds]
    when = f"{symbol} at {time_text(tested.time[worst], plan.time_unit)}, ".removeprefix(" ") if plan.timed else ""
    place = f"{'the worst: ' * (len(rows) > 1)}{when}data row {tested.row_number[worst]:,}"
    entries = np.flatnonzero(np.isin(tested.row, rows))
    return Influence("dominant_rows", entries, f"{counted(len(rows), 'row')} ({place})", symbol)

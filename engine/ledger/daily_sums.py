"""Knows data by each day's totals, which stay the same however its rows are gathered into periods and series."""

import numpy as np
import pandas as pd

from engine.core.arrays import Hashes
from engine.data.periods import daily_sums
from engine.data.table import Table
from engine.ledger.hashing import FEWEST_HITS, mix

_DAYS_A_MARK, _MARKS_A_COLUMN, _COLUMNS = 4, 64, 8
_IRREGULAR_STEPS = 10


def sum_marks(table: Table) -> bytes:
    """Gives a sample of the table's hashes of a few days' totals, to be stored. A plain table has none."""
    marks = [np.sort(each)[:_MARKS_A_COLUMN] for each in _marks(table, _COLUMNS)]
    return b"".join(each.astype("<u8").tobytes() for each in marks)


def sharing_sums(table: Table, stored: dict[str, bytes]) -> list[str]:
    """Gives the keys of the stored samples that were taken from the same rows as this table."""
    own = np.concatenate([np.empty(0, np.uint64), *_marks(table, None)]) if stored else ()
    return [key for key, marks in stored.items() if np.isin(np.frombuffer(marks, "<u8"), own).sum() >= FEWEST_HITS]


def _marks(table: Table, most: int | None) -> list[Hashes]:
    sums = table.source_sums
    if sums is None and table.time is not None:
        sums = daily_sums(table.time, table.frame[table.own_columns], most)
    # Counters and calendar columns move in a few sizes of step, and unrelated data has the very same ones.
    columns = [] if sums is None else [own for _, own in sums.items() if own.diff().nunique() > _IRREGULAR_STEPS]
    return [_hashed(column) for column in columns[:most] if len(column) > _DAYS_A_MARK]


def _hashed(sums: pd.Series) -> Hashes:
    sums = sums[sums != 0]
    with np.errstate(over="ignore"):
        days = mix(mix(sums.index.to_numpy()) + sums.to_numpy().astype(np.float32).view(np.uint32))
    return mix(sum((np.roll(days, back) for back in range(1, _DAYS_A_MARK)), days)[_DAYS_A_MARK - 1 :])

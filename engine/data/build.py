"""From a Reading to a Table: rows sorted by symbol and time, each symbol-time once."""

import numpy as np

from engine.arrays import offsets
from engine.data.reading import Reading
from engine.data.table import Table
from engine.findings import UserError


def build_table(reading: Reading) -> Table:
    size, time = len(reading.frame), reading.time
    codes = np.zeros(size, np.int8) if reading.symbol is None else reading.symbol.codes
    order = np.lexsort((codes,) if time is None else (time, codes))
    if time is not None:
        new = (np.diff(codes[order]) != 0) | (np.diff(time[order]) != 0)
        if not new.all() and reading.settings.duplicates == "stop":
            raise UserError("Some symbol-times are repeated. Set data.duplicates.", "data.duplicates")
        order = order[np.r_[new, True] if reading.settings.duplicates == "last" else np.r_[True, new]]
    return Table(
        frame=reading.frame.take(order).reset_index(drop=True),
        time=None if time is None else time[order],
        symbols=("",) if reading.symbol is None else tuple(reading.symbol.categories),
        bounds=offsets(np.bincount(codes[order])),
        row_numbers=order + 1,
    )

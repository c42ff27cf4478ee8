"""What the window keeps of a reading. A table that has all its rows, unchanged, stands in for it and saves a copy."""

from dataclasses import replace

import numpy as np

from engine.core.progress import Progress
from engine.data.build import build_table, in_file_order
from engine.data.reading import Reading
from engine.data.table import Table
from engine.study.data import DataSettings

FIRST_ROWS = 200


class Loaded:
    def __init__(self, reading: Reading) -> None:
        self._whole: Reading | Table = reading
        self.first_rows = reading.take(np.arange(min(FIRST_ROWS, len(reading.places))))
        self._symbols = None if reading.symbol is None else reading.symbol[:0].copy()
        self.rows = len(reading.frame)
        self.missing = {name: int(values.isna().sum()) for name, values in reading.frame.items()}
        """Cells, by column."""

    def table(self, settings: DataSettings, progress: Progress, dated_cases: bool | None = False) -> Table:
        """Builds the table under settings that differ from the reading's at most in `AFTER_READING`."""
        like = replace(self.first_rows, symbol=self._symbols)
        whole = self._whole if isinstance(self._whole, Reading) else in_file_order(self._whole, like)
        table = build_table(replace(whole, settings=settings), progress, dated_cases)
        self._whole = table if len(table) == self.rows and not settings.alters_values else whole
        return table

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
        rows = np.arange(min(FIRST_ROWS, len(reading.frame)))
        self.first_rows = replace(
            reading,
            frame=reading.frame.iloc[: len(rows)].copy(),
            time=None if reading.time is None else reading.time[rows],
            symbol=None if reading.symbol is None else reading.symbol[rows],
            places=reading.places[rows],
        )
        self.rows = len(reading.frame)
        self.missing = {name: int(values.isna().sum()) for name, values in reading.frame.items()}
        """Cells, by column."""

    def table(self, settings: DataSettings, progress: Progress) -> Table:
        whole = self._whole if isinstance(self._whole, Reading) else in_file_order(self._whole, self.first_rows)
        table = build_table(replace(whole, settings=settings), progress)
        self._whole = table if len(table) == self.rows and not settings.stock_splits else whole
        return table

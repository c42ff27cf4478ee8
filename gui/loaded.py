"""What the window keeps of a reading. The table repeats its values, so a large one is let go once that is built."""

from dataclasses import replace

import numpy as np

from engine.data.build import build_table
from engine.data.reader import read
from engine.data.reading import Reading
from engine.data.settings import DataSettings
from engine.data.table import Table
from engine.watch import Watch

FIRST_ROWS = 200
MOST_CELLS_KEPT = 20_000_000


class Loaded:
    def __init__(self, reading: Reading) -> None:
        self._whole: Reading | None = reading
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

    def table(self, settings: DataSettings, watch: Watch) -> Table:
        whole = self._whole or read(settings, watch)
        table = build_table(replace(whole, settings=settings), watch)
        self._whole = whole if whole.frame.size <= MOST_CELLS_KEPT else None
        return table

"""Where each row came from, so that a message can name its line."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.data.base.notes import listed

LINES_A_FILE = 2**40


@dataclass(frozen=True, eq=False)
class Places:
    lines: Ints
    """For each row: its line from 1, plus `LINES_A_FILE` times the index of its file."""
    files: tuple[str, ...] = ()
    """Empty for a single file."""
    noun: str = "line"

    def __getitem__(self, rows: Ints | Bools) -> "Places":
        return replace(self, lines=self.lines[rows])

    def __len__(self) -> int:
        return len(self.lines)

    def tiled(self, times: int) -> "Places":
        return replace(self, lines=np.tile(self.lines, times))

    def name(self, rows: Ints | int) -> str:
        """Names where the rows stand, as `line 7`, `lines 7, 9 and 12 more` or `line 7 of BTC.csv`."""
        chosen = np.atleast_1d(rows)
        places = [divmod(int(line), LINES_A_FILE) for line in self.lines[chosen[:5]]]
        names = [f"{line} of {self.files[file]}" if self.files else str(line) for file, line in places]
        return f"{self.noun}{'s' * (len(chosen) > 1)} {listed(names, len(chosen))}"

"""A file as it was understood: typed columns in the file's order, before sorting and merging."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.core.arrays import Ints
from engine.core.findings import Finding, UserError
from engine.data.base.notes import Notes, RawPreview
from engine.data.base.places import Places
from engine.study.data import DataSettings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Reading:
    settings: DataSettings
    """Every guess resolved: reading again with these gives the same result."""
    frame: pd.DataFrame
    """Every column but the time and the symbol, typed as in a Table."""
    time: Ints | None
    symbol: pd.Categorical | None
    places: Places
    findings: tuple[Finding, ...]
    preview: RawPreview
    step_unit: str = ""
    """As in a Table."""
    percentages: Collection[str] = ()
    """The columns whose numbers were written with a percent sign."""

    def take(self, rows: Ints) -> Reading:
        """Returns a copy with only these rows, in this order."""
        return replace(
            self,
            frame=self.frame.take(rows).reset_index(drop=True),
            time=None if self.time is None else self.time[rows],
            symbol=None if self.symbol is None else self.symbol[rows].remove_unused_categories(),
            places=self.places[rows],
        )

    def noting(self, finding: Finding) -> Reading:
        """Returns a copy with one more finding."""
        return replace(self, findings=(*self.findings, finding))


class ReadingError(UserError):
    """Also holds what was seen and guessed before reading stopped, so that the import page can show it."""

    def __init__(self, error: UserError, notes: Notes) -> None:
        super().__init__(str(error), error.key or "data.path", error.fixes)
        self.settings = notes.resolved
        self.preview = notes.preview

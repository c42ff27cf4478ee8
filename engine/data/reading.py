"""A file as it was understood: typed columns in the file's order, before sorting and merging."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.core.arrays import Ints
from engine.core.findings import Finding, UserError
from engine.data.notes import Notes, RawPreview
from engine.data.places import Places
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


class ReadingError(UserError):
    """Also holds what was seen and guessed before reading stopped, so that the import page can show it."""

    def __init__(self, error: UserError, notes: Notes) -> None:
        super().__init__(str(error), error.key or "data.path", error.fixes)
        self.settings = notes.resolved
        self.preview = notes.preview

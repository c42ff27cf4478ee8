"""A file as it was understood: typed columns in the file's order, before sorting and merging."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.arrays import Ints
from engine.data.settings import DataSettings
from engine.findings import Finding

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Reading:
    settings: DataSettings
    """Every guess resolved."""
    frame: pd.DataFrame
    time: Ints | None
    symbol: pd.Categorical | None
    findings: tuple[Finding, ...] = ()

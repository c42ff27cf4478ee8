"""The study's `report` table."""

from typing import Literal

from pydantic import Field

from engine.core.fields import Settings

Section = Literal[
    "data", "method", "timeline", "forecasts", "folds", "charts", "decisions", "stability", "holdout", "trading",
    "findings", "reproduce",
]  # fmt: skip
MOST_SYMBOLS_LISTED = 100
LONGEST_TITLE = 300


class ReportSettings(Settings):
    title: str = Field("", max_length=LONGEST_TITLE)
    notes: str = ""
    paper: Literal["a4", "letter"] = "a4"
    omit: tuple[Section, ...] = ()
    """Page one, with the verdict and any leak, cannot be left out."""
    every_symbol: bool = False
    """Also where there are more than `MOST_SYMBOLS_LISTED`."""

"""The study's `holdout` table."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from engine.core.fields import Moment, Settings, split_length


def _size(text: object) -> str:
    return "none" if str(text).strip().lower() == "none" else split_length(text)


class HoldoutSettings(Settings):
    size: Annotated[str, BeforeValidator(_size)] = Field(
        "15%", title="Holdout", description="The latest rows, kept sealed for one final look."
    )
    start: Moment | None = Field(None, title="Starts", description="Fixes the holdout's start. It overrides the size.")
    sized_at: Moment | None = None
    """Fixes a holdout that has no single start: it is sized on the rows up to this time, and later rows join it."""
    drawn_on: tuple[str, ...] | None = None
    cutoff: float | None = Field(None, ge=0, le=1)
    """Fix a plain table's holdout: the rows whose values in `drawn_on` hash to at most `cutoff`."""
    drawn_by: Literal["group", "traits", "similarity", "neighbourhood", "position"] | None = None
    drawn_rows: int | None = Field(None, ge=1)
    """How dependent rows were drawn together, and how many rows the file had then."""

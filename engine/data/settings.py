"""The study's `data` table: where the file is and how to read it."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import Field

from engine.settings import Settings


class DataSettings(Settings):
    path: str
    """Absolute in memory; relative to the study in its file."""
    time: str | None = Field(None, title="Time")
    symbol: str | None = Field(None, title="Symbol")
    duplicates: Literal["stop", "first", "last", "mean"] = Field("stop", title="Repeated times")

    def with_paths(self, convert: Callable[[str], str]) -> Self:
        return self.model_copy(update={"path": convert(self.path)})

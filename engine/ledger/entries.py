"""What the ledger and the history keep. Changing a field changes the stored format."""

from datetime import datetime
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Entry(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )

    key: str = Field(pattern="^[0-9a-f]+$")
    footprint: str = Field(pattern="^[0-9a-f]*$")
    """The key of the footprint that says which data this is about."""


class TimeFootprint(Entry):
    """Some stretches of time data, with marks by which that data is known again."""

    kind: Literal["time_footprint"] = "time_footprint"
    data_hash: str
    stretches: dict[str, tuple[int, int]]
    """The first and last time, by symbol."""
    marks: bytes
    """Triples of 64-bit numbers: a position in `stretches`, a time, and a hash of the moves up to that time."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.marks) % 24:
            raise ValueError("the marks are cut short")
        return self


class RowFootprint(Entry):
    """Some rows of a plain table, as a sample of the distinct ones."""

    kind: Literal["row_footprint"] = "row_footprint"
    data_hash: str
    table_rows: int = Field(gt=0)
    columns: tuple[str, ...] = Field(min_length=1)
    cells: bytes
    """For each sampled row, 32-bit numbers: how many copies it had, then a hash of each cell."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.cells) % (4 * len(self.columns) + 4):
            raise ValueError("the cells are cut short")
        return self


class Line(BaseModel):
    """One model on a past leaderboard. None is undefined."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    model: str
    skill: float | None
    p_value: float | None
    verdict: str


class Run(Entry):
    """Its footprint covers the rows that it trained or tested on."""

    kind: Literal["run"] = "run"
    started: str
    study: str
    """As TOML."""
    variants: tuple[str, ...]
    related: tuple[str, ...]
    """The footprints that were found in its data."""
    headline: str = ""
    leaderboard: tuple[Line, ...] = ()


class Trial(Entry):
    """One variant under one set of trading settings."""

    kind: Literal["trial"] = "trial"
    variant: str
    trading: str
    sharpe: float | None
    """A year's."""


class Opening(Entry):
    """Its footprint covers the holdout; in a plain table, all the rows."""

    kind: Literal["opening"] = "opening"
    opened: str
    pick: str
    choice: str
    """A digest of the pick and of all in the study that affects a prediction."""
    holdout: str
    """The study's holdout settings."""
    extent: int
    """The holdout's first time; in a plain table, its number of rows."""
    sizes: dict[str, float]
    """By column, the mean size of the values outside the holdout, which tells whether they were edited."""


class Loss(Entry):
    """A damaged ledger was set aside, and what it held is unknown."""

    kind: Literal["loss"] = "loss"
    noticed: str


Footprint = TimeFootprint | RowFootprint
AnyEntry = Annotated[TimeFootprint | RowFootprint | Run | Trial | Opening | Loss, Field(discriminator="kind")]


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:24]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")

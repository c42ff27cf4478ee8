"""What the ledger and the history keep. Changing a field or its alias changes the stored format."""

from datetime import datetime
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class JsonModel(BaseModel):
    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")


class Entry(JsonModel):
    """A field with an alias is stored under that alias."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True)

    key: str = Field(pattern="^[0-9a-f]+$")
    fingerprint: str = Field(pattern="^[0-9a-f]*$", alias="footprint")
    """The key of the fingerprint that says which data this is about."""


class DailySums(Entry):
    """What identifies time data even after its rows are gathered in another way."""

    kind: str
    """It is declared first, since the ledger's check reads it at the start of an entry."""
    sum_marks: bytes = b""
    """A sample of 64-bit hashes of a few days' totals."""
    period: int = 0
    """If the rows were gathered, the microseconds that each covers."""


class TimeFingerprint(DailySums):
    """A time range for each symbol, with shingles (hashes of consecutive changes) that identify the data."""

    kind: Literal["time_footprint"] = "time_footprint"
    data_hash: str
    time_ranges: dict[str, tuple[int, int]] = Field(alias="stretches")
    """The first and last time, by symbol."""
    shingles: bytes = Field(alias="marks")
    """Triples of 64-bit numbers: a position in `time_ranges`, a time, and a hash of the changes up to that time."""
    column: str = ""
    """The column that `shingles` come from: the target, unless that hardly changes."""
    other_shingles: tuple[bytes, ...] = ()
    """The same for some other columns, which identify the data once `column` is dropped."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if any(len(each) % 24 for each in (self.shingles, *self.other_shingles)):
            raise ValueError("the shingles are cut short")
        return self


class RowFingerprint(DailySums):
    """Identifies rows that are no series, by a sample of the distinct ones."""

    kind: Literal["row_footprint"] = "row_footprint"
    data_hash: str
    table_rows: int = Field(gt=0)
    columns: tuple[str, ...] = Field(min_length=1)
    cells: bytes
    """For each sampled row, 32-bit numbers: how many copies it had, then a hash of each cell."""
    time_ranges: dict[str, tuple[int, int]] = Field(default_factory=dict)
    """For dated cases: the first and last time that it covers, by symbol. The sample may reach beyond them."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.cells) % (4 * len(self.columns) + 4):
            raise ValueError("the cells are cut short")
        return self


class LeaderboardEntry(BaseModel):
    """One model on a past leaderboard. A figure that is undefined is None."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    model: str
    skill: float | None
    p_value: float | None
    verdict: str


class RunCurve(BaseModel):
    """A curve of a run's best model: its `lead` through time, its `gains`, or the spread of its `errors`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: str
    x: list[float]
    y: list[float]
    time_unit: str = ""


class RunRecord(Entry):
    """One run of a study. Its fingerprint covers the rows that it trained or tested on."""

    kind: Literal["run"] = "run"
    started: str
    study: str
    """As TOML."""
    variants: tuple[str, ...]
    related: tuple[str, ...]
    """The fingerprints that were found in its data."""
    headline: str = ""
    leaderboard: tuple[LeaderboardEntry, ...] = ()
    name: str = ""
    """One that the user gave."""
    figures: dict[str, float] = Field(default_factory=dict)
    curve: RunCurve | None = None


class Trial(Entry):
    """One variant under one set of trading settings."""

    kind: Literal["trial"] = "trial"
    variant: str
    trading: str
    sharpe: float | None
    """Annualised."""


class Opening(Entry):
    """One look at a holdout. Its fingerprint covers the holdout; in a plain table, all the rows."""

    kind: Literal["opening"] = "opening"
    opened: str
    pick: str
    pick_digest: str = Field(alias="choice")
    """A digest of the pick and of all in the study that affects a prediction."""
    holdout: str
    """The study's holdout settings."""
    holdout_extent: int = Field(alias="extent")
    """The holdout's first time; in a plain table, its number of rows."""
    column_scales: dict[str, float] = Field(alias="sizes")
    """By column, the mean absolute size of the values outside the holdout, which tells whether they were edited."""
    known_until: int | None = None
    """On time data, the last time at which an outcome was known."""
    study_name: str = ""
    rule: tuple[str, float] | None = None
    """For cases with two classes: the class of interest, and the probability above which a row was to be flagged."""


class Showing(Entry):
    """An opening that was shown again. Its fingerprint covers the holdout then, which later rows may have joined."""

    kind: Literal["showing"] = "showing"
    opening: str
    """The key of that opening."""


class LedgerReset(Entry):
    """A damaged ledger was set aside, and what it held is unknown."""

    kind: Literal["loss"] = "loss"
    noticed: str


Fingerprint = TimeFingerprint | RowFingerprint
AnyEntry = Annotated[Fingerprint | RunRecord | Trial | Opening | Showing | LedgerReset, Field(discriminator="kind")]


def digest(*parts: object) -> str:
    """Gives a short hash of the parts' `repr`. Digests are stored, so this must never change."""
    return sha256(repr(parts).encode()).hexdigest()[:24]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")

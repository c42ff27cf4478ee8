"""The study's `data` table: where the file is and how to read it. A choice that is left out is guessed."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.core.fields import LengthText, Moment, Settings
from engine.core.lengths import Length

DateOrder = Literal["day_first", "month_first", "year_first"]
TimeNumbers = Literal["calendar", "s", "ms", "us", "ns", "epoch", "spreadsheet", "years", "steps"]
Shape = Literal["long", "symbol_columns", "time_columns"]
ColumnType = Literal["number", "text", "skip"]
DecimalMark = Literal[".", ","]

SEPARATOR_NAMES = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
AFTER_READING = {"duplicates", "every", "averaged", "drop_symbols", "stock_splits", "missing_cells", "joins"}
"""The settings that are applied to a file once it has been read, so that changing them needs no new reading."""
_LISTS = {"path": "more_paths", "time": "time_parts", "symbol": "symbol_parts"}


class StockSplit(Settings):
    symbol: str = ""
    time: Moment
    """The first time at the new price."""
    ratio: float = Field(gt=0)
    """New shares for each old one."""
    prices: tuple[str, ...]
    volumes: tuple[str, ...] = ()


class MissingCell(Settings):
    column: str
    symbol: str = ""
    time: Moment


class FileSettings(Settings):
    """How to read one file, or several that are alike."""

    path: str
    """Absolute in memory; relative to the study in its file."""
    more_paths: tuple[str, ...] = ()
    time: str | None = Field(None, title="Time", description="The column of dates or times.")
    time_parts: tuple[str, ...] | None = Field(
        None, title="Time, other parts", description="Columns that complete the time, such as the month or the hour."
    )
    symbol: str | None = Field(None, title="Symbol", description="The column that says which series a row belongs to.")
    symbol_parts: tuple[str, ...] | None = Field(
        None, title="Symbol, other parts", description="Columns that complete the symbol."
    )
    duplicates: Literal["stop", "first", "last", "mean", "sum"] = Field(
        "stop", title="Repeated times", description="What to do where a symbol has differing rows at one time."
    )
    every: LengthText | None = Field(
        None, title="Period", description="Gathers the rows into periods, such as days, weeks or months."
    )
    averaged: tuple[str, ...] | None = None
    """The columns of which summed rows take the mean. Left out, the rates, percentages and unit prices."""
    member: str | None = Field(None, title="File", description="Reads only this file of an archive or a folder.")
    sheet: str | None = Field(None, title="Sheet", description="The workbook's sheet that holds the table.")
    encoding: str | None = Field(None, title="Encoding", description="How the text is stored, such as utf-8 or cp1252.")
    separator: str | None = Field(
        None, title="Separator", description="One character, or tab, semicolon, bar, comma or space."
    )
    header_line: int | None = Field(
        None, ge=0, title="Header line", description="The line with the column names, or 0 if there is none."
    )
    header_rows: int | None = Field(
        None, ge=1, le=10, title="Header rows", description="How many rows make up the column names."
    )
    last_line: int | None = Field(
        None, ge=0, title="Last line", description="The table's last line, or 0 to read to the end of the file."
    )
    bad_lines: Literal["stop", "skip"] = Field(
        "stop", title="Bad lines", description="What to do with too many cells in a line, or many unreadable times."
    )
    shape: Shape | None = Field(
        None, title="Shape", description="Whether the table is long, or has a column for each symbol or each time."
    )
    decimal: DecimalMark | None = Field(
        None, title="Decimal mark", description="Decides numbers that can be read both ways, such as 1,234."
    )
    date_order: DateOrder | None = Field(None, title="Date order", description="Decides dates such as 01/02/03.")
    century_start: int | None = Field(
        None, ge=1000, le=2900, title="Earliest year", description="Two-digit years lie in the century from this year."
    )
    time_numbers: TimeNumbers | None = Field(
        None, title="Times as numbers", description="What a time that is written as a number stands for."
    )
    time_format: str | None = Field(
        None, title="Time format", description="A pattern such as %d%m%Y, for times that are not recognised."
    )
    offsets: Literal["utc", "local"] | None = Field(
        None, title="UTC offsets", description="Whether times with an offset are converted to UTC or kept as written."
    )
    types: dict[str, ColumnType] = Field(default_factory=dict)
    missing_codes: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """By column, or under `*` for all."""
    rename_symbols: dict[str, str] = Field(default_factory=dict)
    rename_categories: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By column, new names by old name."""
    missing_cells: tuple[MissingCell, ...] = ()
    drop_symbols: tuple[str, ...] = ()
    stock_splits: tuple[StockSplit, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _split_lists(cls, values: Any) -> Any:
        """`time = ["Date", "Hour"]` is short for `time` and `time_parts`; so for the path and the symbol."""
        for key, rest in _LISTS.items():
            if isinstance(values, dict) and isinstance(given := values.get(key), list) and given:
                values = values | {key: given[0], rest: given[1:]}
        return values

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        character = SEPARATOR_NAMES.get(separator.lower(), separator.replace("\\t", "\t"))
        if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
            raise ValueError(f"{separator!r} is not one ASCII character or one of {', '.join(SEPARATOR_NAMES)}")
        return character

    @field_validator("every")
    @classmethod
    def _calendar_period(cls, every: str | None) -> str | None:
        if every is not None and not Length.parse(every).span.rough_micros:
            raise ValueError(f"{every!r} is not a period of time, such as '1d', '1w' or '1mo'")
        return every

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except (LookupError, ValueError):
            raise ValueError(f"{encoding!r} is not an encoding, such as utf-8, utf-16 or cp1252") from None
        return encoding

    @property
    def own_paths(self) -> tuple[str, ...]:
        """The files or folders that hold this table's rows."""
        return (self.path, *self.more_paths)

    @property
    def symbol_columns(self) -> tuple[str, ...]:
        return () if self.symbol is None else (self.symbol, *(self.symbol_parts or ()))

    @property
    def gathers_rows(self) -> bool:
        """Whether rows are gathered into periods, as order lines are."""
        return self.duplicates == "sum" or self.every is not None

    def with_paths(self, convert: Callable[[str], str]) -> Self:
        """Returns a copy with each path converted."""
        return self.model_copy(update={"path": convert(self.path), "more_paths": tuple(map(convert, self.more_paths))})


class JoinSettings(FileSettings):
    """Another file, whose columns are added to the table."""

    columns: tuple[str, ...] | None = Field(None, title="Columns", description="The columns to add. By default, all.")
    delay: LengthText | None = Field(
        None, title="Known after", description="How long after its time a value is known. By default, one period."
    )
    prefix: str = Field("", title="Prefix", description="Stands before the name of each added column.")

    @property
    def file_settings(self) -> "DataSettings":
        return DataSettings(**self.model_dump(include=set(FileSettings.model_fields)))


class DataSettings(FileSettings):
    joins: tuple[JoinSettings, ...] = Field((), max_length=50)

    @property
    def paths(self) -> tuple[str, ...]:
        """Every file or folder that the study reads, the joined ones included."""
        return tuple(path for each in (self, *self.joins) for path in each.own_paths)

    @property
    def alters_values(self) -> bool:
        """Whether the table holds other values than the file does."""
        return bool(self.stock_splits or self.missing_cells or self.joins or self.gathers_rows)

    def with_paths(self, convert: Callable[[str], str]) -> Self:
        own = super().with_paths(convert)
        return own.model_copy(update={"joins": tuple(join.with_paths(convert) for join in self.joins)})

    def changing_join(self, index: int, changes: Mapping[str, object] | None) -> dict[str, object]:
        """Returns the argument for `Study.changed` that edits one join's keys or, with None, removes the join."""
        joins = [join.model_dump() for join in self.joins]
        edited = {key: value for key, value in (joins[index] | dict(changes or {})).items() if value is not None}
        joins[index : index + 1] = [] if changes is None else [edited]
        return {"data.joins": joins}

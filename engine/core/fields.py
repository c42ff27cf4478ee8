"""The base of every table in a study, and the field types that they share.

The window builds its forms from these fields: `title` is the label and `description` the help.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from engine.core.lengths import DAY, Length


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Hint:
    """Tells a form what the type of a field cannot."""

    editor: Literal["length", "split_length", "share", "column", "group", "moment", ""] = ""
    only_for: Literal["time", "series", "plain", ""] = ""
    advanced: bool = False


ADVANCED = Hint(advanced=True)
PLAIN_ONLY = Hint(only_for="plain")


def _length(text: object) -> str:
    Length.parse(text)
    return str(text)


def split_length(text: object) -> str:
    if not Length.parse(text, percent=True).amount:
        raise ValueError(f"{text!r} must be above zero")
    return str(text)


def _share(text: object) -> str:
    if not str(text).strip().endswith("%"):
        raise ValueError(f"{text!r} is not a percentage, such as '80%'")
    return split_length(text)


def _moment(value: object) -> date:
    if isinstance(value, str):
        text = value.strip()
        with suppress(ValueError):
            value = date.fromisoformat(text) if len(text) <= len("2008-09-15") else datetime.fromisoformat(text)
    if not isinstance(value, date):
        raise ValueError(f"{value!r} is not a date, such as 2008-09-15 or 2008-09-15T09:30:00")
    return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value


LengthText = Annotated[str, BeforeValidator(_length), Hint("length")]
SplitLengthText = Annotated[str, BeforeValidator(split_length), Hint("split_length")]
ShareText = Annotated[str, BeforeValidator(_share), Hint("share")]
ColumnName = Annotated[str, Hint("column")]
Moment = Annotated[datetime | date, BeforeValidator(_moment), Hint("moment")]

_EPOCH = datetime(1970, 1, 1)


def to_micros(moment: date, end_of_day: bool = False) -> int:
    """With `end_of_day`, a date without a time of day means its last instant."""
    if isinstance(moment, datetime):
        return (moment - _EPOCH) // datetime.resolution
    return to_micros(datetime.combine(moment, time())) + (DAY - 1 if end_of_day else 0)


def to_moment(micros: int) -> date:
    moment = _EPOCH + int(micros) * datetime.resolution
    return moment if micros % DAY else moment.date()

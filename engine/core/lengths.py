"""Lengths such as `24h`, `300 bars` and `70%`, and moving along a time axis by them.

Times everywhere in the engine are int64 microseconds since 1970.
"""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engine.core.arrays import Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = round(365.25 * DAY)
MONTH = YEAR // 12
LONGEST_CLOSURE = 4 * DAY
"""So long may a market be shut: Easter, from Friday to Monday."""

STEP_UNITS = {"steps": DAY, "fine_steps": SECOND}
"""The units of a time that counts steps, with the microseconds that one step is stored as."""

_MAX_BARS = 10**9
_MAX_YEARS = 1000
_MICROS = {"s": SECOND, "min": MINUTE, "h": HOUR, "d": DAY, "w": WEEK}
_MONTHS = {"mo": 1, "y": 12}
UNIT_WORDS = {
    "bars": "bar", "s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year",
}  # fmt: skip
_LONGEST_FIRST = {"year": YEAR, "month": MONTH, "week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE}
_SPELLINGS = {spelling: unit for unit, word in UNIT_WORDS.items() for spelling in (unit, word, word + "s")}
_SPELLINGS |= {"row": "bars", "rows": "bars", "%": "%"}


@dataclass(frozen=True)
class Span:
    """A sum of lengths. Bars, months and fixed durations do not convert into each other, so each is kept."""

    bars: int = 0
    months: int = 0
    micros: int = 0

    def __add__(self, other: "Span") -> "Span":
        return Span(self.bars + other.bars, self.months + other.months, self.micros + other.micros)

    def __mul__(self, times: int) -> "Span":
        return Span(self.bars * times, self.months * times, self.micros * times)

    def __bool__(self) -> bool:
        return bool(self.bars or self.months or self.micros)

    @property
    def rough_micros(self) -> int:
        """The calendar part, with months at their mean length."""
        return self.months * MONTH + self.micros

    def rough_bars(self, spacing: int) -> int:
        """The whole span in bars that are `spacing` microseconds apart."""
        return self.bars + (max(1, round(self.rough_micros / spacing)) if self.rough_micros else 0)


@dataclass(frozen=True)
class Length:
    amount: Fraction
    unit: str
    """A key of `UNIT_WORDS`, or `%`."""

    @staticmethod
    def parse(text: object, percent: bool = False) -> "Length":
        """Raises ValueError, saying what is accepted."""
        match = re.fullmatch(r"\s*(\d{1,18}(?:\.\d{1,18})?)\s*([a-z]+|%)\s*", str(text).lower())
        unit = _SPELLINGS.get(match[2]) if match else None
        if not match or not unit or (unit == "%" and not percent):
            examples = "'15min', '24h', '5d', '2w', '6mo', '1y', '300 bars'" + (", '70%'" if percent else "")
            raise ValueError(f"{text!r} is not a length with its unit, such as {examples}")
        length = Length(Fraction(match[1]), unit)
        if unit == "%":
            if not 0 < length.amount < 100:
                raise ValueError(f"{text!r} must be above 0% and below 100%")
        elif (length.amount * (_MICROS | _MONTHS).get(unit, 1)).denominator != 1:
            raise ValueError(f"{text!r} must be a whole number of {'bars' if unit == 'bars' else 'months'}")
        elif length.span.bars > _MAX_BARS or length.span.rough_micros > _MAX_YEARS * YEAR:
            raise ValueError(f"{text!r} is past the limit of {_MAX_BARS:,} bars or {_MAX_YEARS:,} years")
        return length

    @property
    def span(self) -> Span:
        """Not for a percentage, which means nothing until `of` is given a total."""
        if self.unit == "bars":
            return Span(bars=int(self.amount))
        if self.unit in _MONTHS:
            return Span(months=int(self.amount * _MONTHS[self.unit]))
        return Span(micros=int(self.amount * _MICROS[self.unit]))

    def of(self, total: int) -> Span:
        """The span, with a percentage turned into bars of `total`, rounded down in exact arithmetic."""
        return Span(bars=int(total * self.amount / 100)) if self.unit == "%" else self.span

    @property
    def words(self) -> str:
        """`24 hours`, `1 bar`, `70%`."""
        number = f"{float(self.amount):,.10g}"
        return f"{number}%" if self.unit == "%" else f"{number} {UNIT_WORDS[self.unit]}{'s' * (self.amount != 1)}"


def shift(times: Ints, months: int | Ints, micros: int | Ints, month_ends: bool = False) -> Ints:
    """Moves times along the calendar. With `month_ends`, for data stamped at month ends, they stay on month ends."""
    if np.any(months):
        days = times // DAY
        month = days.astype("M8[D]").astype("M8[M]")
        moved = month + np.asarray(months).astype("m8[M]")
        last_day = _first_day(moved + np.timedelta64(1, "M")) - 1
        day = last_day if month_ends else np.minimum(_first_day(moved) + days - _first_day(month), last_day)
        times = times + (day - days) * DAY
    return times + micros


def _first_day(months: np.ndarray) -> Ints:
    return months.astype("M8[D]").astype(np.int64)


def longest_interval(spacing: int) -> int:
    """The most time that one row can stand for, given the median interval: months, for instance, vary in length."""
    return spacing * 9 // 8


def time_unit(times: Ints) -> str:
    """The coarsest NumPy unit, from `D` down, that writes all these times in full."""
    return next(unit for unit, size in (("D", DAY), ("s", SECOND), ("us", 1)) if not (times % size).any())


def time_text(time: int, unit: str = "") -> str:
    """A time for people to read: `1994-06`, `2019-03-04` or `2019-03-04 16:00`."""
    if unit in STEP_UNITS:
        return f"step {time / STEP_UNITS[unit]:,.10g}"
    unit = unit or time_unit(np.array([time]))
    text = str(np.datetime64(int(time), "us").astype(f"M8[{unit}]")).replace("T", " ")
    return text.removesuffix(":00") if unit == "s" else text


def duration_words(micros: float) -> str:
    """`1 hour`, `3 months`, `2.5 days`."""
    unit, size = next(
        ((unit, size) for unit, size in _LONGEST_FIRST.items() if micros >= 0.9 * size), ("second", SECOND)
    )
    amount = micros / size
    number = f"{round(amount):,}" if size >= MONTH and abs(amount - round(amount)) < 0.1 else f"{amount:.3g}"
    return f"{number} {unit}{'s' * (number != '1')}"

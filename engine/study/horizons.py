"""The ways to write a study's horizons: `"3 bars"`, a range such as `"1..12 bars"`, or a list of lengths."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator

from engine.core.fields import Hint
from engine.core.lengths import Length

MAX_HORIZONS = 400
_TENS, _DOZENS = (1, 2, 5, 10, 20, 50, 100, 200), (1, 2, 3, 6, 12, 24, 48, 96, 168)
_RANGE = re.compile(r"\s*(\d{1,9})\s*\.\.\s*(\d{1,9})\s*([a-z]+)\s*", re.IGNORECASE)


@lru_cache(maxsize=64)
def horizons_in(written: str | tuple[str, ...]) -> tuple[str, ...]:
    """Gives each horizon as a length, shortest first. A single one stays as it was written. Raises ValueError."""
    texts = [text for item in ((written,) if isinstance(written, str) else written) for text in _expanded(item)]
    spans = {Length.parse(text).span: text for text in reversed(texts)}
    if not 0 < len(spans) <= MAX_HORIZONS:
        raise ValueError(f"{len(spans):,} horizons are given, and there must be from 1 to {MAX_HORIZONS}")
    if len(spans) > 1 and not all(spans):
        raise ValueError("each of several horizons must be above zero")
    if len({bool(span.bars) for span in spans}) > 1:
        raise ValueError("several horizons must all be in bars, or all be durations")
    return tuple(spans[span] for span in sorted(spans, key=lambda span: (span.bars, span.rough_micros)))


def _expanded(text: str) -> list[str]:
    if not (match := _RANGE.fullmatch(text)):
        return [text]
    first, last = int(match[1]), int(match[2])
    if not first <= last < first + MAX_HORIZONS:
        raise ValueError(f"{text!r} must run upwards, over at most {MAX_HORIZONS} horizons, as '1..12 bars' does")
    unit = Length.parse(f"{last} {match[3]}").unit
    return [
        f"{count} bar{'s' * (count != 1)}" if unit == "bars" else f"{count}{unit}" for count in range(first, last + 1)
    ]


def horizons_words(lengths: Sequence[str]) -> str:
    """Joins horizons that are in words, such as `3 months`: `1 to 12 months`, or `1, 5 and 20 bars`."""
    if len(lengths) == 1:
        return lengths[0]
    numbers, units = zip(*(words.split(" ", 1) for words in lengths), strict=True)
    if len({unit.removesuffix("s") for unit in units}) > 1:
        return f"{', '.join(lengths[:-1])} and {lengths[-1]}"
    values = [float(number.replace(",", "")) for number in numbers]
    if len(values) > 2 and values == [values[0] + at for at in range(len(values))]:
        return f"{numbers[0]} to {lengths[-1]}"
    return (
        f"{numbers[0]} to {lengths[-1]} ({len(values)} horizons)"
        if len(values) > 5
        else f"{', '.join(numbers[:-1])} and {lengths[-1]}"
    )


def horizon_choices(longest: str) -> dict[str | tuple[str, ...], str]:
    """Gives the usual sets of horizons that end with this one, each with its words: alone, every step, or a few."""
    length, choices = Length.parse(longest), dict[str | tuple[str, ...], str]({longest: "no shorter horizon"})
    count, unit = int(length.amount), " bars" if length.unit == "bars" else length.unit
    if count == length.amount and 1 < count <= MAX_HORIZONS:
        choices[f"1..{count}{unit}"] = "every shorter horizon"
    if count == length.amount and count > 4:
        few = [step for step in (_DOZENS if count % 6 == 0 else _TENS) if step < count]
        choices[tuple(text for step in (*few, count) for text in _expanded(f"{step}..{step}{unit}"))] = (
            f"also {', '.join(map(str, few))}"
        )
    return choices


def with_longest(horizons: tuple[str, ...], longest: str) -> str | tuple[str, ...]:
    """Gives several horizons with a new longest one: every step up to it if they had every step, and else a few."""
    before, after = (list(horizon_choices(each)) for each in (horizons[-1], longest))
    had_all = len(before) > 1 and horizons_in(before[1]) == horizons
    return after[min(1 if had_all else 2, len(after) - 1)]


def _checked(value: object) -> str | tuple[str, ...]:
    written = tuple(map(str, value)) if isinstance(value, list | tuple) else str(value)
    # One horizon has one spelling in a study, so that it is the same study however it was written.
    return written if len(lengths := horizons_in(written)) > 1 else lengths[0]


HorizonText = Annotated[str | tuple[str, ...], BeforeValidator(_checked), Hint("length")]

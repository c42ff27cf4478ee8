"""Which columns hold the time."""

import re
import time
from itertools import takewhile

import numpy as np
import pandas as pd

from engine.core.arrays import Floats
from engine.data.base import words
from engine.data.base.cells import Cells
from engine.data.base.names import find_name, match_name
from engine.data.base.notes import Notes, quoted
from engine.data.base.words import has_word, names_time, only_words, part_named
from engine.data.files.grid import Grid
from engine.data.symbols import guess_symbol
from engine.data.values.calendar import month_number
from engine.data.values.counted_times import calendar_share, guess_meaning, plain_numbers
from engine.data.values.kinds import kind_of_sample
from engine.data.values.times import clock_like

_ROWS_JUDGED = 2000
_COLUMNS_JUDGED = 50
_FEWEST_STEPS = 5
_DATE_WORDS = words.TIME - words.CLOCK - {"data", "ts", "dt", "ds"}
_CLOCK_QUALIFIERS = words.vocabulary("utc gmt local et est cet of day start trade bar hh mm ss")
_ENDINGS = words.vocabulary(
    "closed resolved completed finished ship shipped shipping delivered delivery due maturity paid repaid returned "
    "cancelled canceled churn churned default defaulted discharge discharged outcome"
)
_RANGES = {"week": (1, 53), "day": (1, 366), "hour": (0, 24), "minute": (0, 59), "second": (0, 60)}


def choose_time(grid: Grid, notes: Notes, guess: bool) -> list[str]:
    """Returns the names of the time column and its other parts, or none for a plain table."""
    settings = notes.settings
    if settings.time is None and not guess:
        return []
    anchor = _named_anchor(grid, settings.time) if settings.time is not None else _guess_anchor(grid)
    if anchor is None:
        _warn_of_unread_dates(grid, notes)
        return []
    if settings.time_parts is None:
        return [anchor, *_guess_parts(grid, anchor)]
    return list(
        dict.fromkeys([anchor, *(find_name(part, grid.columns, "data.time_parts") for part in settings.time_parts)])
    )


def _warn_of_unread_dates(grid: Grid, notes: Notes) -> None:
    for index, (name, cells) in enumerate(grid.columns.items()):
        if has_word(name, words.BIRTH):
            continue
        numbered = [cell for cell in set(cells.sample) if re.search(r"\d\D+\d", cell)]
        led_by_years = index == 0 and all(re.match(r"(19|20)\d\d\D", cell) for cell in cells.sample)
        if (names_time(name) or led_by_years) and len(numbered) > 1 and kind_of_sample(numbered) == "text":
            message = (
                f"{name!r} seems to be a time, but cells such as {quoted(min(numbered))} are not recognised, so "
                "the file was read as a plain table. Choose it as the time and give its format. "
                "Set `data.time` (--time) and `data.time_format` (--time-format)."
            )
            notes.warn("unread_times", message, column=name)


def _named_anchor(grid: Grid, name: str) -> str:
    found = match_name(name, grid.columns)
    # `time` is what `foldwise read` prints, and may also be the name of a mere time of day.
    as_printed = name.lower() == "time" or (grid.made_time is not None and names_time(name))
    is_part = found is None or part_of(found, grid.columns[found]) == "clock"
    if as_printed and is_part and (guessed := _guess_anchor(grid, must=True)):
        return guessed
    return find_name(name, grid.columns, "data.time")


def _guess_anchor(grid: Grid, must: bool = False) -> str | None:
    if grid.made_time:
        return grid.made_time
    judged = [name for index, name in enumerate(grid.columns) if index < _COLUMNS_JUDGED or names_time(name)]
    # A birth date describes a person, and does not say when a row was observed.
    judged = [name for name in judged if must or not has_word(name, words.BIRTH)]
    full = [name for name in judged if _holds_times(grid, name)]
    varying = [name for name in full if len(set(grid.columns[name].sample)) > 1 or _guess_parts(grid, name)]
    filled = [name for name in varying if 2 * grid.columns[name].nulls < len(grid.places) or name == judged[0]]
    if filled:
        # A case is dated by its start. The date of its end is what `target.known_at` names.
        return min(filled, key=lambda name: has_word(name, _ENDINGS))
    years = next((name for name in judged if _holds_years(grid, name)), None)
    if years:
        parts = _guess_parts(grid, years)
        # A year with a month and a day is a date like any other, which many rows may share.
        if must or len(parts) > 1 or _is_key(grid, [years, *parts]):
            return years
    steps = (name for name in judged if _counts_steps(grid, name))
    return next(steps, full[0] if full and (must or len(grid.places) == 1) else None)


def _first_numbers(cells: Cells) -> Floats:
    if kind_of_sample(cells.sample) != "number":
        return np.empty(0)
    values = plain_numbers(cells.head(_ROWS_JUDGED))
    return values[np.isfinite(values)]


def _in_order(values: Floats) -> bool:
    steps = np.sign(np.diff(values))
    return bool(steps.any() and abs(steps.sum()) >= 0.6 * np.abs(steps).sum())


def _holds_times(grid: Grid, name: str) -> bool:
    cells, named = grid.columns[name], names_time(name)
    leading = name == next(iter(grid.columns))
    if kind_of_sample(cells.sample) == "date":
        # Codes such as 2019-07 or 10-20-30 look like dates too, and so does 18.00.00.
        return not (clock_like(cells.sample) and (part_named(name) or has_word(name, words.CLOCK))) and (
            named or not has_word(name, words.SYMBOL | {"id", "version"})
        )
    if not (named or leading or name in grid.unnamed) or len(values := _first_numbers(cells)) == 0:
        return False
    dated = has_word(name, _DATE_WORDS)
    unlabelled = name in grid.unnamed or not has_word(name, words.SYMBOL | words.SERIES | words.FIELDS)
    match guess_meaning(values):
        case "calendar":
            if np.median(values) < 10_000:
                return False
            is_clock = has_word(name, words.CLOCK) and not dated and values.max() < 240_000 and not leading
            unmistakable = unlabelled and calendar_share(values) == 1 and all(map(str.isdigit, cells.sample))
            return not is_clock and (named or (unmistakable and _in_order(values)))
        case "spreadsheet" | "years":
            return dated or (named and _in_order(values))
        case "steps":
            return False
    if named:
        return dated or bool(np.median(values) > 3e8)
    # Without a telling name it must be a past time, for a row's number may be as large.
    seconds = values.max() / 1000 ** ((len(str(int(values.max()))) - 9) // 3)
    likely = (name in grid.unnamed and (leading or values.min() > 1e12)) or (leading and not (values % 60).any())
    return likely and 3e8 < seconds < time.time() and _in_order(values)


def _holds_years(grid: Grid, name: str) -> bool:
    leading = name == next(iter(grid.columns))
    if not (
        part_named(name) == "year" or only_words(name, words.TIME | {"period"}) or (leading and name in grid.unnamed)
    ):
        return False
    values = _first_numbers(grid.columns[name])
    return len(values) > 0 and guess_meaning(values) == "calendar" and bool(np.median(values) < 10_000)


def _counts_steps(grid: Grid, name: str) -> bool:
    """Whether the column rises from row to row, or counts evenly and tells the rows of each symbol apart."""
    if not only_words(name, words.TIME | {"t", "step", "day", "week", "month", "period"}):
        return False
    values = _first_numbers(grid.columns[name])
    if len(values) > 2 and (np.diff(values) > 0).all():
        return True
    if not len(values) or not np.isfinite(values := plain_numbers(grid.columns[name])).all() or (values % 1).any():
        return False
    steps = np.diff(np.sort(pd.unique(values)))
    if len(steps) < _FEWEST_STEPS or (steps == steps.min()).mean() < 0.9:
        return False
    symbols, is_key = guess_symbol(grid, values.astype(np.int64), [name])
    return is_key and (bool(symbols) or len(steps) == len(values) - 1)


def _is_key(grid: Grid, names: list[str]) -> bool:
    """A year is the time of a panel, but merely a property of a car: there it does not tell the rows apart."""
    keys = np.zeros(len(grid.places), np.int64)
    for name in names:
        codes, texts = grid.columns[name].filled_down()
        keys = keys * len(texts) + codes
    return guess_symbol(grid, keys, names)[1]


def part_of(name: str, cells: Cells) -> str | None:
    """Returns which part of a time the column holds: `clock`, a key of `words.PARTS`, or None."""
    part, sample = part_named(name), cells.sample
    if not sample:
        return None
    if kind_of_sample(sample) != "number" and clock_like(sample):
        return "clock"
    if part in ("month", "quarter"):
        return part if sum(month_number(cell) is not None for cell in sample) > 0.8 * len(sample) else None
    if len(values := _first_numbers(cells)) == 0:
        return None
    if part in _RANGES and _RANGES[part][0] <= values.min() and values.max() <= _RANGES[part][1]:
        return part if part == "second" or (values % 1 == 0).all() else None
    reads_as_clock = values.min() >= 0 and values.max() <= 240_000 and (values % 100 < 60).all()
    whole_or_fraction = values.max() < 1 or (values % 1 == 0).all()
    return "clock" if only_words(name, words.CLOCK) and reads_as_clock and whole_or_fraction else None


def _guess_parts(grid: Grid, anchor: str) -> list[str]:
    cells, names = grid.columns[anchor], list(grid.columns)
    following = names[names.index(anchor) + 1 :]
    found: dict[str | None, str] = {}
    for name in names:
        beside = name in following[:1] and name in grid.unnamed
        if name != anchor and (beside or part_named(name) or _names_clock(name)):
            found.setdefault(part_of(name, grid.columns[name]), name)
    if not grid.unnamed.isdisjoint([anchor, *following[:1]]) and _holds_years(grid, anchor):
        return _unnamed_parts(grid, [name for name in following[:3] if name in grid.unnamed])
    parts: list[str] = []
    has = _resolution(cells)
    if has == "year":
        parts += [part for part in ("month", "quarter", "week") if part in found][:1]
    if has != "day" and "day" in found and parts in ([], ["month"]):
        parts.append("day")
    if has == "day" or "day" in parts:
        parts += ["clock"] if "clock" in found else takewhile(found.__contains__, ("hour", "minute", "second"))
    return [] if has == "moment" else [found[part] for part in parts]


def _names_clock(name: str) -> bool:
    return has_word(name, words.CLOCK) and only_words(name, words.CLOCK | _CLOCK_QUALIFIERS)


def _resolution(cells: Cells) -> str:
    """`year`, `month`, `day` or `moment`."""
    numbers = _first_numbers(cells)
    if not len(numbers):
        return "moment" if any(re.search(r"[1-9]\d?:\d\d|:\d[1-9]|:[1-5]0", cell) for cell in cells.sample) else "day"
    middle = np.median(numbers)
    if (numbers % 1).any() or middle > 1e8:
        return "moment"
    return "year" if middle < 10_000 else "month" if 1e5 < middle < 1e6 and (numbers % 100 <= 12).all() else "day"


def _unnamed_parts(grid: Grid, names: list[str]) -> list[str]:
    """After an unnamed year: the month, the day and the hour, as far as each has just the range that it should."""
    parts: list[str] = []
    for name, highs in zip(names, ((12,), (28, 29, 30, 31), (23, 24)), strict=False):
        values, sample = _first_numbers(grid.columns[name]), grid.columns[name].sample
        if not parts and not len(values) and sample and all(map(month_number, sample)):
            return [name]
        if not len(values) or (values % 1).any() or values.min() not in (0, 1) or values.max() not in highs:
            break
        parts.append(name)
    return parts

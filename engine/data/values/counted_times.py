"""Times that are written as numbers: 20200131, epochs, spreadsheet serials, 1945.0417."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Floats, Ints
from engine.core.findings import UserError
from engine.core.lengths import DAY, SECOND, STEP_UNITS, YEAR
from engine.data.base.cells import Cells, spread
from engine.data.base.notes import AS_PLAIN_TABLE, PREVIEW_LINES, Notes
from engine.data.values.dates import NO_TIME
from engine.data.values.numbers import parse_numbers, settled_mark
from engine.data.values.times import parse_times
from engine.study.data import TimeNumbers

_PER_SECOND: dict[TimeNumbers, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_RECENT_SECONDS = (3e8, 4.2e9)
"""1979 to 2103: so narrow a range that a number in it shows its own unit."""
_LATEST_SECONDS = 1e10
_SERIAL_OF_1970 = 25569
_SERIALS = (7000, 73000)
_VALUES_JUDGED = 20_000
_MOST_STEPS_AS_DAYS = 300_000
_YEARS = (1500, 2200)
_MEANINGS = {
    "s": "seconds since 1970", "ms": "milliseconds since 1970", "us": "microseconds since 1970",
    "ns": "nanoseconds since 1970", "epoch": "seconds or their fractions since 1970, each by its size",
    "spreadsheet": "a spreadsheet's serial dates", "years": "years with a fraction",
    "steps": "a count of steps",
}  # fmt: skip


def plain_numbers(cells: Cells) -> Floats:
    return parse_numbers(cells, settled_mark(cells.sample) or ".").values


def guess_meaning(values: Floats) -> TimeNumbers:
    """Guesses what these finite numbers would stand for, if they were times."""
    if calendar_share(values) > 0.9 or ((values % 1 == 0).all() and _are_run_together(values)):
        return "calendar"
    low, high = values.min(), values.max()
    if _YEARS[0] <= low and high <= _YEARS[1]:
        return "years"
    if _SERIALS[0] <= low and high <= _SERIALS[1]:
        return "spreadsheet"
    if max(high, -low) < _RECENT_SECONDS[0]:
        return "steps"
    units = _own_units(values)
    if units.all() and units.min() < units.max():
        return "epoch"
    return next((unit for unit, size in _PER_SECOND.items() if max(high, -low) / size < _LATEST_SECONDS), "ns")


def calendar_share(values: Floats) -> float:
    """Returns the share of numbers that spell a date or a time, such as 20200131, in their usual length."""
    values = values[spread(len(values), _VALUES_JUDGED)]
    digits = len(str(int(np.median(values))))
    if digits not in (4, 6, 8, 10, 12, 14):
        return 0.0
    year, month, day, hour = (values.clip(0, 1e15) // 10.0 ** (digits - end) for end in (4, 6, 8, 10))
    # Ten digits from 1900 on would be an epoch after 2030.
    fits = (values % 1 == 0) & (year >= (1900 if digits >= 10 else _YEARS[0])) & (year <= _YEARS[1])
    for end, part, least, most in ((6, month, 1, 12), (8, day, 1, 31), (10, hour, 0, 24)):
        if digits >= end:
            fits &= (part % 100 >= least) & (part % 100 <= most)
    return float(fits.mean())


def _in_threes(values: Floats) -> tuple[Ints, Ints, Ints]:
    front, last = np.divmod(values.astype(np.int64), 10_000 if values.max() >= 10**6 else 100)
    return front // 100, front % 100, last


def _are_run_together(values: Floats) -> bool:
    """Whether all are dates such as 200131 or 31012020, whose order is yet to be found."""
    if values.min() < 101 or not 10**5 <= values.max() < 10**8:
        return False
    first, middle, last = _in_threes(values)
    year_last = (first >= 1) & (first <= 31) & (np.minimum(first, middle) <= 12) & ((last < 100) | (last // 200 >= 9))
    year_first = (middle <= 12) & (last >= 1) & (last <= 31)
    return bool(((middle >= 1) & (middle <= 31) & (last <= _YEARS[1]) & (year_last | year_first)).all())


def _own_units(values: Floats) -> Ints:
    """For each number, the units in a second that make it a recent time, or 0."""
    units = np.zeros(len(values), np.int64)
    for size in _PER_SECOND.values():
        units[(values >= _RECENT_SECONDS[0] * size) & (values <= _RECENT_SECONDS[1] * size)] = size
    return units


def parse_counted_times(cells: Cells, column: str, notes: Notes) -> Ints:
    values = plain_numbers(cells)
    known = np.isfinite(values)
    times = np.full(len(values), NO_TIME)
    if not known.any():
        return times
    values = values[known]
    _refuse_rounded(values, column, notes)
    meaning = notes.guesses["time_numbers"] = notes.resolved.time_numbers or guess_meaning(values)
    if meaning == "calendar":
        times[known] = _calendar(values, column, notes)
        return times
    notes.tell("times_as_numbers", f"{column!r} was read as {_MEANINGS[meaning]}.", column=column)
    if meaning == "steps":
        notes.step_unit = "steps" if np.abs(values).max() < _MOST_STEPS_AS_DAYS else "fine_steps"
    micros = values * STEP_UNITS[notes.step_unit] if meaning == "steps" else _micros(values, meaning)
    times[known] = np.where(np.abs(micros) < 1000 * YEAR, micros, NO_TIME).round().astype(np.int64)
    return times


def _refuse_rounded(values: Floats, column: str, notes: Notes) -> None:
    """A spreadsheet saves a long number as it shows it, with six digits."""
    rounded = all(value >= 1e9 and float(f"{value:.6g}") == value for value in values[:PREVIEW_LINES])
    if rounded and (cut := re.search(r"\d[.,]\d{1,5}E\+\d\d", "\n".join(notes.preview.lines))):
        raise UserError(
            f"The times in {column!r} were rounded by a spreadsheet to numbers such as {cut[0]}, and their last "
            "digits are lost. Open the file as it was before the spreadsheet saved it.",
            "data.time",
            (AS_PLAIN_TABLE,),
        )


def _calendar(values: Floats, column: str, notes: Notes) -> Ints:
    if calendar_share(values) <= 0.9 and _are_run_together(values):
        parts = [pc.utf8_lpad(pa.array(part).cast(pa.string()), 2, "0") for part in _in_threes(values)]
        return parse_times(Cells((pc.binary_join_element_wise(*parts, "/"),)), column, notes)
    digits = len(str(int(np.median(values))))
    # A year among months, as in a second table of annual figures, is not a time of this table.
    usual = (values >= 10.0 ** (digits - 1)) & (values < min(10.0**digits, 1e15)) & (values % 1 == 0)
    whole = np.where(usual, values, 0).astype(np.int64) * (100 if digits == 10 else 1)
    return parse_times(Cells((pa.array(whole, mask=~usual).cast(pa.string()),)), column, notes)


def _micros(values: Floats, meaning: TimeNumbers) -> Floats:
    if meaning == "years":
        return _decimal_years(np.clip(values, 1000, 2999))
    if meaning == "spreadsheet":
        return np.round((values - _SERIAL_OF_1970) * (DAY // SECOND)) * SECOND
    units = np.maximum(_own_units(values), 1) if meaning == "epoch" else _PER_SECOND[meaning]
    return np.where(units > SECOND, values / 1000, values * (SECOND // units))


def _decimal_years(values: Floats) -> Floats:
    years, fractions = np.divmod(values, 1)
    starts = (years.astype(np.int64) - 1970).astype("M8[Y]")
    hundredths = np.round(fractions * 100, 6)
    distinct = np.unique(values)
    if np.isin(hundredths, np.arange(1, 13)).all():
        months = hundredths - 1  # 1871.01 is January, and 1871.1 October.
    elif len(distinct) < 2 or np.diff(distinct).min() > 0.07:
        months = np.floor(fractions * 12 + 0.1)
    else:
        lengths = (starts + np.timedelta64(1, "Y")).astype("M8[D]") - starts.astype("M8[D]")
        days = starts.astype("M8[D]").astype(np.int64) + np.floor(fractions * lengths.astype(np.int64) + 0.1)
        return np.asarray(days * DAY)
    return np.asarray((starts.astype("M8[M]") + months.astype("m8[M]")).astype("M8[us]"), np.float64)

"""A column's distinct written dates as days, all in one order of day, month and year."""

import re
from datetime import date

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.findings import UserError
from engine.data.base.notes import AS_PLAIN_TABLE, Notes, ask, quoted
from engine.data.values.calendar import take_apart
from engine.study.data import DateOrder

NO_TIME = np.iinfo(np.int64).min

MIXED_PERIODS = "mixed_periods"

_POSITIONS: dict[DateOrder, list[int]] = {"day_first": [2, 1, 0], "month_first": [2, 0, 1], "year_first": [0, 1, 2]}
"""Where the year, the month and the day stand."""
_YEARS_AHEAD = 10
_MUCH_MORE_EVEN = 10
_SWAPS_THAT_CONVINCE = 5
_BUDDHIST_LEAD = 543
FIRST_BUDDHIST_YEAR = 1900 + _BUDDHIST_LEAD


def parse_dates(texts: list[str], column: str, notes: Notes) -> Ints:
    """Returns each text as days since 1970, or NO_TIME. `texts` are distinct and in the file's order."""
    written = np.array([take_apart(text) or (0, 0, 0, 0, 0) for text in _with_quarters(texts)], np.int64).reshape(-1, 5)
    parts, is_open, months = written[:, :3], written[:, 3] == 1, written[:, 4]
    _convert_buddhist_years(parts, column, notes)
    known = parts.any(axis=1)
    if known.sum() > 1 and (months[known] == 1).all() and (parts[known, 1] == (parts[known, 0] + 1) % 100).all():
        parts[known, 1] = 1  # 2009-10 and 2010-11 are financial years.
    if len(np.unique(months[known])) > 1:
        usual = np.bincount(months[known]).argmax()
        other = known & (months != usual)
        parts[other], is_open[other] = 0, False
        examples = f"such as {quoted(texts[(known & ~other).argmax()])}, were kept; not {quoted(texts[other.argmax()])}"
        notes.warn(
            MIXED_PERIODS, f"{column!r} mixes periods of several lengths. The most usual, {examples}.", column=column
        )
    _refuse_days_without_year(parts[known & (months == 1)], texts[known.argmax()] if texts else "", column)
    if is_open.any():
        order = notes.settings.date_order or _guess_order(parts[is_open], np.array(texts)[is_open], column, notes)
        notes.guesses["date_order"] = order
        parts[is_open] = parts[is_open][:, _POSITIONS[order]]
        _undo_swaps(parts, is_open, texts, column, notes)
    short = parts[(parts[:, 0] < 100) & (_days(parts, 2000) != NO_TIME), 0]
    if not len(short):
        return _days(parts, 2000)
    start = notes.guesses["century_start"] = notes.settings.century_start or _guess_century(short)
    years = (short - start) % 100 + start
    span = " to ".join(map(str, sorted({years.min(), years.max()})))
    notes.tell(
        "two_digit_years",
        f"{column!r} has two-digit years, so the century is not in the file. They were read as {span}. "
        "Set `data.century_start` (--century-start) for another century.",
        column=column,
    )
    return _days(parts, start)


def _with_quarters(texts: list[str]) -> list[str]:
    """KW is a week in German and a quarter in Dutch. Only quarters stop at 4, year after year."""
    marked = [text for text in texts if "KW" in text]
    if all(re.fullmatch(r"\d{4}\W?KW ?0?[1-4]", text) for text in marked) and len({text[:4] for text in marked}) > 1:
        return [text.replace("KW", "Q") for text in texts]
    return texts


def _convert_buddhist_years(parts: Ints, column: str, notes: Notes) -> None:
    """In place, and before any date is judged, since the leap years are those of the common era."""
    years = parts[is_year := parts >= 1000]
    latest = date.today().year + _YEARS_AHEAD + _BUDDHIST_LEAD
    if len(years) and years.min() >= FIRST_BUDDHIST_YEAR and years.max() <= latest:
        parts[is_year] -= _BUDDHIST_LEAD
        message = (
            f"The years in {column!r} were read as Buddhist years, so {years[0]} is {years[0] - _BUDDHIST_LEAD}. "
            "Set `data.time_format` (--time-format) to keep them as written."
        )
        notes.tell("buddhist_years", message, column=column)


def _refuse_days_without_year(parts: Ints, example: str, column: str) -> None:
    """`01-Dec` could be December 2001, but not where it is followed by `02-Dec` and `03-Dec`."""
    if len(parts) < 3 or parts[:, 0].max() > 31 or parts[:, 0].min() < 1:
        return
    steps = np.diff(parts[:, 1]) % 12
    month_by_month = steps.any() and np.isin(steps, (0, 1, 11)).all()
    if (steps == 0).mean() > 0.5 and (month_by_month or example[0].isdigit()):
        raise UserError(
            f"The dates in {column!r}, such as {quoted(example)}, have a day and a month but no year. Give them a "
            "format with the year in the spreadsheet, and save again. If the numbers are years, set "
            "`data.time_format` (--time-format) to a pattern such as %y-%b.",
            "data.time_format",
            (AS_PLAIN_TABLE,),
        )


def _undo_swaps(parts: Ints, is_open: Bools, texts: list[str], column: str, notes: Notes) -> None:
    """In place. A spreadsheet of another locale swaps day and month where it can, and leaves the rest as text."""
    known = _days(parts, 2000) != NO_TIME
    early = known & (parts[:, 2] <= 12)
    moved = early & (parts[:, 1] != parts[:, 2])
    if not moved.any() or not is_open[known & ~early].any():
        return
    swapped = np.where(early[:, None], parts[:, [0, 2, 1]], parts)
    start = _guess_century(parts[known, 0] % 100)
    before, after = _days(parts[known], start), _days(swapped[known], start)
    if _travel(before) == np.ptp(before):
        return
    in_order, converted = _travel(after) == np.ptp(after), (is_open != early)[known].all()
    example = quoted(texts[moved.argmax()])
    problem = f"In {column!r}, a spreadsheet seems to have swapped day and month in dates such as {example}."
    enough = moved.sum() >= _SWAPS_THAT_CONVINCE
    if (in_order and (converted or enough)) or (converted and enough and 3 * _travel(after) < _travel(before)):
        parts[:] = swapped
        notes.warn("swapped_dates", f"{problem} They were swapped back, which puts the rows in order.", column=column)
    elif converted and enough:
        advice = "The order of the rows does not settle it, so they were kept. Open the original file instead."
        notes.warn("swapped_dates", f"{problem} {advice}", column=column)


def _travel(days: Ints) -> int:
    """The days from each date to the next, in all. For dates in order, that is just their span."""
    return int(np.abs(np.diff(days)).sum())


def _days(parts: Ints, century_start: int) -> Ints:
    year, month, day = parts.T
    year = np.where(year < 100, (year - century_start) % 100 + century_start, year)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(valid, days.astype(np.int64), NO_TIME)


def _guess_century(years: Ints) -> int:
    """Keeps the years together, and out of the far future."""
    seen = np.unique(years)
    gaps = np.diff(seen, append=seen[0] + 100)
    first = int(seen[(gaps.argmax() + 1) % len(seen)] if gaps.max() > 1 else years[0])
    span = 100 - int(gaps.max())
    latest = date.today().year + _YEARS_AHEAD
    last = latest - (latest - first - span) % 100
    return min(last - span, latest - 99)


def _guess_order(parts: Ints, texts: np.ndarray, column: str, notes: Notes) -> DateOrder:
    readings: dict[DateOrder, Ints] = {}
    for order, positions in _POSITIONS.items():
        ordered = parts[:, positions]
        readings[order] = _days(ordered, _guess_century(ordered[:, 0] % 100))
    valid = {order: days != NO_TIME for order, days in readings.items()}
    most = max(mask.sum() for mask in valid.values())
    orders = [order for order in readings if valid[order].sum() == most]
    readings = {order: readings[order][valid[order]] for order in orders}
    only_day, only_month = valid["day_first"] & ~valid["month_first"], valid["month_first"] & ~valid["day_first"]
    if orders != ["year_first"] and only_day.any() and only_month.any() and not valid["year_first"].all():
        examples = f"{quoted(str(texts[only_day][0]))} and {quoted(str(texts[only_month][0]))}"
        raise _ask_order(f"{column!r} mixes day-first and month-first dates: {examples}.", ["day_first", "month_first"])
    if "year_first" in orders and len(orders) > 1:
        orders = _weigh_year_first(readings)
    if not most or all(np.array_equal(readings[orders[0]], readings[order]) for order in orders):
        return orders[0]
    best, second = sorted(orders, key=lambda order: _unevenness(readings[order]))[:2]
    even, other = _unevenness(readings[best]), _unevenness(readings[second])
    if (even == 1 and other > 1 and most > 3) or other >= _MUCH_MORE_EVEN * even:
        words = best.replace("_", " ")
        notes.tell("date_order", f"{column!r} was read {words}: only so are its dates evenly spaced.", column=column)
        return best
    example = quoted(str(texts[valid[best]][np.argmax(readings[best] != readings[second])]))
    choice = " or ".join(order.replace("_", " ") for order in orders)
    raise _ask_order(f"The dates in {column!r}, such as {example}, are ambiguous: they could be {choice}.", orders)


def _weigh_year_first(readings: dict[DateOrder, Ints]) -> list[DateOrder]:
    """A two-digit year comes first so rarely that the order of the rows must speak for it."""
    travel = {order: _travel(days) for order, days in readings.items()}
    others: list[DateOrder] = [order for order in readings if order != "year_first"]
    if len(readings["year_first"]) < 4 or 3 * travel["year_first"] > min(travel[order] for order in others):
        return others
    return [*(order for order in others if travel[order] == np.ptp(readings[order])), "year_first"]


def _unevenness(days: Ints) -> float:
    """The longest step over the shortest, in days, working days or months: whichever is the most even."""
    dates = np.unique(days).astype("M8[D]")
    counts = [dates.astype(np.int64), dates.astype("M8[M]").astype(np.int64)]
    if np.is_busday(dates).all():
        counts.append(np.busday_count(dates[0], dates))
    steps = [np.diff(count) for count in counts]
    return min((float(step.max() / step.min()) for step in steps if len(step) and step.min()), default=1.0)


def _ask_order(problem: str, orders: list[DateOrder]) -> Exception:
    return ask(problem, "date_order", {order.replace("_", " ").capitalize(): order for order in orders})

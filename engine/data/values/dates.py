"""A column's distinct written dates as days, all in one order of day, month and year."""

from datetime import date

import numpy as np

from engine.arrays import Ints
from engine.data.notes import Notes, ask, quoted
from engine.data.settings import DateOrder
from engine.data.values.calendar import take_apart

NO_TIME = np.iinfo(np.int64).min

MIXED_PERIODS = "mixed_periods"

_POSITIONS: dict[DateOrder, list[int]] = {"day_first": [2, 1, 0], "month_first": [2, 0, 1], "year_first": [0, 1, 2]}
"""Where the year, the month and the day stand."""
_YEARS_AHEAD = 10
_MUCH_MORE_EVEN = 10


def parse_dates(texts: list[str], column: str, notes: Notes) -> Ints:
    """Days since 1970, or NO_TIME. `texts` are distinct and in the file's order."""
    written = np.array([take_apart(text) or (0, 0, 0, 0, 0) for text in texts], np.int64).reshape(-1, 5)
    parts, is_open, months = written[:, :3], written[:, 3] == 1, written[:, 4]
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
    if is_open.any():
        order = notes.settings.date_order or _guess_order(parts[is_open], np.array(texts)[is_open], column, notes)
        notes.guesses["date_order"] = order
        parts[is_open] = parts[is_open][:, _POSITIONS[order]]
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


def _days(parts: Ints, century_start: int) -> Ints:
    year, month, day = parts.T
    year = np.where(year < 100, (year - century_start) % 100 + century_start, year)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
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
    travel = {order: np.abs(np.diff(days)).sum() for order, days in readings.items()}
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

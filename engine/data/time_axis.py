"""The time of each row, from the time column and its other parts."""

import re
from itertools import chain, repeat

import numpy as np
import pyarrow as pa

from engine.core.arrays import Floats, Ints
from engine.core.findings import UserError, counted
from engine.core.lengths import DAY, HOUR, MINUTE, SECOND, WEEK, shift
from engine.data.base.cells import Cells, last_filled
from engine.data.base.notes import AS_PLAIN_TABLE, Notes, ask, fix, listed, quoted
from engine.data.base.words import part_named
from engine.data.files.grid import Grid
from engine.data.table import Table
from engine.data.time_columns import part_of
from engine.data.values.calendar import month_number
from engine.data.values.counted_times import parse_counted_times, plain_numbers
from engine.data.values.dates import MIXED_PERIODS, NO_TIME
from engine.data.values.kinds import kind_of_sample
from engine.data.values.times import parse_times, with_clock
from engine.study.data import DataSettings

_UNITS = {"hour": HOUR, "minute": MINUTE, "second": SECOND}
_IN_ORDER = ("month", "day", "hour", "minute", "second")
_YEARLY = r"^\d{4}(?: ?M13| ?Q0?5| [^\d]+)?$"
_MOST_DRIFT = SECOND // 10
_FEW_ROWS = 3
_FEW_SHARE = 0.02


def take_time(grid: Grid, names: list[str], notes: Notes) -> Ints:
    """Removes the named columns, and rows without a time, from the grid. Returns the other rows' times."""
    columns = [grid.columns.pop(name) for name in names]
    anchor, cells = names[0], columns[0]
    as_number = kind_of_sample(cells.sample) == "number" and not notes.settings.time_format
    times = (parse_counted_times if as_number else parse_times)(cells, anchor, notes)
    if len(names) > 1 and cells.nulls and not all(part.nulls for part in columns[1:]):
        times = times[last_filled(cells.blank())]
        notes.tell("filled_down", f"Where {anchor!r} is empty, it was taken from the row above.", column=anchor)
    yearly = len(names) > 1 and _are_years(times)
    # Parts without a telling name follow a year as month and day, and a date as hour and minute.
    usual = chain(_IN_ORDER if yearly else _IN_ORDER[2:], repeat("second"))
    for name, part, kind in zip(names[1:], columns[1:], usual, strict=False):
        times = _with_part(times, part_of(name, part) or kind, name, part, notes, whole_year=kind == "month")
    known = times != NO_TIME
    if known.all():
        return _without_drift(times)
    _account_for(np.flatnonzero(~known), names, columns, grid, notes)
    grid.keep(known)
    return _without_drift(np.compress(known, times))


def column_times(table: Table, name: str) -> Ints:
    """Returns a column of dates, or of numbers that stand for times, in microseconds, with NO_TIME where unknown.

    Dates that can be read in several ways follow the table's `date_order`. Raises UserError if it has none.
    """
    column, notes = table.frame[name], Notes(DataSettings(path=""))
    if column.dtype.kind == "f":
        notes.guesses["time_numbers"] = "steps" if table.counts_steps else None
        return parse_counted_times(Cells((pa.array(column.to_numpy(), from_pandas=True),)), name, notes)
    cells = Cells((pa.array(column).cast(pa.string()),))
    try:
        return parse_times(cells, name, notes)
    except UserError:
        order = table.settings and table.settings.date_order
        return parse_times(cells, name, Notes(DataSettings(path="", date_order=order)))


def _without_drift(times: Ints) -> Ints:
    """A spreadsheet that adds 1/24 to the cell above starts on whole minutes, and drifts to 22:59:59.999."""
    if not (times[:: len(times) // 1000 + 1] % SECOND).any() and not times[-1] % SECOND:
        return times
    minutes = (times + MINUTE // 2) // MINUTE * MINUTE
    drifts = (times == minutes).any() and np.abs(times - minutes).max() <= _MOST_DRIFT
    return minutes if drifts and len(np.unique(minutes)) > max(2, len(np.unique(times)) / 2) else times


def _are_years(times: Ints) -> bool:
    moments = times[times != NO_TIME].astype("M8[us]")
    return bool((moments.astype("M8[Y]") == moments).all())


def _with_part(times: Ints, kind: str, name: str, cells: Cells, notes: Notes, whole_year: bool) -> Ints:
    if kind == "clock" and kind_of_sample(cells.sample) != "number":
        codes, texts = cells.coded
        return with_clock(times, pa.DictionaryArray.from_arrays(codes, texts), name, notes)
    known = times != NO_TIME
    times = np.where(known, times, 0)
    if kind in ("month", "quarter"):
        codes, texts = cells.coded
        prefix = "Q" if part_named(name) == "quarter" else ""
        months = np.array([month_number(prefix * text.isdigit() + text) or 0 for text in texts.to_pylist()])[codes]
        return np.where(known & (months > 0), shift(times, months - 1, 0), NO_TIME)
    values = plain_numbers(cells)
    known &= np.abs(values) < 1e6
    values = np.where(known, values, 0)
    if kind == "day":
        moved = times + (values.astype(np.int64) - 1) * DAY
        period = "M8[Y]" if whole_year else "M8[M]"
        known &= moved.astype("M8[us]").astype(period) == times.astype("M8[us]").astype(period)
    elif kind == "week":
        # Week 1 is the one with 4 January in it, and 1970 began on a Thursday.
        moved = (times + 6 * DAY) // WEEK * WEEK - 3 * DAY + (values.astype(np.int64) - 1) * WEEK
    else:
        micros = _clock_numbers(values, cells) if kind == "clock" else values * _UNITS[kind]
        moved = times + np.round(micros).astype(np.int64)
    return np.where(known, moved, NO_TIME)


def _clock_numbers(values: Floats, cells: Cells) -> Floats:
    """A fraction of a day, an hour, 930 or 93000."""
    digits = max(len(str(int(values.max()))), *(len(cell.partition(".")[0]) for cell in cells.sample))
    if values.max() < 1:
        return np.round(values * (DAY // SECOND)) * SECOND
    if digits <= 2 and values.max() <= 24:
        return values * HOUR
    values = values * (100 if digits <= 4 else 1)
    return values // 10_000 * HOUR + values // 100 % 100 * MINUTE + values % 100 * SECOND


def _account_for(rows: Ints, names: list[str], columns: list[Cells], grid: Grid, notes: Notes) -> None:
    def written(row: int) -> str:
        return " ".join(cells.at(row) for cells in columns).strip()

    subject, size = listed([repr(name) for name in names]), len(grid.places)
    examples = listed([quoted(text, 30) if text else "empty" for text in dict.fromkeys(map(written, rows[:3]))])
    where = f"{grid.places.name(rows)} ({examples})"
    if len(rows) == size:
        raise UserError(
            f"{subject} holds no times that can be read: {where}. Choose another column, or give a time format such as "
            "%d%m%Y. Set `data.time` (--time) or `data.time_format` (--time-format).",
            "data.time",
            (AS_PLAIN_TABLE,),
        )
    order = notes.settings.date_order
    remedies = [fix("Guess the date order again", date_order=None)] if order else []
    cause = f" when read {order.replace('_', ' ')}" if order else ""
    # Titles, totals and yearly figures (M13) are expected; many other rows mean that the times were misunderstood.
    step = len(rows) // 500 + 1
    suspects = step * sum(bool(re.search(r"\d", re.sub(_YEARLY, "", written(row)))) for row in rows[::step])
    explained = any(finding.code == MIXED_PERIODS for finding in notes.findings)
    if suspects > max(_FEW_ROWS, _FEW_SHARE * size) and notes.settings.bad_lines == "stop" and not explained:
        problem = f"{counted(len(rows), 'row')} of {size:,} have no time in {subject} that can be read{cause}: {where}."
        error = ask(problem, "bad_lines", {"Leave those rows out": "skip"})
        raise UserError(str(error), error.key, (*remedies, *error.fixes))
    notes.warn(
        "dropped_rows",
        f"Left out {counted(len(rows), 'row')} with no valid time in {subject}{cause}: {where}.",
        *remedies,
    )

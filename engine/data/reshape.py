"""Wide tables made long: a column for each time, or for each symbol."""

import re

import numpy as np

from engine.core.findings import counted
from engine.core.lengths import WEEK
from engine.data.base import words
from engine.data.base.cells import Cells
from engine.data.base.limits import check_size
from engine.data.base.names import match_name, unused_name
from engine.data.base.notes import Notes, ask, fix, listed
from engine.data.base.words import has_word, only_words, part_named
from engine.data.files.grid import Grid
from engine.data.files.header import SeriesHeader
from engine.data.symbols import asks_for_made_symbol
from engine.data.values.calendar import month_number
from engine.data.values.counted_times import plain_numbers
from engine.data.values.kinds import cell_kind, kind_of_sample
from engine.data.values.times import looks_like_time

_TICKER = (
    r"\^?(?:[A-Z]{1,5}|[A-Z]{4}\d\d?|\d{4,6})(?:[-./=:_][A-Z]{1,4}){0,2}"
    r"|[A-Z]{2,8}(?:USDT?|\.[A-Z]{1,2})|\S+(?: \w\w)? (?:Equity|Index|Curncy|Comdty|Govt|Corp)"
)
_FEWEST_STEPS = 8
_RESET: dict[str, object] = {"symbol": None, "symbol_parts": None, "types": None}


def _is_numeric(cells: Cells) -> bool:
    return kind_of_sample(cells.sample) in ("number", "missing")


def _stack(grid: Grid, groups: dict[str, dict[str, Cells]], label: str) -> str:
    """Adds the groups' columns one under another, and a column of the groups' names, whose own name is returned."""
    size, fields = len(grid.places), dict.fromkeys(field for group in groups.values() for field in group)
    check_size(size * len(groups), len(grid.columns) + len(fields), "Made long, the table")
    grid.columns = {name: Cells(cells.chunks * len(groups)) for name, cells in grid.columns.items()}
    grid.places = grid.places.tiled(len(groups))
    grid.columns[label := unused_name(label, grid.columns)] = Cells.labels(list(groups), [size] * len(groups))
    for field in fields:
        stacked = Cells.joined(group.get(field) or Cells.empty(size) for group in groups.values())
        grid.columns[unused_name(field, grid.columns)] = stacked
    return label


def stack_blocks(grid: Grid, notes: Notes, guess: bool) -> None:
    """Makes the grid long if it has symbols side by side, each with a column of its own dates."""
    settings, names = notes.settings, list(grid.columns)
    fields = [grid.series[name][1] if name in grid.series else re.sub(r"[_.]\d+$", "", name) for name in names]
    starts = [index for index, field in enumerate(fields) if field == fields[0]]
    wanted = settings.shape == "symbol_columns" or (
        not settings.shape and asks_for_made_symbol(grid, settings.symbol, guess)
    )
    width = len(names) // len(starts)
    if not wanted or len(starts) < 2 or width < 2 or starts != list(range(0, len(names), width)):
        return
    if any(kind_of_sample(grid.columns[names[start]].sample) != "date" for start in starts):
        return
    named_by_value = width == 2 and len(set(fields[1::2])) == len(starts)
    groups = {}
    for number, start in enumerate(starts, 1):
        first = names[start + 1]
        symbol = grid.series[first][0] if first in grid.series else first if named_by_value else str(number)
        own = [fields[0], "value"] if named_by_value else fields[start : start + width]
        groups[symbol] = {field: grid.columns.pop(name) for field, name in zip(own, names[start:], strict=False)}
    _stack_as_symbols(grid, groups, notes)


def _stack_as_symbols(grid: Grid, groups: dict[str, dict[str, Cells]], notes: Notes) -> None:
    grid.made_symbol = _stack(grid, groups, "symbol")
    notes.guesses["shape"] = "symbol_columns"
    message = f"The header names {counted(len(groups), 'symbol')}: {listed(list(groups))}."
    undo = fix("Keep the columns", shape="long", **_RESET)
    notes.tell("reshaped", f"{message} Each row is now one symbol at one time.", undo)


def stack_times(grid: Grid, notes: Notes, guess: bool) -> None:
    """Makes the grid long if its header holds times: years, dates, months beside years, or hours beside dates."""
    settings = notes.settings
    if settings.shape not in (None, "time_columns") or not (guess or settings.time or settings.shape):
        return
    label, names = _time_headers(grid)
    steps = _step_headers(grid, notes) if len(names) < 2 else {}
    label, names = ("time", list(steps)) if steps else (label, names)
    names = [name for name in names if _is_numeric(grid.columns[name])]
    if settings.shape is None and (len(names) < 2 or (label == "time" and _has_own_time(grid, names, settings.time))):
        return
    if not names:
        raise ask("No columns are named after times.", "shape", {"Read it as a long table": "long"})
    groups = {steps.get(name, name): {"value": grid.columns.pop(name)} for name in names}
    if steps:
        notes.guesses["time_numbers"] = "steps"
    # Beside months stand yearly totals, which would tell each month about later ones.
    totals = [
        name for name in grid.columns if label != "time" and not words.names_time(name) and name not in grid.unnamed
    ]
    if totals := [
        name for name in totals if _is_numeric(grid.columns[name]) and not has_word(name, words.SYMBOL | words.SERIES)
    ]:
        notes.warn("dropped_columns", f"Left out {listed(list(map(repr, totals)))}, which belong to no one {label}.")
        grid.columns = {name: cells for name, cells in grid.columns.items() if name not in totals}
    made = _stack(grid, groups, label)
    grid.made_time = made if label == "time" else None
    notes.guesses["shape"] = "time_columns"
    notes.tell(
        "reshaped",
        f"The table has a column for each {label}, from {names[0]!r} to {names[-1]!r}. They were stacked into 'value'.",
        fix("Keep the columns", shape="long", time=None, time_parts=None, **_RESET),
    )


def _time_headers(grid: Grid) -> tuple[str, list[str]]:
    named = [name for name in grid.columns if name not in grid.unnamed]
    dates = [name for name in named if cell_kind(name) in ("date", "number") or name[0] in "XxYyFf"]
    dates = [name for name in dates if looks_like_time(name) and not (name.isdigit() and not "17" <= name < "22")]
    if len(dates) > 1:
        return "time", dates
    months = [name for name in named if not name.isdigit() and len(words.words_of(name)) == 1 and month_number(name)]
    first = next(iter(grid.columns))
    if len(months) in (4, 12) and (first in grid.unnamed or any(part_named(name) == "year" for name in named)):
        return "month", months
    hours = [name for name in named if cell_kind(name) == "clock"]
    return ("hour", hours) if len(hours) > 3 else ("time", dates)


def _step_headers(grid: Grid, notes: Notes) -> dict[str, str]:
    """The step of each column, where names such as `d_1`, `d_2`… count the periods of one series a row.

    Features are numbered in the same way, so unless the names say what they count, the change is only offered.
    """
    by_prefix: dict[str, dict[str, str]] = {}
    for name in grid.columns:
        if name not in grid.unnamed and (match := re.fullmatch(r"(\D*)(\d{1,6})", name)):
            by_prefix.setdefault(match[1], {})[name] = match[2]
    prefix, steps = max(by_prefix.items(), key=lambda item: len(item[1]), default=("", {}))
    steps = {name: step for name, step in steps.items() if _is_numeric(grid.columns[name])}
    if notes.settings.shape:
        return steps
    others = [name for name in grid.columns if name not in steps]
    if len(steps) < _FEWEST_STEPS or (np.diff(sorted(map(int, steps.values()))) != 1).any() or not others:
        return {}
    labels = words.SYMBOL | words.SERIES | {"category", "cat", "dept", "department"}
    if only_words(prefix, words.STEPS) and all(has_word(name, labels) or name in grid.unnamed for name in others):
        return steps
    if only_words(prefix, words.STEPS) or (
        not _is_numeric(grid.columns[others[0]]) and others[0] == next(iter(grid.columns))
    ):
        first, *_, last = steps
        offer = fix("Treat each row as a series", shape="time_columns", time=None, time_parts=None, **_RESET)
        notes.tell("wide_table", f"The columns {first!r} to {last!r} were read as features, not as periods.", offer)
    return {}


def _has_own_time(grid: Grid, headers: list[str], given: str | None) -> bool:
    """Columns such as 2020 and 2030 beside a column of dates are bonds or tickers, not times."""
    others = [name for name in grid.columns if name not in headers]
    if given is not None and match_name(given, others):
        return True
    dated = (name for name in others[:1] if kind_of_sample(grid.columns[name].sample) == "date")
    return any(dated) or len(headers) < min(3, len(others)) or 4 * len(headers) < len(others)


def stack_symbols(grid: Grid, times: np.ndarray, notes: Notes, guess: bool) -> np.ndarray:
    """Makes the grid long if it has a column for each symbol. Takes the rows' times, and returns the new rows'."""
    chosen = notes.settings.shape == "symbol_columns"
    wanted = not (notes.settings.shape or grid.made_symbol) and asks_for_made_symbol(grid, notes.settings.symbol, guess)
    if "shape" in notes.guesses or not (chosen or wanted):
        return times
    numeric = [name for name, cells in grid.columns.items() if _is_numeric(cells)]
    series = grid.series or _joined_names(numeric, chosen)
    if not series and not chosen:
        one_row_a_time = len(np.unique(times[:2000])) > 0.9 * len(times[:2000])
        asked = notes.settings.symbol is not None
        has_symbol = any(has_word(name, words.SYMBOL) for name in grid.columns)
        named_so = all(_is_ticker(name) or (asked and not has_word(name, words.FIELDS)) for name in numeric)
        if has_symbol or not (one_row_a_time and named_so and len(numeric) > max(1, 0.7 * len(grid.columns))):
            return times
        if not asked and not _are_share_prices({name: grid.columns[name] for name in numeric}, times):
            offer = fix("Treat each column as a symbol", shape="symbol_columns", **_RESET)
            notes.tell("wide_table", "The columns were read as one series with several values, not as symbols.", offer)
            return times
    series = series or {name: (name, "value") for name in numeric}
    if not series:
        raise ask("There are no columns of numbers to treat as symbols.", "shape", {"Read it as a long table": "long"})
    groups: dict[str, dict[str, Cells]] = {}
    for name, (symbol, field) in series.items():
        if name in grid.columns:
            groups.setdefault(symbol, {})[field] = grid.columns.pop(name)
    _stack_as_symbols(grid, groups, notes)
    return np.tile(times, len(groups))


def _is_ticker(name: str) -> bool:
    return bool(re.fullmatch(_TICKER, name)) and (len(name) == 1 or name == "LOW" or not only_words(name, words.FIELDS))


def _joined_names(names: list[str], chosen: bool) -> SeriesHeader:
    """Names such as `AAPL_Close` or `Close.AAPL`, where every symbol has the same fields."""
    for pattern in (
        r"(?P<symbol>.+?)[_. ](?P<field>[^_.]+|(?i:adj)\w*[_. ]\w+)",
        r"(?P<field>.+)[_. ](?P<symbol>[^_ ]+)",
    ):
        found = [re.fullmatch(pattern, name) for name in names]
        series = {match[0]: (match["symbol"], match["field"]) for match in found if match}
        symbols, fields = ({pair[level] for pair in series.values()} for level in (0, 1))
        crossed = len(symbols) > 1 and len(series) == len(names) == len(symbols) * len(fields)
        known = all(has_word(field, words.FIELDS) for field in fields)
        if crossed and known and (chosen or (len(fields) > 1 and all(map(_is_ticker, symbols)))):
            return series
    return {}


def _are_share_prices(columns: dict[str, Cells], times: np.ndarray) -> bool:
    """Short names in capitals also suit factors, sensors and economic series, which belong side by side."""
    if 2 * sum(name in words.CURRENCIES for name in columns) > len(columns):
        return False
    frequent = len(times) > 1 and np.median(np.abs(np.diff(times[:2000]))) <= WEEK
    if len(columns) < (2 if frequent else 6) or all(len(name) == 1 for name in columns):
        return False
    for cells in list(columns.values())[:30]:
        values = plain_numbers(cells.head(500))
        values = values[np.isfinite(values)]
        if (values <= 0).any() or (
            len(values) > 1 and np.median(np.abs(np.diff(np.log(values)))) > (0.05 if frequent else 0.15)
        ):
            return False
    return True

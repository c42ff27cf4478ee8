"""Which columns hold the symbol, and each row's symbol."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Bools, Ints
from engine.core.findings import counted
from engine.data.base import words
from engine.data.base.cells import Cells, spread
from engine.data.base.names import column_label, find_name, folded, match_name
from engine.data.base.notes import Notes, fix, listed
from engine.data.base.words import has_word, names_time, only_words
from engine.data.column_types import categorical
from engine.data.files.grid import Grid
from engine.data.values.kinds import kind_of_sample

NO_SYMBOL = "(blank)"
PART_SEPARATOR = " / "

_ROWS_JUDGED = 20_000
_COLUMNS_JUDGED = 60
_MOST_COMBINED = 8
_FEW_REPEATS = 0.05


def asks_for_made_symbol(grid: Grid, name: str | None, guess: bool) -> bool:
    """Whether the symbol is left to be found, rather than being a column that the file has or none at all."""
    return guess if name is None else match_name(name, grid.columns) is None and only_words(name, words.SYMBOL)


def choose_symbol(grid: Grid, times: Ints | None, notes: Notes, guess: bool) -> list[str]:
    """Returns the names of the symbol column and its other parts, or none for one series."""
    name, parts = notes.settings.symbol, notes.settings.symbol_parts or ()
    names = []
    if asks_for_made_symbol(grid, name, guess):
        made = [grid.made_symbol] if grid.made_symbol else []
        if times is None:
            names = made
        elif name is None or made or name.lower() == "symbol":
            names = guess_symbol(grid, times, [], made)[0]
    if name is not None and not names:
        names = [find_name(name, grid.columns, "data.symbol")]
    if not names or notes.settings.symbol_parts is None:
        return names
    return list(dict.fromkeys([names[0], *(find_name(part, grid.columns, "data.symbol_parts") for part in parts)]))


def _rank(name: str) -> int:
    """How surely the name means a symbol: 0 for surely, 3 for not at all."""
    if only_words(name, words.SYMBOL):
        return 0
    if has_word(name, words.SYMBOL):
        return 1
    return 2 if has_word(name, words.SERIES) else 3


def guess_symbol(
    grid: Grid, times: Ints, taken: list[str], required: list[str] | None = None
) -> tuple[list[str], bool]:
    """Returns the columns that best tell apart the rows of one time, and whether they nearly always do."""
    required = required or []
    names = [name for name in list(grid.columns)[:_COLUMNS_JUDGED] if name not in taken and name not in required]
    names = sorted((name for name in names if _may_be_symbol(name, grid.columns[name])), key=_rank)
    if required and not names:
        return required, True
    rows = _rows_of_some_times(times)
    ticks = pd.factorize(times[rows])[0]
    codes = {name: grid.columns[name].kept(rows).coded[0] for name in (*required, *names)}
    for name in names:
        if _is_merged_cells(grid.columns[name]):
            codes[name] = grid.columns[name].filled_down()[0][rows]

    def series_of(columns: list[str]) -> Ints:
        series = np.zeros(len(ticks), np.int64)
        for column in columns:
            series = pd.factorize(series * (int(codes[column].max()) + 1) + codes[column])[0]
        return series

    def repeats(series: Ints) -> float:
        return 1 - len(pd.unique(series * len(ticks) + ticks)) / len(ticks)

    def is_panel(columns: list[str]) -> bool:
        """A few long series, not an identifier for each row or a measurement that happens to differ."""
        series = series_of(columns)
        count, rank = series.max() + 1, max(map(_rank, columns))
        numeric = any(kind_of_sample(grid.columns[column].sample) == "number" for column in columns)
        least_filled = 0 if rank < 2 else 0.8 if numeric and rank == 3 else 0.15
        filled = len(ticks) / (count * (ticks.max() + 1))
        return bool(repeats(series) <= left / 10 and filled >= least_filled and (rank == 0 or len(ticks) >= 2 * count))

    left = repeats(series_of(required))
    sure = [name for name in names if _rank(name) == 0 and not required]
    if left < _FEW_REPEATS:
        # The rows hardly need telling apart, so only a column that says so is the symbol.
        named = [name for name in names if not required and _says_symbol(grid, name, codes[name])]
        return required + named[:1], True
    for size in (1, 2, 3):
        for columns in combinations(names if size == 1 else names[:_MOST_COMBINED], size):
            if is_panel([*required, *columns]):
                return [*required, *columns], True
    return required + sure[:1], False


def _may_be_symbol(name: str, cells: Cells) -> bool:
    kind = kind_of_sample(cells.sample)
    if _rank(name) == 0:
        return bool(cells.sample)
    if kind == "number":
        return not names_time(name) and not has_word(name, words.FIELDS) and all(map(str.isalnum, cells.sample))
    return kind == "text" and not names_time(name)


def _says_symbol(grid: Grid, name: str, codes: np.ndarray) -> bool:
    distinct = len(pd.unique(codes))
    tickers = all(re.fullmatch(r"[A-Z][A-Z0-9./_-]{0,11}", cell) for cell in grid.columns[name].sample)
    leading = name in grid.unnamed and name == column_label(0)
    likely = _rank(name) == 0 or (tickers and (leading or only_words(name, words.ASSETS)))
    if likely and not has_word(name, frozenset({"code"})):
        return distinct == 1 or 2 * distinct <= len(codes)
    return _rank(name) <= 1 and distinct == 1


def _rows_of_some_times(times: Ints) -> Bools:
    """All the rows of a spread of times, which is enough to see what repeats."""
    if len(times) <= _ROWS_JUDGED:
        return np.ones(len(times), bool)
    rows_a_time = int(np.count_nonzero(times == times[len(times) // 2]))
    chosen = spread(len(times), max(20, _ROWS_JUDGED // rows_a_time))
    if (times[1:] > times[:-1]).all() or (times[1:] < times[:-1]).all():
        rows = np.zeros(len(times), bool)
        rows[chosen] = True
        return rows
    return np.asarray(pc.is_in(pa.array(times), pa.array(times[chosen])))


def _is_merged_cells(cells: Cells) -> bool:
    """Whether each label stands once, at the top of its rows."""
    if 2 * cells.nulls < len(cells) or not cells.at(0):
        return False
    return len(cells.coded[1]) - 1 == len(cells) - cells.nulls


def take_symbol(grid: Grid, names: list[str], notes: Notes) -> pd.Categorical:
    """Removes the named columns from the grid, and returns each row's symbol."""
    parts = [_labels(grid, name, notes) for name in names]
    codes, texts = parts[0]
    for more_codes, more_texts in parts[1:]:
        codes, pairs = pd.factorize(codes.astype(np.int64) * len(more_texts) + more_codes)
        first, second = np.divmod(pairs, len(more_texts))
        texts = pc.binary_join_element_wise(texts.take(first), more_texts.take(second), PART_SEPARATOR)
    if renamed := notes.settings.rename_symbols:
        texts = pa.array([renamed.get(text, text) for text in texts.to_pylist()])
    symbols = categorical(codes, texts)
    _note_respellings(symbols, grid, notes)
    return symbols


def _note_respellings(symbols: pd.Categorical, grid: Grid, notes: Notes) -> None:
    """They are not merged unasked, since letter case does tell some securities apart."""
    names = symbols.categories.tolist()
    usual: dict[str, int] = {}
    others = {}
    for code in np.argsort(-np.bincount(symbols.codes), kind="stable").tolist():
        if (first := usual.setdefault(folded(names[code]).rstrip(".\0"), code)) != code:
            others[code] = first
    if others:
        pairs = {names[code]: names[first] for code, first in others.items()}
        where = grid.places.name(np.flatnonzero(np.isin(symbols.codes, list(others))))
        examples = listed([f"{other!r} like {name!r}" for other, name in pairs.items()])
        message = f"Some symbols are spelt nearly alike but were kept apart: {examples}, at {where}."
        notes.warn(
            "similar_symbols", message, fix("Treat them as one", rename_symbols=notes.settings.rename_symbols | pairs)
        )


def _labels(grid: Grid, name: str, notes: Notes) -> tuple[np.ndarray, pa.Array]:
    cells = grid.columns.pop(name)
    if _is_merged_cells(cells):
        notes.tell("filled_down", f"Where {name!r} is empty, it was taken from the row above.", column=name)
        return cells.filled_down()
    codes, texts = cells.coded
    if len(blank := np.flatnonzero(cells.blank())):
        message = f"{name!r} is empty in {counted(len(blank), 'row')}, at {grid.places.name(blank)}."
        notes.warn("blank_symbol", f"{message} They form the symbol {NO_SYMBOL}.", column=name)
    return codes, pc.if_else(pc.equal(texts, ""), NO_SYMBOL, texts)

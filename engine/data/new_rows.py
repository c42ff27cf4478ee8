"""Reads a file of new rows as a study read its own data, and keeps every cell as it was written."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.arrays import Ints, offsets
from engine.core.findings import Finding, UserError
from engine.core.lengths import Length, Span
from engine.core.progress import Progress
from engine.data.base.names import match_name
from engine.data.base.notes import Notes, listed
from engine.data.build import build_table
from engine.data.files.grid import Grid
from engine.data.reader import long_grid, reading_of
from engine.data.reading import Reading
from engine.data.roles import is_text
from engine.data.table import Table
from engine.study.data import DataSettings

_LAYOUT = dict.fromkeys(("member", "sheet", "encoding", "separator", "header_line"))


@dataclass(frozen=True, eq=False)
class NewRows:
    path: Path
    written: dict[str, pa.ChunkedArray]
    """The file's own columns, in its order. A file with a column for each symbol is made long first."""
    table: Table
    """Its columns that the study reads, under the study's names, with any joined ones."""
    row_of_line: Ints
    """For each line of `written`, the row of `table` that stands for it, or -1."""
    findings: tuple[Finding, ...]


def read_new_rows(path: Path, like: Table, needed: Collection[str], progress: Progress) -> NewRows:
    """Reads `path` with the roles and types of the table `like`. Raises a UserError that names any missing column.

    `needed` names the columns of `like` that must be there, in the file or in a joined one.
    """
    assert like.settings
    own = like.settings.model_copy(update={"path": str(path), "more_paths": (), "last_line": 0, "drop_symbols": ()})
    try:
        return _read(own.model_copy(update=_LAYOUT), like, needed, progress)
    except UserError as error:
        # The layout is guessed afresh at first, since the file may come from another program.
        try:
            return _read(own, like, needed, progress)
        except UserError:
            raise UserError(str(error)) from error


def _read(settings: DataSettings, like: Table, needed: Collection[str], progress: Progress) -> NewRows:
    assert like.settings
    path, notes = Path(settings.path), Notes(settings.model_copy(update={"types": {"*": "text"}}))
    grid = long_grid(notes, progress, guess=False)
    cells, lines, is_long = dict(grid.columns), grid.places.lines, settings.shape in (None, "long")
    joins = tuple(join for join, match in zip(settings.joins, like.joins, strict=True) if {*match.columns} & {*needed})
    required = [name for name in needed if name not in like.joined_columns]
    if is_long:
        keys = [settings.time, *(settings.time_parts or ())] if settings.time else []
        # Several files that were read together are told apart by their names, which are no column.
        has_symbols = len(like.symbols) > 1 and not (like.places and like.places.files)
        _require(path, grid, [*keys, *settings.symbol_columns * has_symbols, *required])
    # A series' history and a join's key may lie in columns that no feature names.
    wanted = like.own_columns if like.is_series or joins else required
    types = {name: "text" if is_text(like, name) else "number" for name in wanted}
    grid = _under_names(grid, like.own_columns)
    skipped = dict.fromkeys(grid.columns if is_long else (), "skip")
    notes.settings = settings.model_copy(update={"types": skipped | types, "bad_lines": "skip", "joins": joins})
    if notes.guesses.get("separator", settings.separator) != like.settings.separator:
        notes.settings = notes.settings.model_copy(update={"decimal": None})
    if is_long and not any(match_name(name, grid.columns) for name in settings.symbol_columns):
        notes.settings = notes.settings.model_copy(update={"symbol": None, "symbol_parts": None})
    notes.preview.names = [*notes.preview.names, ""]  # One column of text is enough here.
    reading = reading_of(grid, notes, progress, guess=False)
    _require(path, reading.frame, required)
    duplicates = "last" if settings.duplicates == "stop" else settings.duplicates
    reading = replace(reading, settings=reading.settings.model_copy(update={"duplicates": duplicates}))
    if reading.symbol is None and like.symbols != ("",):
        # A file of one series need not name it: it is the training data's only one, or is named by its file.
        name = like.symbols[0] if len(like.symbols) == 1 else path.name.removesuffix(".gz").rpartition(".")[0]
        reading = replace(reading, symbol=pd.Categorical.from_codes(np.zeros(len(reading.places), np.int8), [name]))
    table = build_table(reading, progress, like.dated_cases)
    rows = _rows_of(reading, table)
    notable = (each for each in table.findings if each.severity != "info" or each.code == "skipped_lines")
    findings = tuple(each for each in notable if each.code != "no_numbers")
    if not is_long:
        return NewRows(path, _long_form(reading), table, rows, findings)
    if len(rows) < len(lines):
        kept, rows = rows, np.full(len(lines), -1)
        rows[np.searchsorted(lines, reading.places.lines)] = kept
    return NewRows(path, {name: each.text() for name, each in cells.items()}, table, rows, findings)


def _require(path: Path, found: Grid | pd.DataFrame, names: list[str]) -> None:
    if missing := [repr(name) for name in names if match_name(name, list(found.columns)) is None]:
        columns = f"the column{'s' * (len(missing) > 1)} {listed(missing, most=20)}"
        raise UserError(f"{path.name} lacks {columns}, which the model needs.")


def _under_names(grid: Grid, names: list[str]) -> Grid:
    spelling = {match_name(name, grid.columns): name for name in names}
    return replace(grid, columns={spelling.get(name, name): cells for name, cells in grid.columns.items()})


def _rows_of(reading: Reading, table: Table) -> Ints:
    """In a series, rows that share a time, or that were gathered into one period, have the same row of the table."""
    if not table.is_series or reading.time is None:
        return table.rows_in_file_order()
    symbols = np.zeros(len(reading.time), np.int64)
    if reading.symbol is not None:
        symbols = pd.Index(table.symbols).get_indexer(reading.symbol.categories)[reading.symbol.codes]
    rows = table.first_row_from(symbols, reading.time + 1) - 1
    period = Length.parse(reading.settings.every).span if reading.settings.every else Span(micros=1)
    inside = (symbols >= 0) & (rows >= table.bounds[symbols]) & (reading.time < table.moved(table.times[rows], period))
    return np.where(inside, rows, -1)


def _long_form(reading: Reading) -> dict[str, pa.ChunkedArray]:
    keys: dict[str, object] = {} if reading.symbol is None else {"symbol": reading.symbol}
    if reading.time is not None:
        keys["time"] = pd.Series(reading.time.view("M8[us]")).astype(str)
    table = pa.Table.from_pandas(pd.concat([pd.DataFrame(keys), reading.frame], axis=1), preserve_index=False)
    return {name: column.cast(pa.string()) for name, column in zip(table.column_names, table.columns, strict=True)}


def with_new_rows(old: Table, new: Table) -> tuple[Table, Ints]:
    """Gives one table of both, and where each new row stands in it. Symbols that are new come last.

    In a series, a new row takes the place of an old one at the same time, but for the columns that it lacks.
    """
    known = set(old.symbols)
    symbols = (*old.symbols, *(name for name in new.symbols if name not in known))
    new_symbols = pd.Index(symbols).get_indexer(new.symbols)[new.symbol_of_row]
    replaced, kept = np.full(len(new), -1), np.ones(len(old) + 1, dtype=bool)
    if old.is_series:
        replaced = old.row_at(new_symbols, new.times)
        kept[replaced] = False
    old_rows = np.flatnonzero(kept[:-1])
    symbol = np.concatenate([old.symbol_of_row[old_rows], new_symbols])
    time = None if old.time is None else np.concatenate([old.time[old_rows], new.times])
    order = np.argsort(symbol, kind="stable") if time is None else np.lexsort((time, symbol))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    in_order = bool((order[1:] > order[:-1]).all())
    columns = {}
    for name, column in old.file_frame.items():
        before = column.array
        after = new.frame[name].array if name in new.frame else before.take(replaced, allow_fill=True)
        if column.dtype == "category":
            names = before.categories.union(after.categories)
            codes = np.concatenate([before.set_categories(names).codes[old_rows], after.set_categories(names).codes])
            columns[name] = pd.Categorical.from_codes(codes if in_order else codes[order], names, validate=False)
        else:
            values = np.concatenate([before.to_numpy()[old_rows], after.to_numpy()])
            columns[name] = values if in_order else values[order]
    numbers = np.concatenate([old.row_numbers[old_rows], new.row_numbers + old.row_numbers.max()])
    table = Table(
        frame=pd.DataFrame(columns, copy=False),
        time=None if time is None else time[order],
        symbols=symbols,
        bounds=offsets(np.bincount(symbol, minlength=len(symbols))),
        row_numbers=numbers[order],
        dated_cases=old.dated_cases,
        step_unit=old.step_unit,
        joins=old.joins,
    )
    return table, places[len(old_rows) :]

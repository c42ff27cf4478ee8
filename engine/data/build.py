"""From a Reading to a Table: rows sorted by symbol and time, each symbol-time once."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Ints, offsets
from engine.core.fields import to_micros
from engine.core.findings import Finding, UserError, counted
from engine.core.lengths import time_text
from engine.core.progress import Progress
from engine.core.threads import in_parallel
from engine.data.base.names import find_name, folded, match_name
from engine.data.base.notes import fix, listed
from engine.data.duplicates import Duplicates
from engine.data.joins import with_join
from engine.data.periods import daily_sums, gathered, sum_fixes
from engine.data.reading import Reading
from engine.data.table import Table
from engine.study.data import MissingCell, StockSplit

_SORTED, _MERGED = 0.3, 0.4


def sorted_rows(reading: Reading) -> Ints:
    """Returns the reading's row indices, sorted by symbol and time. Rows that tie stay in the file's order."""
    return _sorted(reading)[0]


def _sorted(reading: Reading) -> tuple[Ints, Bools]:
    """Returns the sorted rows, and whether each has the symbol and time of the one before."""
    time, size = reading.time, len(reading.places)
    rows, same_symbol = np.arange(size), np.ones(size - 1, bool)
    if reading.symbol is not None:
        rows = np.argsort(reading.symbol.codes, kind="stable")
        same_symbol[np.cumsum(np.bincount(reading.symbol.codes))[:-1] - 1] = False
    if time is None:
        return rows, np.zeros(size, bool)
    # Nearly every file has each symbol in order of time already, which saves the far slower sort by time.
    times = time if reading.symbol is None else time[rows]
    if ((times[1:] < times[:-1]) & same_symbol).any():
        rows = np.argsort(time, kind="stable")
        rows = rows if reading.symbol is None else rows[np.argsort(reading.symbol.codes[rows], kind="stable")]
        times = time[rows]
    return rows, np.append(False, (times[1:] == times[:-1]) & same_symbol)


def build_table(reading: Reading, progress: Progress | None = None, dated_cases: bool | None = False) -> Table:
    """Sorts and merges a reading's rows into a table, and applies the settings of `AFTER_READING`. Raises UserError.

    With `dated_cases`, rows that share a time are all kept, unless they are to be gathered into periods. With None,
    they are kept where differing rows at one time are the rule, and the settings do not say how to merge them.
    """
    progress, settings = progress or Progress(), reading.settings
    if reading.time is not None and settings.gathers_rows:
        table = _sorted_table(gathered(reading), progress, dated_cases=False)
        table = replace(table, source_sums=daily_sums(reading.time, reading.frame))
    else:
        table = _sorted_table(reading, progress, reading.time is not None and dated_cases)
    for index in range(len(settings.joins)):
        table = with_join(table, settings, index, partial(build_table, progress=progress), progress)
    return _without_cells(table, settings.missing_cells) if table.is_series and settings.missing_cells else table


def _sorted_table(reading: Reading, progress: Progress, dated_cases: bool | None) -> Table:
    """It shares any of the reading's columns that are in order already."""
    progress.report(0, "Sorting the rows")
    settings, findings = reading.settings, list(reading.findings)
    symbols = [""] if reading.symbol is None else list(reading.symbol.categories)
    codes = np.zeros(len(reading.places), np.int8) if reading.symbol is None else reading.symbol.codes
    rows, again = _sorted(reading)
    if dropped := [symbol for symbol in symbols if symbol in settings.drop_symbols]:
        undo = fix("Bring them back", drop_symbols=())
        if len(dropped) == len(symbols):
            raise UserError("`data.drop_symbols` leaves out every symbol.", "data.drop_symbols", (undo,))
        kept = ~np.isin(symbols, dropped)[codes[rows]]
        rows, again = rows[kept], again[kept]
        message = f"Left out {counted(len(dropped), 'symbol')}, as the study asks: {listed(dropped)}."
        findings.append(Finding("dropped_symbols", "info", message, fixes=(undo,)))
    progress.report(_SORTED, "Looking for repeated times")
    repeats = Duplicates(reading, rows, again) if again.any() else None
    if dated_cases is None:
        dated_cases = bool(repeats and settings.duplicates == "stop" and repeats.are_the_rule)
    shared, repeats = (repeats, None) if dated_cases else (None, repeats)
    if repeats:
        findings += repeats.findings()
        rows = repeats.kept_rows()
    order = _Order(rows, len(codes))
    time = None if reading.time is None else order.of(reading.time)
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    for values, column in in_parallel(
        partial(_column, order, repeats), (values for _, values in reading.frame.items())
    ):
        progress.report(_MERGED + (1 - _MERGED) * len(columns) / reading.frame.shape[1], "Sorting the columns")
        columns[values.name] = column
    sizes = np.bincount(order.of(codes), minlength=len(symbols))
    symbols, bounds = [symbol for symbol in symbols if symbol not in dropped], offsets(sizes[sizes > 0])
    if time is not None:
        splits = [split for split in settings.stock_splits if split.symbol in symbols]
        _adjust(columns, splits, time, dict(zip(symbols, map(slice, bounds, bounds[1:]), strict=True)))
        findings += [_adjusted(split, settings.stock_splits) for split in splits]
    table = Table(
        frame=pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), copy=False),
        time=time,
        symbols=tuple(symbols),
        bounds=bounds,
        row_numbers=rows + 1,
        findings=tuple(findings),
        places=reading.places,
        merged_rows=np.cumsum(~repeats.again)[repeats.again] - 1 if repeats else np.arange(0),
        dated_cases=dated_cases,
        step_unit=reading.step_unit,
        settings=settings,
    )
    return replace(table, findings=(*findings, shared.kept_finding(sum_fixes(table)))) if shared else table


def _without_cells(table: Table, cells: tuple[MissingCell, ...]) -> Table:
    """Cells that the table does not have, perhaps since their symbol was left out, are passed over."""
    symbols = {name: symbol for symbol, name in enumerate(table.symbols)}
    blanked: dict[str, list[int]] = {}
    for cell in cells:
        name, symbol = match_name(cell.column, table.frame.columns), symbols.get(cell.symbol)
        if name is not None and symbol is not None:
            start, stop = table.bounds[symbol : symbol + 2]
            row = start + np.searchsorted(table.times[start:stop], time := to_micros(cell.time))
            if row < stop and table.times[row] == time:
                blanked.setdefault(name, []).append(row)
    frame, findings = table.frame.copy(deep=False), []
    for name, rows in blanked.items():
        frame[name] = frame[name].mask(frame.index.isin(rows))
        message = f"{name!r} is treated as missing at {table.place(np.array(rows))}, as the study asks."
        undo = fix("Undo", missing_cells=tuple(cell for cell in cells if folded(cell.column) != folded(name)))
        findings.append(Finding("missing_cells", "info", message, column=name, fixes=(undo,)))
    return replace(table, frame=frame, findings=(*table.findings, *findings))


def in_file_order(table: Table, like: Reading) -> Reading:
    """Undoes `build_table`, where that left out, merged and adjusted nothing. `like` gives all but the rows."""
    assert table.places
    order = _Order(table.rows_in_file_order(), len(table))
    columns = {name: _column(order, None, values) for name, values in table.frame.items()}
    symbols = None if like.symbol is None else like.symbol.dtype
    return replace(
        like,
        frame=pd.DataFrame(columns, index=table.frame.index, copy=False),
        time=None if table.time is None else order.of(table.time),
        symbol=symbols and pd.Categorical.from_codes(order.of(table.symbol_of_row), dtype=symbols),
        places=table.places,
    )


class _Order:
    """Puts a column's values into the order of `rows`."""

    def __init__(self, rows: Ints, size: int) -> None:
        self.rows = rows
        self.unchanged = len(rows) == size and bool((rows[1:] > rows[:-1]).all())
        if not self.unchanged:
            # Rows that are left out all go to a spare place at the end.
            self._places = np.full(size, len(rows))
            self._places[rows] = np.arange(len(rows))

    def of(self, values: np.ndarray) -> np.ndarray:
        if self.unchanged:
            return values
        # Where symbols take turns, reading straight through keeps to the cache, and picking rows does not.
        ordered = np.empty(len(self.rows) + 1, values.dtype)
        ordered[self._places] = values
        return ordered[:-1]


def _column(order: _Order, repeats: Duplicates | None, values: pd.Series) -> np.ndarray | pd.Categorical:
    if values.dtype.kind != "f":
        return values.array if order.unchanged else values.array.take(order.rows).remove_unused_categories()
    if repeats and repeats.reading.settings.duplicates == "mean":
        return repeats.means(values.to_numpy())
    return order.of(values.to_numpy())


def _adjust(columns: dict[str, np.ndarray], splits: list[StockSplit], time: Ints, rows_of: dict[str, slice]) -> None:
    copied = set()
    for split in splits:
        rows = rows_of[split.symbol]
        earlier = slice(rows.start, rows.start + np.searchsorted(time[rows], to_micros(split.time)))
        for given in (*split.prices, *split.volumes):
            numeric = (name for name, values in columns.items() if isinstance(values, np.ndarray))
            name = find_name(given, numeric, "data.stock_splits", "numeric column")
            if name not in copied:
                columns[name] = columns[name].copy()
                copied.add(name)
            columns[name][earlier] /= split.ratio if given in split.prices else 1 / split.ratio


def _adjusted(split: StockSplit, splits: tuple[StockSplit, ...]) -> Finding:
    message = (
        f"{listed(list(split.prices))}{' of ' + split.symbol if split.symbol else ''} before "
        f"{time_text(to_micros(split.time))} was divided by {split.ratio:.4g}, for a stock split."
    )
    undo = fix("Undo", stock_splits=tuple(other for other in splits if other is not split))
    return Finding("adjusted_split", "info", message, split.symbol, fixes=(undo,))

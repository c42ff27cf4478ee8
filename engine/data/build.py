"""From a Reading to a Table: rows sorted by symbol and time, each symbol-time once."""

import numpy as np
import pandas as pd

from engine.arrays import Ints, offsets
from engine.data.duplicates import Repeats, find_repeats
from engine.data.names import find_name
from engine.data.notes import fix, listed
from engine.data.reading import Reading
from engine.data.settings import StockSplit
from engine.data.table import Table
from engine.findings import Finding, UserError, counted
from engine.lengths import time_text
from engine.settings import to_micros
from engine.watch import Watch

_SORTED, _MERGED = 0.3, 0.4


def sorted_rows(reading: Reading) -> Ints:
    """By symbol and time; rows that tie stay in the file's order."""
    time = reading.time
    if reading.symbol is None:
        return np.arange(len(reading.places)) if time is None else np.argsort(time, kind="stable")
    codes = reading.symbol.codes
    rows = np.argsort(codes, kind="stable")
    # Nearly every file has each symbol in order of time already, which saves the far slower sort by time.
    if time is None or ((np.diff(time[rows]) >= 0) | (np.diff(codes[rows]) != 0)).all():
        return rows
    rows = np.argsort(time, kind="stable")
    return rows[np.argsort(codes[rows], kind="stable")]


def build_table(reading: Reading, watch: Watch | None = None) -> Table:
    """Shares the reading's columns where they are in order already."""
    watch = watch or Watch()
    watch.report(0, "Sorting the rows")
    settings, findings = reading.settings, list(reading.findings)
    symbols = [""] if reading.symbol is None else list(reading.symbol.categories)
    codes = np.zeros(len(reading.places), np.int8) if reading.symbol is None else reading.symbol.codes
    rows = sorted_rows(reading)
    if dropped := [symbol for symbol in symbols if symbol in settings.drop_symbols]:
        undo = fix("Bring them back", drop_symbols=())
        if len(dropped) == len(symbols):
            raise UserError("`data.drop_symbols` leaves out every symbol.", "data.drop_symbols", (undo,))
        rows = rows[~np.isin(symbols, dropped)[codes[rows]]]
        message = f"Left out {counted(len(dropped), 'symbol')}, as the study asks: {listed(dropped)}."
        findings.append(Finding("dropped_symbols", "info", message, fixes=(undo,)))
    watch.report(_SORTED, "Looking for repeated times")
    repeats = find_repeats(reading, rows, codes)
    if repeats:
        findings += repeats.findings()
        rows = repeats.kept_rows()
    in_order = len(rows) == len(codes) and bool((np.diff(rows) == 1).all())
    time = reading.time if in_order or reading.time is None else reading.time[rows]
    columns = {}
    for index, (name, values) in enumerate(reading.frame.items()):
        watch.report(_MERGED + (1 - _MERGED) * index / reading.frame.shape[1], "Sorting the columns")
        columns[name] = _column(values, None if in_order else rows, repeats)
    sizes = np.bincount(codes[rows], minlength=len(symbols))
    symbols, bounds = [symbol for symbol in symbols if symbol not in dropped], offsets(sizes[sizes > 0])
    if time is not None:
        splits = [split for split in settings.stock_splits if split.symbol in symbols]
        _adjust(columns, splits, time, dict(zip(symbols, map(slice, bounds, bounds[1:]), strict=True)))
        findings += [_adjusted(split, settings.stock_splits) for split in splits]
    return Table(
        frame=pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), copy=False),
        time=time,
        symbols=tuple(symbols),
        bounds=bounds,
        row_numbers=rows + 1,
        findings=tuple(findings),
        places=reading.places,
        merged_rows=np.cumsum(~repeats.again)[repeats.again] - 1 if repeats else np.arange(0),
    )


def _column(values: pd.Series, rows: Ints | None, repeats: Repeats | None) -> np.ndarray | pd.Categorical:
    if values.dtype.kind != "f":
        return values.array if rows is None else values.array.take(rows).remove_unused_categories()
    numbers: np.ndarray = values.to_numpy()
    if repeats and repeats.reading.settings.duplicates == "mean":
        return repeats.means(numbers)
    return numbers if rows is None else numbers[rows]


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

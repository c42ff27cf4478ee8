"""From a file to a Reading."""

from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.data.base.notes import Notes, fix
from engine.data.column_types import type_columns
from engine.data.files.grid import Grid
from engine.data.files.load import load_grid
from engine.data.reading import Reading, ReadingError
from engine.data.reshape import stack_blocks, stack_symbols, stack_times
from engine.data.symbols import choose_symbol, take_symbol
from engine.data.time_axis import take_time
from engine.data.time_columns import choose_time
from engine.study.data import DataSettings

_LOADED, _KEYED = 0.7, 0.8


def read(settings: DataSettings, progress: Progress | None = None, guess_roles: bool = False) -> Reading:
    """Reads the file that the settings name, and guesses what they leave out. Raises UserError.

    The time and symbol columns are guessed only with `guess_roles`.
    """
    notes, progress = Notes(settings), progress or Progress()
    try:
        return reading_of(long_grid(notes, progress, guess_roles), notes, progress, guess_roles)
    except UserError as error:
        raise ReadingError(error, notes) from error
    except MemoryError as error:
        raise UserError(f"There is not enough memory to read {settings.path}.", "data.path") from error


def long_grid(notes: Notes, progress: Progress, guess: bool) -> Grid:
    """Loads the files of `notes.settings` as untyped columns, with any times across the top stacked."""
    doing = f"Reading {Path(notes.settings.path).name}"
    grid = load_grid(notes, lambda share: progress.report(_LOADED * share, doing))
    notes.preview.names = list(grid.columns)
    stack_blocks(grid, notes, guess)
    stack_times(grid, notes, guess)
    notes.preview.names = list(grid.columns)
    return grid


def reading_of(grid: Grid, notes: Notes, progress: Progress, guess: bool) -> Reading:
    """Empties a grid into a reading, with its time, its symbol and a type for each other column."""
    progress.report(_LOADED, "Reading the times")
    time = None
    if names := choose_time(grid, notes, guess or grid.made_time is not None):
        notes.guesses |= {"time": names[0], "time_parts": tuple(names[1:])}
        time = stack_symbols(grid, take_time(grid, names, notes), notes, guess)
        notes.preview.names = [*names, *grid.columns] if grid.made_symbol else notes.preview.names

    progress.report(_KEYED, "Reading the symbols")
    symbol = None
    stacked = notes.guesses.setdefault("shape", notes.settings.shape or "long") == "symbol_columns"
    if names := choose_symbol(grid, time, notes, guess or stacked):
        notes.guesses |= {"symbol": names[0], "symbol_parts": tuple(names[1:])}
        symbol = take_symbol(grid, names, notes)
    if grid.made_symbol:
        grid.columns.pop(grid.made_symbol, None)

    frame = type_columns(
        grid, notes, lambda share: progress.report(_KEYED + (1 - _KEYED) * share, "Reading the values")
    )
    if time is None and symbol is None and notes.settings.last_line is None and _ends_in_totals(frame):
        message = f"Left out {grid.places.name(len(frame) - 1)}, which holds the totals of the rows above it."
        notes.warn("dropped_rows", message, fix("Keep it", last_line=0))
        frame, grid.places = frame.iloc[:-1], grid.places[np.arange(len(frame) - 1)]
    if not any(dtype.kind == "f" for dtype in frame.dtypes):
        problem = "The file has no numeric column"
        if len(notes.preview.names) == 1:
            raise UserError(
                f"{problem}: it was read as the one column {notes.preview.names[0][:60]!r}.", "data.separator"
            )
        notes.warn("no_numbers", f"{problem}.")
    noted = tuple(notes.findings), notes.preview, notes.step_unit, notes.percentages
    return Reading(notes.resolved, frame, time, symbol, grid.places, *noted)


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Totals without a label, or with one that is not known."""
    last = {name: value for name, value in frame.select_dtypes(float).iloc[-1].items() if value and np.isfinite(value)}
    unlabelled = frame.select_dtypes("category").iloc[-1].isna().any()
    if len(frame) < (3 if unlabelled else 6) or len(last) < (1 if unlabelled else 2):
        return False
    return all(np.isclose(frame[name].iloc[:-1].sum(), value, rtol=1e-6, atol=0) for name, value in last.items())

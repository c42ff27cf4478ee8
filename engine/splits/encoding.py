"""Turns a table's columns into numbers on one scale, so that rows can be compared."""

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.data.roles import is_identifier, is_text
from engine.data.table import Table, column_values

MOST_LEVELS = 10
"""A column with no more values than this is coarse: a category, a flag or a grade."""
EXAMINED_ROWS = 20_000
_MOST_COLUMNS, _FEWEST_COARSE_COLUMNS = 100, 6


def describing_columns(table: Table, target: str) -> tuple[str, ...]:
    """Returns the columns that describe a row. A category of many values is left out: it would pass for a subject."""
    names = [
        name
        for name, column in table.file_frame.items()
        if name != target
        and not (is_text(table, name) and len(column.cat.categories) > MOST_LEVELS)
        and not is_identifier(table, name)
    ]
    return tuple(sorted(names, key=str.casefold)[:_MOST_COLUMNS])


def encoded(table: Table, columns: tuple[str, ...], rows: Ints) -> Floats:
    """Returns these rows with a column for each number and each common category. Each name has a variance of 1."""
    return np.column_stack([_standardised(table, name, rows) for name in columns])


def points_of(table: Table, columns: tuple[str, ...], rows: Ints) -> Floats:
    """Returns the rows as points. Rows clump by any coarse column, so those count only where there is little else."""
    sample = rows[:: len(rows) // EXAMINED_ROWS + 1]
    varied = [name for name in columns if len(np.unique(column_values(table, name)[sample])) > MOST_LEVELS]
    chosen = tuple(varied) if len(varied) > 1 or len(columns) < _FEWEST_COARSE_COLUMNS else columns
    return encoded(table, chosen, rows).clip(-4, 4) if len(chosen) > 1 else np.zeros((len(rows), 1))


def _standardised(table: Table, name: str, rows: Ints) -> Floats:
    values = column_values(table, name)[rows]
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros((len(rows), 1))
    if is_text(table, name):
        levels, counts = np.unique(known, return_counts=True)
        columns = (values[:, None] == levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]).astype(float)
    else:
        largest = np.abs(known).max() or 1
        columns = np.nan_to_num(values / largest, nan=known.mean() / largest)[:, None]
    columns -= columns.mean(axis=0)
    return np.asarray(columns / (np.sqrt(columns.var(axis=0).sum()) or 1))

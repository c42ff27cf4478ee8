"""Finds the order in which an undated table's rows would follow each other, if they were series. It reads no label."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Ints, ratio
from engine.core.findings import UserError
from engine.core.lengths import SECOND
from engine.data.base.words import PARTS, TIME, has_word
from engine.data.roles import date_columns, is_text
from engine.data.table import Table, column_values
from engine.data.time_axis import column_times
from engine.splits.encoding import EXAMINED_ROWS, encoded
from engine.splits.ordering import autocorrelations

_COMPARED_ROWS, _COMPARED_COLUMNS = 5000, 30
_SHORTEST_SERIES, _MOST_KEYS, _MOST_COUNTERS = 20, 5, 2
_LEAST_GAIN, _SMOOTHEST = 0.3, 0.99


@dataclass(frozen=True, eq=False)
class RowOrder:
    """Each row's place in time, counted from 1, and the series that it belongs to."""

    places: Ints
    series: Ints
    counter: str | None = None
    """The column that gives the places, where the file's own order does not."""

    @cached_property
    def in_time(self) -> Ints:
        """The table's rows from the earliest to the latest."""
        return np.argsort(self.places, kind="stable")

    def first(self, count: int = EXAMINED_ROWS) -> Ints:
        """Returns so many of the earliest rows, series after series."""
        rows = self.in_time[:count]
        return rows[np.argsort(self.series[rows], kind="stable")]

    @cached_property
    def steps(self) -> Ints:
        """Each row's number when the series are laid end to end, far apart. Neighbours in a series differ by 1."""
        return np.argsort(self.first(len(self.places))) + self.series * len(self.places)


def file_order(table: Table) -> RowOrder:
    """Returns the order of one series that runs down the file."""
    return RowOrder(table.row_numbers, np.zeros(len(table), np.int64))


def counter_values(table: Table, counter: str | None) -> Floats:
    """Returns a counter's numbers, or its dates in seconds, or without one the row numbers. What is unknown is 0."""
    if counter is None:
        return table.row_numbers.astype(np.float64)
    if not is_text(table, counter):
        return np.nan_to_num(column_values(table, counter))
    try:
        return np.maximum(column_times(table, counter) // SECOND, 0).astype(np.float64)
    except UserError:
        return np.zeros(len(table))


def likeliest_order(table: Table, target: str, columns: tuple[str, ...]) -> RowOrder:
    """Returns the order in which `columns` move most smoothly. The file's own is kept unless another is clearly better.

    The others are series that take turns, series that a column tells apart, and the order of a counter or a date.
    """
    plain, columns = file_order(table), columns[:_COMPARED_COLUMNS]
    rows = plain.first(_COMPARED_ROWS)
    values = encoded(table, columns, rows)
    best, least = plain, _smoothness(values, plain.series[rows]) + _LEAST_GAIN + 4 * np.sqrt(len(columns) / len(rows))
    for order in _other_orders(table, target, rows, values):
        own, others = order.first(_COMPARED_ROWS), tuple(name for name in columns if name != order.counter)
        if others and (smoothness := _smoothness(encoded(table, others, own), order.series[own])) > least:
            best, least = order, smoothness
    return best


def _other_orders(table: Table, target: str, rows: Ints, values: Floats) -> Iterator[RowOrder]:
    most = len(rows) // _SHORTEST_SERIES
    if most < 2:
        return
    turns = 2 + int(autocorrelations(values, most)[1:].clip(0).sum(axis=1).argmax())
    yield RowOrder(table.row_numbers, table.row_numbers % turns)
    keys, counters = {}, date_columns(table)
    for name in table.file_frame.columns.drop(target, errors="ignore"):
        own = column_values(table, name)[rows]
        if (own % 1 == 0).all():
            if 2 <= (distinct := len(np.unique(own))) <= most:
                keys[name] = distinct
            elif not is_text(table, name) and _counts(name, own, distinct, len(table)):
                counters.append(name)
    for name in sorted(keys, key=lambda name: (not is_text(table, name), -keys[name]))[:_MOST_KEYS]:
        yield RowOrder(table.row_numbers, table.column(name).factorize(use_na_sentinel=False)[0].astype(np.int64))
    for name in [name for name in counters if name != target][:_MOST_COUNTERS]:
        own = counter_values(table, name)
        if (np.diff(own[rows]) < 0).any() and 0 <= own.min() < own.max() < 2**52:
            yield RowOrder(own.argsort(kind="stable").argsort() + 1, np.zeros(len(table), np.int64), name)


def _counts(name: str, values: Floats, distinct: int, rows: int) -> bool:
    """Whether a column of whole numbers is named as a time, or numbers the rows with few gaps."""
    return has_word(name, TIME.union(*PARTS.values())) or bool(distinct == len(values) and np.ptp(values) < 10 * rows)


def _smoothness(values: Floats, series: Ints) -> float:
    """Sums, over the columns, the log of how much smaller a step is than the column's spread in its series."""
    starts = np.flatnonzero(np.r_[True, np.diff(series) != 0])
    sizes = np.diff(np.r_[starts, len(series)])
    spread = np.square(values - np.repeat(np.add.reduceat(values, starts) / sizes[:, None], sizes, axis=0)).sum(axis=0)
    steps = np.square(np.diff(values, axis=0)[np.diff(series) == 0]).sum(axis=0) / 2
    roughness = np.nan_to_num(ratio(steps, np.where(spread > 1e-9 * len(values), spread, 0)), nan=1)
    return float(-np.log(roughness.clip(1 - _SMOOTHEST, 1)).sum())

"""The naive forecasts of a series: its latest known value, and its value a whole number of seasons earlier."""

from functools import partial

import numpy as np

from engine.core.arrays import Floats, Ints, last_where
from engine.core.lengths import Span
from engine.core.threads import in_parallel
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.features.panel import Panel, panels

_SEASONS_TRIED = 4


def latest_level(labelled: LabelledData) -> Floats:
    """Returns each row's present value of the target column or, where that is missing, the last one before it."""
    assert labelled.present is not None
    table, rows = labelled.table, last_where(~np.isnan(labelled.present))
    return np.where(rows >= table.bounds[table.symbol_of_row], labelled.present[rows], np.nan)


def latest_label(labelled: LabelledData) -> Floats:
    """Returns, for each row, the newest label of its symbol that is known by its time."""
    table = labelled.table
    known, now = _ticks(table, np.where(np.isnan(labelled.labels), np.iinfo(np.int64).max, labelled.label_end))
    rows = np.searchsorted(np.minimum.accumulate(known[::-1])[::-1], now, side="right") - 1
    return np.where(rows >= table.bounds[table.symbol_of_row], labelled.labels[rows], np.nan)


def first_unknown(table: Table, known_at: Ints) -> Ints:
    """Returns, for each row, its symbol's first row whose value is not yet known by its time, given when each is."""
    known, now = _ticks(table, known_at)
    return np.searchsorted(np.maximum.accumulate(known), now, side="right")


def _ticks(table: Table, known_at: Ints) -> tuple[Ints, Ints]:
    """The tick from which each value is known, and each row's own, on clocks that follow each other by symbol."""
    now, first = np.searchsorted(table.clock, table.times), table.symbol_of_row * (len(table.clock) + 1)
    # A same-time outcome is not known to the row that predicts it.
    return first + np.maximum(np.searchsorted(table.clock, known_at), now + 1), first + now


def seasonal_naive(labelled: LabelledData, season: Span, fallback: Floats, of_level: bool) -> Floats:
    """Returns each row's latest known value a whole number of seasons earlier, or `fallback` where there is none.

    That is the target column's value, counted back from the time that is forecast, if `of_level`; else the label.
    """
    seasonal = np.empty(len(fallback))
    for panel, values in in_parallel(partial(_seasons_ago, labelled, season, of_level), panels(labelled.table)):
        seasonal[panel.rows] = np.where(np.isnan(values), fallback[panel.rows], values)
    return seasonal


def _seasons_ago(labelled: LabelledData, season: Span, of_level: bool, panel: Panel) -> Floats:
    table, times, targets = labelled.table, panel.times, labelled.label_end[panel.rows]
    values = labelled.present if of_level and labelled.present is not None else labelled.labels
    label_end = table.times if of_level else labelled.label_end
    anchor = targets if of_level else times
    pending = np.arange(len(panel))
    if season.bars:
        anchor = table.first_row_from(panel.symbols, anchor)
        # The bars go on past a series' last row.
        anchor += of_level * np.maximum(labelled.horizon.rough_bars(table.spacing) - panel.rows_left - 1, 0)
    length = season.bars * table.spacing + season.rough_micros
    # Across a weekend or a gap, one bar can span several seasons of time, but never several seasons of bars.
    ahead = labelled.horizon.rough_bars(table.spacing) * table.spacing if season.bars else targets - times
    fewest = np.broadcast_to(np.maximum(1, ahead // length), pending.shape)
    seasonal = np.full(len(panel), np.nan)
    for extra in range(_SEASONS_TRIED):
        seasons, symbol = fewest[pending] + extra, panel.symbols[pending]
        if season.bars:
            rows = anchor[pending] - seasons * season.bars
        else:
            rows = np.empty(len(pending), np.int64)
            for count in np.flatnonzero(np.bincount(seasons)).tolist():
                own = seasons == count
                rows[own] = table.rows_moved(symbol[own], anchor[pending[own]], season * count, -1)
        found = (rows >= table.bounds[symbol]) & (rows < table.bounds[symbol + 1])
        rows = rows.clip(0, len(table) - 1)
        found &= (label_end[rows] <= times[pending]) & ~np.isnan(values[rows])
        seasonal[pending[found]] = values[rows[found]]
        pending = pending[~found]
    return seasonal

"""Statistics over moving windows.

A window is put together from pieces of 1, 2, 4… rows. Unlike a running total, the result depends on nothing outside
the window, so neither an earlier spike nor another symbol's prices can blur it.
"""

from collections.abc import Callable

import numpy as np

from engine.core.arrays import Floats, Ints, last_where
from engine.core.lengths import Span, longest_interval
from engine.features.panel import Panel, take

WindowStats = tuple[Floats, ...]
Merge = Callable[[WindowStats, int, WindowStats, Ints | int], WindowStats]
"""Joins the summaries of an earlier and a later stretch, each followed by its number of rows."""


def reduced(operation: np.ufunc, panel: Panel, values: Floats, span: Span) -> Floats:
    """Gives the sum, least or greatest value of each window."""
    return _over_windows(panel, values, span, lambda early, _, late, __: (operation(early[0], late[0]),))[0]


def mean(panel: Panel, values: Floats, span: Span) -> Floats:
    """Gives the mean of each window."""
    return _over_windows(panel, values, span, _merge_means)[0]


def mean_and_deviation(panel: Panel, values: Floats, span: Span) -> tuple[Floats, Floats]:
    """Gives the mean and the sample standard deviation of each window."""
    means, squares, sizes = _over_windows(panel, values, span, _merge_moments, parts=2)
    return means, np.sqrt(squares / (sizes - 1))


def exponential_mean(panel: Panel, values: Floats, weight: float, least_rows: int = 0) -> Floats:
    """Gives each symbol's exponentially weighted mean, in which `weight` is that of the newest value."""
    import pandas as pd

    means, lengths = np.empty(len(values)), np.diff(panel.bounds)
    # Series of like length are the columns of one frame, since grouping by symbol takes ten times as long.
    size_class = np.ceil(np.log2(lengths.clip(1)))
    for own in (size_class == each for each in np.unique(size_class)):
        rows, inside = own.repeat(lengths), np.arange(lengths[own].max()) < lengths[own, None]
        padded = np.full(inside.shape, np.nan)
        padded[inside] = values[rows]
        means[rows] = pd.DataFrame(padded.T).ewm(alpha=weight, min_periods=least_rows).mean().to_numpy().T[inside]
    return means


def _merge_means(early: WindowStats, early_rows: int, late: WindowStats, late_rows: Ints | int) -> WindowStats:
    return (late[0] + (early[0] - late[0]) * (early_rows / (early_rows + late_rows)),)


def _merge_moments(early: WindowStats, early_rows: int, late: WindowStats, late_rows: Ints | int) -> WindowStats:
    """The mean, and the sum of squares around it."""
    gap, share = early[0] - late[0], early_rows / (early_rows + late_rows)
    return late[0] + gap * share, early[1] + late[1] + gap * gap * (share * late_rows)


def _over_windows(panel: Panel, values: Floats, span: Span, merge: Merge, parts: int = 1) -> WindowStats:
    """Each row's summary, unknown until its window is full, followed by the number of values in each window."""
    if span.rough_micros:
        known = ~np.isnan(values)
        stops, sizes = _duration_windows(panel, np.r_[0, np.cumsum(known)], np.flatnonzero(known), span)
        return *_varying(_singles(values[known], parts), stops, sizes, merge), sizes.astype(float)
    summary = tuple(np.full(len(panel), np.nan) for _ in range(parts))
    if span.bars <= len(panel):
        for whole, part in zip(summary, _fixed(_singles(values, parts), span.bars, merge), strict=True):
            whole[span.bars - 1 :] = part
            whole[panel.ages < span.bars - 1] = np.nan
    return *summary, np.array([float(span.bars)])


def _duration_windows(panel: Panel, known_before: Ints, known_rows: Ints, span: Span) -> tuple[Ints, Ints]:
    """Where each window stops among the known values, and how many it holds: none until the symbol is old enough."""
    stops = known_before[1:]
    sizes = stops - known_before[panel.first_after(span)]
    first_known = np.r_[known_rows, 0][known_before[panel.starts]]
    covered_from = panel.times[first_known] - longest_interval(panel.table.spacing)
    return stops, np.where(panel.table.moved(panel.times, span, -1) >= covered_from, sizes, 0)


def _singles(values: Floats, parts: int) -> WindowStats:
    return (values, *(np.zeros(len(values)) for _ in range(parts - 1)))


def _cut(summary: WindowStats, rows: slice | Ints) -> WindowStats:
    return tuple(part[rows] for part in summary)


def _doubled(pieces: WindowStats, size: int, merge: Merge) -> WindowStats:
    """Piece i summarises the `size` values from i on. The result's pieces are twice as long."""
    return merge(_cut(pieces, slice(-size)), size, _cut(pieces, slice(size, None)), size)


def _fixed(pieces: WindowStats, window: int, merge: Merge) -> WindowStats:
    """Entry i summarises the `window` values from i on."""
    count, size, summary = len(pieces[0]) - window + 1, 1, None
    while size <= window:
        if window & size:
            done = window % size
            piece = _cut(pieces, slice(window - done - size, window - done - size + count))
            summary = piece if summary is None else merge(piece, size, summary, done)
        if size * 2 <= window:
            pieces = _doubled(pieces, size, merge)
        size *= 2
    assert summary is not None
    return summary


def _varying(pieces: WindowStats, stops: Ints, sizes: Ints, merge: Merge) -> WindowStats:
    """Entry i summarises the sizes[i] values before stops[i]."""
    summary = tuple(np.full(len(stops), np.nan) for _ in pieces)
    # Most windows are as full as any, and equal windows are several times quicker.
    if longest := int(sizes.max()):
        rows = np.flatnonzero(sizes == longest)
        for whole, part in zip(summary, _fixed(pieces, longest, merge), strict=True):
            whole[rows] = part[stops[rows] - longest]
    others, size = np.flatnonzero((sizes > 0) & (sizes < longest)), 1
    while len(others) and size < longest:
        rows = others[sizes[others] & size > 0]
        done = sizes[rows] % size
        piece = _cut(pieces, stops[rows] - done - size)
        for whole, alone, joined in zip(summary, piece, merge(piece, size, _cut(summary, rows), done), strict=True):
            whole[rows] = np.where(done, joined, alone)
        pieces = _doubled(pieces, size, merge)
        size *= 2
    return summary


def latest_known(panel: Panel, values: Floats, span: Span) -> Floats:
    """Fills each missing value with the symbol's last known one, if that is at most one length old."""
    rows = last_where(~np.isnan(values))
    if span.rough_micros:
        fresh = panel.times[rows] >= panel.table.moved(panel.times, span, -1)
    else:
        fresh = np.arange(len(panel)) - rows <= span.bars
    return take(values, np.where(fresh & (rows >= panel.starts), rows, -1))

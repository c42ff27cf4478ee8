"""Array types, and arithmetic on half-open index ranges."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.int8]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Value = TypeVar("Value", bound=np.generic)

_REPEATED_AT_ONCE = 2**19


def offsets(sizes: Ints) -> Ints:
    """Where each of several back-to-back groups starts, and where the last one stops."""
    bounds = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, out=bounds[1:])
    return bounds


def spread_over(values: NDArray[Value], bounds: Ints) -> NDArray[Value]:
    """Each group's value, for each of its items. It works in pieces, since `np.repeat` lets no other thread run."""
    if bounds[-1] <= _REPEATED_AT_ONCE:
        return values.repeat(np.diff(bounds), axis=0)
    spread = np.empty((bounds[-1], *values.shape[1:]), values.dtype)
    for items in slices(len(spread), _REPEATED_AT_ONCE):
        first, stop = np.searchsorted(bounds, items.start, "right") - 1, np.searchsorted(bounds, items.stop)
        spread[items] = values[first:stop].repeat(np.diff(bounds[first : stop + 1].clip(items.start, items.stop)), 0)
    return spread


def expand(starts: Ints, stops: Ints) -> Ints:
    """Every index of the ranges: [0, 2) and [5, 7) give 0, 1, 5, 6."""
    bounds = offsets(stops - starts)
    indices: Ints = spread_over(starts - bounds[:-1], bounds)
    indices += np.arange(bounds[-1])
    return indices


def runs(indices: Ints) -> tuple[Ints, Ints]:
    """The inverse of `expand`, for ascending indices."""
    if not len(indices):
        return indices, indices
    breaks = np.flatnonzero(np.diff(indices) != 1)
    return indices[np.r_[0, breaks + 1]], indices[np.r_[breaks, -1]] + 1


def covered(starts: Ints, stops: Ints, total: int) -> Bools:
    """Which of so many indices lie in any of the ranges, which may overlap."""
    edges = np.full(total + 1, 0, np.int32)
    np.add.at(edges, starts, np.int32(1))
    np.add.at(edges, stops, np.int32(-1))
    return np.add.accumulate(edges[:-1], dtype=np.int32) > 0


def slices(total: int, size: int) -> Iterator[slice]:
    """Cuts so many items into pieces of `size`."""
    return (slice(start, start + size) for start in range(0, total, size))


def last_where(flags: Bools) -> Ints:
    """For each position, the nearest one at or before it that is flagged, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def owners(bounds: Ints) -> Ints:
    """The group of each item, for back-to-back groups with these `offsets`."""
    return spread_over(np.arange(len(bounds) - 1), bounds)


def reduce_groups(operation: np.ufunc, values: Floats | Ints | Bools, bounds: Ints) -> Floats:
    """One value for each back-to-back group. Unlike `reduceat`, it allows empty groups, which give 0."""
    filled = bounds[1:] > bounds[:-1]
    kind = np.uint32 if values.dtype == bool else np.float64  # counting in integers is several times quicker
    if len(filled) and filled.all():
        return operation.reduceat(values[: bounds[-1]], bounds[:-1], dtype=kind).astype(np.float64, copy=False)
    result = np.zeros((len(filled), *values.shape[1:]))
    if filled.any():
        result[filled] = operation.reduceat(values[: bounds[-1]], bounds[:-1][filled], dtype=kind)
    return result


def group_sums(values: Floats | Bools, bounds: Ints) -> Floats:
    return reduce_groups(np.add, values, bounds)


def lower_median(values: NDArray[Value]) -> Value:
    """Always one of the values."""
    middle: Value = np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2]
    return middle


def ratio(top: Floats, bottom: Floats | Ints) -> Floats:
    """A quotient that is undefined (NaN), never infinite, where the divisor is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)


def extremes(values: Floats, most: int) -> Ints:
    """About `most` positions that keep a line's look: both ends, and the least and greatest known of each short run."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    blocks = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts, unknown = np.arange(len(blocks)) * size, np.isnan(blocks)
    least, greatest = (
        np.where(unknown, np.inf, blocks).argmin(axis=1),
        np.where(unknown, -np.inf, blocks).argmax(axis=1),
    )
    return np.unique(np.r_[0, starts + least, starts + greatest, len(values) - 1])


def outline(values: Floats, most: int) -> Ints:
    """`extremes` of a line that NaN breaks: its first `most` breaks stay too, each with the points beside it."""
    breaks = np.flatnonzero(np.isnan(values))[:most]
    return np.union1d(extremes(values, most), np.r_[breaks - 1, breaks, breaks + 1].clip(0, len(values) - 1))

"""Arithmetic on stretches of rows, for all symbols and folds at once.

Every cell (a symbol in a fold) gets its own section of one long line, so overlaps are found in a single sweep.
"""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Codes, Ints, expand, offsets, owners
from engine.data.table import Table
from engine.splits.plan import Role


@dataclass(frozen=True, eq=False)
class Segments:
    """Stretches start:stop of the table's rows, each within one symbol and fold. They may be empty or overlap."""

    symbol: Ints
    fold: Ints
    start: Ints
    stop: Ints

    @staticmethod
    def of(symbol: Ints | int, fold: Ints | int, start: Ints, stop: Ints) -> "Segments":
        return Segments(*(array.ravel() for array in np.broadcast_arrays(symbol, fold, start, stop)))

    @staticmethod
    def joined(zones: list["Segments"]) -> "Segments":
        columns = zip(*((zone.symbol, zone.fold, zone.start, zone.stop) for zone in zones), strict=True)
        return Segments(*map(np.concatenate, columns))

    @staticmethod
    def of_rows(table: Table, fold: int, rows: Ints) -> "Segments":
        rows = np.sort(rows)
        whole = Segments.of(np.arange(len(table.symbols)), fold, table.bounds[:-1], table.bounds[1:])
        return whole.narrowed(rows, table.symbol_of_row[rows])

    def rows(self) -> tuple[Ints, Ints]:
        """Returns every row of every stretch, and the position of the stretch that each belongs to."""
        stop = np.maximum(self.start, self.stop)
        return expand(self.start, stop), owners(offsets(stop - self.start))

    def chosen(self, kept: Bools) -> "Segments":
        """Returns only the flagged stretches."""
        return Segments(self.symbol[kept], self.fold[kept], self.start[kept], self.stop[kept])

    def cut_at(self, rows: Ints) -> tuple["Segments", Ints]:
        """Returns the stretches cut before each of these ascending rows, and the stretch that each piece came from."""
        edges = np.r_[0, rows, np.iinfo(np.int64).max]
        low, high = np.searchsorted(edges, self.start, "right") - 1, np.searchsorted(edges, self.stop)
        edge, owner = Segments(self.symbol, self.fold, low, high).rows()
        start, stop = np.maximum(edges[edge], self.start[owner]), np.minimum(edges[edge + 1], self.stop[owner])
        return Segments(self.symbol[owner], self.fold[owner], start, stop), owner

    def narrowed(self, rows: Ints, owner: Ints) -> "Segments":
        """Returns the stretches that are left when only a selection from `rows()` is kept."""
        first = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (np.diff(owner, prepend=-1) != 0))
        sizes = np.diff(first, append=len(rows))
        return Segments(self.symbol[owner[first]], self.fold[owner[first]], rows[first], rows[first] + sizes)


NOWHERE = Segments(*(np.zeros(0, dtype=np.int64),) * 4)


def assign_roles(
    table: Table,
    folds: int,
    train: Segments,
    test: Segments,
    purge: Segments,
    embargo: Segments,
    reaches_holdout: Segments,
) -> tuple[Segments, Codes]:
    """Returns disjoint stretches, sorted by symbol, fold and start, with the role of each."""
    sections = offsets(np.repeat(np.diff(table.bounds) + 1, folds))[:-1]
    origins = sections - np.repeat(table.bounds[:-1], folds)

    def on_line(zone: Segments) -> tuple[Ints, Ints]:
        filled = zone.start < zone.stop
        origin = origins[zone.symbol[filled] * folds + zone.fold[filled]]
        return np.sort(origin + zone.start[filled]), np.sort(origin + zone.stop[filled])

    layers = [on_line(zone) for zone in (train, test, purge, embargo, reaches_holdout)]
    edges = np.sort(np.concatenate([ends for layer in layers for ends in layer]))
    edges = edges[np.diff(edges, prepend=-1) > 0]

    def covers(layer: tuple[Ints, Ints]) -> Bools:
        return np.searchsorted(layer[0], edges, side="right") > np.searchsorted(layer[1], edges, side="right")

    trains, tests, purges, embargoes, reaches = map(covers, layers)
    roles = np.select(
        [(trains | tests) & reaches, tests, trains & purges, trains & embargoes, trains],
        [Role.PURGED, Role.TEST, Role.PURGED, Role.EMBARGO, Role.TRAIN],
        default=-1,
    ).astype(np.int8)
    changes = np.diff(roles, prepend=-1) != 0
    edges, roles = edges[changes], roles[changes]
    kept = np.flatnonzero(roles >= 0)
    cell = np.searchsorted(sections, edges[kept], side="right") - 1
    start, stop = edges[kept] - origins[cell], edges[kept + 1] - origins[cell]
    return Segments(cell // folds, cell % folds, start, stop), roles[kept]

"""How the rows of a table of cases resemble each other in their features. No label is read."""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.data.table import Table
from engine.splits import draws, similar
from engine.splits.encoding import describing_columns, points_of
from engine.splits.neighbourhoods import neighbourhoods
from engine.splits.row_order import RowOrder, file_order, likeliest_order
from engine.splits.traits import fixed_traits, trait_codes


class Likeness:
    """Each finding is made on first use, since most tables need only some."""

    def __init__(self, table: Table, target: str) -> None:
        self.table, self.target = table, target
        self.row_draws: Callable[[tuple[str, ...]], Floats] = cache(partial(draws.row_draws, table))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return describing_columns(self.table, self.target)

    @cached_property
    def first(self) -> Ints:
        """The file's first rows, as many as are examined."""
        return file_order(self.table).first()

    @cached_property
    def order(self) -> RowOrder:
        return likeliest_order(self.table, self.target, self.columns)

    @cached_property
    def traits(self) -> tuple[str, ...]:
        return fixed_traits(self.table, self.columns, self.first)

    @cached_property
    def subjects(self) -> Ints:
        """Each row's subject, by its `traits`."""
        return trait_codes(self.table, self.traits)

    @cached_property
    def points(self) -> Floats:
        return points_of(self.table, self.columns, np.arange(len(self.table)))

    @cached_property
    def part(self) -> Ints:
        """The rows of one compact part of the table. Nearness is examined on these alone."""
        return next(similar.parts(self.points, np.arange(len(self.table))))

    @cached_property
    def part_clusters(self) -> tuple[Ints, bool] | None:
        return similar.clusters(self.points[self.part])

    @cached_property
    def clusters(self) -> Ints:
        if len(self.part) == len(self.table) and self.part_clusters:
            return self.part_clusters[0]
        return similar.all_clusters(self.points)

    @cached_property
    def neighbourhoods(self) -> Ints:
        return neighbourhoods(self.points)

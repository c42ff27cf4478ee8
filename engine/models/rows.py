"""The rows that models learn from and predict, for several cells at once. A cell is one fold of one symbol."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, expand, offsets, owners
from engine.models.dataset import Dataset
from engine.models.least_squares import SEGMENT_ROWS, Moments
from engine.scoring.predictions import Actuals


@dataclass(frozen=True, eq=False)
class RowRanges:
    """Ranges of positions among the usable rows. Cell i has the ranges bounds[i]:bounds[i + 1]."""

    bounds: Ints
    start: Ints
    stop: Ints

    def of(self, cells: Ints) -> "RowRanges":
        first, last = self.bounds[cells], self.bounds[cells + 1]
        own = expand(first, last)
        return RowRanges(offsets(last - first), self.start[own], self.stop[own])

    @property
    def row_bounds(self) -> Ints:
        return offsets(self.stop - self.start)[self.bounds]

    def rows(self, usable_rows: Ints) -> Ints:
        """The table rows of all cells, back to back."""
        if len(self.start) * 100 > (self.stop - self.start).sum():
            return usable_rows[expand(self.start, self.stop)]
        ranges = zip(self.start.tolist(), self.stop.tolist(), strict=True)
        return np.concatenate([usable_rows[:0], *(usable_rows[start:stop] for start, stop in ranges)])


class CellRows:
    """The training or the test rows of a batch of cells, with the sums that all the models on them share."""

    def __init__(self, data: Dataset, ranges: RowRanges) -> None:
        self.data, self._ranges, self.cells = data, ranges, len(ranges.bounds) - 1
        self.rows = ranges.rows(data.usable_rows)
        self.actuals = Actuals(
            data.labels.take(self.rows), data.reference_value.take(self.rows), ranges.row_bounds, data.classes
        )
        self._bounds: list[int] = self.actuals.bounds.tolist()
        self._moments: dict[bool, Moments] = {}

    def entries(self, cells: range) -> slice:
        """Returns where the rows of these cells stand in `rows`."""
        return slice(self._bounds[cells.start], self._bounds[cells.stop])

    def predict_linear(self, slopes: Floats, intercepts: Floats) -> Floats:
        """Returns the predictions of linear fits, given a line of slopes and an intercept for each cell."""
        if self._in_grid is None:
            cells = (self.rows[start:stop] for start, stop in pairwise(self._bounds))
            predicted = np.concatenate(
                [self.data.features_of(own) @ line for own, line in zip(cells, slopes, strict=True)]
            )
            return np.asarray(predicted + self.actuals.spread(intercepts))
        span, positions = self._in_grid
        grid = slopes @ self.data.features[span].T
        grid += intercepts[:, None]
        return np.asarray(grid.take(positions))

    @cached_property
    def _in_grid(self) -> tuple[slice, Ints] | None:
        """Where cells overlap, one product of all cells by all rows is quickest. Gives each entry's place in it."""
        first, stop = int(self.rows.min()), int(self.rows.max()) + 1
        cells = len(self.actuals.rows)
        if cells * (stop - first) > max(4 * len(self.rows), 100_000):
            return None
        return slice(first, stop), self.rows + np.repeat(np.arange(cells) * (stop - first) - first, self.actuals.rows)

    @cached_property
    def mean_step(self) -> Floats:
        """Each cell's mean absolute change from one label to the next."""
        steps = np.abs(np.diff(self.actuals.actual, prepend=0.0))
        steps[self.actuals.bounds[:-1][self.actuals.rows > 0]] = 0.0
        return self.actuals.means(steps) * self.actuals.rows / (self.actuals.rows - 1)

    def moments(self, pooled: bool) -> Moments:
        """Returns the moments of each fit. Folds that overlap share those of the segments that they have in common."""
        if pooled not in self._moments:
            fit_of_cell = np.zeros(self.cells, dtype=np.int64) if pooled else np.arange(self.cells)
            if len(self._ranges.start) > 8 * self.cells:
                # Shuffled folds have too many ranges to share.
                rows, bounds = self.rows, self.actuals.bounds
                members = fit_of_cell == np.arange(fit_of_cell[-1] + 1)[:, None]
            else:
                segments, members = _segments(self._ranges, fit_of_cell)
                rows, bounds = self.data.usable_rows[expand(*segments)], offsets(segments[1] - segments[0])
            self._moments[pooled] = Moments.of(self.data, rows, bounds).merged(members)
        return self._moments[pooled]


def _segments(train: RowRanges, fit_of_cell: Ints) -> tuple[tuple[Ints, Ints], Bools]:
    """The starts and stops of disjoint segments that make up all the ranges, and which fits have which."""
    cuts = np.arange(train.start.min(), train.stop.max(), SEGMENT_ROWS)
    edges = np.unique(np.concatenate([train.start, train.stop, cuts]))
    depth, fits = np.zeros((fit_of_cell[-1] + 1, len(edges)), dtype=np.int8), fit_of_cell[owners(train.bounds)]
    depth[fits, np.searchsorted(edges, train.start)] += 1
    depth[fits, np.searchsorted(edges, train.stop)] -= 1
    members = depth.cumsum(axis=1) > 0
    used = np.flatnonzero(members.any(axis=0))
    return (edges[used], edges[used + 1]), members[:, used]

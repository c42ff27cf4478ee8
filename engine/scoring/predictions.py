"""Outcomes and forecasts for many cells at once, with the sums that several metrics share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, group_sums, owners, ratio, spread_over

_ROUNDING = 1e-12
_MOST_IN_ONE_PART, _ROWS_IN_A_PART = 2**20, 2**17


@dataclass(frozen=True, eq=False)
class Actuals:
    """What happened. Cell i has the entries bounds[i]:bounds[i + 1]."""

    actual: Floats
    reference_value: Floats
    bounds: Ints
    classes: int

    @cached_property
    def rows(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def cell(self) -> Ints:
        return owners(self.bounds)

    def means(self, values: Floats) -> Floats:
        return ratio(group_sums(values, self.bounds), self.rows)

    def spread(self, by_cell: Floats) -> Floats:
        return spread_over(by_cell, self.bounds)

    @cached_property
    def mean(self) -> Floats:
        return self.means(self.actual)

    @cached_property
    def variance(self) -> Floats:
        """Zero where the outcomes are equal to rounding."""
        variance = self.means(np.square(self.actual - self.spread(self.mean)))
        return np.where(variance > np.square(_ROUNDING * self.mean), variance, 0.0)

    @cached_property
    def inverse_size(self) -> Floats:
        size = np.abs(self.actual)
        size[size == 0] = np.nan
        return np.reciprocal(size, out=size)

    @cached_property
    def moves(self) -> tuple[Bools, Bools]:
        """Where the outcome rose, and where it fell."""
        return self.actual > self.reference_value, self.actual < self.reference_value

    @cached_property
    def codes(self) -> Ints:
        return self.actual.astype(np.int64)

    @cached_property
    def class_counts(self) -> Floats:
        return self.count_by_class(self.codes)

    @cached_property
    def ranks(self) -> Floats:
        return self.rank(self.actual)

    def count_by_class(self, codes: Ints, weights: Floats | None = None) -> Floats:
        """Cells × classes."""
        counts = np.bincount(self.cell * self.classes + codes, weights, len(self.rows) * self.classes)
        return counts.reshape(-1, self.classes).astype(np.float64)

    def rank(self, values: Floats) -> Floats:
        """Ranks from 1 within each cell, with ties sharing their mean rank."""
        if len(self.rows) and (self.rows == self.rows[0]).all():
            order = (values.reshape(len(self.rows), -1).argsort(axis=1) + self.bounds[:-1, None]).ravel()
        elif len(values) > 20 * len(self.rows):
            cells = pairwise(self.bounds.tolist())
            order = np.concatenate([values[start:stop].argsort() + start for start, stop in cells])
        else:
            order = np.lexsort((values, self.cell))
        ordered = values[order]
        starts_tie = np.ones(len(values), dtype=bool)
        starts_tie[1:] = (ordered[1:] != ordered[:-1]) | (self.cell[1:] != self.cell[:-1])
        ties = np.append(np.flatnonzero(starts_tie), len(values))
        ranks = np.empty(len(values))
        ranks[order] = spread_over((ties[:-1] + ties[1:] + 1) / 2, ties) - self.bounds[:-1][self.cell]
        return np.where(np.isnan(values), np.nan, ranks)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's forecasts of a truth. Scores are NaN in the cells where it has none."""

    actuals: Actuals
    predicted: Floats
    probabilities: Floats | None

    def in_parts(self) -> Iterator["Predictions"]:
        """Yields runs of whole cells. Few rows stay in one, so that all models share what their `Actuals` keep."""
        whole = self.actuals
        if whole.bounds[-1] <= _MOST_IN_ONE_PART:
            yield self
            return
        cuts = np.searchsorted(whole.bounds, np.arange(0, whole.bounds[-1], _ROWS_IN_A_PART))
        for first, stop in pairwise(np.union1d(cuts, len(whole.rows))):
            bounds = whole.bounds[first : stop + 1]
            own = slice(bounds[0], bounds[-1])
            actuals = Actuals(whole.actual[own], whole.reference_value[own], bounds - bounds[0], whole.classes)
            yield Predictions(
                actuals, self.predicted[own], None if self.probabilities is None else self.probabilities[own]
            )

    @cached_property
    def absolute_error(self) -> Floats:
        error = self.predicted - self.actuals.actual
        return np.abs(error, out=error)

    @cached_property
    def ranks(self) -> Floats:
        return self.actuals.rank(self.predicted)

    @cached_property
    def row_loss(self) -> Floats:
        if self.probabilities is None:
            return np.square(self.absolute_error)
        return brier(self.probabilities, self.actuals.codes)

    @property
    def errors(self) -> list[Floats]:
        """Actual less predicted: of a number, of the second of two classes, or of each of more."""
        if self.probabilities is None:
            return [self.actuals.actual - self.predicted]
        classes = self.actuals.classes
        return [(self.actuals.codes == code) - self.probabilities[:, code] for code in range(classes == 2, classes)]

    @cached_property
    def loss(self) -> Floats:
        return self.actuals.means(self.row_loss)

    @cached_property
    def mean_absolute_error(self) -> Floats:
        return self.actuals.means(self.absolute_error)

    @cached_property
    def class_probabilities(self) -> Floats:
        assert self.probabilities is not None
        return self.probabilities

    @cached_property
    def called(self) -> Floats:
        """Cells × classes: how often each class was predicted."""
        return self.actuals.count_by_class(np.nan_to_num(self.predicted).astype(np.int64)) + self._missing

    @cached_property
    def right(self) -> Floats:
        """Cells × classes: how often each class was predicted rightly."""
        hits = (self.predicted == self.actuals.actual).astype(np.float64)
        return self.actuals.count_by_class(self.actuals.codes, hits) + self._missing

    @cached_property
    def _missing(self) -> Floats:
        return self.actuals.means(self.predicted)[:, None] * 0


def brier(probabilities: Floats, codes: Ints) -> Floats:
    """For two classes the squared error of one probability, as in scikit-learn; else the sum over all classes."""
    if probabilities.shape[1] == 2:
        return np.square(probabilities[:, 1] - codes)
    errors = probabilities.copy()
    errors[np.arange(len(codes)), codes] -= 1
    return np.asarray(np.einsum("ij,ij->i", errors, errors))

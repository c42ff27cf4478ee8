"""Turns a forecast of a level into the probabilities of the ways in which it can move."""

import numpy as np

from engine.core.arrays import Floats, Ints, reduce_groups
from engine.scoring.predictions import Actuals

_GRID = np.linspace(-4, 4, 129)
"""Forecast moves are rounded to these multiples of their usual size, so that all cells are fitted at once."""
_TERMS = np.column_stack([np.ones(len(_GRID)), _GRID, np.abs(_GRID)])
_PENALTY = np.diag([0.1, 0.25, 8.0])
_NEWTON_STEPS = 10


class ChancesOfMoves:
    """For each cell and class, such as a rise, a logistic regression on the forecast move and that move's size.

    The size lets skewed noise, and counts that often stay the same, have the odds that they really have.
    """

    def __init__(self, train: Actuals, present: Floats, forecast: Floats) -> None:
        self._positive = reduce_groups(np.fmin, present, train.bounds) > 0
        size = np.sqrt(train.means(np.square(self._moves(train, present, forecast))))
        self._size = np.where(size > 0, size, np.inf)
        places, shape = self._places(train, present, forecast), (len(size), len(_GRID))
        rows = np.bincount(places, minlength=np.prod(shape)).reshape(shape)
        codes = range(1 if train.classes == 2 else 0, train.classes)
        chances = [_fitted(rows, np.bincount(places, train.actual == code, rows.size).reshape(shape)) for code in codes]
        each = np.column_stack([1 - chances[0], chances[0]] if train.classes == 2 else chances)
        self._chances = each / each.sum(axis=1, keepdims=True)

    def of(self, actuals: Actuals, present: Floats, forecast: Floats) -> Floats:
        """Returns each class's probability for rows of the same cells, given their present and forecast levels."""
        return np.asarray(self._chances.take(self._places(actuals, present, forecast), axis=0))

    def _moves(self, actuals: Actuals, present: Floats, forecast: Floats) -> Floats:
        """A level that is always positive moves by shares of itself."""
        unit = np.where(self._positive[actuals.cell], np.abs(present) + np.abs(forecast), 1.0)
        return np.nan_to_num((forecast - present) / unit)

    def _places(self, actuals: Actuals, present: Floats, forecast: Floats) -> Ints:
        moves = (self._moves(actuals, present, forecast) / actuals.spread(self._size)).clip(_GRID[0], _GRID[-1])
        nearest: Ints = np.rint((moves - _GRID[0]) / (_GRID[1] - _GRID[0])).astype(np.int64)
        return actuals.cell * len(_GRID) + nearest


def _fitted(rows: Ints, hits: Ints | Floats) -> Floats:
    """Takes counts as cells × grid, and gives the chance of a hit at each of their places, flattened."""
    weights = np.zeros((len(rows), _TERMS.shape[1]))
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-weights @ _TERMS.T))
        curvature = (_TERMS.T * (rows * chances * (1 - chances))[:, None]) @ _TERMS + _PENALTY
        slope = (hits - rows * chances) @ _TERMS - weights @ _PENALTY
        weights += np.linalg.solve(curvature, slope[..., None])[..., 0]
    return np.asarray(chances.ravel())

"""Linear and ridge fits for many folds at once, from Gram matrices that overlapping folds share."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, group_sums
from engine.models.dataset import Dataset
from engine.models.preprocessing import deviations, learned_labels
from engine.models.spec import ModelSpec, Params

# Forming a Gram matrix loses about this factor of 1e-16. Past it, the plain pipeline runs.
_MAX_CONDITION = 1e8
_MAX_FEATURES = 256
"""Past this, a Gram matrix for each fold costs more time and memory than the plain pipeline."""
SEGMENT_ROWS = 2**13
"""So many rows are copied at a time, which keeps them in the processor's cache."""


def ridge_penalty(spec: ModelSpec, chosen: Params) -> float | None:
    """Returns the penalty, if these settings are plain least squares or ridge regression; else None."""
    params = {**spec.params, **chosen}
    penalty = params.get("alpha", 0.0)
    plain = spec.traits.is_least_squares and params.keys() == {param.name for param in spec.traits.params}
    return float(penalty) if plain and type(penalty) in (int, float) and 0 <= penalty < np.inf else None


def is_solvable(spec: ModelSpec, data: Dataset) -> bool:
    """Returns whether every fit of this model, and of each candidate in its tuning, can come from Gram matrices."""
    plain = spec.scale and not data.classes and not data.needs_encoding and not (spec.pooled and data.is_level)
    plain = plain and data.features.shape[1] <= _MAX_FEATURES
    return plain and all(ridge_penalty(spec, chosen) is not None for chosen in spec.candidates or ({},))


@dataclass(frozen=True, eq=False)
class Moments:
    """For each of several sets of rows: their count, and the means and centred products of features and label."""

    rows: Floats
    means: Floats
    products: Floats

    @staticmethod
    def of(data: Dataset, rows: Ints, bounds: Ints) -> "Moments":
        """Set i is rows[bounds[i]:bounds[i + 1]]."""
        if len(rows) > SEGMENT_ROWS and len(bounds) > 2:
            half = len(bounds) // 2
            first = Moments.of(data, rows[: bounds[half]], bounds[: half + 1])
            second = Moments.of(data, rows[bounds[half] :], bounds[half:] - bounds[half])
            return Moments(*(np.concatenate([vars(first)[name], vars(second)[name]]) for name in vars(first)))
        sizes, values = np.diff(bounds), np.column_stack([data.features.take(rows, axis=0), learned_labels(data, rows)])
        means = group_sums(values, bounds) / sizes[:, None]
        values -= np.repeat(means, sizes, axis=0)
        segments = (values[start:stop] for start, stop in pairwise(bounds.tolist()))
        return Moments(sizes.astype(np.float64), means, np.array([own.T.dot(own) for own in segments]))

    def merged(self, members: Bools) -> "Moments":
        """The moments of unions of these sets, given unions × sets. Merging about each union's mean loses no digits."""
        weights = members * self.rows
        rows = weights.sum(axis=1)
        means = weights @ self.means / rows[:, None]
        within = (members @ self.products.reshape(len(self.rows), -1)).reshape(-1, *self.products.shape[1:])
        apart = self.means - means[:, None]
        apart *= np.sqrt(weights)[:, :, None]
        return Moments(rows, means, within + apart.transpose(0, 2, 1) @ apart)

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The features' scales, their Gram matrix's eigenvalues and eigenvectors, and the label along those."""
        rows = self.rows[:, None]
        variance = np.diagonal(self.products, axis1=1, axis2=2)[:, :-1] / rows
        scale = deviations(variance, self.means[:, :-1], rows.astype(np.int64))
        gram = np.nan_to_num(self.products[:, :-1, :-1] / scale[:, :, None] / scale[:, None, :])
        # A constant column scales to zero. A diagonal entry of its own keeps it from making the matrix singular.
        np.einsum("ijj->ij", gram)[:] = rows
        values, vectors = np.linalg.eigh(gram)
        return scale, values, vectors, np.einsum("ijk,ij->ik", vectors, self.products[:, :-1, -1] / scale)

    def solve(self, penalty: Floats) -> tuple[Floats, Floats, Bools]:
        """Slopes and intercepts in the data's own units, and whether each can be trusted. One penalty for each set."""
        scale, values, vectors, along = self._standardised
        values = values + penalty[:, None]
        trusted = (values[:, 0] * _MAX_CONDITION > values[:, -1]) & np.isfinite(self.products).all(axis=(1, 2))
        slopes = np.einsum("ijk,ik->ij", vectors, along / np.where(trusted[:, None], values, np.inf)) / scale
        return slopes, self.means[:, -1] - np.einsum("ij,ij->i", slopes, self.means[:, :-1]), trusted

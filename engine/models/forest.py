"""scikit-learn's forests without their cost for each tree, which on small folds is most of their time.

The trees are scikit-learn's own, grown from the seeds and samples that its forest would give them.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.internals import unchecked_fit

_FORESTS = ("RandomForestRegressor", "RandomForestClassifier", "ExtraTreesRegressor", "ExtraTreesClassifier")
_UNSUPPORTED = ("max_samples", "class_weight", "oob_score", "warm_start", "monotonic_cst")
_REMEMBERED_WEIGHTS = 200_000


def lean_forest(forest: Any) -> "LeanForest | None":
    """Returns a faster stand-in for an unfitted estimator, or None if it is not a forest with usual settings."""
    kind = type(forest)
    if kind.__name__ not in _FORESTS or not kind.__module__.startswith("sklearn."):
        return None
    unset = all((value := getattr(forest, name, None)) is None or value is False for name in _UNSUPPORTED)
    usual = unset and isinstance(forest.bootstrap, bool) and isinstance(forest.n_jobs, int | None)
    # Only the forest itself checks that a Poisson criterion has no negative target.
    usual = usual and forest.criterion != "poisson"
    if not usual or {type(forest.random_state), type(forest.n_estimators)} != {int} or forest.n_estimators < 1:
        return None
    return LeanClassifier(forest) if kind.__name__.endswith("Classifier") else LeanForest(forest)


class LeanForest:
    def __init__(self, forest: Any) -> None:
        self._forest = forest
        self._trees: list[Any] = []

    def fit(self, features: Floats, target: Any) -> None:
        from sklearn import clone, config_context

        forest, rows = self._forest, len(target)
        features, seeds = _as_float32(features), _seeds(forest.random_state, forest.n_estimators)
        tree = clone(forest.estimator).set_params(**{name: getattr(forest, name) for name in forest.estimator_params})
        # Making a generator costs as much as growing a small tree, so one is seeded again and again.
        draws = tree.random_state = np.random.RandomState()
        samples: Iterable[Floats | None] = repeat(None)
        if forest.bootstrap:
            samples = (_remembered_samples if rows * len(seeds) <= _REMEMBERED_WEIGHTS else _samples)(seeds, rows)
        # The settings are checked with the first tree alone.
        fits = chain([type(tree).fit], repeat(unchecked_fit(tree)))
        with config_context(assume_finite=True):
            for seed, weights, fit in zip(seeds, samples, fits, strict=False):
                draws.seed(seed)
                self._trees.append(fit(tree, features, target, sample_weight=weights, check_input=False).tree_)

    def running_sums(self, features: Floats) -> Iterator[Floats]:
        """The sum of the first tree's outputs, then of the first two, and so on: rows × classes, or × 1."""
        features = _as_float32(features)
        total = 0.0
        for tree in self._trees:
            total = total + tree.value[:, 0].take(tree.apply(features), axis=0)
            yield np.asarray(total)

    def predict(self, features: Floats) -> Floats:
        for total in self.running_sums(features):  # noqa: B007 (only the last is wanted)
            pass
        return total / len(self._trees)


class LeanClassifier(LeanForest):
    predict_proba = LeanForest.predict


@lru_cache(maxsize=8)
def _seeds(seed: int, trees: int) -> tuple[int, ...]:
    draws = np.random.RandomState(seed)
    return tuple(draws.randint(np.iinfo(np.int32).max) for _ in range(trees))


def _samples(seeds: tuple[int, ...], rows: int) -> Iterator[Floats]:
    """For each tree, how often it draws each row."""
    draws = np.random.RandomState()
    for seed in seeds:
        draws.seed(seed)
        yield np.bincount(draws.randint(0, rows, rows), minlength=rows).astype(np.float64)


@lru_cache(maxsize=32)
def _remembered_samples(seeds: tuple[int, ...], rows: int) -> list[Floats]:
    """The same fold of every symbol tends to have the same number of rows."""
    return list(_samples(seeds, rows))


def _as_float32(features: Floats) -> Any:
    converted = np.ascontiguousarray(features, dtype=np.float32)
    if not np.isfinite(converted).all():
        raise ValueError("A feature is too large for a tree, which works in single precision")
    return converted

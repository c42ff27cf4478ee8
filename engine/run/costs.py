"""How long fits take on one core of an ordinary computer, from their rows, features and parameters.

Each formula follows its algorithm's growth. `python -m tests.benchmarks estimates` compares them with real times.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite, sqrt

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.contract import model_class
from engine.models.dataset import Dataset
from engine.models.least_squares import is_solvable
from engine.models.spec import ModelSpec, Params
from engine.models.tuning import INNER_FOLDS, sweep_families

_COLUMNS_PER_CATEGORICAL = 5
_CANDIDATES_COSTED = 12


def fit_seconds(spec: ModelSpec, data: Dataset, train_rows: Ints, test_rows: Ints) -> Floats:
    """Returns the seconds of each of a model's fits on so many rows, with its tuning, predictions and scores."""
    width: int = data.features.shape[1] + _COLUMNS_PER_CATEGORICAL * len(data.categorical)
    rows: Floats = np.maximum(train_rows, 2.0)
    if model_class(spec).is_batched(spec, data):
        if not spec.traits.uses_features:
            return 2e-8 * rows
        return 2e-5 + 2e-7 * width**2 + (2e-8 + 2e-9 * width) * rows
    if is_solvable(spec, data):
        return 1e-3 + 8e-7 * width**2 + (1e-7 + 2e-8 * width) * rows
    if not spec.traits.uses_features:
        return spec.traits.cost[0] + spec.traits.cost[1] * rows
    formula = next((each for name, each in _FORMULAS.items() if name in spec.estimator), _declared)

    def seconds(chosen: Params, train: Floats, predicted: Floats) -> Floats:
        return formula(_Fit(spec, {**spec.params, **chosen}, np.maximum(train, 2.0), predicted, width, data.classes))

    preprocessing = 3e-4 + 4e-3 * data.needs_encoding + (1e-8 + 4e-8 * data.needs_encoding) * width * rows
    total = preprocessing + 1e-7 * rows
    # Of each family, the largest alone is fitted.
    tried = [spec.candidates[family[-1]] for family in sweep_families(spec) if family] or [{}]
    sample = tried[:: -(-len(tried) // _CANDIDATES_COSTED)]
    total += sum(seconds(chosen, rows, rows + test_rows) for chosen in sample) / len(sample)
    for train, check in _inner_shares(data) if spec.candidates else ():
        fits = sum(seconds(chosen, train * rows, check * rows) for chosen in sample)
        total += train * preprocessing + fits * len(tried) / len(sample)
    return np.asarray(total)


def _inner_shares(data: Dataset) -> list[tuple[float, float]]:
    if data.times is None:
        return [(1 - 1 / INNER_FOLDS, 1 / INNER_FOLDS)] * INNER_FOLDS
    return [((fold + 1) / (INNER_FOLDS + 1), 1 / (INNER_FOLDS + 1)) for fold in range(INNER_FOLDS)]


def _number(params: Params, name: str, usual: float) -> float:
    value = params.get(name)
    return float(value) if isinstance(value, int | float) and isfinite(value) and value > 0 else usual


@dataclass(frozen=True)
class _Fit:
    spec: ModelSpec
    params: Params
    rows: Floats
    predicted: Floats
    """How many rows it predicts."""
    width: int
    classes: int

    def get(self, name: str, usual: float) -> float:
        return _number(self.params, name, usual)

    def part(self, name: str, whole: Floats | int) -> Floats | float:
        """A parameter that is a share or a count of the whole, as a count."""
        value = self.params.get(name)
        if value in ("sqrt", "log2"):
            return np.sqrt(whole)
        return np.minimum(whole, self.get(name, 1.0) * (1 if isinstance(value, int) else whole))

    def levels(self, rows: Floats | float, stretch: float = 1.0) -> Floats:
        """A tree's depth. Uneven splits `stretch` it."""
        leaves = np.minimum(rows / self.get("min_samples_leaf", 1), self.get("max_leaf_nodes", np.inf))
        return np.asarray(np.minimum(stretch * np.log2(np.maximum(leaves, 2)), self.get("max_depth", np.inf)))


def _declared(fit: _Fit) -> Floats:
    constant, per_value = fit.spec.traits.cost
    return constant + per_value * fit.width * fit.rows


def _least_squares(fit: _Fit) -> Floats:
    return np.asarray(7e-4 + fit.rows * fit.width * (5e-9 + 4e-11 * np.minimum(fit.rows, fit.width)))


def _lasso(fit: _Fit) -> Floats:
    return 7e-4 + 1.5e-8 * fit.rows * fit.width


def _logistic(fit: _Fit) -> Floats:
    per_value = 2.5e-7 if fit.spec.traits.l1_share or fit.params.get("solver") == "saga" else 2e-8
    return 2e-3 + per_value * fit.rows * (fit.width + 5) * max(1, fit.classes - 1)


def _neighbours(fit: _Fit) -> Floats:
    """Up to 15 features a k-d tree visits only nearby rows. With more, each row is compared with all."""
    neighbours = fit.get("n_neighbors", 5)
    if fit.width > 15:
        search = fit.rows * (1.1e-9 + 6e-11 * fit.width)
    else:
        search = 6e-10 * fit.width * np.minimum(fit.rows, 30 * 1.7**fit.width * (neighbours / 5) ** 0.6)
    return 1.5e-3 + 6e-7 * fit.rows + fit.predicted * (8e-7 + 1.1e-7 * neighbours + search)


def _tree(fit: _Fit) -> Floats:
    return 7e-4 + fit.levels(fit.rows) * (7e-8 * fit.rows * fit.part("max_features", fit.width) + 2e-8 * fit.predicted)


def _forest(fit: _Fit) -> Floats:
    rows = fit.part("max_samples", fit.rows)
    width = sqrt(fit.width) if fit.classes and "max_features" not in fit.params else fit.part("max_features", fit.width)
    per_row, stretch = (1.5e-8 + 5e-9 * width, 2) if "Extra" in fit.spec.estimator else (1e-8 + 3.7e-8 * width, 1)
    constant = 5e-4 if fit.spec.balance or "max_samples" in fit.params else 8e-5
    tree = constant + fit.levels(rows, stretch) * (per_row * rows + 6e-9 * fit.predicted)
    return np.asarray(1e-3 + fit.get("n_estimators", 100) * tree)


def _boosting(fit: _Fit) -> Floats:
    is_xgboost = "XGB" in fit.spec.estimator
    leaf = fit.get("min_samples_leaf", fit.get("min_child_samples", (30 if fit.classes else 12) if is_xgboost else 20))
    most = fit.get("max_leaf_nodes", fit.get("num_leaves", 1024 if is_xgboost else 31))
    leaves = np.clip(fit.rows / leaf, 1, min(most, 2 ** min(fit.get("max_depth", 20), 20)))
    by_row = fit.rows * (4e-9 + 8e-10 * fit.width) + 1e-8 * fit.predicted
    # scikit-learn grows each tree in Python.
    per_tree, per_leaf = (1e-4, 2e-5) if fit.spec.estimator.startswith("sklearn.") else (3e-5, 2e-6)
    tree = per_tree + leaves * (per_leaf + 2e-6 * fit.width) + np.log2(leaves + 1) * by_row
    trees = fit.get("max_iter", fit.get("n_estimators", 100)) * (fit.classes if fit.classes > 2 else 1)
    return np.asarray(3e-3 + 6e-8 * fit.rows * fit.width + trees * tree * (0.55 if is_xgboost else 0.7))


def _support_vectors(fit: _Fit) -> Floats:
    """On noisy data most rows are support vectors, so both fitting and predicting compare all pairs of rows."""
    fitting = fit.rows**2 * (1.4e-8 + 2.5e-10 * fit.width) * max(1, fit.get("C", 1)) ** 0.35
    per_prediction = fit.rows * (1e-8 + 5.5e-10 * fit.width)
    if fit.classes:
        # Calibration makes three more fits, each on two thirds of the rows.
        return np.asarray(8e-3 + 2 * fitting + 0.7 * per_prediction * (fit.predicted + fit.rows * 2 / 3))
    return np.asarray(1e-3 + fitting + per_prediction * fit.predicted)


def _network(fit: _Fit) -> Floats:
    """The more rows a pass has, the fewer passes it takes for the loss to settle."""
    given = fit.params.get("hidden_layer_sizes", 100)
    layers = [size for size in (given if isinstance(given, tuple) else (given,)) if isinstance(size, int) and size > 0]
    weights = sum(before * after for before, after in pairwise([fit.width, *layers, 1]))
    settled = 30 if fit.params.get("early_stopping") else np.maximum(15, 18_000 / np.sqrt(fit.rows))
    passes = np.minimum(fit.get("max_iter", 200), settled)
    return np.asarray(2e-3 + passes * (5e-5 + fit.rows * (4e-7 + 8e-9 * sum(layers) + 1.1e-10 * weights)))


def _cubist(fit: _Fit) -> Floats:
    return 0.02 + fit.get("n_committees", 1) * fit.width * (4e-6 * fit.rows + 2.5e-6 * fit.predicted)


_FORMULAS: dict[str, Callable[[_Fit], Floats]] = {
    ".LinearRegression": _least_squares,
    ".Ridge": _least_squares,
    ".Lasso": _lasso,
    ".ElasticNet": _lasso,
    ".LogisticRegression": _logistic,
    ".KNeighbors": _neighbours,
    ".DecisionTree": _tree,
    ".RandomForest": _forest,
    ".ExtraTrees": _forest,
    ".HistGradientBoosting": _boosting,
    ".LGBM": _boosting,
    ".XGB": _boosting,
    ".svm.SV": _support_vectors,
    ".svm.NuSV": _support_vectors,
    ".MLP": _network,
    ".Cubist": _cubist,
}
"""By a part of the estimator's import path. Any other takes the `cost` that its kind declares."""

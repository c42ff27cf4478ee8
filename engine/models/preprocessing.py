"""What is learned from a fold's training rows before any model sees them: encoding, imputing and scaling.

The exported script holds a copy of these definitions, so they use nothing but NumPy and scikit-learn.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.dataset import Dataset
from engine.models.spec import ModelSpec

MAX_CATEGORIES = 50


def learned_labels(data: Dataset, rows: Ints) -> Floats:
    """Returns what a model learns in these rows: their labels, or what smoothing missed, in typical errors."""
    if data.base is None or data.unit is None or data.trust is None:
        return data.labels[rows]
    # One slipped value must not teach more than all the other rows.
    return ((data.labels[rows] - data.base[rows]) / data.unit[rows] * data.trust[rows]).clip(-20, 20)


def maturity(data: Dataset, train_rows: Ints) -> float:
    """Returns the share of a correction to smoothing that is applied: little, if it was learned from young series."""
    return 1.0 if data.trust is None else float(np.average(data.trust[train_rows], weights=data.trust[train_rows] ** 2))


def as_forecasts(data: Dataset, learned: Floats, rows: Ints) -> Floats:
    """Undoes `learned_labels`, and keeps a quantity that has never been negative from going below zero."""
    if data.base is not None and data.unit is not None:
        learned = data.base[rows] + data.unit[rows] * learned
    return learned if data.floor is None else np.maximum(learned, data.floor[rows])


def make_encoder(data: Dataset) -> Any:
    """Returns an unfitted encoder: numbers, imputed and marked on request, then a column for each common category."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    numbers = [position for position in range(data.features.shape[1]) if position not in data.categorical]
    imputer = SimpleImputer(strategy="median", keep_empty_features=True, add_indicator=data.marks_blanks)
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", imputer if data.impute else "passthrough", numbers),
            ("categories", one_hot, list(data.categorical)),
        ]
    )


def deviations(variance: Floats, mean: Floats, rows: Ints | int) -> Floats:
    """Returns standard deviations: infinite for a column that is constant to rounding, so that it scales to zero."""
    constant = variance <= np.square(rows * np.finfo(np.float64).eps * mean)
    return np.where(constant, np.inf, np.sqrt(variance))


@dataclass(frozen=True, eq=False)
class Scaling:
    """One line of centres and scales for all rows, or one for each symbol."""

    centre: Floats
    scale: Floats

    @staticmethod
    def learn(values: Floats, symbols: Ints | None, symbol_count: int) -> "Scaling":
        if symbols is None:
            mean = values.mean(axis=0, keepdims=True)
            return Scaling(mean, deviations(values.var(axis=0, mean=mean, keepdims=True), mean, len(values)))
        centre, scale = np.full((2, symbol_count, *values.shape[1:]), np.nan)
        bounds = np.searchsorted(symbols, np.arange(symbol_count + 1))
        for symbol in np.flatnonzero(np.diff(bounds)):
            own = Scaling.learn(values[bounds[symbol] : bounds[symbol + 1]], None, 0)
            centre[symbol], scale[symbol] = own.centre[0], own.scale[0]
        return Scaling(centre, scale)

    def apply(self, values: Floats, symbols: Ints | None) -> Floats:
        scaled = values - (self.centre if symbols is None else self.centre[symbols])
        scaled /= self.scale if symbols is None else self.scale[symbols]
        return scaled

    def undo(self, values: Floats, symbols: Ints | None) -> Floats:
        lines = slice(None) if symbols is None else symbols
        return values * np.where(np.isinf(self.scale), 0.0, self.scale)[lines] + self.centre[lines]


class Preprocessor:
    """Learned from the training rows once, then applied to any rows."""

    def __init__(self, data: Dataset, spec: ModelSpec, train_rows: Ints) -> None:
        self._data, self.train_rows = data, train_rows
        self.per_symbol = spec.scales_by_symbol(data)
        features, labels = data.features_of(train_rows), learned_labels(data, train_rows)
        self.encoder = make_encoder(data).fit(features) if data.needs_encoding else None
        features = self._encoded(features)
        symbols, symbol_count = self._symbols(train_rows), len(data.symbol_bounds) - 1
        self.feature_scaling = Scaling.learn(features, symbols, symbol_count) if spec.scale else None
        self.train_features = self.feature_scaling.apply(features, symbols) if self.feature_scaling else features
        self.target_scaling = Scaling.learn(labels, symbols, symbol_count) if spec.scale and not data.classes else None
        self.train_target: Any = self.target(train_rows)
        if data.base is not None and self.target_scaling:
            # Smoothing's mean miss in training reflects past growth, which need not go on. It is not added back.
            self.target_scaling = Scaling(np.zeros(1), self.target_scaling.scale * maturity(data, train_rows))
        self.seen_classes = np.zeros(0, dtype=np.int64)
        self.class_weights: Floats | None = None
        if data.classes:
            # Some estimators need classes numbered without gaps.
            seen, self.train_target, counts = np.unique(labels, return_inverse=True, return_counts=True)
            self.seen_classes = seen.astype(np.int64)
            self.class_weights = len(labels) / (len(seen) * counts) if spec.balance else None

    def features(self, rows: Ints, raw: Floats | None = None) -> Floats:
        """Returns these rows' features, encoded and scaled. `raw` stands in for their own."""
        features = self._encoded(self._data.features_of(rows) if raw is None else raw)
        return self.feature_scaling.apply(features, self._symbols(rows)) if self.feature_scaling else features

    def target(self, rows: Ints) -> Floats:
        labels = learned_labels(self._data, rows)
        return self.target_scaling.apply(labels, self._symbols(rows)) if self.target_scaling else labels

    def knows(self, rows: Ints) -> Ints:
        """Returns those of the rows whose symbols have a scale."""
        if not self.per_symbol or self.target_scaling is None:
            return rows
        return rows[np.isfinite(self.target_scaling.scale[self._data.symbols_of(rows)])]

    def restore(self, output: Floats, rows: Ints, weighted: bool) -> tuple[Floats, Floats | None]:
        """Turns an estimator's output into predictions, and into probabilities with class weights undone."""
        if not self._data.classes:
            learned = self.target_scaling.undo(output, self._symbols(rows)) if self.target_scaling else output
            return as_forecasts(self._data, learned, rows), None
        plain = deciding = output
        if self.class_weights is not None and weighted:
            plain = output / self.class_weights
            plain /= plain.sum(axis=1, keepdims=True)
        elif self.class_weights is not None:
            deciding = output * self.class_weights
        probabilities = np.zeros((len(output), self._data.classes))
        probabilities[:, self.seen_classes] = plain
        return self.seen_classes[deciding.argmax(axis=1)].astype(np.float64), probabilities

    def _encoded(self, features: Floats) -> Floats:
        return features if self.encoder is None else np.asarray(self.encoder.transform(features), dtype=np.float64)

    def _symbols(self, rows: Ints) -> Ints | None:
        return self._data.symbols_of(rows) if self.per_symbol else None

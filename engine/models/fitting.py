"""One fit of one model: the plain scikit-learn way, which every fast path must agree with."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.forest import lean_forest
from engine.models.preprocessing import Preprocessor
from engine.models.spec import BadSettings, ModelSpec, Params

_CALIBRATION_FOLDS = 3
_LONGEST_REASON = 300
_USUAL_LOSSES = ("squared_error", "log_loss")


@dataclass(frozen=True, eq=False)
class Fitted:
    preprocessor: Preprocessor
    estimator: Any
    weighted: bool
    """Whether the estimator took class weights. If it could not, they are applied to its probabilities."""

    def predict(self, rows: Ints, raw: Floats | None = None) -> tuple[Floats, Floats | None]:
        """Predictions and, for classes, probabilities. `raw` stands in for the rows' own features."""
        return self.preprocessor.restore(self.output(self.preprocessor.features(rows, raw)), rows, self.weighted)

    def output(self, features: Floats) -> Floats:
        classes = len(self.preprocessor.seen_classes)
        if classes and hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(features), dtype=np.float64)
        output = np.asarray(self.estimator.predict(features), dtype=np.float64).ravel()
        return np.eye(classes)[output.astype(np.int64)] if classes else output


def fit(preprocessor: Preprocessor, spec: ModelSpec, chosen: Params, plain: bool = False) -> Fitted:
    """With `plain`, the estimator is always the library's own object, fit to be handed to the user."""
    from sklearn.utils.validation import has_fit_parameter

    features, target = preprocessor.train_features, preprocessor.train_target
    estimator = spec.build(chosen, len(target))
    weighted = preprocessor.class_weights is not None and has_fit_parameter(estimator, "sample_weight")
    if len(preprocessor.seen_classes):
        estimator = _with_probabilities(estimator, target)
    if not plain and spec.kind == "boosting":
        _skip_idle_rounds(estimator, len(target))
    if not plain and not weighted:
        estimator = lean_forest(estimator) or estimator
    try:
        if weighted and preprocessor.class_weights is not None:
            estimator.fit(features, target, sample_weight=preprocessor.class_weights[target])
        else:
            estimator.fit(features, target)
    except ValueError as error:
        if type(error).__name__ == "InvalidParameterError":
            raise BadSettings(str(error).rstrip(".")) from error
        raise
    return Fitted(preprocessor, estimator, weighted)


@contextmanager
def quietly() -> Iterator[None]:
    """An estimator's warnings would reach no one, and its numbers are checked afterwards."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def failure_reason(error: Exception) -> str:
    """Whatever an estimator raised, as the end of a sentence."""
    if isinstance(error, MemoryError):
        return "it ran out of memory"
    return " ".join(str(error).split())[:_LONGEST_REASON].rstrip(".") or type(error).__name__


def _skip_idle_rounds(boosting: Any, rows: int) -> None:
    """With too few rows for two leaves, as in a short inner fold, no round changes any prediction."""
    leaf, rounds = boosting.min_samples_leaf, boosting.max_iter
    if type(leaf) is int and type(rounds) is int and rows < 2 * leaf and boosting.loss in _USUAL_LOSSES:
        boosting.max_iter = min(rounds, 1)


def _with_probabilities(estimator: Any, target: Ints) -> Any:
    if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
        return estimator
    from sklearn.calibration import CalibratedClassifierCV

    folds = min(_CALIBRATION_FOLDS, int(np.bincount(target).min()))
    return CalibratedClassifierCV(estimator, cv=folds, ensemble=False) if folds > 1 else estimator

"""One fit of one model: the plain scikit-learn way, which every fast path must agree with."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.forest import lean_forest
from engine.models.preprocessing import Preprocessor
from engine.models.spec import BadSettings, ModelSpec, Params

CALIBRATION_FOLDS = 3
_LONGEST_REASON = 300
_USUAL_LOSSES = ("squared_error", "log_loss")


class Fitted:
    """An estimator, fitted on a preprocessor's training rows. With `names`, it learns the classes by those names."""

    def __init__(self, preprocessor: Preprocessor, estimator: Any, names: Any = None) -> None:
        from sklearn.utils.validation import has_fit_parameter

        target, weights = preprocessor.train_target, preprocessor.class_weights
        self.preprocessor, self.estimator = preprocessor, estimator
        self._names = np.arange(len(preprocessor.seen_classes)) if names is None else names
        for name in ("monotonic_cst", "monotone_constraints"):
            if isinstance(signs := getattr(estimator, name, None), tuple):
                # Encoding adds free columns. Among classes with names, the sign is for the name that sorts last.
                turn = -1 if len(self._names) == 2 and self._names[0] > self._names[1] else 1
                free = [0] * (preprocessor.train_features.shape[1] - len(signs))
                estimator.set_params(**{name: (*(turn * sign for sign in signs), *free)})
        # Where the estimator takes no weights, they are applied to its probabilities.
        self.weighted = weights is not None and has_fit_parameter(estimator, "sample_weight")
        if len(self._names) and not hasattr(estimator, "predict_proba") and hasattr(estimator, "decision_function"):
            from sklearn.calibration import CalibratedClassifierCV

            if (folds := min(CALIBRATION_FOLDS, int(np.bincount(target).min()))) > 1:
                self.estimator = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
        weighing = {"sample_weight": weights[target]} if weights is not None and self.weighted else {}
        self.estimator.fit(preprocessor.train_features, target if names is None else names[target], **weighing)

    def predict(self, rows: Ints | None, raw: Floats | None = None) -> tuple[Floats, Floats | None]:
        """Returns predictions and any class probabilities, for rows or, with None, the training rows.

        `raw` stands in for the rows' own features.
        """
        steps = self.preprocessor
        output = self.output(steps.train_features if rows is None else steps.features(rows, raw))
        return steps.restore(output, steps.train_rows if rows is None else rows, self.weighted)

    def output(self, features: Floats) -> Floats:
        """Returns the estimator's own numbers or probabilities, for preprocessed features."""
        if not len(self._names):
            return np.asarray(self.estimator.predict(features), dtype=np.float64).ravel()
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(features), np.float64).take(
                self._names.argsort().argsort(), 1
            )
        return np.asarray(np.reshape(self.estimator.predict(features), (-1, 1)) == self._names, dtype=np.float64)


def fit(preprocessor: Preprocessor, spec: ModelSpec, chosen: Params) -> Fitted:
    """Fits a model with the values that tuning chose, by the fastest way to the same numbers. Raises BadSettings."""
    estimator = spec.build(chosen, len(preprocessor.train_rows))
    if spec.traits.sweep == "max_iter":
        _skip_idle_rounds(estimator, len(preprocessor.train_rows))
    lean = lean_forest(estimator) if preprocessor.class_weights is None else None
    try:
        return Fitted(preprocessor, lean or estimator)
    except ValueError as error:
        if type(error).__name__ == "InvalidParameterError":
            raise BadSettings(str(error).rstrip(".")) from error
        raise


@contextmanager
def quietly() -> Iterator[None]:
    """Silences an estimator's warnings, which would reach no one. Its numbers are checked afterwards."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def failure_reason(error: Exception) -> str:
    """Returns whatever an estimator raised, as the end of a sentence."""
    if isinstance(error, MemoryError):
        return "it ran out of memory"
    return " ".join(str(error).split())[:_LONGEST_REASON].rstrip(".") or type(error).__name__


def _skip_idle_rounds(boosting: Any, rows: int) -> None:
    """With too few rows for two leaves, as in a short inner fold, no round changes any prediction."""
    leaf, rounds = boosting.min_samples_leaf, boosting.max_iter
    if type(leaf) is int and type(rounds) is int and rows < 2 * leaf and boosting.loss in _USUAL_LOSSES:
        boosting.max_iter = min(rounds, 1)

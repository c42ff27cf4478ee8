"""A worker's part of the final fit: fitting, and saving the fit as plain scikit-learn objects."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, failure_reason, fit, quietly
from engine.models.preprocessing import Preprocessor, Scaling, make_encoder
from engine.models.spec import ModelSpec, Params
from engine.models.tuning import chosen_params, tuning_losses


@dataclass(frozen=True)
class Names:
    """What the dataset's positions stand for."""

    features: tuple[str, ...]
    categories: Mapping[int, tuple[str, ...]]
    classes: tuple[str, ...]
    symbols: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FinalFit:
    predicted: Floats | None = None
    probabilities: Floats | None = None
    chosen: Params | None = None
    failure: str = ""


def fit_and_save(data: Dataset, spec: ModelSpec, names: Names, train: Ints, latest: Ints, path: Path) -> FinalFit:
    import joblib

    data = data.as_plain_arrays()
    with quietly():
        try:
            chosen = chosen_params(spec, tuning_losses(data, spec, train) if spec.candidates else None)
            fitted = fit(Preprocessor(data, spec, train), spec, chosen, plain=True)
            predicted, probabilities = fitted.predict(latest) if len(latest) else (None, None)
        except Exception as error:  # an estimator may raise anything, and must fail only its own fit
            return FinalFit(failure=failure_reason(error))
        joblib.dump(_as_pipeline(fitted, data, names, train), path, compress=1)
    return FinalFit(predicted, probabilities, chosen)


def feature_frame(features: Floats, names: Names) -> Any:
    """Features as a pipeline takes them: under their names, with categories as text."""
    import pandas as pd

    frame = pd.DataFrame(features, columns=list(names.features))
    for position, categories in names.categories.items():
        codes = np.nan_to_num(features[:, position], nan=-1).astype(np.int64)
        frame[names.features[position]] = pd.Series(np.array([*categories, np.nan], dtype=object)[codes], dtype=object)
    return frame


def _as_pipeline(fitted: Fitted, data: Dataset, names: Names, train: Ints) -> Any:
    """One pipeline or, where each symbol has its own scale, a dictionary of them that share the estimator."""
    from sklearn.pipeline import Pipeline

    preparation = fitted.preprocessor
    encoder = make_encoder(data).fit(feature_frame(data.features_of(train), names))
    if data.classes:
        _name_classes(fitted, np.array(names.classes, dtype=object)[preparation.seen_classes])

    def pipeline(line: int) -> Any:
        scale = [("scale", _scaler(preparation.feature_scaling, line))] if preparation.feature_scaling else []
        steps = Pipeline([("encode", encoder), *scale, ("model", fitted.estimator)])
        return (
            _scaling_target(steps, _scaler(preparation.target_scaling, line)) if preparation.target_scaling else steps
        )

    if not preparation.per_symbol:
        return pipeline(0)
    return {names.symbols[symbol]: pipeline(symbol) for symbol in np.unique(data.symbols_of(train)).tolist()}


def _name_classes(fitted: Fitted, classes: Any) -> None:
    """scikit-learn's own classifiers then answer with names. Those of other packages keep to numbers from 0."""
    if type(fitted.estimator).__module__.startswith("sklearn."):
        with suppress(AttributeError):
            fitted.estimator.classes_ = classes
            fitted.estimator._label_binarizer.classes_ = classes  # where a neural network looks them up


def _scaler(scaling: Scaling, line: int) -> Any:
    from sklearn.preprocessing import StandardScaler

    centre, scale = np.atleast_1d(scaling.centre[line], scaling.scale[line])
    scaler = StandardScaler().fit(centre[None])
    scaler.mean_, scaler.scale_, scaler.var_ = centre, scale, np.where(np.isinf(scale), 0.0, scale**2)
    return scaler


def _scaling_target(steps: Any, scaler: Any) -> Any:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.dummy import DummyRegressor

    # Fitting a stand-in sets the wrapper up without a second fit of the model.
    wrapper = TransformedTargetRegressor(DummyRegressor()).fit([[0.0]], [0.0])
    wrapper.regressor = wrapper.regressor_ = steps
    wrapper.transformer = wrapper.transformer_ = scaler
    return wrapper

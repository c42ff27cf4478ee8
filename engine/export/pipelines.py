"""A worker's part of the final fit: fitting, and saving the fit as plain scikit-learn objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, failure_reason, quietly
from engine.models.preprocessing import Preprocessor, make_encoder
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
    """Fits a model on the `train` rows, saves it at `path`, and returns its forecasts for the `latest` rows."""
    import joblib

    data = data.as_plain_arrays()
    with quietly():
        try:
            chosen = chosen_params(spec, tuning_losses(data, spec, train) if spec.candidates else None)
            steps = Preprocessor(data, spec, train)
            # Other packages' classifiers may accept only numbers from 0.
            named = data.classes and spec.estimator.startswith("sklearn.")
            classes = np.array(names.classes, dtype=object)[steps.seen_classes] if named else None
            fitted = Fitted(steps, spec.build(chosen, len(train)), classes)
            predicted, probabilities = fitted.predict(latest) if len(latest) else (None, None)
        except Exception as error:  # an estimator may raise anything, and must fail only its own fit
            return FinalFit(failure=failure_reason(error))
        joblib.dump(_as_pipeline(fitted, data, names, train), path, compress=1)
    return FinalFit(predicted, probabilities, chosen)


def feature_frame(features: Floats, names: Names) -> Any:
    """Returns features as a pipeline takes them: under their names, with categories as text."""
    import pandas as pd

    frame = pd.DataFrame(features, columns=list(names.features))
    for position, categories in names.categories.items():
        codes = np.nan_to_num(features[:, position], nan=-1).astype(np.int64)
        frame[names.features[position]] = pd.Series(np.array([*categories, np.nan], dtype=object)[codes], dtype=object)
    return frame


def _as_pipeline(fitted: Fitted, data: Dataset, names: Names, train: Ints) -> Any:
    """One pipeline or, where each symbol has its own scale, a dictionary of them that share the estimator."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    features, target = fitted.preprocessor.feature_scaling, fitted.preprocessor.target_scaling
    encoder = make_encoder(data).fit(frame := feature_frame(data.features_of(train), names))

    def pipeline(line: int) -> Any:
        steps = [("encode", encoder), ("model", fitted.estimator)]
        if features:
            centre, scale = partial(np.add, -features.centre[line]), partial(np.multiply, 1 / features.scale[line])
            steps[1:1] = [("centre", FunctionTransformer(centre)), ("scale", FunctionTransformer(scale))]
        if not target:
            return Pipeline(steps)
        undo = partial(np.polyval, [np.nan_to_num(target.scale[line], posinf=0), target.centre[line]])
        # A frozen pipeline is not fitted again, so this fit only sets up the wrapper.
        frozen = FrozenEstimator(Pipeline(steps))
        wrapper = TransformedTargetRegressor(frozen, func=np.asarray, inverse_func=undo, check_inverse=False)
        return wrapper.fit(frame[:1], [0.0])

    if not fitted.preprocessor.per_symbol:
        return pipeline(0)
    return {names.symbols[symbol]: pipeline(symbol) for symbol in np.unique(data.symbols_of(train)).tolist()}

"""A worker's part of handing over the final model: saving a fit as plain scikit-learn objects."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.arrays import Ints
from engine.models.dataset import Dataset
from engine.models.final_fit import FinalFit
from engine.models.fitting import Fitted, quietly


@dataclass(frozen=True)
class Names:
    """What the dataset's positions stand for."""

    features: tuple[str, ...]
    categories: Mapping[int, tuple[str, ...]]
    classes: tuple[str, ...]
    symbols: tuple[str, ...]


def save_pipeline(fit: FinalFit, data: Dataset, names: Names, path: Path) -> None:
    """Saves a fit as one pipeline or, where each symbol has its own scale, as a dictionary of them by symbol."""
    import joblib

    with quietly():
        joblib.dump(_as_pipeline(fit.on(data), data, names), path, compress=1)


def input_frame(data: Dataset, rows: Ints, names: Names) -> Any:
    """Returns rows as a pipeline takes them: features by name, with categories as text, then the `_last_steps`' own."""
    import pandas as pd

    features = data.features[rows]
    frame = pd.DataFrame(features, columns=list(names.features))
    for position, categories in names.categories.items():
        codes = np.nan_to_num(features[:, position], nan=-1).astype(np.int64)
        frame[names.features[position]] = pd.Series(np.array([*categories, np.nan], dtype=object)[codes], dtype=object)
    for name in ("base", "unit", "floor"):
        if (values := getattr(data, name)) is not None:
            frame[f"_{name}"] = np.maximum(values[rows], np.finfo(np.float64).min)
    return frame


def _as_pipeline(fitted: Fitted, data: Dataset, names: Names) -> Any:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import Pipeline

    learned = fitted.preprocessor
    features, target = learned.feature_scaling, learned.target_scaling
    frame = input_frame(data, learned.train_rows[:1], names)
    first = _reading(names, frame) + [("encode", learned.encoder)] * (learned.encoder is not None)

    def pipeline(line: int) -> Any:
        steps = first.copy()
        if features:
            steps += [("centre", _calling("__sub__", features.centre[line]))]
            steps += [("scale", _calling("__truediv__", features.scale[line]))]
        whole = Pipeline([*steps, ("model", fitted.estimator)])
        if data.classes:
            _describe_classes(whole, fitted, names)
        if not target:
            return whole
        undo = partial(np.polyval, [np.nan_to_num(target.scale[line], posinf=0), target.centre[line]])
        # A frozen pipeline is not fitted again, so this fit only sets up the wrapper.
        frozen = FrozenEstimator(whole)
        wrapper = TransformedTargetRegressor(frozen, func=np.asarray, inverse_func=undo, check_inverse=False)
        return wrapper.fit(frame, [0.0])

    if not learned.per_symbol:
        return _last_steps(pipeline(0), data)
    symbols = np.unique(data.symbols_of(learned.train_rows)).tolist()
    return {names.symbols[at]: _last_steps(pipeline(at), data) for at in symbols}


def _last_steps(learned: Any, data: Dataset) -> Any:
    """Makes a quantity's forecast: `_base` + `_unit` × what was learned, and no less than any `_floor`."""
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline

    if data.base is None and data.floor is None:
        return learned
    on_base = [_calling("eval", "_learned = _base + _unit * _learned")] * (data.base is not None)
    unchanged = LinearRegression()
    unchanged.coef_, unchanged.intercept_ = np.ones(1), 0.0
    return make_pipeline(
        _calling("assign", _learned=learned.predict),
        _calling("reindex", columns=["_learned", "_floor", "_base", "_unit"]),
        _calling("astype", float),
        *on_base,
        _calling("drop", columns=["_base", "_unit"]),
        _calling("eval", "_floor = _floor + 0 * _learned"),  # No forecast is no floor either.
        _calling("max", axis=1),
        _calling("to_frame"),
        unchanged,
    )


def _describe_classes(pipeline: Any, fitted: Fitted, names: Names) -> None:
    """Notes what `predict.py` needs to name the estimator's classes and to undo any class weights."""
    learned = fitted.preprocessor
    seen = [names.classes[code] for code in learned.seen_classes]
    answers = getattr(fitted.estimator, "classes_", range(len(seen)))
    pipeline.class_names_ = [each if isinstance(each, str) else seen[int(each)] for each in answers]
    weights = np.ones(len(seen)) if learned.class_weights is None else learned.class_weights
    pipeline.class_weights_, pipeline.weighted_ = dict(zip(seen, weights.tolist(), strict=True)), fitted.weighted


def _reading(names: Names, frame: Any) -> list[tuple[str, Any]]:
    """The steps from named columns, of text or of numbers, to the array that the fit learned from."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    from engine.export.cells import inert

    parts: list[tuple[str, Any, list[str]]] = []
    for position, group in groupby(range(len(names.features)), lambda at: at if at in names.categories else -1):
        step = _calling("astype", float)
        if position >= 0:
            codes = _codes(names.features[position], names.categories[position])
            step = make_pipeline(_calling("map", codes.__getitem__, na_action="ignore"), step)
        parts.append((f"part_{len(parts)}", step, [names.features[at] for at in group]))
    guarded = {inert(name): name for name in names.features if inert(name) not in names.features}
    return [
        ("name", _calling("rename", columns=guarded).fit(frame)),
        ("read", ColumnTransformer(parts).fit(frame)),
        ("array", FunctionTransformer(np.ascontiguousarray)),
    ]


def _codes(feature: str, categories: tuple[str, ...]) -> dict[object, object]:
    """Each category's code, also under what a CSV reader may make of it: `'+A`, True for TRUE, 1000 for 01000."""
    from engine.export.cells import inert

    codes: dict[object, object] = defaultdict(partial(float, len(categories)))
    for code, name in enumerate(categories):
        spellings: list[object] = [inert(name)]
        with suppress(KeyError, ValueError):
            spellings.append({"true": True, "false": False}[name.lower()] if name.isalpha() else float(name))
        for spelling in spellings:
            # A number that stands for two categories fails, with this as its message.
            codes[spelling] = f"read the column {feature} as text" if spelling in codes else float(code)
    return codes | {name: float(code) for code, name in enumerate(categories)}


def _calling(method: str, *arguments: object, **keywords: object) -> Any:
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(methodcaller(method, *arguments, **keywords))

"""A worker's part of the final model: fitting it once, and applying that fit to the rows of any dataset."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints, offsets
from engine.models.contract import model_class
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, failure_reason, quietly
from engine.models.preprocessing import Preprocessor
from engine.models.rows import CellRows, RowRanges
from engine.models.spec import ModelSpec, Params
from engine.models.tuning import chosen_params, tuning_losses

Lines = tuple[Floats, str]
"""A line for each row, as `Model.predict` gives it, and why there are none if that failed."""


@dataclass(frozen=True, eq=False)
class FinalFit:
    stored: bytes = b""
    """The `Fitted`, pickled without its dataset, so that only workers ever load an estimator."""
    chosen: Params | None = None
    failure: str = ""

    def on(self, data: Dataset) -> Fitted:
        """Gives the fit, reading its rows from `data`, which must number symbols and categories as in training."""
        loader = _Loader(io.BytesIO(self.stored))
        loader.data = data
        fitted: Fitted = loader.load()
        return fitted


class _Loader(pickle.Unpickler):
    data: Dataset

    def persistent_load(self, _: Any) -> Dataset:
        return self.data


class _Saver(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        return "data" if isinstance(value, Dataset) else None


def fit_final(data: Dataset, spec: ModelSpec, classes: tuple[str, ...], train: Ints) -> FinalFit:
    """Tunes and fits an estimator on the `train` rows."""
    data, stored = data.as_plain_arrays(), io.BytesIO()
    with quietly():
        try:
            chosen = chosen_params(spec, tuning_losses(data, spec, train) if spec.candidates else None)
            steps = Preprocessor(data, spec, train)
            # Other packages' classifiers may accept only numbers from 0.
            named = data.classes and spec.estimator.startswith("sklearn.")
            names = np.array(classes, dtype=object)[steps.seen_classes] if named else None
            fitted = Fitted(steps, spec.build(chosen, len(train)), names)
            del steps.train_features, steps.train_target
            _Saver(stored).dump(fitted)
        except Exception as error:  # an estimator may raise anything, and must fail only its own fit
            return FinalFit(failure=failure_reason(error))
    return FinalFit(stored.getvalue(), chosen)


def predict_final(fit: FinalFit, data: Dataset, rows: Ints) -> list[Lines]:
    """Applies an estimator's fit to ascending rows."""
    with quietly():
        try:
            predicted, probabilities = fit.on(data.as_plain_arrays()).predict(rows)
        except Exception as error:
            return [(np.full((len(rows), 1), np.nan), failure_reason(error))]
    return [(np.column_stack([predicted] if probabilities is None else [predicted, probabilities]), "")]


def fit_and_forecast(
    spec: ModelSpec, data: Dataset, trains: Sequence[Ints], other: Dataset, wanted: Sequence[Ints]
) -> list[Lines]:
    """Fits a baseline or a model of a series on some symbols' rows of `data`, and applies it to theirs in `other`."""
    with quietly():
        model = model_class(spec)(spec, _cells(data, trains))
        model.fit()
        model.data = (rows := _cells(other, wanted)).data
        lines = np.split(model.predict(rows), rows.actuals.bounds[1:-1])
    return [(own, model.failures.get(cell, "")) for cell, own in enumerate(lines)]


def _cells(data: Dataset, parts: Sequence[Ints]) -> CellRows:
    bounds = offsets(np.array([len(part) for part in parts]))
    ranges = RowRanges(np.arange(len(bounds)), bounds[:-1], bounds[1:])
    return CellRows(replace(data.as_plain_arrays(), usable_rows=np.concatenate(parts)), ranges)

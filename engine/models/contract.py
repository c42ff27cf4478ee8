"""The one contract that every model meets: estimators, baselines, columns of predictions and models of a series."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name

import numpy as np

from engine.core.arrays import Floats
from engine.models.dataset import Dataset
from engine.models.rows import CellRows
from engine.models.spec import ModelSpec


class Model(ABC):
    """One model's fits on a batch of cells: one for each cell or, if the model is pooled, one for them all.

    A model of a series may read a row's history from `data`, as far as it was known at that row's time.
    """

    def __init__(self, spec: ModelSpec, train: CellRows) -> None:
        self.spec, self.data, self.train = spec, train.data, train
        self.failures: dict[int, str] = {}
        """Why a cell's fit failed, by the cell's position in the batch."""
        self.tuning_losses = np.full((train.cells, len(spec.candidates)), np.nan)

    @staticmethod
    def is_batched(spec: ModelSpec, data: Dataset) -> bool:
        """Returns whether it works on all the cells of a batch at once, which makes each fit nearly free."""
        return False

    def fit(self) -> None:  # noqa: B027 (some models learn nothing)
        """Learns from the training rows. A cell that fails goes into `failures`; BadSettings ends the run."""

    @abstractmethod
    def predict(self, rows: CellRows) -> Floats:
        """Returns a line for each of these rows, which belong to the same cells as the training rows.

        A line is the prediction, then the class probabilities or, if the kind gives intervals, the lower and upper
        ends of a 90% interval. It is NaN where there is no prediction.
        """


def model_class(spec: ModelSpec) -> type[Model]:
    """Returns the class that runs this model."""
    found: type[Model] = resolve_name(spec.traits.implementation)
    return found

"""Models that need no estimator: the baselines, and predictions that stand in a column."""

import numpy as np

from engine.core.arrays import Floats, group_sums, ratio, reduce_groups
from engine.models.contract import Model
from engine.models.dataset import Dataset
from engine.models.rows import CellRows
from engine.models.spec import ModelSpec
from engine.scoring.predictions import Actuals


class ColumnModel(Model):
    """Gives the predictions that were made beforehand under its name. With two classes they may be probabilities."""

    @staticmethod
    def is_batched(spec: ModelSpec, data: Dataset) -> bool:
        return True

    def predict(self, rows: CellRows) -> Floats:
        values, classes = self.data.ready_made[self.spec.name].take(rows.rows)[:, None], self.data.classes
        if classes == 2:
            return np.hstack([np.round(values), 1 - values, values])
        return np.hstack([values, values == np.arange(classes)]) if classes else values


class Baseline(ColumnModel):
    """Predicts from what was known at each row's time. Where nothing was, the training mean or shares stand in."""

    def predict(self, rows: CellRows) -> Floats:
        train, usual = self.train.actuals, self.train.actuals.mean[:, None]
        if train.classes:
            shares = ratio(train.class_counts, train.rows[:, None])
            usual = np.column_stack([shares.argmax(axis=1), shares])
        if self.spec.name == "drift":
            lines = _drifted(train, rows.actuals)[:, None]
        elif self.spec.name in self.data.ready_made:
            lines = super().predict(rows)
        else:
            return rows.actuals.spread(usual)
        unknown = np.isnan(lines[:, :1])
        return np.where(unknown, rows.actuals.spread(usual), lines) if unknown.any() else lines


def _drifted(train: Actuals, actuals: Actuals) -> Floats:
    """For a level, the reference value is its present value."""
    positive = reduce_groups(np.fmin, np.fmin(train.actual, train.reference_value), train.bounds) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = np.where(positive, _mean_of_known(train.actual / train.reference_value, train), 1.0)
    drifted = actuals.reference_value * actuals.spread(growth)
    if not positive.all():
        drifted += actuals.spread(np.where(positive, 0.0, _mean_of_known(train.actual - train.reference_value, train)))
    return drifted


def _mean_of_known(values: Floats, train: Actuals) -> Floats:
    unknown = np.isnan(values)
    if not unknown.any():
        return train.means(values)
    return ratio(group_sums(np.where(unknown, 0.0, values), train.bounds), group_sums(~unknown, train.bounds))

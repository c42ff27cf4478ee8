"""Models that need no estimator: the baselines, and predictions that stand in a column."""

import numpy as np

from engine.core.arrays import Floats, group_sums, ratio, reduce_groups
from engine.models.chances import ChancesOfMoves
from engine.models.contract import Model
from engine.models.dataset import Dataset
from engine.models.rows import CellRows
from engine.models.spec import ModelSpec
from engine.scoring.predictions import Actuals

_LEVEL_BASELINES = ("smoothing", "mean_reversion", "seasonal_level")
_REPEATING_BASELINES = ("no_change", "seasonal")


class ColumnModel(Model):
    """Gives the predictions that were made beforehand under its name. With two classes they may be probabilities."""

    @staticmethod
    def is_batched(spec: ModelSpec, data: Dataset) -> bool:
        return True

    def predict(self, rows: CellRows) -> Floats:
        if (known := self._known(rows)).ndim == 2:
            return _with_class(known)
        values, classes = known[:, None], self.data.classes
        if classes == 2:
            return np.hstack([np.round(values), 1 - values, values])
        return np.hstack([values, values == np.arange(classes)]) if classes else values

    def _known(self, rows: CellRows) -> Floats:
        return self.data.ready_made[self.spec.name].take(rows.rows, axis=0)


class Baseline(ColumnModel):
    """Predicts from what was known at each row's time. Where nothing was, the training mean or shares stand in."""

    def fit(self) -> None:
        train, kind, present = self.train.actuals, self.spec.kind, self.data.present
        self._usual = train.mean[:, None]
        self._of_level = present is not None and kind in _LEVEL_BASELINES
        if kind == "mean_reversion":
            now = self._known(self.train)
            # A direction does not say how far the level went, so it is set against the mean alone.
            later = train.actual if present is None else now * (1 + train.actual)
            self._line = _autoregression(train, now, None if train.classes else later)
        if train.classes:
            self._usual = _with_class(ratio(train.class_counts, train.rows[:, None]))
            if self._of_level:
                self._chances = ChancesOfMoves(train, *self._levels(self.train))
            elif kind in _REPEATING_BASELINES:
                self._transitions = _transitions(train, self._known(self.train), self._usual[:, 1:])

    def predict(self, rows: CellRows) -> Floats:
        actuals = rows.actuals
        if self._of_level:
            present, level = self._levels(rows)
            if actuals.classes:
                lines = _with_class(self._chances.of(actuals, present, level))
            else:
                lines = (level / present - 1)[:, None]
        elif self.spec.kind == "drift":
            lines = _drifted(self.train.actuals, actuals)[:, None]
        elif self.spec.name not in self.data.ready_made:
            return actuals.spread(self._usual)
        elif actuals.classes and self.spec.kind in _REPEATING_BASELINES:
            before = self._known(rows)
            lines = np.column_stack([before, self._transitions[actuals.cell, np.nan_to_num(before).astype(np.int64)]])
        elif self.spec.kind == "mean_reversion":
            lines = self._reverted(rows)[:, None]
        else:
            lines = super().predict(rows)
        if self.data.floor is not None and self.spec.kind in ("drift", "mean_reversion"):
            lines = np.maximum(lines, self.data.floor.take(rows.rows)[:, None])
        unknown = np.isnan(lines[:, :1] + lines[:, -1:])
        return np.where(unknown, actuals.spread(self._usual), lines) if unknown.any() else lines

    def _reverted(self, rows: CellRows) -> Floats:
        intercept, slope = map(rows.actuals.spread, self._line)
        return intercept + slope * self._known(rows)

    def _levels(self, rows: CellRows) -> tuple[Floats, Floats]:
        """The present level, and its forecast."""
        assert self.data.present is not None
        level = self._reverted(rows) if self.spec.kind == "mean_reversion" else self._known(rows)
        return self.data.present.take(rows.rows), level


def _with_class(probabilities: Floats) -> Floats:
    return np.column_stack([probabilities.argmax(axis=1), probabilities])


def _autoregression(train: Actuals, now: Floats, later: Floats | None) -> tuple[Floats, Floats]:
    """Each cell's intercept and slope of `later` on `now`. Without `later`, the mean of `now` and no slope."""
    mean = _mean_of_known(now, train)
    if later is None:
        return mean, np.zeros(len(mean))
    now, later_mean = np.nan_to_num(now - train.spread(mean)), train.means(later)
    slope = np.nan_to_num(ratio(train.means(now * (later - train.spread(later_mean))), train.means(now * now)))
    return later_mean - (slope := slope.clip(-1, 1)) * mean, slope


def _transitions(train: Actuals, before: Floats, shares: Floats) -> Floats:
    """Cells × earlier class × later class: the training frequencies, or the class shares after a class never seen."""
    known, classes = ~np.isnan(before), train.classes
    pairs = (train.cell[known] * classes + before[known].astype(np.int64)) * classes + train.codes[known]
    counts = np.bincount(pairs, minlength=len(shares) * classes**2).reshape(-1, classes, classes)
    totals = counts.sum(axis=2, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1), shares[:, None])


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

"""The baselines' forecasts, from a cell's training rows and from what was known at each row's time."""

import numpy as np

from engine.core.arrays import Floats, Ints, group_sums, ratio, reduce_groups
from engine.models.dataset import Dataset
from engine.scoring.predictions import Actuals, Predictions


def forecast(name: str, data: Dataset, train: Actuals, actuals: Actuals, rows: Ints) -> Predictions:
    """`actuals` has the same cells as `train`. Where nothing is known yet, the training rows stand in."""
    if data.classes:
        shares = ratio(train.class_counts, train.rows[:, None])
        predicted, probabilities = actuals.spread(shares.argmax(axis=1).astype(np.float64)), actuals.spread(shares)
        if name != "majority":
            known = data.ready_made[name].take(rows)
            found = ~np.isnan(known)
            predicted[found] = known[found]
            probabilities[found] = np.eye(data.classes)[known[found].astype(np.int64)]
        return Predictions(actuals, predicted, probabilities)
    if name == "train_mean":
        return Predictions(actuals, actuals.spread(train.mean), None)
    predicted = _drifted(train, actuals) if name == "drift" else data.ready_made[name].take(rows)
    if (unknown := np.isnan(predicted)).any():
        predicted[unknown] = actuals.spread(train.mean)[unknown]
    return Predictions(actuals, predicted, None)


def _drifted(train: Actuals, actuals: Actuals) -> Floats:
    """For a level, the origin is its present value."""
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

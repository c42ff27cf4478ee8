"""The baselines' forecasts, from a cell's training rows and from what was known at each row's time."""

import numpy as np

from engine.arrays import Floats, Ints, group_sums, ratio, reduce_groups
from engine.models.dataset import Dataset
from engine.scoring.batch import Batch, Truth

BASELINES = {
    "no_change": "Things stay as they are: the present value, a zero return, or the latest known outcome.",
    "drift": "The present value, moved by the mean growth in the training rows.",
    "train_mean": "The mean of the training rows.",
    "majority": "The commonest class in the training rows.",
    "seasonal": "The latest known value a whole number of seasons earlier.",
}


def forecast(name: str, data: Dataset, train: Truth, truth: Truth, rows: Ints) -> Batch:
    """`truth` has the same cells as `train`. Where nothing is known yet, the training rows stand in."""
    if data.classes:
        shares = ratio(train.class_counts, train.rows[:, None])
        predicted, probabilities = truth.spread(shares.argmax(axis=1).astype(np.float64)), truth.spread(shares)
        if name != "majority":
            known = data.ready_made[name].take(rows)
            found = ~np.isnan(known)
            predicted[found] = known[found]
            probabilities[found] = np.eye(data.classes)[known[found].astype(np.int64)]
        return Batch(truth, predicted, probabilities)
    if name == "train_mean":
        return Batch(truth, truth.spread(train.mean), None)
    predicted = _drifted(train, truth) if name == "drift" else data.ready_made[name].take(rows)
    if (unknown := np.isnan(predicted)).any():
        predicted[unknown] = truth.spread(train.mean)[unknown]
    return Batch(truth, predicted, None)


def _drifted(train: Truth, truth: Truth) -> Floats:
    """For a level, the origin is its present value."""
    positive = reduce_groups(np.fmin, np.fmin(train.actual, train.origin), train.bounds) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = np.where(positive, _mean_of_known(train.actual / train.origin, train), 1.0)
    drifted = truth.origin * truth.spread(growth)
    if not positive.all():
        drifted += truth.spread(np.where(positive, 0.0, _mean_of_known(train.actual - train.origin, train)))
    return drifted


def _mean_of_known(values: Floats, train: Truth) -> Floats:
    unknown = np.isnan(values)
    if not unknown.any():
        return train.means(values)
    return ratio(group_sums(np.where(unknown, 0.0, values), train.bounds), group_sums(~unknown, train.bounds))

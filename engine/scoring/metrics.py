"""Every metric. A new one is one entry in `METRICS`; its column, tooltip and sort order follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Floats, group_sums, ratio
from engine.scoring.batch import Batch


@dataclass(frozen=True)
class Metric:
    title: str
    explanation: str
    task: Literal["regression", "classification", "both"]
    higher_is_better: bool
    compute: Callable[[Batch], Floats] | None = None
    """By cell. None for the two that `Scores` derives, since they need more than the rows being scored."""
    power: int = 0
    """The power of the target's unit that it is in. Across symbols, such a score is relative to a baseline's."""
    ranks: bool = False
    """Whether it sorts rows, which is too slow for the training rows of a large study."""


def _hit_rate(batch: Batch) -> Floats:
    truth = batch.truth
    rose, fell = truth.moves
    up, down = batch.predicted > truth.origin, batch.predicted < truth.origin
    return ratio(
        group_sums(up & rose | down & fell, truth.bounds), group_sums((up | down) & (rose | fell), truth.bounds)
    )


def _rank_correlation(batch: Batch) -> Floats:
    truth = batch.truth
    middle = truth.spread((truth.rows + 1) / 2)
    actual, predicted = truth.ranks - middle, truth.rank(batch.predicted) - middle
    return ratio(truth.means(actual * predicted), np.sqrt(truth.means(actual**2) * truth.means(predicted**2)))


def precision_by_class(batch: Batch) -> Floats:
    return ratio(batch.right, batch.called)


def recall_by_class(batch: Batch) -> Floats:
    return ratio(batch.right, batch.truth.class_counts)


def _mean_of_defined(by_class: Floats) -> Floats:
    return ratio(np.nansum(by_class, axis=1), np.isfinite(by_class).sum(axis=1))


def _overall(by_class: Floats) -> Floats:
    """Of two classes, the second; of more, their mean."""
    return by_class[:, 1] if by_class.shape[1] == 2 else _mean_of_defined(by_class)


def _mcc(batch: Batch) -> Floats:
    rows, actual, called = batch.truth.rows.astype(np.float64), batch.truth.class_counts, batch.called
    covariance = batch.right.sum(axis=1) * rows - (actual * called).sum(axis=1)
    return ratio(covariance, np.sqrt((rows**2 - (actual**2).sum(axis=1)) * (rows**2 - (called**2).sum(axis=1))))


def _roc_auc(batch: Batch) -> Floats:
    truth = batch.truth

    def against_the_rest(code: int) -> Floats:
        members = truth.class_counts[:, code]
        rank_sum = group_sums(truth.rank(batch.class_probabilities[:, code]) * (truth.codes == code), truth.bounds)
        return ratio(rank_sum - members * (members + 1) / 2, members * (truth.rows - members))

    if truth.classes == 2:
        return against_the_rest(1)
    return _mean_of_defined(np.column_stack([against_the_rest(code) for code in range(truth.classes)]))


def _log_loss(batch: Batch) -> Floats:
    given = batch.class_probabilities[np.arange(len(batch.predicted)), batch.truth.codes]
    least = np.finfo(np.float64).eps
    return batch.truth.means(-np.log(np.clip(given, least, 1 - least)))


_SECOND = " With two classes it is for the second, such as “up”; with more, their mean."

METRICS: dict[str, Metric] = {
    "skill": Metric(
        "Skill",
        "The share of the best baseline’s loss that the model removes. 0 is no gain; below 0 is worse.",
        "both",
        True,
    ),
    "mse": Metric(
        "MSE", "The mean squared error. Large misses count most.", "regression", False, lambda batch: batch.loss, 2
    ),
    "rmse": Metric(
        "RMSE",
        "The root of the mean squared error: a typical miss, in the target’s unit.",
        "regression",
        False,
        lambda batch: np.sqrt(batch.loss),
        1,
    ),
    "mae": Metric(
        "MAE",
        "The mean size of a miss, in the target’s unit.",
        "regression",
        False,
        lambda batch: batch.mean_absolute_error,
        1,
    ),
    "mape": Metric(
        "MAPE",
        "The mean miss as a fraction of the actual value. Undefined where an actual value is 0.",
        "regression",
        False,
        lambda batch: batch.truth.means(batch.absolute_error * batch.truth.inverse_size),
    ),
    "mase": Metric("MASE", "The mean miss over the mean step between training values.", "regression", False),
    "r2": Metric(
        "R²",
        "The share of variance explained. On price levels it is high even for “no change”, so look at skill.",
        "regression",
        True,
        lambda batch: 1 - ratio(batch.loss, batch.truth.variance),
    ),
    "hit_rate": Metric(
        "Hit rate",
        "How often the direction was right, where both forecast and outcome moved.",
        "regression",
        True,
        _hit_rate,
    ),
    "rank_correlation": Metric(
        "Rank correlation",
        "Whether higher forecasts went with higher outcomes (Spearman): 0 is no link, 1 is perfect.",
        "regression",
        True,
        _rank_correlation,
        ranks=True,
    ),
    "accuracy": Metric(
        "Accuracy",
        "The share of rows given the right class.",
        "classification",
        True,
        lambda batch: ratio(batch.right.sum(axis=1), batch.truth.rows),
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "Accuracy with every class counting the same, however rare.",
        "classification",
        True,
        lambda batch: _mean_of_defined(recall_by_class(batch)),
    ),
    "precision": Metric(
        "Precision",
        "How often a predicted class was right." + _SECOND,
        "classification",
        True,
        lambda batch: _overall(precision_by_class(batch)),
    ),
    "recall": Metric(
        "Recall",
        "How much of a class was found." + _SECOND,
        "classification",
        True,
        lambda batch: _overall(recall_by_class(batch)),
    ),
    "f1": Metric(
        "F1",
        "A balance of precision and recall." + _SECOND,
        "classification",
        True,
        lambda batch: _overall(ratio(2 * batch.right, batch.called + batch.truth.class_counts)),
    ),
    "mcc": Metric(
        "MCC",
        "The correlation of predicted and actual classes: 0 is chance, 1 is perfect.",
        "classification",
        True,
        _mcc,
    ),
    "roc_auc": Metric(
        "ROC AUC",
        "How often a member of a class is rated above a non-member: 0.5 is chance.",
        "classification",
        True,
        _roc_auc,
        ranks=True,
    ),
    "log_loss": Metric(
        "Log loss",
        "How surprised the probabilities were. Confident mistakes cost most.",
        "classification",
        False,
        _log_loss,
    ),
    "brier": Metric(
        "Brier", "The mean squared error of the probabilities.", "classification", False, lambda batch: batch.loss
    ),
}

BY_CLASS = {"precision": precision_by_class, "recall": recall_by_class}
"""Metrics that also have a score for each class, named like `precision:1` by the class's position."""


def metrics_for(classify: bool) -> list[str]:
    task = "classification" if classify else "regression"
    return [name for name, metric in METRICS.items() if metric.task in (task, "both")]


def computed_names(classes: int, ranks: bool) -> tuple[str, ...]:
    """All that `compute_score` gives for this task."""
    own = [name for name in metrics_for(bool(classes)) if METRICS[name].compute and (ranks or not METRICS[name].ranks)]
    return ("loss", *own, *(f"{name}:{code}" for name in BY_CLASS for code in range(classes)))


def compute_score(name: str, batch: Batch) -> Floats:
    if name == "loss":
        return batch.loss
    name, _, code = name.partition(":")
    if code:
        return BY_CLASS[name](batch)[:, int(code)]
    compute = METRICS[name].compute
    assert compute is not None
    return compute(batch)

"""Every metric. A new one is one entry in `METRICS`; its column, tooltip and sort order follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.core.arrays import Floats, group_sums, ratio
from engine.core.number_text import format_number, share_text
from engine.core.threads import in_parallel
from engine.scoring.predictions import Predictions


@dataclass(frozen=True)
class Metric:
    title: str
    explanation: str
    task: Literal["regression", "classification", "both"]
    higher_is_better: bool
    compute: Callable[[Predictions], Floats] | None = None
    """By cell. None for the two that `Scores` derives, since they need more than the rows being scored."""
    power: int = 0
    """The power of the target's unit that it is in. Across symbols, such a score is relative to a baseline's."""
    ranks: bool = False
    """Whether it sorts rows, which is too slow for the training rows of a large study."""


def _hit_rate(predictions: Predictions) -> Floats:
    actuals = predictions.actuals
    rose, fell = actuals.moves
    up, down = predictions.predicted > actuals.reference_value, predictions.predicted < actuals.reference_value
    return ratio(
        group_sums(up & rose | down & fell, actuals.bounds), group_sums((up | down) & (rose | fell), actuals.bounds)
    )


def _rank_correlation(predictions: Predictions) -> Floats:
    actuals = predictions.actuals
    middle = actuals.spread((actuals.rows + 1) / 2)
    actual, predicted = actuals.ranks - middle, predictions.ranks - middle
    return ratio(actuals.means(actual * predicted), np.sqrt(actuals.means(actual**2) * actuals.means(predicted**2)))


def precision_by_class(predictions: Predictions) -> Floats:
    return ratio(predictions.right, predictions.called)


def recall_by_class(predictions: Predictions) -> Floats:
    return ratio(predictions.right, predictions.actuals.class_counts)


def _mean_of_defined(by_class: Floats) -> Floats:
    return ratio(np.nansum(by_class, axis=1), np.isfinite(by_class).sum(axis=1))


def _overall(by_class: Floats) -> Floats:
    """Of two classes, the class of interest, which is second; of more, their mean."""
    return by_class[:, 1] if by_class.shape[1] == 2 else _mean_of_defined(by_class)


def _mcc(predictions: Predictions) -> Floats:
    rows, actual, called = (
        predictions.actuals.rows.astype(np.float64),
        predictions.actuals.class_counts,
        predictions.called,
    )
    covariance = predictions.right.sum(axis=1) * rows - (actual * called).sum(axis=1)
    return ratio(covariance, np.sqrt((rows**2 - (actual**2).sum(axis=1)) * (rows**2 - (called**2).sum(axis=1))))


def _roc_auc(predictions: Predictions) -> Floats:
    actuals = predictions.actuals

    def against_the_rest(code: int) -> Floats:
        members = actuals.class_counts[:, code]
        rank_sum = group_sums(
            actuals.rank(predictions.class_probabilities[:, code]) * (actuals.codes == code), actuals.bounds
        )
        return ratio(rank_sum - members * (members + 1) / 2, members * (actuals.rows - members))

    if actuals.classes == 2:
        return against_the_rest(1)
    return _mean_of_defined(np.column_stack([against_the_rest(code) for code in range(actuals.classes)]))


def _log_loss(predictions: Predictions) -> Floats:
    given = predictions.class_probabilities[np.arange(len(predictions.predicted)), predictions.actuals.codes]
    least = np.finfo(np.float64).eps
    return predictions.actuals.means(-np.log(np.clip(given, least, 1 - least)))


_SECOND = " With two classes it is for the class of interest; with more, their mean."

METRICS: dict[str, Metric] = {
    "skill": Metric(
        "Skill",
        "The share of the best baseline’s loss that the model removes. 0 is no gain; below 0 is worse.",
        "both",
        True,
    ),
    "mse": Metric(
        "MSE",
        "The mean squared error. Large misses count most.",
        "regression",
        False,
        lambda predictions: predictions.loss,
        2,
    ),
    "rmse": Metric(
        "RMSE",
        "The root of the mean squared error: a typical miss, in the target’s unit.",
        "regression",
        False,
        lambda predictions: np.sqrt(predictions.loss),
        1,
    ),
    "mae": Metric(
        "MAE",
        "The mean size of a miss, in the target’s unit.",
        "regression",
        False,
        lambda predictions: predictions.mean_absolute_error,
        1,
    ),
    "mape": Metric(
        "MAPE",
        "The mean miss as a fraction of the actual value. Undefined where an actual value is 0.",
        "regression",
        False,
        lambda predictions: predictions.actuals.means(predictions.absolute_error * predictions.actuals.inverse_size),
    ),
    "mase": Metric("MASE", "The mean miss over the mean step between training values.", "regression", False),
    "r2": Metric(
        "R²",
        "The share of variance explained. On price levels it is high even for “no change”, so look at skill.",
        "regression",
        True,
        lambda predictions: 1 - ratio(predictions.loss, predictions.actuals.variance),
    ),
    "hit_rate": Metric(
        "Hit rate",
        "How often the direction was right, where both forecast and outcome moved.",
        "regression",
        True,
        _hit_rate,
    ),
    "rank_correlation": Metric(
        "Rank correlation within series",
        "Whether a series’ higher forecasts went with its higher outcomes (Spearman): 0 is no link, 1 is perfect.",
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
        lambda predictions: ratio(predictions.right.sum(axis=1), predictions.actuals.rows),
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "Accuracy with every class counting the same, however rare.",
        "classification",
        True,
        lambda predictions: _mean_of_defined(recall_by_class(predictions)),
    ),
    "precision": Metric(
        "Precision",
        "How often a predicted class was right." + _SECOND,
        "classification",
        True,
        lambda predictions: _overall(precision_by_class(predictions)),
    ),
    "recall": Metric(
        "Recall",
        "How much of a class was found." + _SECOND,
        "classification",
        True,
        lambda predictions: _overall(recall_by_class(predictions)),
    ),
    "f1": Metric(
        "F1",
        "A balance of precision and recall." + _SECOND,
        "classification",
        True,
        lambda predictions: _overall(
            ratio(2 * predictions.right, predictions.called + predictions.actuals.class_counts)
        ),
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
        "Brier",
        "The mean squared error of the probabilities.",
        "classification",
        False,
        lambda predictions: predictions.loss,
    ),
}

SHARES = {"skill", "mape", "hit_rate", "accuracy", "balanced_accuracy", "precision", "recall"}
"""The metrics that read best as percentages."""
OF_ONE_CLASS = {"precision", "recall", "f1"}
"""The metrics that, with two classes, depend on which is the class of interest."""
BY_CLASS = {"precision": precision_by_class, "recall": recall_by_class}
"""Metrics that also have a score for each class, named like `precision:1` by the class's position."""


def score_format(metric: str) -> Callable[[float], str]:
    """The function that writes this metric's scores for people."""
    return share_text if metric in SHARES else format_number


def metrics_for(classify: bool) -> list[str]:
    task = "classification" if classify else "regression"
    return [name for name, metric in METRICS.items() if metric.task in (task, "both")]


def computed_names(classes: int, ranks: bool) -> tuple[str, ...]:
    """All that `compute_score` gives for this task."""
    own = [name for name in metrics_for(bool(classes)) if METRICS[name].compute and (ranks or not METRICS[name].ranks)]
    return ("loss", *own, *(f"{name}:{code}" for name in BY_CLASS for code in range(classes)))


def compute_score(name: str, predictions: Predictions) -> Floats:
    if name == "loss":
        return predictions.loss
    name, _, code = name.partition(":")
    if code:
        return BY_CLASS[name](predictions)[:, int(code)]
    compute = METRICS[name].compute
    assert compute is not None
    return compute(predictions)


def compute_scores(names: Sequence[str], predictions: Predictions) -> dict[str, Floats]:
    """Gives each score by cell. Many rows are taken a few cells at a time, in little memory and on all cores."""
    if not names:
        return {}
    parts = in_parallel(lambda part: [compute_score(name, part) for name in names], predictions.in_parts())
    return dict(zip(names, np.hstack([scores for _, scores in parts]), strict=True))

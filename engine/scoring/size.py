"""The size of a model's errors in the user's own units, beside the best baseline's."""

import numpy as np

from engine.core.number_text import format_number, share_text
from engine.features.target_kinds import kind_of
from engine.scoring.scores import Scores
from engine.study.titles import model_title, model_words


def in_use_sentence(scores: Scores, baseline: str) -> str:
    """Sets the baseline that is recommended against the rule that a planner would use without it."""
    naive = next((name for name in ("seasonal", "no_change") if name in scores.names and name != baseline), None)
    if not (naive and (sentence := error_sentence(scores, baseline, naive))):
        return ""
    own, other = _mean_errors(scores, baseline, naive)
    return sentence + " It is preferred because its large misses are fewer." * (own > other)


def _mean_errors(scores: Scores, model: str, baseline: str) -> list[float]:
    counted = np.repeat(scores.counted_cells(model), scores.results.plan.test_rows)
    return [float(scores.predictions(each).absolute_error.mean(where=counted)) for each in (model, baseline)]


def error_sentence(scores: Scores, model: str, baseline: str) -> str:
    """Such as `Ridge misses by 4.3% of Turnover on average, against 9.3% for ‘no change’.` Empty if undefined."""
    results, target = scores.results, scores.results.study.target
    counted = np.repeat(scores.counted_cells(model), results.plan.test_rows)
    if not counted.any():
        return ""
    against, pair = model_words(baseline), (model, baseline)
    name = model_title(model)
    if results.classes:
        own, other = (share_text(scores.overall(each, "accuracy")) for each in pair)
        auc = scores.overall(model, "roc_auc")
        ranking = f" Its ROC AUC is {auc:.2f}, where chance is 0.5." if np.isfinite(auc) else ""
        return f"{name} gives the right class in {own} of rows, against {other} for {against}.{ranking}"
    errors = _mean_errors(scores, *pair)
    size = float(np.abs(results.tested.actual).mean(where=counted))
    if kind_of(target).is_return:
        own, other = (format_number(100 * error, 4) for error in errors)
        return f"{name} misses the return by {own}% on average, against {other}% for {against}."
    what = "the volatility" if target.kind == "volatility" else target.column
    if scores.is_panel and size:
        # Series differ in size, so their errors are added up and set against their total, as WAPE is.
        own, other = (share_text(error / size) for error in errors)
        return f"{name} misses by {own} of {what} on average, against {other} for {against}."
    own, other = (format_number(error, 4) for error in errors)
    return f"{name} misses {what} by {own} on average, against {other} for {against}."

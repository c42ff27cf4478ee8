"""What a model must beat: every baseline and, on a panel, two simple rules that are made from them.

One baseline for all is too easy where each series, or each horizon, has a best rule of its own. And each series' own
training mean is noisy, so a pooled model would beat it with no signal at all.
"""

import numpy as np

from engine.core.arrays import Floats, group_sums, ratio, spread_over
from engine.features.target_kinds import kind_of
from engine.results.results import Results, Status
from engine.scoring.predictions import Predictions
from engine.scoring.scores import Scores

# No model can have these names.
POOLED_MEAN, BEST_OF_EACH = "\0pooled mean", "\0best of each"


def least_gain(results: Results) -> float:
    """The share of each rival's loss that a model must remove, beyond doubt, to win.

    Smoothing is only within a few percent of the best simple rule, and a model that starts from it can close that gap
    with no further information.
    """
    on_top = results.study.preparation.on_smoothing and kind_of(results.study.target).is_level and not results.classes
    return 0.03 if on_top else 0.0


def hurdles(scores: Scores, model: str) -> list[str]:
    """The names of all that this model must beat."""
    if not scores.is_panel:
        return [*scores.baselines, *[BEST_OF_EACH] * bool(scores.results.horizons)]
    # Nobody knows how ready-made predictions were made, so they count as pooled.
    settings = (each for each in scores.results.study.models if each.name == model)
    pooled = any(each.scope == "pooled" or each.traits.is_ready_made for each in settings)
    return [*scores.baselines, BEST_OF_EACH, *[POOLED_MEAN] * pooled]


def predictions_of(scores: Scores, name: str) -> Predictions:
    """The predictions of a model, a baseline or a further hurdle."""
    if name == POOLED_MEAN:
        return _pooled_mean(scores)
    return _best_of_each(scores) if name == BEST_OF_EACH else scores.predictions(name)


def scaled_loss(scores: Scores, name: str) -> Floats:
    """Each test row's loss over its cell's scale, for any name that `predictions_of` takes."""
    return predictions_of(scores, name).row_loss / spread_over(scores.scale, scores.results.tested.bounds)


def _pooled_mean(scores: Scores) -> Predictions:
    results, plan = scores.results, scores.results.plan
    own = results.model("majority" if results.classes else "train_mean")
    guesses = own.predicted[:, None] if own.probabilities is None else own.probabilities
    by_cell = np.nan_to_num(ratio(group_sums(guesses, results.tested.bounds), plan.test_rows[:, None]))
    rows = (plan.train_rows * (own.status == Status.OK)).reshape(-1, plan.folds, 1)
    by_fold = ratio((by_cell.reshape(len(plan.symbols), plan.folds, -1) * rows).sum(axis=0), rows.sum(axis=0))
    shared = spread_over(by_fold[results.fold_of_cell], results.tested.bounds)
    return Predictions(scores.actuals, shared[:, 0], shared if results.classes else None)


def _best_of_each(scores: Scores) -> Predictions:
    """In each cell, and at each horizon, the built-in baseline that did best on the training rows."""
    tested, runs = scores.results.tested, scores.results.horizons or (scores.results,)
    losses = [[run.model(name).train_scores["loss"] for name in scores.simple_rules] for run in runs]
    best = np.nan_to_num(losses, nan=np.inf).argmin(axis=1).astype(np.int8)
    chosen = spread_over(best[0], tested.bounds) if tested.horizon is None else best[tested.horizon, tested.cell]
    rules = [scores.results.model(name) for name in scores.simple_rules]
    predicted = np.choose(chosen, [rule.predicted for rule in rules])
    probabilities = [rule.probabilities for rule in rules if rule.probabilities is not None]
    return Predictions(scores.actuals, predicted, np.choose(chosen[:, None], probabilities) if probabilities else None)

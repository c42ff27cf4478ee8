"""A further hurdle for models that learn from all symbols at once.

The baselines learn each symbol's mean from that symbol alone, noise included. A pooled model averages the noise away,
and so beats them with no signal at all. It must therefore also beat the same average without any feature.
"""

import numpy as np

from engine.core.arrays import Floats, group_sums, ratio, spread_over
from engine.results.results import Status
from engine.scoring.predictions import Predictions
from engine.scoring.scores import Scores

POOLED_MEAN = ""
"""Its name among the losses, which no model can have."""


def sharing_models(scores: Scores) -> list[str]:
    """Ready-made predictions count too, since nobody knows how they were made."""
    models = scores.results.study.models if scores.is_panel else ()
    return [model.name for model in models if model.scope == "pooled" or model.traits.is_ready_made]


def scaled_loss(scores: Scores, name: str) -> Floats:
    """As `Scores.scaled_loss`, which it extends to `POOLED_MEAN`."""
    if name != POOLED_MEAN:
        return scores.scaled_loss(name)
    results, plan = scores.results, scores.results.plan
    own = results.model("majority" if results.classes else "train_mean")
    guesses = own.predicted[:, None] if own.probabilities is None else own.probabilities
    by_cell = np.nan_to_num(ratio(group_sums(guesses, results.tested.bounds), plan.test_rows[:, None]))
    rows = (plan.train_rows * (own.status == Status.OK)).reshape(-1, plan.folds, 1)
    by_fold = ratio((by_cell.reshape(len(plan.symbols), plan.folds, -1) * rows).sum(axis=0), rows.sum(axis=0))
    shared = spread_over(by_fold[results.fold_of_cell], results.tested.bounds)
    predictions = Predictions(scores.predictions(own.name).actuals, shared[:, 0], shared if results.classes else None)
    return predictions.row_loss / spread_over(scores.scale, results.tested.bounds)


def hurdles(scores: Scores, model: str) -> list[str]:
    """What this model must beat."""
    return [*scores.baselines, *[POOLED_MEAN] * (model in sharing_models(scores))]

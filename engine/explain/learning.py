"""The learning curve: a model's skill on the same test rows when it trains on fewer rows."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, ratio
from engine.core.progress import Progress
from engine.explain.refits import Refits
from engine.explain.work import shortened_losses
from engine.run.runner import RunOptions
from engine.scoring.scores import Scores
from engine.splits.prepared import PreparedStudy


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """A length at which some fit failed is left out, so that every point rests on the same test rows."""

    train_rows: Floats
    """The mean over fits."""
    skill: Floats
    """Against the best baseline, which keeps all its training rows."""
    basis: str


def learning_curve(
    prepared: PreparedStudy, scores: Scores, model: str, symbol: int | None, options: RunOptions, progress: Progress
) -> LearningCurve:
    refits = Refits.of(prepared, scores, model, symbol, options)
    rows, losses = refits.run(shortened_losses, options, progress).T
    cells = np.concatenate([refit.batch.cells for refit in refits.chosen])
    weights = np.concatenate([refit.weights for refit in refits.chosen]) * scores.results.plan.test_rows[cells]
    best = np.min([np.nansum(scores.cells(name, "loss")[cells] * weights) for name in scores.baselines], keepdims=True)
    whole = np.isfinite(losses).all(axis=1)
    return LearningCurve(rows[whole].mean(axis=1), 1 - ratio(losses[whole].sum(axis=1), best), refits.in_words)

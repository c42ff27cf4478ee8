"""Permutation importance: how much a model's test loss grows when one feature is shuffled."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, ratio
from engine.core.progress import Progress
from engine.explain.refits import Refits
from engine.explain.work import shuffled_losses
from engine.run.runner import RunOptions
from engine.scoring.scores import Scores
from engine.splits.prepared import PreparedStudy


@dataclass(frozen=True, eq=False)
class Importance:
    features: tuple[str, ...]
    """The most important first."""
    growth: Floats
    """By feature: the added loss, as a share of the model's own."""
    by_fit: Floats
    """The same, as fits × features."""
    basis: str
    """Such as `5 fits`."""


def importance(
    prepared: PreparedStudy, scores: Scores, model: str, symbol: int | None, options: RunOptions, progress: Progress
) -> Importance:
    refits = Refits.of(prepared, scores, model, symbol, options)
    losses = refits.run(shuffled_losses, options, progress)
    growth = ratio(losses[:, 1:].sum(axis=0), losses[:, :1].sum(axis=0)) - 1
    order = np.argsort(-growth, kind="stable")
    names = tuple(prepared.labelled.feature_names[position] for position in order)
    return Importance(names, growth[order], ratio(losses[:, 1:], losses[:, :1])[:, order] - 1, refits.in_words)

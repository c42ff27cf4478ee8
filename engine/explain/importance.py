"""Permutation importance: how much a model's test loss grows when one feature is shuffled."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, ratio
from engine.explain.refits import Refits
from engine.explain.work import shuffled_losses
from engine.run.runner import RunOptions
from engine.scoring.scores import Scores
from engine.setup import Setup
from engine.watch import Watch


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
    setup: Setup, scores: Scores, model: str, symbol: int | None, options: RunOptions, watch: Watch
) -> Importance:
    refits = Refits.of(setup, scores, model, symbol, options)
    losses = refits.run(shuffled_losses, options, watch)
    growth = ratio(losses[:, 1:].sum(axis=0), losses[:, :1].sum(axis=0)) - 1
    order = np.argsort(-growth, kind="stable")
    names = tuple(setup.problem.feature_names[position] for position in order)
    return Importance(names, growth[order], ratio(losses[:, 1:], losses[:, :1])[:, order] - 1, refits.in_words)

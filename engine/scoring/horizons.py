"""The scores of each of a study's horizons."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from engine.results.results import Results
from engine.scoring.scores import Scores


def by_horizon(scores: Scores) -> Iterator[Scores]:
    """Yields each horizon's scores, shortest first, holding only one of them at a time."""
    return (scores_at(scores, position) for position in range(len(scores.results.horizons) or 1))


def scores_at(scores: Scores, position: int) -> Scores:
    """Gives the scores of the horizon at this position. Those of a study with one horizon are given as they are."""
    return Scores(scores.results.at_horizon(position)) if scores.results.horizons else scores


def most_skilful_horizon(results: Results) -> int:
    """Gives the position of the horizon at which some model has the highest skill."""
    skills = [np.fmax.reduce([-np.inf, *map(each.skill, each.ranked)]) for each in by_horizon(Scores(results))]
    return int(np.argmax(skills))

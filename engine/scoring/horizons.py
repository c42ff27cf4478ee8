"""Scores by horizon, and the measures that planners use: WAPE, bias, seasonal MASE and the intervals' coverage."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from engine.results.results import Results
from engine.scoring.scores import Scores


def by_horizon(scores: Scores) -> Iterator[Scores]:
    """Yields each horizon's scores, shortest first, holding only one of them at a time."""
    results = scores.results
    if not results.horizons:
        return iter([scores])
    return (Scores(results.at_horizon(position)) for position in range(len(results.horizons)))


def most_skilful_horizon(results: Results) -> int:
    """Gives the position of the horizon at which some model has the highest skill."""
    skills = [np.fmax.reduce([-np.inf, *map(each.skill, each.ranked)]) for each in by_horizon(Scores(results))]
    return int(np.argmax(skills))

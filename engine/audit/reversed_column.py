"""A column of predictions that holds the probability of the other class."""

from collections.abc import Iterator

import numpy as np

from engine.core.findings import Finding, Fix
from engine.features.target_kinds import kind_of
from engine.scoring.decisions import ranked_cases
from engine.scoring.scores import Scores

_CLEAR = 3.0
"""In standard errors of a random ranking's Gini."""


def reversed_columns(scores: Scores) -> Iterator[Finding]:
    """Yields a warning for each column of predictions that clearly ranks two classes the wrong way round."""
    classes, study = scores.results.classes, scores.results.study
    if len(classes) != 2 or kind_of(study.target).classes:
        return
    for model in (model for model in study.models if model.traits.is_ready_made):
        ranked = ranked_cases(scores, model.name)
        others = ranked.rows - ranked.members
        if ranked.has_both_classes and ranked.gini < -_CLEAR * np.sqrt((1 / ranked.members + 1 / others) / 3):
            message = (
                f"{model.column!r} is read as the probability of {classes[1]!r}, the class of interest, and ranks the "
                f"rows the wrong way round. It may be the probability of {classes[0]!r}."
            )
            fix = Fix(f"Make {classes[0]} the class of interest", {"target.positive": classes[0]})
            yield Finding("reversed_column", "warning", message, "", model.column or "", (fix,))

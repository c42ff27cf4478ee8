"""When the wait for an outcome does not tie dated cases together."""

import numpy as np

from engine.features.questions import question_of
from engine.results.results import Results

_LEAST_DEPENDENCE = 0.1


def are_separate_cases(results: Results) -> bool:
    """Whether the test rows are dated cases that each have a subject and an outcome of their own.

    A series that is only called cases is not: its subjects repeat, or its neighbouring outcomes are alike.
    """
    tested, study = results.tested, results.study
    repeats = tested.group is not None or getattr(study.split, "group", None) is False or len(results.plan.symbols) > 1
    if not results.plan.timed or question_of(study) != "cases" or repeats or len(tested.actual) < 2:
        return False
    centred = tested.actual - tested.actual.mean()
    limit = _LEAST_DEPENDENCE + 2 / np.sqrt(len(centred))
    return bool(centred[1:] @ centred[:-1] <= limit * (centred @ centred))

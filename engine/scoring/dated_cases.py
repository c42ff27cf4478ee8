"""When the wait for an outcome does not tie dated cases together."""

import numpy as np

from engine.features.questions import question_of
from engine.results.results import Results

_LEAST_DEPENDENCE = 0.1
_MOST_OVERLAPPING = 0.25
_SAMPLED_ROWS = 50_000


def are_separate_cases(results: Results) -> bool:
    """Whether the test rows are dated cases that each have a subject and an outcome of their own.

    A series that is only called cases is not: its subjects return within the wait, or neighbouring outcomes are alike.
    """
    tested, study = results.tested, results.study
    repeats = getattr(study.split, "group", None) is False or len(results.plan.symbols) > 1
    if not results.plan.timed or question_of(study) != "cases" or repeats or len(tested.actual) < 2:
        return False
    if _overlapping_share(results) > _MOST_OVERLAPPING:
        return False
    centred = tested.actual - tested.actual.mean()
    limit = _LEAST_DEPENDENCE + 2 / np.sqrt(len(centred))
    return bool(centred[1:] @ centred[:-1] <= limit * (centred @ centred))


def _overlapping_share(results: Results) -> float:
    """The share of test rows that come before the outcome of their subject's last one is known."""
    tested = results.tested
    if tested.group is None:
        return 0.0
    sample = np.flatnonzero(tested.group % (len(tested.group) // _SAMPLED_ROWS + 1) == 0)
    sample = sample[np.unique(tested.row[sample], return_index=True)[1]]
    groups, ticks = tested.group[sample], np.unique(tested.time[sample], return_inverse=True)[1]
    order = np.lexsort((ticks, groups))
    overlaps = (np.diff(groups[order]) == 0) & (np.diff(ticks[order]) < results.info.horizon_ticks)
    return float(overlaps.mean()) if len(overlaps) else 1.0

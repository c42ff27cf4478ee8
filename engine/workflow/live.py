"""Data that has grown since its holdout was opened: the study as it was then, and the test on the rows since."""

from dataclasses import dataclass, replace

import numpy as np

from engine.features.build import build_labelled
from engine.features.target_kinds import kind_of
from engine.ledger.arrivals import Arrivals, arrivals_since
from engine.splits.live import live_plan
from engine.splits.prepared import PreparedStudy
from engine.workflow.horizons import at_horizon, each_horizon
from engine.workflow.seal import status_of
from engine.workflow.stages import planned


@dataclass(frozen=True)
class Growth:
    pick: str = ""
    """Empty unless this very study opened the holdout."""
    rows: int = 0
    scorable: int = 0
    """How many rows have arrived since, and how many of them have an outcome and their features."""


def growth_of(prepared: PreparedStudy) -> Growth:
    """Counts the live rows, without looking at their values."""
    if not (looks := status_of(prepared).own_looks):
        return Growth()
    pick, opening = next(iter(looks.items()))
    if not (arrivals := arrivals_since(opening, prepared.table)):
        return Growth(pick)
    usable = next(each_horizon(prepared)).labelled.unsealed.usable
    return Growth(pick, int(arrivals.live.sum()), int(usable[arrivals.live].sum()))


def as_opened(prepared: PreparedStudy, arrivals: Arrivals) -> PreparedStudy:
    """Prepares the study on the rows and outcomes that its data had when the holdout was opened."""
    study, table, rows = prepared.study, prepared.table, np.flatnonzero(arrivals.earlier)
    then = table.take(rows)
    frame = then.frame
    if arrivals.known_until is not None:
        known_at = prepared.labelled.label_end if kind_of(study.target).is_ready_made else table.times
        column = prepared.labelled.target_column
        frame[column] = frame[column].mask(known_at[rows] > arrivals.known_until)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return PreparedStudy(study, *planned(build_labelled(then, study), study))


def live_test(prepared: PreparedStudy, then: PreparedStudy, arrivals: Arrivals) -> PreparedStudy | None:
    """Sets up the final models of `then` for a test on the live rows. Gives None until one of those can be scored.

    `prepared` has one of the horizons of `then`.
    """
    then = at_horizon(then, "".join(prepared.study.target.horizons))
    labelled = prepared.labelled.unsealed
    usable = labelled.usable.copy()
    usable[arrivals.earlier] &= then.labelled.unsealed.usable | arrivals.live[arrivals.earlier]
    labelled = replace(labelled, usable=usable)
    plan = live_plan(labelled, arrivals.live, then.plan)
    return PreparedStudy(prepared.study, labelled, plan) if len(plan.scored_folds) else None

"""A second opinion on the plan, which shares no code with the purge.

Each row occupies the time from its decision until its label is known. No training row's time may touch a test row's
in the same fold, and no training or test row's may touch the holdout.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Ints, expand
from engine.core.evidence import bars
from engine.core.findings import Evidence, Finding, Fix, counted
from engine.splits.plan import Plan, Role
from engine.splits.prepared import PreparedStudy

_MOST_BARS = 40


def overlaps_by_fold(prepared: PreparedStudy) -> Ints:
    """How many rows of each fold break the rule."""
    plan, regions, table = prepared.plan, prepared.plan.regions, prepared.table
    trains, tests, held = (regions.role == role for role in (Role.TRAIN, Role.TEST, Role.HOLDOUT))
    starts, ends = (np.arange(len(table)),) * 2 if table.time is None else (table.time, prepared.labelled.label_end)
    own_clock = table.time is not None and prepared.study.split.clock == "per_symbol"
    symbols = regions.symbol * own_clock
    against_tests = _Stretches(plan, starts, ends, regions.fold * len(plan.symbols) + symbols, tests)
    against_holdout = _Stretches(plan, starts, ends, regions.symbol, held)
    return against_tests.rows_touching(trains) + against_holdout.rows_touching(trains | tests)


def overlap_chart(overlaps: Ints) -> Evidence:
    folds = np.sort(np.argsort(-overlaps, kind="stable")[:_MOST_BARS])
    return bars("Fold", "Training rows that overlap a test", {str(fold + 1): overlaps[fold] for fold in folds})


def interval_findings(prepared: PreparedStudy) -> Iterator[Finding]:
    """The plan names its own known faults; this is for one that it has missed."""
    if any(finding.severity == "leak" for finding in prepared.plan.findings):
        return
    if (overlaps := overlaps_by_fold(prepared)).any():
        yield Finding(
            "unpurged_split",
            "leak",
            f"In {counted(int((overlaps > 0).sum()), 'fold')}, {counted(int(overlaps.sum()), 'row')} overlap a test "
            "or the holdout, from their time until their outcome is known.",
            fixes=(Fix("Use the default split", {"split": None}),),
            evidence=overlap_chart(overlaps),
        )


class _Stretches:
    """The times taken by some regions, each in a group that only regions of the same group are compared with."""

    def __init__(self, plan: Plan, starts: Ints, ends: Ints, groups: Ints, taken: Bools) -> None:
        self._plan, self._starts, self._ends, self._groups = plan, starts, ends, groups
        first, last = starts[plan.regions.start[taken]], ends[plan.regions.stop[taken] - 1]
        # Ranks in place of times, so that a group and a time fit in one sortable number.
        self._marks = np.unique(np.r_[first, last])
        self._opened, self._closed = (np.sort(self._keys(groups[taken], times, "left")) for times in (first, last))

    def rows_touching(self, chosen: Bools) -> Ints:
        """By fold, the rows of the chosen regions that touch a stretch."""
        regions = self._plan.regions
        near = np.flatnonzero(chosen)
        near = near[self._touch(self._groups[near], regions.start[near], regions.stop[near] - 1)]
        rows, owner = (
            expand(regions.start[near], regions.stop[near]),
            np.repeat(near, (regions.stop - regions.start)[near]),
        )
        touching = self._touch(self._groups[owner], rows, rows)
        return np.bincount(regions.fold[owner[touching]], minlength=self._plan.folds)

    def _touch(self, groups: Ints, first_rows: Ints, last_rows: Ints) -> Bools:
        """More stretches have opened by the end than had closed before the start."""
        opened = np.searchsorted(self._opened, self._keys(groups, self._ends[last_rows], "right"))
        return opened > np.searchsorted(self._closed, self._keys(groups, self._starts[first_rows], "left"))

    def _keys(self, groups: Ints, times: Ints, side: Literal["left", "right"]) -> Ints:
        return groups * (len(self._marks) + 1) + np.searchsorted(self._marks, times, side)

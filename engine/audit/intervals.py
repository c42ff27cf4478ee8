"""An independent check of the plan, which shares no code with the purge.

Each row occupies the time from its decision until its label is known. No training row's time may touch a test row's
in the same fold, and no training or test row's may touch the holdout.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Ints, expand
from engine.core.evidence import bars
from engine.core.findings import Evidence, Finding, Fix, counted
from engine.splits.plan import Role
from engine.splits.prepared import PreparedStudy

_MOST_BARS = 40


def overlaps_by_fold(prepared: PreparedStudy) -> Ints:
    """Returns how many rows of each fold break the rule. Label ends may be in any order."""
    plan, regions, table = prepared.plan, prepared.plan.regions, prepared.table
    times, ends = (np.arange(len(table)),) * 2 if table.time is None else (table.time, prepared.labelled.label_end)
    # Regions are cut wherever the label ends fall, so that each piece's last row is the last to be known.
    edges = np.r_[0, np.flatnonzero(ends[1:] < ends[:-1]) + 1, len(table)]
    low, high = np.searchsorted(edges, regions.start, "right") - 1, np.searchsorted(edges, regions.stop)
    region, edge = np.repeat(np.arange(len(regions)), high - low), expand(low, high)
    start, stop = np.maximum(edges[edge], regions.start[region]), np.minimum(edges[edge + 1], regions.stop[region])
    fold, symbol = regions.fold[region], regions.symbol[region]
    role = regions.role[region]
    trains, tests, held = np.isin(role, (Role.TRAIN, Role.HISTORY)), role == Role.TEST, role == Role.HOLDOUT

    def rows_touching(chosen: Bools, taken: Bools, keys: Ints) -> Ints:
        intervals = _Intervals(keys[taken], times[start[taken]], ends[stop[taken] - 1])
        near = np.flatnonzero(chosen)
        near = near[intervals.touch(keys[near], times[start[near]], ends[stop[near] - 1])]
        rows, owner = expand(start[near], stop[near]), np.repeat(near, (stop - start)[near])
        return np.bincount(fold[owner[intervals.touch(keys[owner], times[rows], ends[rows])]], minlength=plan.folds)

    separately = table.time is None or prepared.study.split.clock == "per_symbol"
    in_tests = rows_touching(trains, tests, fold * len(plan.symbols) + symbol * separately)
    return in_tests + rows_touching(trains | tests, held, symbol)


def overlap_chart(overlaps: Ints) -> Evidence:
    """Returns a chart of the folds with the most overlapping rows."""
    folds = np.sort(np.argsort(-overlaps, kind="stable")[:_MOST_BARS])
    return bars("Fold", "Training rows that overlap a test", {str(fold + 1): overlaps[fold] for fold in folds})


def interval_findings(prepared: PreparedStudy) -> Iterator[Finding]:
    """Yields a leak if rows overlap although the plan itself reports no leak."""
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


class _Intervals:
    """Closed intervals of time. Each has a key, and is compared only with intervals of the same key."""

    def __init__(self, keys: Ints, first: Ints, last: Ints) -> None:
        # Ranks in place of times, so that a key and a time fit in one sortable number.
        self._times = np.unique(np.r_[first, last])
        self._opened, self._closed = (np.sort(self._ranks(keys, times, "left")) for times in (first, last))

    def touch(self, keys: Ints, first: Ints, last: Ints) -> Bools:
        """Returns which intervals meet one of these: more have opened by its end than closed before its start."""
        opened = np.searchsorted(self._opened, self._ranks(keys, last, "right"))
        return opened > np.searchsorted(self._closed, self._ranks(keys, first, "left"))

    def _ranks(self, keys: Ints, times: Ints, side: Literal["left", "right"]) -> Ints:
        return keys * (len(self._times) + 1) + np.searchsorted(self._times, times, side)

"""The regions in view, as bars in pixels."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from engine.core.arrays import Bools, Codes, Floats, Ints
from engine.splits.plan import Role
from gui.charts.timeline.frame import Frame
from gui.charts.timeline.lanes import Lanes, is_skipped

_LEAST_WIDTH = 3
_FRONT_TO_BACK = (Role.PURGED, Role.EMBARGO, Role.HOLDOUT, Role.TEST, Role.TRAIN, Role.HISTORY)


@dataclass(frozen=True, eq=False)
class Bars:
    region: Ints
    lane: Ints
    role: Codes
    skipped: Bools
    left: Floats
    right: Floats

    @staticmethod
    def of(lanes: Lanes, frame: Frame, shown: range) -> "Bars":
        regions, pixels = lanes.plan.regions, frame.pixel_times
        found = [lanes.regions(lane, pixels) for lane in shown]
        counts = np.array([len(part) for part, _ in found], dtype=np.int64)
        region = np.concatenate([np.empty(0, np.int64), *(part for part, _ in found)])
        roomy = np.repeat(np.array([not crowded for _, crowded in found], dtype=bool), counts)
        role = regions.role[region]
        left = np.round(frame.x(regions.first[region]))
        right = np.round(frame.x(regions.last[region] + lanes.spacing))

        # A stretch thinner than a pixel must still be seen. It grows away from the test that it guards.
        after = np.minimum(region + 1, len(regions) - 1)
        follows_test = (regions.role[region - 1] == Role.TEST) & (regions.stop[region - 1] == regions.start[region])
        precedes_test = (regions.role[after] == Role.TEST) & (regions.start[after] == regions.stop[region])
        leftwards = (role == Role.PURGED) & (precedes_test | ~follows_test)
        left = np.where(roomy & leftwards, np.minimum(left, right - _LEAST_WIDTH), left)
        right = np.where(roomy, np.maximum(right, left + _LEAST_WIDTH), right)
        pushed = 1 + np.flatnonzero(
            roomy[1:] & (role[1:] == Role.EMBARGO) & (role[:-1] == Role.PURGED) & (np.diff(region) == 1)
        )
        left[pushed] = np.maximum(left[pushed], right[pushed - 1])
        right[pushed] = np.maximum(right[pushed], left[pushed] + _LEAST_WIDTH)

        seen = (right > left) & (right > frame.area.left()) & (left < frame.area.right())
        lane = np.repeat(np.array(shown, dtype=np.int64), counts)[seen]
        return Bars(region[seen], lane, role[seen], is_skipped(lanes.plan, region[seen]), left[seen], right[seen])

    def __len__(self) -> int:
        return len(self.region)

    def __getitem__(self, chosen: Bools | Ints) -> "Bars":
        parts = self.region, self.lane, self.role, self.skipped, self.left, self.right
        return Bars(*(part[chosen] for part in parts))  # type: ignore[arg-type]

    def merged(self) -> "Bars":
        """One bar for each run that overlaps in a lane. The trains of a hundred folds are mostly one bar."""
        if not len(self):
            return self
        bars = self[np.lexsort((self.left, self.lane))]
        offset = bars.lane * (bars.right.max() - bars.left.min() + 1)
        reach = np.maximum.accumulate(bars.right + offset)
        starts = np.flatnonzero(np.r_[True, (bars.left + offset)[1:] > reach[:-1]])
        merged = bars[starts]
        merged.right[:] = np.maximum.reduceat(bars.right, starts)
        return merged


def region_at(lanes: Lanes, frame: Frame, point: QPointF) -> int | None:
    """The region that is drawn on top at this point."""
    lane = frame.lane_at(point.y())
    if not (frame.area.contains(point) and 0 <= lane < len(lanes)):
        return None
    bars = Bars.of(lanes, frame, range(lane, lane + 1))
    under = bars[(bars.left <= point.x()) & (point.x() < bars.right)]
    ranked = sorted(range(len(under)), key=lambda at: (under.skipped[at], _FRONT_TO_BACK.index(under.role[at]), -at))
    return int(under.region[ranked[0]]) if ranked else None

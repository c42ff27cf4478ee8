"""Where times and lanes fall on the screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from engine.core.arrays import Floats, Ints

LEAST_LANE_HEIGHT = 16
"""Lanes by symbol scroll rather than grow thinner. Lanes by fold always fit, so that the whole plan is seen."""
THINNEST_STEP = 4
"""Lanes as thin as this can still be parted by a hairline, if they are a whole number of pixels high."""
_TALLEST_BAR = 34
_THINNEST_PARTED_LANE = 9
_MOST_LANES_DRAWN = 128


@dataclass(frozen=True)
class Frame:
    area: QRectF
    first: float
    last: float
    """The times at the left and right edges."""
    top: float
    """The lane at the top edge, which may be partly scrolled away."""
    lane_height: float

    @property
    def is_dense(self) -> bool:
        """Whether the bars touch. Gaps between such thin lanes would make moiré that looks like data."""
        return self.lane_height < _THINNEST_PARTED_LANE

    @property
    def _stride(self) -> int:
        return max(int(np.ceil(self.area.height() / self.lane_height / _MOST_LANES_DRAWN - 1e-6)), 1)

    @property
    def bar_height(self) -> int:
        if self.is_dense and self.lane_height >= THINNEST_STEP and self.lane_height % 1 == 0:
            return int(self.lane_height) - 1
        if self.is_dense:
            return int(np.ceil(self.lane_height * self._stride))
        return min(round(self.lane_height * 0.8), _TALLEST_BAR)

    @property
    def time_per_pixel(self) -> float:
        return (self.last - self.first) / max(self.area.width(), 1)

    @property
    def pixel_times(self) -> Floats:
        return self.first + (np.arange(max(int(self.area.width()), 1)) + 0.5) * self.time_per_pixel

    def x(self, times: Ints | Floats | float) -> Any:
        """Kept just outside the area, since Qt cannot draw what is millions of pixels away."""
        place = self.area.left() + (times - self.first) / self.time_per_pixel
        return np.clip(place, self.area.left() - 20, self.area.right() + 20)

    def middle(self, lanes: Ints | int) -> Any:
        return self.area.top() + (lanes + 0.5 - self.top) * self.lane_height

    def bar_top(self, lanes: Ints | int) -> Any:
        return np.round(self.middle(lanes) - self.bar_height / 2)

    def time_at(self, x: float) -> int:
        return round(self.first + (x - self.area.left()) * self.time_per_pixel)

    def lane_at(self, y: float) -> int:
        return int(np.floor(self.top + (y - self.area.top()) / self.lane_height))

    def lanes_in_view(self, count: int) -> range:
        """Of very many lanes, an even sample that ends with the last."""
        stop = min(self.lane_at(self.area.bottom() - 1e-3) + 1, count)
        return range(stop - 1, max(int(self.top), 0) - 1, -self._stride)[::-1]

    def lane_box(self, lane: int) -> QRectF:
        return QRectF(self.area.left(), self.middle(lane) - self.lane_height / 2, self.area.width(), self.lane_height)


def fill_boxes(painter: QPainter, brush: QBrush | QColor, left: Any, top: Any, width: Any, height: Any) -> None:
    """Each argument is an array or one number."""
    if boxes := [QRectF(*box) for box in np.column_stack(np.broadcast_arrays(left, top, width, height)).tolist()]:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(brush)
        painter.drawRects(boxes)

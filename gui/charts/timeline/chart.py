"""The timeline: which rows are trained on, purged, tested and held out, on the data's own dates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from engine.core.lengths import DAY
from engine.splits.plan import NO_FOLD, Role
from gui.charts.base import Chart
from gui.charts.row_scroll import RowScrollBar
from gui.charts.timeline.backdrop import STRIP_HEIGHT, Backdrop
from gui.charts.timeline.bars import Bars, region_at
from gui.charts.timeline.frame import LEAST_LANE_HEIGHT, Frame
from gui.charts.timeline.gestures import Gestures
from gui.charts.timeline.lanes import Lanes, cells_of, describe_region
from gui.charts.timeline.markers import HEADROOM, Marker, paint_markers
from gui.charts.timeline.painting import CellScores, RegionPainter, gain_text

_SIDE_ROOM = 0.006
_FEWEST_ROWS_IN_VIEW = 8
_OPACITY_OVER_A_SERIES = 0.8


class Timeline(Chart):
    """To print some lanes: `show_lanes(lanes[a:b])`, then `paint_onto` a rectangle tall enough for them."""

    clicked = Signal(int, object)
    """A lane, and the region under the pointer or None."""
    dragged = Signal(int, object, bool)
    """A marker's position in `markers`, the marker as moved, and whether it has been let go."""

    def __init__(self, title: str = "", light: bool = False) -> None:
        self._gestures: Gestures | None = None
        super().__init__(title, light)
        self.lanes: Lanes | None = None
        self.markers: list[Marker] = []
        self.extent = (0, 1)
        self._backdrop: Backdrop | None = None
        self._scores: CellScores | None = None
        self._selected: tuple[int | None, int | None] = (None, None)
        self._outlined: int | None = None
        self._veil = ""
        self.scroll_bar = RowScrollBar(self, LEAST_LANE_HEIGHT)
        self.plot.vb.sigResized.connect(self._scroll_to_selection)
        self.plot.vb.sigRangeChanged.connect(self._repaint)
        self._gestures = Gestures(self)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName(title or "Timeline")
        self.redraw()

    def show_lanes(
        self, lanes: Lanes | None, backdrop: Backdrop | None = None, scores: CellScores | None = None
    ) -> None:
        """The zoom stays while the data covers the same times."""
        before, extent_before = self.lanes, self.extent
        self.lanes, self._scores = lanes, scores
        self._backdrop = backdrop if lanes is not None and lanes.plan.timed else None
        if lanes is None or before is None or lanes.plan is not before.plan:
            self._outlined = None
        if lanes is not None:
            first, last = self._backdrop.extent if self._backdrop else lanes.extent
            self.extent = first, max(last + (self._backdrop.spacing if self._backdrop else 0), first + 1)
        self.redraw(keep_view=before is not None and self.extent == extent_before)
        if before is None or lanes is None or (len(lanes), lanes.of_one_symbol) != (len(before), before.of_one_symbol):
            self.scroll_bar.setValue(0)
            self._scroll_to_selection()

    def set_markers(self, markers: Sequence[Marker]) -> None:
        if not (self._gestures and self._gestures.holds_marker):
            self.markers = list(markers)
            self.headroom = HEADROOM * bool(markers)
            self.arrange(self.plot.size().width())
            self._repaint()

    def select(self, symbol: int | None, fold: int | None) -> None:
        """Highlights a symbol, a fold or both, and scrolls to them."""
        if self._selected != (symbol, fold):
            self._selected = symbol, fold
            self._scroll_to_selection()

    def _scroll_to_selection(self) -> None:
        if self.lanes is not None and (lane := self.lanes.find(*self._selected)) is not None:
            self.scroll_bar.reveal(lane)
        self._repaint()

    def outline(self, region: int | None) -> None:
        self._outlined = region
        self._repaint()

    def veil(self, reason: str) -> None:
        """Fades the lanes behind these words, or with none shows them again."""
        self._veil = reason
        self._repaint()

    @property
    def _unit(self) -> int:
        return DAY if self.lanes is None or self.lanes.plan.timed else 1

    @property
    def frame(self) -> Frame:
        box = self.plot.vb
        (left, right), (top, bottom) = box.viewRange()
        area = box.mapRectToParent(box.rect())
        return Frame(area, left * self._unit, right * self._unit, top + 0.5, max(area.height(), 1) / (bottom - top))

    def show_times(self, first: float, last: float) -> None:
        """Zooms to these times, as far as the data allows."""
        room = (self.extent[1] - self.extent[0]) * _SIDE_ROOM
        low, high = self.extent[0] - room, self.extent[1] + room
        length = min(last - first, high - low)
        first = min(max(first, low), high - length)
        self.plot.setXRange(first / self._unit, (first + length) / self._unit, padding=0)

    def zoom(self, factor: float, around: float | None = None) -> None:
        """Above 1 is closer. The time `around` stays where it is."""
        frame = self.frame
        around = (frame.first + frame.last) / 2 if around is None else around
        shortest = _FEWEST_ROWS_IN_VIEW * (self.lanes.spacing if self.lanes is not None else 1)
        factor = min(factor, max((frame.last - frame.first) / shortest, 1))
        self.show_times(around - (around - frame.first) / factor, around + (frame.last - around) / factor)

    def reset_view(self) -> None:
        first, last = self.extent
        self.show_times(2 * first - last, 2 * last - first)

    def region_at(self, point: QPointF) -> int | None:
        return None if self.lanes is None else region_at(self.lanes, self.frame, point)

    def tip_at(self, x: float, y: float) -> str:
        frame = self.frame
        region = self.region_at(QPointF(frame.x(x * self._unit), frame.middle(0) + y * frame.lane_height))
        if self.lanes is None or region is None:
            return ""
        lines = describe_region(self.lanes.plan, region)
        if self._scores and self.lanes.plan.regions.role[region] == Role.TEST:
            score = self._scores.gains[cells_of(self.lanes.plan, np.array([region]))[0]]
            lines += [] if np.isnan(score) else [f"{self._scores.name} {gain_text(score)}"]
        return "\n".join(lines)

    def draw(self) -> None:
        lanes, backdrop = self.lanes, self._backdrop
        timed = lanes is None or lanes.plan.timed
        self.x_axis.show_dates(lanes.plan.time_unit if lanes else "") if timed else self.x_axis.show_numbers()
        self.label_axes("" if timed else "Row")
        self.y_axis.show_names([] if lanes is None else lanes.names)
        self.plot.layout.setRowSpacing(2, STRIP_HEIGHT if backdrop and lanes and lanes.of_one_symbol else 0)
        if lanes:
            self.keys = RegionPainter(self.colours, self._scores).keys(lanes.plan)
            self.keys += backdrop.keys(lanes, self.colours) if backdrop else []
        else:
            self.message = "There is no plan to show." if lanes is None else "No symbol matches the search."
        self.scroll_bar.set_count(len(lanes or ()))

    def _repaint(self) -> None:
        self.overlay.update()

    def paint_over(self, painter: QPainter) -> None:
        lanes, backdrop, frame, colours = self.lanes, self._backdrop, self.frame, self.colours
        if not lanes:
            return
        if backdrop and lanes.of_one_symbol:
            backdrop.paint_strip(painter, frame, int(lanes.symbols[0]), colours)
        painter.setClipRect(frame.area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if (selected := lanes.find(*self._selected)) is not None and len(lanes) > 1:
            painter.fillRect(frame.lane_box(selected), QColor(colours.selection))
        if backdrop:
            backdrop.paint_behind(painter, frame, lanes, colours)
            painter.setOpacity(_OPACITY_OVER_A_SERIES if lanes.of_one_symbol and backdrop.column else 1)
        bars = Bars.of(lanes, frame, frame.lanes_in_view(len(lanes)))
        RegionPainter(colours, self._scores).paint(painter, frame, lanes, bars)
        if backdrop:
            backdrop.paint_in_front(painter, frame, lanes, colours)
        self._paint_outlines(painter, frame, lanes, bars)
        if self._veil:
            fade = QColor(colours.surface)
            fade.setAlphaF(0.85)
            painter.fillRect(frame.area, fade)
            painter.setPen(QColor(colours.text))
            painter.drawText(frame.area, Qt.AlignmentFlag.AlignCenter, self._veil)
        paint_markers(painter, frame, self.markers, colours)

    def _paint_outlines(self, painter: QPainter, frame: Frame, lanes: Lanes, bars: Bars) -> None:
        symbol, fold = self._selected
        regions = lanes.plan.regions
        chosen = bars.region == self._outlined
        if self._outlined is None and fold is not None and lanes.folds[0] == NO_FOLD:
            chosen = (bars.role == Role.TEST) & (regions.fold[bars.region] == fold)
            chosen &= symbol is None or regions.symbol[bars.region] == symbol
        painter.setPen(QPen(QColor(self.colours.text), 2, j=Qt.PenJoinStyle.MiterJoin))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for lane, left, right in zip(bars.lane[chosen], bars.left[chosen], bars.right[chosen], strict=True):
            painter.drawRect(QRectF(left, frame.bar_top(lane), right - left, frame.bar_height))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return bool(self._gestures and self._gestures.handle(event)) or super().eventFilter(watched, event)

"""The timeline: which rows are trained on, purged, tested and held out, on the data's own dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from engine.core.lengths import DAY
from engine.splits.plan import NO_FOLD, Role
from gui.charts.base import Chart
from gui.charts.row_scroll import RowScrollBar
from gui.charts.timeline.backdrop import Backdrop
from gui.charts.timeline.bars import Bars, region_at
from gui.charts.timeline.frame import LEAST_LANE_HEIGHT, THINNEST_STEP, Frame
from gui.charts.timeline.gathering import GatheredPlan, real_regions
from gui.charts.timeline.gestures import Gestures
from gui.charts.timeline.lanes import Lanes, cells_of, describe_region
from gui.charts.timeline.markers import HEADROOM, Marker, paint_markers
from gui.charts.timeline.painting import CellScores, RegionPainter, gain_text

_SIDE_ROOM = 0.006
_FEWEST_ROWS_IN_VIEW = 8
_AROUND_THE_LANES = 78
_LEAST_LANES = 52
_UNDER_THE_STRIP = 10
_ROOMY_LANE, _ROOMIEST_STEP = 40, 56
_SERIES_SHARE, _STAIRCASE_SHARE, _STAIRCASE_SHARE_BESIDE_SCORES = 0.2, 0.45, 0.27


class Timeline(Chart):
    """Lanes under a strip, which has one symbol's series or, over lanes by symbol, the staircase of folds.

    To print some lanes: `show_lanes(lanes[a:b])`, then `paint_onto` a rectangle tall enough for them.
    """

    clicked = Signal(object, int, object)
    """The lanes or the staircase, a lane of them, and the region under the pointer or None."""
    dragged = Signal(int, object, bool)
    """A marker's position in `markers`, the marker as moved, and whether it has been let go."""

    def __init__(self, title: str = "", light: bool = False) -> None:
        self._gestures: Gestures | None = None
        super().__init__(title, light)
        self.lanes: Lanes | None = None
        self.staircase: Lanes | None = None
        self.markers: list[Marker] = []
        self.extent = (0, 1)
        self._backdrop: Backdrop | None = None
        self._scores: CellScores | None = None
        self._selected: tuple[int | None, int | None] = (None, None)
        self._outlined: int | None = None
        self._veil = ""
        self._lane_names: list[str] = []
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
        if lanes is None or before is None or lanes.plan.symbols != before.plan.symbols:
            self._selected = None, None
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
            self.arrange(self.plot.size().width())
            self._repaint()

    def select(self, symbol: int | None, fold: int | None) -> None:
        """Highlights a symbol, a fold or both, and scrolls to them."""
        if self._selected != (symbol, fold):
            self._selected = symbol, fold
            self.staircase = self.lanes.staircase(symbol) if self.lanes else None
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

    @property
    def _strip_height(self) -> int:
        room = self.plot.size().height() - _AROUND_THE_LANES - HEADROOM * (bool(self.markers) + bool(self.title))
        if self.lanes and self.staircase:
            share = _STAIRCASE_SHARE_BESIDE_SCORES if self._scores else _STAIRCASE_SHARE
            spare = room - max(len(self.lanes) * _ROOMY_LANE, _LEAST_LANES)
            steps = len(self.staircase)
            height = round(max(min(spare, steps * _ROOMIEST_STEP), room * share))
            return height // steps * steps if height >= steps * THINNEST_STEP else height
        return round(room * _SERIES_SHARE) if self.lanes and self.lanes.of_one_symbol and self._backdrop else 0

    @property
    def strip_frame(self) -> Frame:
        frame, height = self.frame, max(self._strip_height, 1)
        area = QRectF(frame.area.left(), frame.area.top() - _UNDER_THE_STRIP - height, frame.area.width(), height)
        return replace(frame, area=area, top=0, lane_height=height / len(self.staircase or "1"))

    @property
    def marker_frame(self) -> Frame:
        """The lanes and the strip together."""
        frame = self.frame
        return replace(frame, area=frame.area.united(self.strip_frame.area)) if self._strip_height else frame

    def arrange(self, width: float) -> None:
        if self._gestures:
            strip = self._strip_height
            self.headroom = HEADROOM * bool(self.markers) + strip + _UNDER_THE_STRIP * bool(strip)
            # Names past the last lane are not shown, but leave the strip room for its own.
            self.y_axis.show_names([*self._lane_names, *self._strip_names])
        super().arrange(width)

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

    def hit(self, point: QPointF) -> tuple[Lanes, int, int | None] | None:
        """Returns the lanes at the point's height, which of them it is in, and the region under it, if any."""
        for lanes, frame in ((self.lanes, self.frame), (self.staircase, self.strip_frame)):
            if lanes and frame.area.top() <= point.y() < frame.area.bottom() and frame.lane_at(point.y()) < len(lanes):
                return lanes, frame.lane_at(point.y()), region_at(lanes, frame, point)
        return None

    def tip_at(self, x: float, y: float) -> str:
        frame = self.frame
        if not (hit := self.hit(QPointF(frame.x(x * self._unit), frame.middle(0) + y * frame.lane_height))):
            return ""
        lanes, lane, region = hit
        if region is None:
            return lanes.members(lane)
        lines = [*describe_region(lanes.plan, region), *filter(None, [lanes.members(lane)])]
        if self._scores and lanes.plan.regions.role[region] == Role.TEST:
            score = self._scores.gains[cells_of(lanes.plan, np.array([region]))[0]]
            lines += [] if np.isnan(score) else [f"{self._scores.name} {gain_text(score)}"]
        return "\n".join(lines)

    def draw(self) -> None:
        lanes, backdrop = self.lanes, self._backdrop
        timed = lanes is None or lanes.plan.timed
        self.x_axis.show_dates(lanes.plan.time_unit if lanes else "") if timed else self.x_axis.show_numbers()
        gathered = lanes and isinstance(lanes.plan, GatheredPlan)
        self.label_axes("" if timed else "Rows, gathered by their role in each fold" if gathered else "Row")
        self.staircase = lanes.staircase(self._selected[0]) if lanes else None
        self._lane_names = [] if lanes is None else lanes.names
        if lanes:
            self.keys = RegionPainter(self.colours, self._scores, pale=self._scores is not None).keys(
                lanes.plan, bool(self.staircase)
            )
            self.keys += backdrop.keys(lanes, self.colours) if backdrop else []
        else:
            self.message = "There is no plan to show." if lanes is None else "No name matches the search."
        self.scroll_bar.set_count(len(lanes or ()), scrolls=not (lanes and lanes.of_one_symbol))

    @property
    def _strip_names(self) -> list[str]:
        if self.staircase:
            steps = len(self.staircase)
            is_roomy = self._strip_height >= steps * QFontMetrics(self.text_font).ascent()
            return self.staircase.names if is_roomy else [f"{steps:,} folds"]
        return [self._backdrop.strip_name] if self._backdrop and self.lanes and self.lanes.of_one_symbol else []

    def _repaint(self) -> None:
        self.overlay.update()

    def paint_over(self, painter: QPainter) -> None:
        if not self.lanes:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if self._strip_height:
            self._paint_strip(painter, self.lanes, self.strip_frame)
        self._paint_lanes(painter, self.lanes, self.frame, self._scores)
        whole = self.marker_frame
        if self._veil:
            fade = QColor(self.colours.surface)
            fade.setAlphaF(0.85)
            painter.setClipRect(whole.area)
            painter.fillRect(whole.area, fade)
            painter.setPen(QColor(self.colours.text))
            painter.drawText(whole.area, Qt.AlignmentFlag.AlignCenter, self._veil)
        paint_markers(painter, whole, self.markers, self.colours)

    def _paint_strip(self, painter: QPainter, lanes: Lanes, frame: Frame) -> None:
        metrics, names, width = QFontMetrics(painter.font()), self._strip_names, frame.area.left() - 9
        height = frame.area.height() / len(names)
        painter.setPen(QColor(self.colours.muted))
        flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        for at, name in enumerate(names):
            text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(width))
            painter.drawText(QRectF(0, frame.area.top() + at * height, width, height), flags, text)
        rule = QRectF(frame.area.left(), frame.area.bottom() + _UNDER_THE_STRIP // 2, frame.area.width(), 1)
        painter.fillRect(rule, QColor(self.colours.border))
        if self.staircase:
            self._paint_lanes(painter, self.staircase, frame, None)
        elif self._backdrop:
            painter.setClipRect(frame.area)
            self._backdrop.paint_strip(painter, frame, lanes, self.colours)

    def _paint_lanes(self, painter: QPainter, lanes: Lanes, frame: Frame, scores: CellScores | None) -> None:
        backdrop, colours = self._backdrop, self.colours
        painter.setClipRect(frame.area)
        if (selected := lanes.find(*self._selected)) is not None and len(lanes) > 1:
            painter.fillRect(frame.lane_box(selected), QColor(colours.selection))
        if backdrop:
            backdrop.paint_behind(painter, frame, lanes, colours)
        bars = Bars.of(lanes, frame, frame.lanes_in_view(len(lanes)))
        RegionPainter(colours, scores, pale=self._scores is not None).paint(painter, frame, lanes, bars)
        if backdrop:
            backdrop.paint_in_front(painter, frame, lanes, colours)
        self._paint_outlines(painter, frame, lanes, bars)

    def _paint_outlines(self, painter: QPainter, frame: Frame, lanes: Lanes, bars: Bars) -> None:
        symbol, fold = self._selected
        chosen = real_regions(lanes.plan, bars.region) == self._outlined
        if self._outlined is None and fold is not None and (lanes.folds[0] == NO_FOLD or frame.is_dense):
            chosen = (bars.role == Role.TEST) & (lanes.plan.regions.fold[bars.region] == fold)
            chosen &= symbol is None or lanes.of_one_symbol or bars.lane == lanes.find(symbol, fold)
        painter.setPen(QPen(QColor(self.colours.text), 2, j=Qt.PenJoinStyle.MiterJoin))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for lane, left, right in zip(bars.lane[chosen], bars.left[chosen], bars.right[chosen], strict=True):
            painter.drawRect(QRectF(left, frame.bar_top(lane), right - left, frame.bar_height))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return bool(self._gestures and self._gestures.handle(event)) or super().eventFilter(watched, event)

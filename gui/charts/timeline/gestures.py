"""What the mouse does on a timeline: click, drag to pan or to move a marker, and the wheel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from gui.charts.timeline.frame import LEAST_LANE_HEIGHT, Frame
from gui.charts.timeline.markers import Handle, Marker, marker_at

if TYPE_CHECKING:
    from gui.charts.timeline.chart import Timeline

_NOTCH = 120
_ZOOM_PER_NOTCH = 1.25
_LANES_PER_NOTCH = 3


@dataclass
class _Press:
    point: QPointF
    frame: Frame
    scrolled: int
    grip: tuple[int, Handle] | None
    markers: list[Marker]
    moved: bool = False


class Gestures:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._press: _Press | None = None

    @property
    def holds_marker(self) -> bool:
        return bool(self._press and self._press.grip)

    def handle(self, event: QEvent) -> bool:
        """Returns whether the event was used."""
        if isinstance(event, QWheelEvent):
            self._turn_wheel(event)
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._timeline.zoom(1 + event.value(), self._timeline.frame.time_at(event.position().x()))
        elif not isinstance(event, QMouseEvent) or event.type() == QEvent.Type.MouseButtonDblClick:
            return False
        elif event.type() == QEvent.Type.MouseMove:
            self._drag(self._press, event.position()) if self._press else self._hover(event.position())
        elif event.button() == Qt.MouseButton.LeftButton:
            self._begin(event.position()) if event.type() == QEvent.Type.MouseButtonPress else self._end()
        return True

    def _grip_at(self, point: QPointF) -> tuple[int, Handle] | None:
        timeline = self._timeline
        return marker_at(timeline.markers, timeline.marker_frame, QFontMetrics(timeline.text_font), point)

    def _hover(self, point: QPointF) -> None:
        shape = Qt.CursorShape.ArrowCursor
        if self._grip_at(point):
            shape = Qt.CursorShape.SizeHorCursor
        elif (hit := self._timeline.hit(point)) and hit[2] is not None:
            shape = Qt.CursorShape.PointingHandCursor
        self._timeline.view.viewport().setCursor(shape)

    def _begin(self, point: QPointF) -> None:
        timeline = self._timeline
        grip = self._grip_at(point)
        self._press = _Press(point, timeline.frame, timeline.scroll_bar.value(), grip, list(timeline.markers))

    def _drag(self, press: _Press, point: QPointF) -> None:
        timeline, offset = self._timeline, point - press.point
        press.moved |= offset.manhattanLength() >= QApplication.startDragDistance() / 2
        if not press.moved:
            return
        by = round(offset.x() * press.frame.time_per_pixel)
        if press.grip:
            index, part = press.grip
            timeline.markers[index] = press.markers[index].dragged(part, by, timeline.extent)
            timeline.dragged.emit(index, timeline.markers[index], False)
            timeline.overlay.update()
        else:
            timeline.show_times(press.frame.first - by, press.frame.last - by)
            timeline.scroll_bar.setValue(press.scrolled - round(offset.y()))

    def _end(self) -> None:
        timeline, press, self._press = self._timeline, self._press, None
        if press is None:
            return
        if press.moved:
            if press.grip:
                timeline.dragged.emit(press.grip[0], timeline.markers[press.grip[0]], True)
            return
        if hit := timeline.hit(press.point):
            timeline.clicked.emit(*hit)

    def _turn_wheel(self, event: QWheelEvent) -> None:
        """Scrolls lanes that do not fit. Otherwise, or with Ctrl, zooms."""
        timeline, frame, turn = self._timeline, self._timeline.frame, event.angleDelta()
        bar = timeline.scroll_bar
        if abs(turn.x()) > abs(turn.y()):
            by = (frame.last - frame.first) * turn.x() / _NOTCH / 10
            timeline.show_times(frame.first - by, frame.last - by)
        elif bar.maximum() and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            bar.setValue(bar.value() - round(turn.y() / _NOTCH * _LANES_PER_NOTCH * LEAST_LANE_HEIGHT))
        else:
            timeline.zoom(_ZOOM_PER_NOTCH ** (turn.y() / _NOTCH), frame.time_at(event.position().x()))

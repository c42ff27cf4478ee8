"""Boundaries and periods that the user can drag along the timeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from gui.charts.timeline.frame import Frame
from gui.core.theme import Colours

HEADROOM = 22
_GRIP = 5
_LEAST_TAB = 16

Handle = Literal["start", "end", "whole"]


@dataclass(frozen=True)
class Marker:
    name: str
    start: int
    end: int | None = None
    """None for a single boundary."""

    def dragged(self, part: Handle, by: int, extent: tuple[int, int]) -> "Marker":
        """It stays within reach of the data, and its ends do not cross."""
        low, high = extent
        if self.end is None:
            return replace(self, start=min(max(self.start + by, low), high))
        if part == "start":
            return replace(self, start=min(max(self.start + by, low), self.end))
        if part == "end":
            return replace(self, end=max(min(self.end + by, high), self.start))
        by = min(max(by, low - self.end), high - self.start)
        return replace(self, start=self.start + by, end=self.end + by)


def _tab(marker: Marker, frame: Frame, metrics: QFontMetrics) -> QRectF:
    """The label above the lanes, by which a marker is moved whole."""
    left, top = frame.x(marker.start), frame.area.top() - HEADROOM + 2
    if marker.end is not None:
        return QRectF(left, top, max(frame.x(marker.end) - left, _LEAST_TAB), HEADROOM - 4)
    width = metrics.horizontalAdvance(marker.name) + 14
    return QRectF(
        min(left, frame.area.right() - width) if left <= frame.area.right() else left, top, width, HEADROOM - 4
    )


def marker_at(markers: Sequence[Marker], frame: Frame, metrics: QFontMetrics, at: QPointF) -> tuple[int, Handle] | None:
    if not frame.area.adjusted(0, -HEADROOM, 0, 0).contains(at):
        return None
    if at.y() < frame.area.top():
        tabs = [index for index, marker in enumerate(markers) if _tab(marker, frame, metrics).contains(at)]
        return (tabs[-1], "whole") if tabs else None
    edges: list[tuple[float, int, Handle]] = [
        (abs(frame.x(m.start) - at.x()), i, "start") for i, m in enumerate(markers)
    ]
    edges += [(abs(frame.x(m.end) - at.x()), i, "end") for i, m in enumerate(markers) if m.end is not None]
    return min(edges)[1:] if edges and min(edges)[0] <= _GRIP else None


def paint_markers(painter: QPainter, frame: Frame, markers: Sequence[Marker], colours: Colours) -> None:
    metrics = QFontMetrics(painter.font())
    painter.setClipRect(frame.area.adjusted(0, -HEADROOM, 1, 0))
    for marker in markers:
        tab = _tab(marker, frame, metrics)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(QColor(colours.accent), 1))
        for time in (marker.start, marker.end):
            if time is not None:
                x = round(frame.x(time))
                painter.drawLine(QLineF(x, tab.center().y(), x, frame.area.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(QColor(colours.selection))
        painter.drawRoundedRect(tab, 4, 4)
        painter.setPen(QColor(colours.text))
        text = metrics.elidedText(marker.name, Qt.TextElideMode.ElideRight, int(tab.width()) - 4)
        painter.drawText(tab, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text if len(text) > 1 else "↔")

"""A chart's legend: a line of keys that wraps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen

_LINE_HEIGHT = 20
_SWATCH = 18
_SPACE = 14
_WIDEST_LABEL = 260


@dataclass(frozen=True)
class Key:
    label: str
    colour: str | QColor
    shape: Literal["box", "bar", "line", "dashed", "dot"] = "box"
    """A bar is a lower box."""
    hatch: QBrush | None = None


def legend_height(keys: Sequence[Key], metrics: QFontMetrics, width: float) -> int:
    return int(_places(keys, metrics, width)[-1].bottom()) if keys else 0


def paint_legend(painter: QPainter, keys: Sequence[Key], area: QRectF, text_colour: str) -> None:
    metrics = QFontMetrics(painter.font())
    for key, place in zip(keys, _places(keys, metrics, area.width()), strict=True):
        place.translate(area.topLeft())
        _paint_swatch(painter, key, QRectF(place.left(), place.top() + 4, _SWATCH, _LINE_HEIGHT - 8))
        painter.setPen(QColor(text_colour))
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        label = metrics.elidedText(key.label, Qt.TextElideMode.ElideMiddle, _WIDEST_LABEL)
        painter.drawText(place.adjusted(_SWATCH + 5, 0, 0, 0), flags, label)


def _places(keys: Sequence[Key], metrics: QFontMetrics, width: float) -> list[QRectF]:
    places, left, top = [], 0, 0
    for key in keys:
        needed = _SWATCH + 5 + min(metrics.horizontalAdvance(key.label), _WIDEST_LABEL)
        if left and left + needed > width:
            left, top = 0, top + _LINE_HEIGHT
        places.append(QRectF(left, top, needed + _SPACE, _LINE_HEIGHT))
        left += needed + _SPACE
    return places


def _paint_swatch(painter: QPainter, key: Key, box: QRectF) -> None:
    colour, middle = QColor(key.colour), box.center()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, key.shape == "dot")
    if key.shape == "dot":
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(middle, 4, 4)
    elif key.shape in ("line", "dashed"):
        style = Qt.PenStyle.DashLine if key.shape == "dashed" else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour, 2, style, Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(QPointF(box.left(), middle.y()), QPointF(box.right(), middle.y())))
    else:
        box = box.adjusted(0, 2, 0, -2) if key.shape == "bar" else box
        painter.fillRect(box, colour)
        if key.hatch:
            painter.fillRect(box, key.hatch)

"""What stands on a page, and painting it. The preview and the PDF are painted alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter
from shiboken6 import delete

from gui.charts.base import Chart
from gui.report.layout.styles import Style, TextRuler

CHART_SCALE = 0.88
"""Charts are set a little smaller than on screen, to match the type around them."""


@dataclass(frozen=True)
class Words:
    x: float
    y: float
    """The top of the line."""
    text: str
    style: Style


@dataclass(frozen=True)
class FilledBox:
    x: float
    y: float
    width: float
    height: float
    colour: str


@dataclass(frozen=True)
class Drawing:
    x: float
    y: float
    width: float
    height: float
    make: Callable[[], Chart]


Mark = Words | FilledBox | Drawing


@dataclass
class Strip:
    """A full-width slice of a block. Pages break only between strips."""

    height: float
    marks: list[Mark] = field(default_factory=list)
    space_above: float = 0
    keep_with_next: bool = False
    header: "Strip | None" = None
    """Repeated above it, should it start a page."""
    starts_page: bool = False


ReportPage = list[tuple[float, float, Strip]]
"""Strips, each with its place."""


def lines_of(ruler: TextRuler, text: str, style: Style, x: float, width: float, y: float = 0) -> list[Words]:
    lines = ruler.lines(text, style, width)
    return [Words(x, y + number * style.line_height, line, style) for number, line in enumerate(lines)]


def paint_page(painter: QPainter, page: Sequence[tuple[float, float, Strip]]) -> Iterator[None]:
    """Pauses after each strip, so that the window can go on between them."""
    font_of = cache(Style.font)
    for left, top, strip in page:
        for mark in strip.marks:
            x, y = left + mark.x, top + mark.y
            if isinstance(mark, Words):
                painter.setFont(font_of(mark.style))
                painter.setPen(QColor(mark.style.colour))
                painter.drawText(QPointF(x, y + mark.style.line_height / 2 + mark.style.size * 0.33), mark.text)
            elif isinstance(mark, FilledBox):
                painter.fillRect(QRectF(x, y, mark.width, mark.height), QColor(mark.colour))
            else:
                yield
                chart = mark.make()
                try:
                    yield
                    chart.paint_onto(painter, QRectF(x, y, mark.width, mark.height), CHART_SCALE)
                finally:
                    delete(chart)
                yield
        yield

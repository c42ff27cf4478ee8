"""Icons drawn from SVG at the size and in the colour that the moment needs."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer


@cache
def _renderer(path: Path, colour: str) -> QSvgRenderer:
    return QSvgRenderer(path.read_bytes().replace(b"currentColor", colour.encode()))


class TintedIcon(QIconEngine):
    def __init__(self, path: Path, colour: Callable[[QIcon.Mode], str]) -> None:
        super().__init__()
        self._path, self._colour = path, colour

    def clone(self) -> QIconEngine:
        return TintedIcon(self._path, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        _renderer(self._path, self._colour(mode)).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        if size.isEmpty():
            return QPixmap()
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

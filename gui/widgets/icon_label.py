"""An icon beside text."""

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui.core import theme


class IconLabel(QWidget):
    def __init__(self, name: str, colour: str = "text", size: int = 18) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = theme.icon(name, colour)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())

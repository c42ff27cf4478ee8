"""A report's pages on screen. Only those in view are painted."""

from collections.abc import Generator

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from gui.core import theme
from gui.core.stepper import Stepper
from gui.report.layout.marks import paint_page
from gui.report.layout.pages import Report

_PAGES_KEPT = 8


class ReportPreview(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.report: Report | None = None
        self.painting = Stepper(self)
        self._images: dict[int, QImage] = {}
        self._fresh: set[int] = set()
        """The others stay on show until they are painted again, so that typing does not make the page blink."""
        self.setAccessibleName("Preview of the report")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)

    def show_report(self, report: Report | None) -> None:
        self.report = report
        self.painting.cancel()
        self._fresh.clear()
        height = self.viewport().height()
        self.verticalScrollBar().setPageStep(height)
        self.verticalScrollBar().setMaximum(max(0, round(self._top(len(report.pages)) - height)) if report else 0)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_report(self.report)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.colours().hover))
            for number in range(len(self.report.pages) if self.report else 0):
                if (box := self._box(number)).intersects(QRectF(self.viewport().rect())):
                    painter.fillRect(box, QColor(theme.LIGHT.surface))
                    if number in self._images:
                        painter.drawImage(box, self._images[number])
                    if number not in self._fresh and not self.painting.busy:
                        self.painting.start(self._paint(number), self.viewport().update)

    @property
    def _zoom(self) -> float:
        assert self.report
        return min(1.25, (self.viewport().width() - 2 * theme.MARGIN) / self.report.size[0])

    def _top(self, number: int) -> int:
        assert self.report
        return theme.MARGIN + number * (round(self.report.size[1] * self._zoom) + theme.MARGIN)

    def _box(self, number: int) -> QRectF:
        assert self.report
        width, height = (round(side * self._zoom) for side in self.report.size)
        top = self._top(number) - self.verticalScrollBar().value()
        return QRectF((self.viewport().width() - width) // 2, top, width, height)

    def _paint(self, number: int) -> Generator[None, None, None]:
        assert self.report
        self._fresh.add(number)
        sharpness = self.devicePixelRatioF()
        image = QImage((self._box(number).size() * sharpness).toSize(), QImage.Format.Format_RGB32)
        image.fill(QColor(theme.LIGHT.surface))
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._zoom * sharpness, self._zoom * sharpness)
            yield from paint_page(painter, self.report.pages[number])
        self._images[number] = image
        for far in sorted(self._images, key=lambda other: abs(other - number))[_PAGES_KEPT:]:
            del self._images[far]
            self._fresh.discard(far)

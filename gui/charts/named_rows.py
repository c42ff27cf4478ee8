"""A chart with a named row for each model, symbol or feature. Rows keep a readable height, and scroll."""

from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from gui.charts.figure import Figure, FigureChart

ROW_HEIGHT = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class RowsFigure(Figure):
    rows: tuple[str, ...] = ()
    selected_row: int | None = None


F = TypeVar("F", bound=RowsFigure)


class RowsChart(FigureChart[F]):
    """Row i lies at y = i, from the top down."""

    clicked = Signal(int, float)
    """A row, and the x under the pointer."""

    scroll_bar: QScrollBar | None = None

    def prepare(self) -> None:
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setSingleStep(ROW_HEIGHT)
        self.scroll_bar.valueChanged.connect(self._fit_rows)
        self.row.addWidget(self.scroll_bar)
        self.plot.invertY()
        self.plot.disableAutoRange()
        self.plot.setMouseEnabled(False, False)
        self.plot.vb.sigResized.connect(self._fit_rows)
        self.y_axis.setStyle(tickLength=0, tickTextOffset=9)

    def show_figure(self, figure: F | None) -> None:
        super().show_figure(figure)
        if self.scroll_bar and figure and figure.selected_row is not None:
            top, page = figure.selected_row * ROW_HEIGHT, self.scroll_bar.pageStep()
            if not 0 <= top - self.scroll_bar.value() <= page - ROW_HEIGHT:
                self.scroll_bar.setValue(top - page // 2)

    def height_for(self, width: float, row_height: float = ROW_HEIGHT) -> float:
        """The height at which all the rows show."""
        self.arrange(width)
        around = self.plot.size().height() - self.plot.vb.height()
        self.arrange(self.plot.size().width())
        return float(around + max(row_height, ROW_HEIGHT) * self._count + 1)

    def reset_view(self) -> None:
        self._fit_rows()

    def row_at(self, y: float) -> int | None:
        return round(y) if self.figure and 0 <= round(y) < len(self.figure.rows) else None

    def box(self, left: float, right: float, row: int) -> QRectF:
        """Part of a row, in the chart's pixels."""
        view = self.plot.vb
        corners = (view.mapToParent(view.mapFromView(QPointF(*at))) for at in ((left, row - 0.5), (right, row + 0.5)))
        return QRectF(*corners).normalized()

    @property
    def area(self) -> QRectF:
        return QRectF(self.plot.vb.mapRectToParent(self.plot.vb.rect()))

    @property
    def rows_in_view(self) -> range:
        top, bottom = self.plot.vb.viewRange()[1]
        return range(max(0, round(top)), min(len(self.figure.rows) if self.figure else 0, round(bottom) + 1))

    @property
    def _count(self) -> int:
        return max(len(self.figure.rows) if self.figure else 0, 1)

    def _fit_rows(self) -> None:
        assert self.scroll_bar
        height = max(int(self.plot.vb.height()), 1)
        self.scroll_bar.setPageStep(height)
        self.scroll_bar.setMaximum(max(self._count * ROW_HEIGHT - height, 0))
        self.scroll_bar.setVisible(self.scroll_bar.maximum() > 0)
        top = self.scroll_bar.value() / ROW_HEIGHT - 0.5
        self.plot.setYRange(top, top + min(self._count, height / ROW_HEIGHT), padding=0)
        self.overlay.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent) and self.scroll_bar:
            QCoreApplication.sendEvent(self.scroll_bar, event)
            return True
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonRelease:
            place = self.view.mapToScene(event.position().toPoint())
            point, inside = self.plot.vb.mapSceneToView(place), self.area.top() <= place.y() <= self.area.bottom()
            if inside and event.button() == Qt.MouseButton.LeftButton and (row := self.row_at(point.y())) is not None:
                self.clicked.emit(row, point.x())
        return super().eventFilter(watched, event)

"""A chart with a named row for each model, symbol or feature. Rows keep a readable height, and scroll."""

from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent

from gui.charts.figure import Figure, FigureChart
from gui.charts.row_scroll import RowScrollBar

ROW_HEIGHT = 20
_ROWS_THAT_ALWAYS_FIT = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class RowsFigure(Figure):
    rows: tuple[str, ...] = ()
    selected_row: int | None = None
    models: tuple[str, ...] = ()
    """Where the rows, or the columns, are the titles of models: their names."""


F = TypeVar("F", bound=RowsFigure)


class RowsChart(FigureChart[F]):
    """Row i lies at y = i, from the top down."""

    clicked = Signal(int, float)
    """A row, and the x under the pointer."""

    scroll_bar: RowScrollBar

    def prepare(self) -> None:
        self.scroll_bar = RowScrollBar(self, ROW_HEIGHT)
        self.plot.setMouseEnabled(False, False)

    def show_figure(self, figure: F | None) -> None:
        super().show_figure(figure)
        if figure and figure.selected_row is not None:
            self.scroll_bar.reveal(figure.selected_row)

    def reset_view(self) -> None:
        rows = len(self.figure.rows) if self.figure else 0
        self.scroll_bar.set_count(rows, scrolls=rows > _ROWS_THAT_ALWAYS_FIT)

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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            QCoreApplication.sendEvent(self.scroll_bar, event)
            return True
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonRelease:
            place = self.view.mapToScene(event.position().toPoint())
            point, inside = self.plot.vb.mapSceneToView(place), self.area.top() <= place.y() <= self.area.bottom()
            if inside and event.button() == Qt.MouseButton.LeftButton and (row := self.row_at(point.y())) is not None:
                self.clicked.emit(row, point.x())
        return super().eventFilter(watched, event)

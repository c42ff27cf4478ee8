"""A grid of shaded cells that each say their own value."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.core.arrays import Floats
from gui.charts.legend import Key
from gui.charts.named_rows import RowsChart, RowsFigure


@dataclass(frozen=True, eq=False)
class HeatFigure(RowsFigure):
    columns: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    """Where the rows are the titles of series: their codes."""
    goodness: Floats | None = None
    """Rows × columns, from -1 (bad) to 1 (good)."""
    text: Callable[[int, int], str] = lambda row, column: ""
    row_title: str = ""
    column_title: str = ""
    good_title: str = ""
    bad_title: str = ""
    selected_column: int | None = None


class HeatMap(RowsChart[HeatFigure]):
    def draw_figure(self, figure: HeatFigure) -> None:
        self.label_axes(figure.column_title, figure.row_title)
        self.x_axis.show_names(figure.columns)
        self.y_axis.show_names(figure.rows)
        self.plot.setXRange(-0.5, len(figure.columns) - 0.5, padding=0)
        self.keys = [Key(figure.good_title, self.colours.shade(1)), Key(figure.bad_title, self.colours.shade(-1))]

    def paint_over(self, painter: QPainter) -> None:
        figure = self.figure
        if figure is None or figure.goodness is None:
            return
        painter.setClipRect(self.area)
        painter.setPen(QColor(self.colours.text))
        metrics = painter.fontMetrics()
        for row in self.rows_in_view:
            first = self.box(-0.5, 0.5, row)
            for column, goodness in enumerate(figure.goodness[row].tolist()):
                cell = first.translated(column * first.width(), 0).adjusted(0.5, 0.5, -0.5, -0.5)
                painter.fillRect(cell, self.colours.shade(goodness))
                if cell.width() > 16 and metrics.horizontalAdvance(text := figure.text(row, column)) < cell.width():
                    painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)
        if figure.selected_row is not None:
            chosen = figure.selected_column
            left, right = (0, len(figure.columns) - 1) if chosen is None else (chosen, chosen)
            painter.setPen(QPen(QColor(self.colours.text), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(self.box(left - 0.5, right + 0.5, figure.selected_row).adjusted(1, 1, -1, -1))

    def tip_at(self, x: float, y: float) -> str:
        figure, row, column = self.figure, self.row_at(y), round(x)
        if figure is None or row is None or not 0 <= column < len(figure.columns):
            return ""
        named = (figure.row_title, figure.rows[row]), (figure.column_title, figure.columns[column])
        return "\n".join([*(f"{title}: {name}" if title else name for title, name in named), figure.text(row, column)])

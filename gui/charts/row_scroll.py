"""Scrolls a chart whose rows keep a readable height. Row i lies at y = i, from the top down."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar

from gui.charts.base import Chart


class RowScrollBar(QScrollBar):
    """It places itself beside the chart, takes over its y axis, and shows only while the rows do not fit."""

    def __init__(self, chart: Chart, least_row_height: int) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._plot, self._overlay, self._row_height = chart.plot, chart.overlay, least_row_height
        self._count, self._scrolls = 1, True
        self.setSingleStep(least_row_height)
        chart.row.addWidget(self)
        chart.plot.invertY()
        chart.plot.disableAutoRange()
        chart.y_axis.setStyle(tickLength=0, tickTextOffset=9)
        self.valueChanged.connect(self._fit)
        chart.plot.vb.sigResized.connect(self._fit)

    def set_count(self, rows: int, scrolls: bool = True) -> None:
        """Without `scrolls`, the rows grow as thin as they must to fit."""
        self._count, self._scrolls = max(rows, 1), scrolls
        self._fit()

    def reveal(self, row: int) -> None:
        top, page = row * self._row_height, self.pageStep()
        if not 0 <= top - self.value() <= page - self._row_height:
            self.setValue(top - page // 2)

    def _fit(self) -> None:
        height = max(int(self._plot.vb.height()), 1)
        self.setPageStep(height)
        self.setMaximum(max(self._count * self._row_height - height, 0) * self._scrolls)
        self.setVisible(self.maximum() > 0)
        top = self.value() / self._row_height - 0.5
        shown = height / self._row_height if self.maximum() else self._count
        self._plot.setYRange(top, top + shown, padding=0)
        self._overlay.update()

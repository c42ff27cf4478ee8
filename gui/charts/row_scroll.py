"""Scrolls a chart whose rows keep a readable height. Row i lies at y = i, from the top down."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar

from gui.charts.base import Chart


class RowScrollBar(QScrollBar):
    """It places itself beside the chart, takes over its y axis, and shows only while the rows do not fit."""

    def __init__(self, chart: Chart, least_row_height: int) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._plot, self._overlay, self._row_height = chart.plot, chart.overlay, least_row_height
        self._count = 1
        self.setSingleStep(least_row_height)
        chart.row.addWidget(self)
        chart.plot.invertY()
        chart.plot.disableAutoRange()
        chart.y_axis.setStyle(tickLength=0, tickTextOffset=9)
        self.valueChanged.connect(self._fit)
        chart.plot.vb.sigResized.connect(self._fit)

    def set_count(self, rows: int) -> None:
        self._count = max(rows, 1)
        self._fit()

    def reveal(self, row: int) -> None:
        top, page = row * self._row_height, self.pageStep()
        if not 0 <= top - self.value() <= page - self._row_height:
            self.setValue(top - page // 2)

    def _fit(self) -> None:
        height = max(int(self._plot.vb.height()), 1)
        self.setPageStep(height)
        self.setMaximum(max(self._count * self._row_height - height, 0))
        self.setVisible(self.maximum() > 0)
        top = self.value() / self._row_height - 0.5
        self._plot.setYRange(top, top + min(self._count, height / self._row_height), padding=0)
        self._overlay.update()

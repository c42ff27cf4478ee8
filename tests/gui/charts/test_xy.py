import numpy as np
import pyqtgraph as pg

from gui.charts.xy import Series, XYChart, XYFigure


def test_a_line_marks_the_values_that_have_no_neighbour(qtbot):
    qtbot.addWidget(chart := XYChart())
    values = np.array([1, np.nan, 2, 3, np.nan, 4, np.nan])
    chart.show_figure(XYFigure(series=(Series("", np.arange(7.0), values, 0),)))
    (points,) = (item for item in chart.plot.items if isinstance(item, pg.ScatterPlotItem))
    assert [list(axis) for axis in points.getData()] == [[0, 5], [1, 4]]

"""Equity and drawdown beside buy-and-hold, for the page and the report."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from engine.core.arrays import Floats, outline
from engine.core.lengths import DAY, time_text
from engine.core.number_text import format_percent
from engine.study.titles import model_title
from engine.trading.curves import EquityCurve, EquityCurves
from engine.trading.view import HOLD
from gui.charts.axes import days
from gui.charts.base import Chart
from gui.charts.legend import Key

_NAMES_HEIGHT = 18
_MOST_POINTS = 2000
_MOST_SPANS = 200
_AXIS_WIDTH = 80
_LEAST_EQUITY = 1e-4
"""A total loss is drawn here, since a log axis has no zero."""


class _CurveChart(Chart):
    _curves: EquityCurves | None = None

    def values(self, curve: EquityCurve) -> Floats:
        """Returns the curve's values, as shares."""
        raise NotImplementedError

    def heights(self, values: Floats) -> Floats:
        """Returns where these values lie on the y axis."""
        return 100 * values

    def show_curves(self, curves: EquityCurves, keep_view: bool = False) -> None:
        self._curves = curves
        self.redraw(keep_view)

    def draw(self) -> None:
        if not (curves := self._curves):
            return
        self.x_axis.show_dates(curves.time_unit)
        self.y_axis.setWidth(_AXIS_WIDTH)
        self.plot.setMouseEnabled(x=True, y=False)
        self.plot.setAutoVisible(y=True)
        if not curves.paths:
            self.message = "Nothing was tested here."
            return
        for at, (_, first, last) in enumerate(curves.spans[:_MOST_SPANS]):
            shade = self.colours.tint(self.colours.baseline, 0.07 if at % 2 else 0.16)
            band = pg.LinearRegionItem((days(first), days(last)), brush=shade, pen=pg.mkPen(None), movable=False)
            band.setZValue(-10)
            self.plot.addItem(band, ignoreBounds=True)
        for paths, colour in (
            (curves.hold, self.colours.baseline),
            (curves.paths, self.colours.series(curves.position)),
        ):
            for curve in paths:
                kept = outline(values := self.values(curve), _MOST_POINTS)
                self.add_line(days(curve.time[kept]), self.heights(values[kept]), colour)

    def tip_at(self, x: float, y: float) -> str:
        if not (curves := self._curves) or not curves.paths:
            return ""
        lines = ["", *(name for name, first, last in curves.spans if first <= x * DAY <= last)]
        for name, curve in ((model_title(curves.model), curves.paths[0]), (HOLD, curves.hold[0])):
            at = int(np.searchsorted(curve.time, x * DAY, side="right")) - 1
            if at < 0 or np.isnan(value := self.values(curve)[at]):
                return "Nothing was tested here."
            lines[0] = time_text(curve.time[at], curves.time_unit)
            lines.append(f"{name}: {format_percent(value, signed=True)}")
        return "\n".join(lines)


class EquityChart(_CurveChart):
    def values(self, curve: EquityCurve) -> Floats:
        return curve.equity - 1

    def heights(self, values: Floats) -> Floats:
        return np.log10(np.maximum(1 + values, _LEAST_EQUITY))

    def draw(self) -> None:
        super().draw()
        if curves := self._curves:
            self.title = f"Equity: {curves.subject}"
            self.setAccessibleName(self.title)
            self.headroom = _NAMES_HEIGHT * bool(curves.spans)
            self.y_axis.show_growth()
            self.y_axis.setWidth(_AXIS_WIDTH)
            self.label_axes(y="Return (log)")
            label = model_title(curves.model) + ", a line for each path" * (len(curves.paths) > 1)
            self.keys += [
                Key(label, self.colours.series(curves.position), "line"),
                Key(HOLD, self.colours.baseline, "line"),
            ]

    def paint_over(self, painter: QPainter) -> None:
        """Names each shaded span above it. A name may overhang its span, but never an earlier name."""
        view = self.plot.vb
        area, free_from = view.mapRectToParent(view.rect()), 0.0
        painter.setPen(QColor(self.colours.muted))
        for name, *ends in self._curves.spans[:_MOST_SPANS] if self._curves and not self.message else ():
            left, right = (view.mapToParent(view.mapFromView(QPointF(float(days(end)), 0))).x() for end in ends)
            left, right = max(left, area.left()), min(right, area.right())
            width = painter.fontMetrics().horizontalAdvance(name) + 8
            place = QRectF(
                min((left + right - width) / 2, area.right() - width), area.top() - _NAMES_HEIGHT, width, _NAMES_HEIGHT
            )
            if left < right and place.left() >= free_from:
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, name)
                free_from = place.right()


class DrawdownChart(_CurveChart):
    def values(self, curve: EquityCurve) -> Floats:
        return curve.drawdown

    def draw(self) -> None:
        super().draw()
        self.title = "Drawdown"
        self.setAccessibleName(self.title)
        self.label_axes(y="From peak (%)")

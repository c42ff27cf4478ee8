"""Lines and points over two axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.core.arrays import Floats
from engine.core.lengths import DAY, SECOND, time_text
from gui.charts.base import FEW_POINTS
from gui.charts.figure import Figure, FigureChart, Ink, axis_title, value_text
from gui.charts.legend import Key

_NEAR_PIXELS = 24


@dataclass(frozen=True, eq=False)
class Series:
    """NaN breaks a line. With no label, it is not in the legend."""

    label: str
    x: Floats
    y: Floats
    ink: Ink
    style: Literal["line", "dashed", "points", "marked line"] = "line"


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two lines, shaded behind the series."""

    label: str
    x: Floats
    low: Floats
    high: Floats
    ink: Ink


@dataclass(frozen=True, eq=False, kw_only=True)
class XYFigure(Figure):
    series: tuple[Series, ...] = ()
    bands: tuple[Band, ...] = ()
    x_title: str = ""
    y_title: str = ""
    dates: bool = False
    """Whether x is in `axes.days`."""
    time_unit: str = ""
    """The plan's, so that times that count steps are shown as steps."""
    x_names: tuple[str, ...] = ()
    """Name i stands at x = i."""
    percent: Literal["", "y", "xy"] = ""
    """The axes whose values are shares."""
    zero_line: bool = False
    y_covers: tuple[float, ...] = ()
    """Values that the y axis always reaches, so that small differences look small."""


class XYChart(FigureChart[XYFigure]):
    def draw_figure(self, figure: XYFigure) -> None:
        x_share, y_share = "x" in figure.percent, "y" in figure.percent
        self.label_axes(axis_title(figure.x_title, x_share), axis_title(figure.y_title, y_share))
        if figure.x_names:
            self.x_axis.show_names(figure.x_names)
        else:
            self.x_axis.show_dates(figure.time_unit) if figure.dates else self.x_axis.show_numbers()
        self.plot.setMouseEnabled(x=not figure.x_names, y=not figure.x_names and not figure.dates)
        self.plot.setAutoVisible(y=figure.dates)
        if figure.zero_line:
            self.plot.addItem(pg.InfiniteLine(0, 0, pg.mkPen(self.colours.baseline, style=Qt.PenStyle.DashLine)))
        if figure.y_covers:
            heights = np.array(figure.y_covers) * (100 if y_share else 1)
            self.plot.plot(np.full(len(heights), figure.series[0].x[0]), heights, pen=pg.mkPen(None))
        for series in figure.series:
            self._draw_series(series, series.x * (100 if x_share else 1), series.y * (100 if y_share else 1))
        for band in figure.bands:
            self._draw_band(band)

    def _draw_band(self, band: Band) -> None:
        known, shade = np.isfinite(band.low + band.high), self.colours.tint(self.colour(band.ink), 0.22)
        if known.any():
            edges = [self.plot.plot(band.x[known], edge[known], pen=shade) for edge in (band.low, band.high)]
            fill = pg.FillBetweenItem(*edges, brush=shade)
            self.plot.addItem(fill)
            for item in (*edges, fill):
                item.setZValue(-10)
            self.keys.append(Key(band.label, shade))

    def _draw_series(self, series: Series, x: Floats, y: Floats) -> None:
        colour, few, known = self.colour(series.ink), len(x) <= FEW_POINTS, np.isfinite(x + y)
        if not known.any():
            return
        if series.style != "points":
            self.add_line(x, y, colour, series.label, dashed=series.style == "dashed")
        elif series.label:
            self.keys.append(Key(series.label, colour, "dot"))
        if series.style not in ("points", "marked line"):
            # A line shows nothing of a value that has no neighbour.
            known &= ~(np.r_[False, known[:-1]] | np.r_[known[1:], False])
        if known.any():
            self.add_points(x[known], y[known], colour if few else f"{colour}90", size=7 if few else 4)

    def reset_view(self) -> None:
        super().reset_view()
        if self.figure and self.figure.x_names:
            self.plot.setXRange(-0.5, len(self.figure.x_names) - 0.5, padding=0)

    def tip_at(self, x: float, y: float) -> str:
        """The nearest point."""
        figure, nearest, tip = self.figure, float(_NEAR_PIXELS), ""
        if figure is None:
            return ""
        x_share, y_share = "x" in figure.percent, "y" in figure.percent
        width, height = self.plot.vb.viewPixelSize()
        for series in figure.series:
            across = (series.x * (100 if x_share else 1) - x) / width
            distances = np.nan_to_num(np.hypot(across, (series.y * (100 if y_share else 1) - y) / height), nan=np.inf)
            if len(distances) and distances[at := int(distances.argmin())] < nearest:
                nearest = distances[at]
                height_text = f"{series.label or figure.y_title}: {value_text(series.y[at], y_share)}"
                tip = f"{_x_text(figure, series.x[at])}\n{height_text}"
        return tip


def show_figures(charts: Sequence[XYChart], figures: Sequence[XYFigure]) -> None:
    """Shows each figure in a chart, and hides the charts that are left over."""
    for chart, figure in zip_longest(charts, figures):
        chart.setVisible(figure is not None)
        chart.show_figure(figure)


def _x_text(figure: XYFigure, x: float) -> str:
    if figure.dates:
        return time_text(round(x * DAY / SECOND) * SECOND, figure.time_unit)
    return f"{figure.x_title}: {figure.x_names[int(x)] if figure.x_names else value_text(x, 'x' in figure.percent)}"

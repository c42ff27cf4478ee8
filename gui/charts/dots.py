"""Scores as dots along a row for each model or feature, with a line for their interval or range."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.core.arrays import Floats
from gui.charts.figure import Ink, axis_title, value_text
from gui.charts.legend import Key
from gui.charts.named_rows import ROW_HEIGHT, RowsChart, RowsFigure

_MOST_SMALL_DOTS = 3000
_MOST_ROWS_WITH_SMALL_DOTS = 200
_SCATTER = 0.36
_GOLDEN_RATIO = 0.618034


@dataclass(frozen=True, eq=False)
class DotFigure(RowsFigure):
    """Arrays have a line for each row, and NaN where there is nothing to draw."""

    inks: tuple[Ink, ...] = ()
    values: Floats | None = None
    value_title: str = ""
    spans: Floats | None = None
    """Rows × 2: the ends of a line through each row."""
    span_title: str = ""
    others: Floats | None = None
    """Rows × any number: lesser dots, such as each fold's score."""
    other_title: str = ""
    x_title: str = ""
    percent: bool = False
    reference: float | None = None
    """Where a dashed line stands."""


class DotChart(RowsChart[DotFigure]):
    def draw_figure(self, figure: DotFigure) -> None:
        assert figure.values is not None
        unit, places = 100 if figure.percent else 1, np.arange(len(figure.rows), dtype=np.float64)
        self.label_axes(axis_title(figure.x_title, figure.percent))
        self.y_axis.show_names(figure.rows)
        if figure.span_title or figure.others is not None:
            self.keys.append(Key(figure.value_title, self.colours.text, "dot"))
        if (row := figure.selected_row) is not None:
            self.plot.addItem(pg.InfiniteLine(row, 0, pg.mkPen(self.colours.selection, width=ROW_HEIGHT)))
        if figure.reference is not None:
            pen = pg.mkPen(self.colours.baseline, style=Qt.PenStyle.DashLine)
            self.plot.addItem(pg.InfiniteLine(figure.reference * unit, 90, pen))
        if figure.spans is not None and np.isfinite(figure.spans).any():
            for ink in set(figure.inks):
                own = np.isfinite(figure.spans).all(axis=1) & np.array([each == ink for each in figure.inks])
                ends, pen = figure.spans[own].ravel() * unit, pg.mkPen(self.colour(ink), width=2)
                self.plot.plot(ends, places[own].repeat(2), pen=pen, connect="pairs")
            self.keys += [Key(figure.span_title, self.colours.text, "line")] * bool(figure.span_title)
        if figure.others is not None:
            self._draw_others(figure.others[:_MOST_ROWS_WITH_SMALL_DOTS] * unit)
            self.keys.append(Key(figure.other_title, self.colours.baseline, "dot"))
        known = np.flatnonzero(np.isfinite(figure.values))
        # pyqtgraph paints a symbol for each brush object, which stalls on thousands of rows.
        shared = {ink: pg.mkBrush(self.colour(ink)) for ink in set(figure.inks)}
        brushes = [shared[figure.inks[row]] for row in known]
        rim = pg.mkPen(self.colours.surface)
        self.plot.addItem(
            pg.ScatterPlotItem(figure.values[known] * unit, places[known], pen=rim, brush=brushes, size=13)
        )
        self._show_all_of(figure, unit)

    def _draw_others(self, others: Floats) -> None:
        """Of too many, an even sample in order of size, so that the extremes stay."""
        most = max(_MOST_SMALL_DOTS // len(others), 5)
        x, y = [], []
        for row, values in enumerate(others):
            values = np.sort(values[np.isfinite(values)])
            x.append(values[np.linspace(0, len(values) - 1, min(most, len(values))).astype(np.int64)])
            apart = _SCATTER * (len(values) > 12 and values[0] < values[-1])
            y.append(row + apart * (np.arange(len(x[-1])) * _GOLDEN_RATIO % 1 - 0.5))
        few = others.shape[1] <= 12
        self.add_points(np.concatenate(x), np.concatenate(y), f"{self.colours.baseline}c0", size=8 if few else 5)

    def _show_all_of(self, figure: DotFigure, unit: float) -> None:
        parts = (figure.values, figure.spans, figure.others, figure.reference)
        shown = np.concatenate([np.ravel(part) for part in parts if part is not None]) * unit
        if len(shown := shown[np.isfinite(shown)]):
            room = 0.05 * (np.ptp(shown) or abs(shown[0]) or 1)
            self.plot.setXRange(shown.min() - room, shown.max() + room, padding=0)

    def tip_at(self, x: float, y: float) -> str:
        figure, row = self.figure, self.row_at(y)
        if figure is None or figure.values is None or row is None:
            return ""
        lines = [figure.rows[row], f"{figure.value_title}: {value_text(figure.values[row], figure.percent)}"]
        for title, values in ((figure.span_title, figure.spans), (figure.other_title, figure.others)):
            if title and values is not None and np.isfinite(values[row]).any():
                ends = dict.fromkeys((np.nanmin(values[row]), np.nanmax(values[row])))
                lines.append(f"{title}: {' to '.join(value_text(end, figure.percent) for end in ends)}")
        return "\n".join(lines)

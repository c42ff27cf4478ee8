"""What the table adds to a timeline: each symbol's extent and gaps, and one symbol's series or density of rows."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from engine.core.arrays import Floats, Ints
from engine.workflow.shown_rows import rows_before_holdout
from gui.charts.legend import Key
from gui.charts.timeline.frame import Frame, fill_boxes
from gui.charts.timeline.lanes import Lanes, checksums
from gui.core.theme import Colours

if TYPE_CHECKING:
    from engine.features.labelled import LabelledData

_STRIP_BIN = 5
_LEAST_GAP_SEEN = 0.003


class Backdrop:
    def __init__(self, labelled: LabelledData) -> None:
        """For time data."""
        self.labelled, self._table = labelled, labelled.table
        table, column = labelled.table, labelled.target_column
        self.column = column if table.is_series and table.frame[column].dtype == np.float64 else ""
        self._starts, self._ends = table.times[table.bounds[:-1]], table.times[table.bounds[1:] - 1]
        self._late = self._starts > self._starts.min()

    @property
    def spacing(self) -> int:
        return self._table.spacing

    @property
    def extent(self) -> tuple[int, int]:
        return self._table.extent

    def keys(self, lanes: Lanes, colours: Colours) -> list[Key]:
        keys = []
        if self._late[lanes.symbols].any():
            keys.append(Key("Starts late", colours.text, "dot"))
        if len(self._rows_after_wide_gaps):
            keys.append(Key("Gap", colours.muted, "dashed"))
        return keys

    @cached_property
    def _rows_after_wide_gaps(self) -> Ints:
        """Of the gaps that can be seen without zooming in."""
        times, rows = self._table.times, self._table.rows_after_gaps
        return rows.compress(times[rows] - times[rows - 1] > np.ptp(self.extent) * _LEAST_GAP_SEEN)

    @cached_property
    def appearances(self) -> Ints:
        """A number for each symbol: the same for those with the same extent and the same gaps of a visible size."""
        table, count, rows = self._table, len(self._starts), self._rows_after_wide_gaps
        owners = np.searchsorted(table.bounds, rows, side="right") - 1
        gaps = checksums(owners, count, table.times[rows - 1], table.times[rows])
        return checksums(np.arange(count), count, self._starts, self._ends, gaps)

    def _times(self, symbol: int) -> Ints:
        return self._table.times[self._table.bounds[symbol] : self._table.bounds[symbol + 1]]

    def gaps(self, symbol: int) -> tuple[Ints, Ints]:
        """Where each gap starts, and the time of the row that ends it."""
        rows = self._table.rows_after_gaps
        rows = rows[slice(*np.searchsorted(rows, self._table.bounds[symbol : symbol + 2]))]
        return self._table.times[rows - 1] + self.spacing, self._table.times[rows]

    def paint_behind(self, painter: QPainter, frame: Frame, lanes: Lanes, colours: Colours) -> None:
        if frame.is_dense:
            return
        shown = np.array(frame.lanes_in_view(len(lanes)), dtype=np.int64)
        left, right = (frame.x(times[lanes.symbols[shown]]) for times in (self._starts, self._ends))
        fill_boxes(painter, QColor(colours.grid), left, np.round(frame.middle(shown)) - 1, right - left, 2)

    @property
    def strip_name(self) -> str:
        return self.column or "Rows"

    def paint_strip(self, painter: QPainter, frame: Frame, lanes: Lanes, colours: Colours) -> None:
        """Fills the frame with the one symbol's series or, where it has none, with how many rows it has over time."""
        if self.column:
            rows, table = rows_before_holdout(self.labelled, lanes.plan, int(lanes.symbols[0])), self._table
            self._paint_series(painter, frame, table.times[rows], table.frame[self.column].to_numpy()[rows], colours)
        else:
            self._paint_density(painter, frame, int(lanes.symbols[0]), colours)

    def _paint_series(self, painter: QPainter, frame: Frame, times: Ints, values: Floats, colours: Colours) -> None:
        # Each pixel gets the lowest and highest of its rows. The rows just outside carry the line to the edges.
        edges = np.searchsorted(times, frame.pixel_times.astype(np.int64))
        stop = min(edges[-1] + 1, len(times))
        starts = np.unique(np.r_[max(edges[0] - 1, 0), edges])
        starts = starts[starts < stop]
        if len(starts) < 2:
            return
        ends = [extreme.reduceat(values[:stop], starts) for extreme in (np.fmin, np.fmax)]
        heights, x = np.column_stack(ends).ravel(), np.repeat(frame.x(times[starts]), 2)
        known = np.isfinite(heights)
        if not known.any():
            return
        heights, x = heights[known], x[known]
        shares = (heights - heights.min()) / np.ptp(heights) if np.ptp(heights) else np.full(len(x), 0.5)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        line = pg.arrayToQPath(x, frame.area.bottom() - 4 - shares * (frame.area.height() - 8))
        painter.strokePath(line, pg.mkPen(colours.muted))
        painter.restore()

    def paint_in_front(self, painter: QPainter, frame: Frame, lanes: Lanes, colours: Colours) -> None:
        for lane in () if frame.is_dense else frame.lanes_in_view(len(lanes)):
            symbol, middle = int(lanes.symbols[lane]), round(frame.middle(lane))
            if len(self._table.rows_after_gaps):
                self._paint_gaps(painter, frame, lane, symbol, colours)
            if self._late[symbol]:
                painter.save()
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QBrush(QColor(colours.text)))
                painter.drawEllipse(QRectF(frame.x(self._starts[symbol]) - 3, middle - 3, 6, 6))
                painter.restore()

    def _paint_gaps(self, painter: QPainter, frame: Frame, lane: int, symbol: int, colours: Colours) -> None:
        left, right = (np.round(frame.x(times)) for times in self.gaps(symbol))
        left, right, middle = left[right - left >= 2], right[right - left >= 2], round(frame.middle(lane))
        fill_boxes(painter, QColor(colours.surface), left, frame.bar_top(lane), right - left, frame.bar_height)
        painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
        for start, stop in zip(left[right - left > 8], right[right - left > 8], strict=True):
            painter.drawLine(int(start), middle, int(stop), middle)

    def _paint_density(self, painter: QPainter, frame: Frame, symbol: int, colours: Colours) -> None:
        # Bins hold a whole number of bars and stay put while panning, or even rows would look uneven.
        length = int(np.ceil(_STRIP_BIN * frame.time_per_pixel / self.spacing)) * self.spacing
        origin = self._starts[symbol] - self.spacing // 2
        edges = np.arange(int(frame.first) - (int(frame.first) - origin) % length, int(frame.last) + length, length)
        counts = np.diff(np.searchsorted(self._times(symbol), edges))
        x = np.round(np.clip(frame.x(edges), frame.area.left(), frame.area.right()))
        heights = np.ceil(counts / max(counts.max(), 1) * (frame.area.height() - 4))
        tops = frame.area.bottom() - heights
        fill_boxes(painter, colours.tint(colours.baseline, 0.5), x[:-1], tops, np.diff(x), heights)

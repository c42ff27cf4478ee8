"""The holdout's edge and the stress periods as markers on the timeline, and what dragging them does."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject

from engine.core.fields import to_moment
from engine.core.lengths import DAY, HOUR, MINUTE, SECOND, time_text
from engine.data.table import Table
from engine.workflow.split_edits import holdout_start, periods_of, starting_at
from gui.charts.timeline.chart import Timeline
from gui.charts.timeline.markers import Marker
from gui.pages.split.periods import KEY
from gui.state.document import Document

_PIXELS_PER_GRAIN = 8


class Dragging(QObject):
    def __init__(self, document: Document, timeline: Timeline) -> None:
        super().__init__(timeline)
        self._document, self._timeline = document, timeline
        timeline.dragged.connect(self._follow)
        for signal in (document.study_changed, document.table_changed):
            signal.connect(self._show_markers)
        self._show_markers()

    def _show_markers(self) -> None:
        study, table = self._document.study, self._document.table
        markers = [Marker(period.name, *period.micros) for period in periods_of(study)]
        if study and table and (start := holdout_start(study, table)) is not None:
            markers.append(Marker("↔ Holdout", start))
        self._timeline.set_markers(markers)

    def _follow(self, index: int, marker: Marker, let_go: bool) -> None:
        study, table = self._document.study, self._document.table
        if study is None or table is None:
            return
        if marker.end is not None:
            periods, grain = list(periods_of(study)), self._grain(table)
            ends = zip(("start", "end"), periods[index].micros, (marker.start, marker.end), strict=True)
            moved = {field: to_moment(now // grain * grain) for field, before, now in ends if now != before}
            periods[index] = periods[index].model_copy(update=moved)
            self._document.change({KEY: periods}, merge=True)
            if let_go:
                # An unmerged change ends the step of undo.
                self._document.change({KEY: periods})
        else:
            # The holdout moves only when it is let go: following the pointer would show the series inside it.
            start = self._next_tick(table, marker.start)
            self._timeline.markers[index] = replace(marker, name=f"↔ {time_text(start, table.step_unit)}")
            if let_go:
                self._document.change(starting_at(table, start))
        if let_go and not self._document.guard.task.busy:
            self._show_markers()

    def _grain(self, table: Table) -> int:
        """The roundest time that the pointer can still choose freely at this zoom."""
        finest = max(self._timeline.frame.time_per_pixel * _PIXELS_PER_GRAIN, table.spacing)
        return next((grain for grain in (DAY, HOUR, MINUTE, SECOND) if grain <= finest), 1)

    def _next_tick(self, table: Table, time: int) -> int:
        grain = self._grain(table)
        tick = int(np.searchsorted(table.clock, (time + grain // 2) // grain * grain))
        return int(table.clock[min(max(tick, 1), len(table.clock) - 1)])

"""The timeline with its controls: which view, step or play through it, search, and zoom."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from engine.splits.plan import NO_FOLD, Plan
from gui.charts.timeline.backdrop import Backdrop
from gui.charts.timeline.chart import Timeline
from gui.charts.timeline.gathering import as_drawn, real_regions
from gui.charts.timeline.lanes import Lanes, fold_name, is_scattered
from gui.charts.timeline.painting import CellScores
from gui.core import theme
from gui.core.selection import Selection
from gui.core.tasks import Task
from gui.widgets.buttons import icon_button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import plain_tip

if TYPE_CHECKING:
    from engine.features.labelled import LabelledData

_PLAY_MILLISECONDS = 600
_ZOOM_STEP = 2
_MOST_SCORED_LANES = 12
_REGIONS_GATHERED_AT_ONCE = 200_000


class TimelinePanel(QWidget):
    """It highlights the symbol and fold of `selection`, and a click sets them."""

    region_clicked = Signal(object)
    """A position in the plan's regions, or None for a click beside them."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.plan: Plan | None = None
        self._drawn: Plan | None = None
        self._gathering, self._titles = Task(self), tuple[str, ...]()
        self._selection = selection
        self._backdrop: Backdrop | None = None
        self._scores: CellScores | None = None
        self._symbol, self._fold = 0, NO_FOLD
        self.timeline = Timeline()
        self.timeline.clicked.connect(self._select_clicked)
        self._timer = QTimer(self, interval=_PLAY_MILLISECONDS)
        self._timer.timeout.connect(lambda: self._step(1))

        self.mode = ChoiceEditor()
        self.mode.set_name("View")
        self.mode.setFixedWidth(116)
        self.mode.edited.connect(self._switch_mode)
        self.chooser = ChoiceEditor()
        self.chooser.set_name("Fold or symbol shown")
        self.chooser.edited.connect(self._choose)
        self.search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        self.search.setAccessibleName("Find by name")
        self.search.addAction(theme.icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self._refresh)
        self.back = icon_button("left", "Previous", lambda: self._step(-1))
        self.forward = icon_button("right", "Next", lambda: self._step(1))
        self.play = icon_button("run", "Play", lambda: self._set_playing(not self._timer.isActive()))
        self.controls = QHBoxLayout()
        self.controls.setSpacing(2)
        for widget in (self.mode, self.back, self.chooser, self.forward, self.play, self.search):
            self.controls.addWidget(widget, {self.chooser: 30, self.search: 20}.get(widget, 0))
        self.chooser.setMaximumWidth(320)
        self.controls.addStretch(1)
        self.controls.addWidget(icon_button("zoom-out", "Zoom out", lambda: self.timeline.zoom(1 / _ZOOM_STEP)))
        self.controls.addWidget(icon_button("zoom-in", "Zoom in (Ctrl+wheel)", lambda: self.timeline.zoom(_ZOOM_STEP)))
        self.controls.addWidget(icon_button("zoom-fit", "Show all (double-click)", self.timeline.reset_view))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(6)
        column.addLayout(self.controls)
        column.addWidget(self.timeline, 1)
        self.call_series("symbol", "symbols")
        selection.changed.connect(self._follow_selection)

    def call_series(self, one: str, several: str) -> None:
        """Sets the words for what the lanes are, such as `symbol` and `symbols`."""
        shows_one = bool(self.mode.value())
        self.mode.set_choices([(False, f"All {several}"), (True, f"One {one}")])
        self.mode.set_value(shows_one)

    def set_plan(
        self,
        plan: Plan | None,
        labelled: LabelledData | None = None,
        scores: CellScores | None = None,
        titles: tuple[str, ...] = (),
    ) -> None:
        """With the plan's data, it shows gaps, late starts and the series too. `titles` name the symbols."""
        self._gathering.cancel()
        show = partial(self._show_plan, plan, labelled, scores, titles)
        if plan is None or plan is self.plan:
            show(plan and self._drawn)
        elif len(plan.regions) <= _REGIONS_GATHERED_AT_ONCE:
            show(as_drawn(plan))
        else:
            self._gathering.start(lambda _: as_drawn(plan), show)

    def _show_plan(
        self,
        plan: Plan | None,
        labelled: LabelledData | None,
        scores: CellScores | None,
        titles: tuple[str, ...],
        drawn: Plan | None,
    ) -> None:
        if plan and self.plan and plan.symbols != self.plan.symbols:
            self._symbol, self._fold = 0, NO_FOLD
            self.plan = None
            self.search.clear()
        if plan and (plan.paths > 1) != (self.plan is not None and self.plan.paths > 1):
            # A combinatorial split tests every row several times, so its folds hide each other when overlaid.
            self._fold = 0 if plan.paths > 1 else NO_FOLD
        self.plan, self._drawn, self._scores, self._titles = plan, drawn, scores, titles
        if labelled is None or labelled.table.time is None:
            self._backdrop = None
        elif self._backdrop is None or self._backdrop.labelled is not labelled:
            self._backdrop = Backdrop(labelled)
        for widget in (self.back, self.chooser, self.forward, self.play):
            widget.setVisible(plan is not None and len(plan.skip) > 1)
        many_symbols = plan is not None and len(plan.symbols) > 1
        self.mode.setVisible(many_symbols)
        self.search.setVisible(many_symbols)
        self._refresh()

    def _refresh(self) -> None:
        if (plan := self._drawn) is None:
            self._set_playing(False)
            self.chooser.set_choices(())
            self.timeline.show_lanes(None)
            return
        wanted = self.search.text().strip().casefold()
        titles = self._titles or plan.symbols
        found = [at for at, name in enumerate(plan.symbols) if wanted in f"{name}\n{titles[at]}".casefold()]
        selected_symbol, selected_fold = self._selection.within(plan)
        if len(plan.symbols) == 1:
            self._offer_folds(plan, NO_FOLD if selected_fold is None else selected_fold, with_all=True)
            # The scores of many short tests are read best side by side, under their staircase.
            in_a_row = self._scores and plan.timed and plan.paths == 1 and plan.folds > _MOST_SCORED_LANES
            lanes = Lanes.of_fold(plan) if in_a_row and not is_scattered(plan) else Lanes.of_symbol(plan, 0)
        elif self.mode.value() and found:
            self._symbol = self._symbol if self._symbol in found else found[0]
            self.chooser.set_choices((at, titles[at]) for at in found)
            self.chooser.set_value(self._symbol)
            lanes = Lanes.of_symbol(plan, self._symbol)
        else:
            lanes = Lanes.of_fold(plan, self._offer_folds(plan, self._fold, with_all=not is_scattered(plan)), found)
            if not (wanted or self._scores):
                lanes = lanes.grouped(self._backdrop.appearances if self._backdrop else 0)
        self.timeline.show_lanes(replace(lanes, titles=self._titles), self._backdrop, self._scores)
        self.timeline.select(selected_symbol, selected_fold)

    def _offer_folds(self, plan: Plan, wanted: int, with_all: bool) -> int:
        """Returns the fold that the chooser now shows."""
        everything = f"All {plan.folds:,} folds"
        folds = [(NO_FOLD, everything)] * (with_all and plan.folds > 1)
        folds += [(fold, fold_name(plan, fold)) for fold in range(plan.folds)]
        shown = wanted if folds[0][0] <= wanted < plan.folds else folds[0][0]
        self.chooser.set_choices(folds)
        self.chooser.set_value(shown)
        return shown

    def _follow_selection(self) -> None:
        if self.plan is None:
            return
        symbol, fold = self._selection.within(self.plan)
        if self.mode.value():
            self._symbol = self._symbol if symbol is None else symbol
        elif fold is not None and self.chooser.value() != NO_FOLD:
            self._fold = fold
        self.timeline.outline(None)
        self._refresh()

    def _switch_mode(self) -> None:
        if self.plan and (symbol := self._selection.within(self.plan)[0]) is not None:
            self._symbol = symbol
        self._refresh()

    def _choose(self, choice: int) -> None:
        lanes = self.timeline.lanes
        if lanes is None:
            return
        if lanes.of_one_symbol and len(lanes.plan.symbols) > 1:
            self._symbol = choice
            self._selection.set(symbol=lanes.plan.symbols[choice])
        else:
            self._fold = choice
            self._selection.set(fold=None if choice == NO_FOLD else choice)
        if self.timeline.lanes is lanes:
            self._refresh()

    def _step(self, by: int) -> None:
        combo = self.chooser.combo
        if combo.count():
            combo.setCurrentIndex((combo.currentIndex() + by) % combo.count())

    def _set_playing(self, playing: bool) -> None:
        self._timer.start() if playing else self._timer.stop()
        self.play.setIcon(theme.icon("stop" if playing else "run", "muted"))
        self.play.setToolTip(plain_tip("Stop playing" if playing else "Play"))

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _select_clicked(self, lanes: Lanes, lane: int, region: int | None) -> None:
        """A click beside the regions selects the lane or, if it is selected already, nothing."""
        plan = lanes.plan
        fold = int(lanes.folds[lane])
        if fold == NO_FOLD and region is not None:
            fold = int(plan.regions.fold[region])
        symbol = plan.symbols[lanes.symbols[lane]] if len(plan.symbols) > 1 else None
        if lanes is self.timeline.staircase:
            symbol = self._selection.symbol
        if region is None and lanes.find(*self._selection.within(plan)) == lane:
            symbol, fold = None, NO_FOLD
        self._selection.set(symbol=symbol, fold=None if fold == NO_FOLD else fold)
        self.region_clicked.emit(None if region is None else int(real_regions(plan, np.array([region]))[0]))

"""Data health: a line for each symbol, a chart of one, and what was found."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from engine.core.fields import to_micros
from engine.core.findings import Finding, UserError
from engine.core.lengths import STEP_UNITS, duration_words
from engine.data.health.checks import Health
from engine.data.roles import price_column
from engine.data.table import Table
from engine.run.series_facts import series_names
from engine.splits.holdout import holdout_rows
from engine.study.study import Study
from gui.core.tasks import Task
from gui.pages.data.series_chart import ColumnSeries, SeriesChart
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label

_DAY = "{:%Y-%m-%d}".format
_TITLES = {
    "symbol": ColumnStyle("Series", format=lambda symbol: symbol or "All rows"),
    "rows": ColumnStyle("Rows"),
    "first": ColumnStyle("First", format=_DAY),
    "last": ColumnStyle("Last", format=_DAY),
    "frequency": ColumnStyle("Every", "The median interval from one row to the next", format=duration_words),
    "gaps": ColumnStyle("Gaps", "Stretches without rows, besides nights, weekends and holidays", "high"),
    "repeated": ColumnStyle("Repeats", "Rows that had the time of another, and were merged", "high"),
    "jumps": ColumnStyle("Stock splits", "Jumps that look like unadjusted stock splits", "high"),
    "spikes": ColumnStyle("Spikes", "Values that leap far from their neighbours and come straight back", "high"),
    "missing": ColumnStyle("Missing", "Missing cells", "high"),
    "infinite": ColumnStyle("Infinite", "Infinite values", "high"),
    "constant": ColumnStyle("Constant", "Columns that never change", "high"),
    "codes": ColumnStyle("Codes", "Numbers such as -999 that probably mean missing", "high"),
}
_RARE = ("repeated", "jumps", "infinite", "constant", "codes")
"""The checks that get a column only if they find something."""


@dataclass(frozen=True, eq=False)
class _Report:
    health: Health
    by_symbol: pd.DataFrame
    findings: list[Finding]
    numeric: list[str]
    """The columns that can be charted, the likeliest first."""
    names: dict[str, str]
    """Each series’ name for people, where it has one besides its code."""


class HealthTab(QSplitter):
    checked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._document = document
        self._inputs: object = None
        self._report: _Report | None = None
        self._symbol = 0
        self._checking, self._charting = Task(self), Task(self)
        self._table, self._column, self.chart = DataTable("Health"), ChoiceEditor(), SeriesChart()
        self._column.setObjectName("Charted column")
        self._column.set_name("Charted column")
        self._column.setMinimumWidth(150)
        self._column.edited.connect(self._chart)
        self._table.row_selected.connect(self._select)
        self._table.tools.insertWidget(0, Label("Chart", wrap=False))
        self._table.tools.insertWidget(1, self._column)
        parts: tuple[QWidget, ...] = self._table, self.chart
        for part in parts:
            self.addWidget(part)
        self.setSizes([250, 250])

    @property
    def findings(self) -> list[Finding]:
        return self._report.findings if self._report and self._report.health.table is self._document.table else []

    def refresh(self) -> None:
        document = self._document
        table, study = document.table, document.study
        inputs = table, study and (study.split, study.holdout)
        if document.busy or inputs == self._inputs:
            return
        self._inputs = inputs
        if table is None or document.reading is None or document.data is None:
            self._checking.cancel()
            self._report = None
            self._chart()
            return
        settings = document.data.model_copy(update={"types": document.reading.settings.types})
        unchecked = partial(Health, table, settings=settings, columns=tuple(table.file_frame.columns))
        self._checking.start(lambda _: _check(unchecked(_visible(study, table))), self._show)

    def _show(self, report: _Report) -> None:
        self._report, column = report, self._column.value()
        frame, titles = report.by_symbol, _titles(report.health.table)
        if report.names:
            titles = titles | {"symbol": replace(titles["symbol"], format=report.names.__getitem__)}
        clear = {name: replace(titles[name], hidden=True) for name in _RARE if name in frame and not frame[name].any()}
        self._table.set_frame(frame, titles | clear)
        self._column.set_choices((name, name) for name in report.numeric)
        self._column.set_value(column if column in report.numeric else next(iter(report.numeric), None))
        self._select(min(self._symbol, len(report.by_symbol) - 1))
        self._table.select_row(self._symbol)
        self.checked.emit()

    def _select(self, symbol: int) -> None:
        self._symbol = symbol
        self._chart()

    def _chart(self) -> None:
        report, symbol, column = self._report, self._symbol, self._column.value()
        if report and column:
            series = partial(ColumnSeries.of, report.health, symbol, column, report.names)
            self._charting.start(lambda _: series(), self.chart.show_series)
        else:
            self._charting.cancel()
            self.chart.show_series(None)


def _titles(table: Table) -> dict[str, ColumnStyle]:
    if not table.counts_steps:
        return _TITLES
    step = STEP_UNITS[table.step_unit]
    ends = {end: replace(_TITLES[end], format=lambda at: f"{to_micros(at) / step:,.10g}") for end in ("first", "last")}
    every = replace(
        _TITLES["frequency"], format=lambda micros: f"{micros / step:,.10g} step{'s' * int(micros != step)}"
    )
    return _TITLES | ends | {"frequency": every}


def _visible(study: Study | None, table: Table) -> np.ndarray:
    """No row at all, while it is unknown where the holdout lies."""
    try:
        return ~holdout_rows(study, table) if study else np.zeros(len(table), bool)
    except UserError:
        return np.zeros(len(table), bool)


def _check(health: Health) -> _Report:
    likeliest = price_column(health.table)
    numeric = sorted(health.table.frame.select_dtypes(float), key=lambda name: name != likeliest)
    names = dict(zip(health.table.symbols, series_names(health.table, health.visible), strict=False))
    return _Report(health, health.by_symbol(), health.findings(), numeric, names)

"""What the stored predictions would have earned beyond holding. Nothing is refitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import cast

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSplitter, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from engine.core.progress import Progress
from engine.results.results import Results
from engine.study.titles import model_title
from engine.study.trading import TradingSettings
from engine.trading.curves import EquityCurves
from engine.trading.trades import unavailable
from engine.trading.view import TradingView
from engine.workflow.trading import record_backtest
from gui.charts.trading import DrawdownChart, EquityChart
from gui.core import theme
from gui.core.tasks import Task
from gui.pages.trading.settings import TradingSettingsBar
from gui.state.document import Document
from gui.tables.trading import YEAR_COLUMNS, table_columns
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Card, Page, scrolling
from gui.widgets.progress import TaskBar
from gui.widgets.tabs import show_tabs
from gui.widgets.text import Label

_QUESTION = "Would it have beaten holding?"
_WHAT = (
    "Trades on the stored predictions, with costs, beside buy-and-hold, and says how much could be luck. It then goes "
    "into the report and the exported files too."
)
_MODELS, _YEARS, _SYMBOLS, _LUCK = _TABS = "Models", "Years", "Symbols", "Luck and assumptions"
_PICKER_WIDTH = 200
_CHARTS_AND_TABLE, _TALLEST_TABLE = 300, 210


@dataclass(frozen=True, eq=False)
class _Shown:
    view: TradingView
    headline: str
    detail: str
    luck: list[str]
    curves: EquityCurves
    symbol: str | None
    table: pd.DataFrame


class TradingPanel(Page):
    """It has no title or margins, so that it can stand in a page or a tab. It works only while it is visible."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._task = document, Task(self)
        self._shown: _Shown | None = None

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.settings = TradingSettingsBar(document)
        yield
        self.headline, self.detail = Label(kind="heading"), Label()
        self.luck, self._assumptions = Label(), Label(kind="muted")
        self.model, self.symbol, self.tabs = ChoiceEditor(), ChoiceEditor(), QTabBar(expanding=False, drawBase=False)
        yield
        self.equity, self.drawdown = EquityChart(), DrawdownChart()
        self.drawdown.plot.setXLink(self.equity.plot)
        yield
        self.table, self.empty, self._stack = DataTable("Trading"), EmptyState(), QStackedWidget()
        self._content = self._lay_out()
        yield
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        _column(self, self._stack, TaskBar(self._task))
        selection = document.selection
        self.model.edited.connect(lambda model: selection.set(model=model))
        self.symbol.edited.connect(lambda symbol: selection.set(symbol=symbol))
        self.table.row_selected.connect(self._select)
        for signal in (self.tabs.currentChanged, selection.changed, document.evaluation_changed, document.run_changed):
            signal.connect(self._refresh)

    def _lay_out(self) -> QWidget:
        top = QHBoxLayout()
        top.addWidget(self.headline, 1)
        switch_off = button("Switch trading off", partial(self._document.change, {"trading": None}), "link")
        top.addWidget(switch_off, 0, Qt.AlignmentFlag.AlignTop)
        charts = QSplitter(childrenCollapsible=False)
        for chart in (self.equity, self.drawdown):
            charts.addWidget(chart)
        charts.setSizes([2000, 1000])
        self._halves = splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(charts)
        splitter.addWidget(self._tables())
        splitter.setStretchFactor(0, 1)
        # The charts' own wishes would push the table out of sight.
        splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        splitter.setMinimumHeight(_CHARTS_AND_TABLE)
        content = QWidget()
        column = _column(content, self.detail, self.settings)
        column.insertLayout(0, top)
        column.addWidget(splitter, 1)
        return content

    def _tables(self) -> QWidget:
        self.tabs.setAccessibleName("Trading tables")
        for title in _TABS:
            self.tabs.addTab(title)
        self.table.tools.insertWidget(0, self.tabs)
        for at, (name, picker) in enumerate((("Model", self.model), ("Symbol", self.symbol)), 1):
            picker.set_name(name)
            picker.setToolTip(name)
            picker.setObjectName(f"trading.{name.lower()}")
            picker.setFixedWidth(_PICKER_WIDTH)
            self.table.tools.insertWidget(at, picker)
        notes = Card()
        for label in (self.luck, self._assumptions):
            notes.body.addWidget(label)
        notes.body.addStretch()
        self._notes = scrolling(notes)
        cast(QVBoxLayout, self.table.layout()).addWidget(self._notes, 1)
        return self.table

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document, evaluation = self._document, self._document.evaluation
        if self._shown and not (evaluation and evaluation.results.tested is self._shown.view.results.tested):
            self._shown = None
        if not self.isVisible():
            return
        if document.run_state.active:
            self._say("The study is running", "Trading follows once every prediction is in.")
        elif evaluation is None:
            self._say(_QUESTION, "Run the study first.", "Run", document.run)
        elif reason := unavailable(evaluation.results):
            self._say("Trading is not available", reason)
        elif evaluation.results.study.trading is None:
            self._say(_QUESTION, _WHAT, "Show trading", partial(document.change, {"trading": TradingSettings()}))
        else:
            selection, earlier = document.selection, self._shown.view if self._shown else None
            tab = _TABS[self.tabs.currentIndex()]
            work = partial(_prepared, evaluation.results, earlier, selection.model, selection.symbol, tab)
            self._task.start(work, self._show, "Trading")

    def _say(self, title: str, text: str, action: str = "", on_action: Callable[[], object] | None = None) -> None:
        self._task.cancel()
        if focused := self._content.focusWidget():
            # The stack would hand the focus to the next button, which a repeated key would press.
            focused.clearFocus()
        self.empty.say(title, text, action, on_action)
        self._stack.setCurrentWidget(self.empty)

    def _show(self, shown: _Shown) -> None:
        earlier, self._shown = self._shown, shown
        view, table = shown.view, shown.table
        self.headline.setText(shown.headline)
        self.detail.setText(shown.detail)
        self.luck.setText(" ".join(shown.luck))
        self._assumptions.setText(view.assumptions)
        shows_notes = _TABS[self.tabs.currentIndex()] == _LUCK
        self._notes.setVisible(shows_notes)
        self.table.view.setVisible(not shows_notes)
        self._show_controls(shown)
        for chart in (self.drawdown, self.equity):
            chart.show_curves(shown.curves, keep_view=earlier is not None and earlier.symbol == shown.symbol)
        self.table.set_frame(table, YEAR_COLUMNS if "year" in table else table_columns(table))
        names, chosen = table.iloc[:, 0].tolist(), shown.symbol if "symbol" in table else shown.curves.model
        self.table.select_row(names.index(chosen) if chosen in names else None)
        self._stack.setCurrentWidget(self._content)
        if earlier is None:
            needed = min(self.table.whole_size.height(), _TALLEST_TABLE)
            self._halves.setSizes([max(self._halves.height() - needed, 1), needed])

    def _show_controls(self, shown: _Shown) -> None:
        symbols = shown.view.results.plan.symbols
        self.settings.show_settings(shown.view)
        self.model.set_choices([(name, model_title(name)) for name in shown.view.models])
        self.model.set_value(shown.curves.model)
        self.symbol.set_choices([(None, "Portfolio"), *((name, name) for name in symbols)])
        self.symbol.set_value(shown.symbol)
        self.symbol.setVisible(len(symbols) > 1)
        is_dated = shown.view.backtest.hold.layout.dated
        show_tabs(self.tabs, {_TABS.index(_YEARS): is_dated, _TABS.index(_SYMBOLS): len(symbols) > 1})

    def _select(self, row: int) -> None:
        if shown := self._shown:
            name = shown.table.iat[row, 0]
            if "symbol" in shown.table:
                self._document.selection.set(symbol=name)
            elif name in shown.view.models:
                self._document.selection.set(model=name)


def _column(parent: QWidget, *widgets: QWidget) -> QVBoxLayout:
    column = QVBoxLayout(parent)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(theme.GAP - 2)
    for widget in widgets:
        column.addWidget(widget)
    return column


def _prepared(
    results: Results, earlier: TradingView | None, model: str | None, symbol: str | None, tab: str, progress: Progress
) -> _Shown:
    view = earlier if earlier and earlier.results is results else record_backtest(results, earlier)
    progress.check()
    symbols = results.plan.symbols if len(results.plan.symbols) > 1 else ()
    model, at = model if model in view.models else view.best, symbols.index(symbol) if symbol in symbols else None
    if tab == _YEARS:
        table = view.year_table(model, at)
    else:
        table = view.symbol_table(model) if tab == _SYMBOLS and symbols else view.table(at)
    curves = view.curves(model, at)
    return _Shown(view, view.headline, view.detail_of(model), view.luck, curves, None if at is None else symbol, table)

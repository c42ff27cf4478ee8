"""The Trading page: what the stored predictions would have earned. Nothing is refitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QVBoxLayout, QWidget

from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.results.results import Results
from engine.study.trading import TradingSettings
from engine.trading.curves import EquityCurves
from engine.trading.trades import unavailable
from engine.trading.view import TradingView
from engine.workflow.trading import record_backtest
from gui.charts.trading import DrawdownChart, EquityChart
from gui.core import theme
from gui.core.tasks import Task
from gui.forms.form import SettingsForm
from gui.state.document import Document
from gui.tables.trading import table_columns
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.empty import EmptyState
from gui.widgets.frame import PageFrame
from gui.widgets.notices import Notices
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_LABELS = {
    "long_short": "Long and short",
    "long_only": "Long only",
    "equal_weight": "Equal weights",
    "top_bottom": "Top against bottom",
}
_WHAT = (
    "Trades on the stored predictions, with costs, beside buy-and-hold, and says how much could be luck. It then goes "
    "into the report and the exported files too."
)
_PICKER_WIDTH = 140
_LEAST_SETTINGS_WIDTH = 240


@dataclass(frozen=True, eq=False)
class _Shown:
    view: TradingView
    headline: str
    luck: list[str]
    curves: EquityCurves
    symbol: str | None
    table: pd.DataFrame


class TradingPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Trading")
        # In a small window the settings give way to the row of pickers above the table.
        self.scroll_area.setMinimumWidth(_LEAST_SETTINGS_WIDTH)
        self._document, self._task = document, Task(self)
        self._sheet: _Shown | None = None

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.form = SettingsForm(document, "trading", labels=_LABELS)
        yield
        self.headline, self.luck, self._assumptions = Label(kind="lead"), Label(), Label(kind="muted")
        self.notices = Notices()
        self.model, self.symbol, self.listing = ChoiceEditor(), ChoiceEditor(), ChoiceEditor()
        self.listing.set_choices([("model", "List models"), ("symbol", "List symbols")])
        yield
        self.equity, self.drawdown = EquityChart(), DrawdownChart()
        self.drawdown.plot.setXLink(self.equity.plot)
        yield
        self.table, self.empty, self._stack = DataTable("Trading"), EmptyState(), QStackedWidget()
        self._side, self._content = self._settings_side(), self._results_side()
        yield
        self.settings.addWidget(self._side)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        self.effect.addWidget(self._stack, 1)
        self.effect.addWidget(TaskBar(self._task))
        selection = document.selection
        self.model.edited.connect(lambda model: selection.set(model=model))
        self.symbol.edited.connect(lambda symbol: selection.set(symbol=symbol))
        self.table.row_selected.connect(self._select)
        for signal in (self.listing.edited, selection.changed, document.evaluation_changed, document.run_changed):
            signal.connect(self._refresh)

    def _settings_side(self) -> QWidget:
        side = QWidget()
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addWidget(self.form)
        for title, label in (("Luck", self.luck), ("Assumptions", self._assumptions)):
            column.addWidget(Label(title, "heading"))
            column.addWidget(label)
        switch_off = button("Switch trading off", partial(self._document.change, {"trading": None}), "link")
        column.addWidget(switch_off, 0, Qt.AlignmentFlag.AlignLeft)
        return side

    def _results_side(self) -> QWidget:
        for at, (name, picker) in enumerate((("Model", self.model), ("Symbol", self.symbol), ("List", self.listing))):
            picker.set_name(name)
            picker.setToolTip(name)
            picker.setObjectName(f"trading.{name.lower()}")
            picker.setFixedWidth(_PICKER_WIDTH)
            self.table.tools.insertWidget(at, picker)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.drawdown.setMinimumHeight(105)
        for widget in (self.equity, self.drawdown, self.table):
            splitter.addWidget(widget)
        splitter.setSizes([1000, 480, 780])
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(6)
        column.addWidget(self.headline)
        column.addWidget(self.notices)
        column.addWidget(splitter, 1)
        return content

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document, evaluation = self._document, self._document.evaluation
        if self._sheet and not (evaluation and evaluation.results.tested is self._sheet.view.results.tested):
            self._sheet = None
        if not self.isVisible():
            return
        if document.run_state.active:
            self._say("The study is running", "Trading follows once every prediction is in.")
        elif evaluation is None:
            self._say("Would it have made money?", "Run the study first.", "Run", document.run)
        elif reason := unavailable(evaluation.results):
            self._say("Trading is not available", reason)
        elif evaluation.results.study.trading is None:
            switch_on = partial(document.change, {"trading": TradingSettings()})
            self._say("Would it have made money?", _WHAT, "Show trading", switch_on)
        else:
            selection, earlier = document.selection, self._sheet.view if self._sheet else None
            by_symbol = self.listing.value() == "symbol"
            work = partial(_sheet, evaluation.results, earlier, selection.model, selection.symbol, by_symbol)
            self._task.start(work, self._show, "Trading")

    def _say(self, title: str, text: str, action: str = "", on_action: Callable[[], object] | None = None) -> None:
        self._task.cancel()
        self.empty.say(title, text, action, on_action)
        self._stack.setCurrentWidget(self.empty)
        self.scroll_area.hide()

    def _show(self, sheet: _Shown) -> None:
        earlier, self._sheet = self._sheet, sheet
        view, results = sheet.view, sheet.view.results
        self.headline.setText(sheet.headline)
        self.luck.setText("\n\n".join(sheet.luck))
        self._assumptions.setText(view.assumptions)
        leak = next((finding for finding in results.findings if finding.severity == "leak"), None)
        self.notices.show_all([Finding(leak.code, "leak", leak.message)] if leak else [])
        self._show_controls(sheet)
        for chart in (self.drawdown, self.equity):
            chart.show_curves(sheet.curves, keep_view=earlier is not None and earlier.symbol == sheet.symbol)
        self.table.set_frame(sheet.table, table_columns(sheet.table))
        names, chosen = sheet.table.iloc[:, 0].tolist(), sheet.symbol if "symbol" in sheet.table else sheet.curves.model
        self.table.select_row(names.index(chosen) if chosen in names else None)
        self._stack.setCurrentWidget(self._content)
        self.scroll_area.show()

    def _show_controls(self, sheet: _Shown) -> None:
        results, settings = sheet.view.results, sheet.view.settings
        is_panel = len(results.plan.symbols) > 1
        self.model.set_choices([(name, name) for name in sheet.view.models])
        self.model.set_value(sheet.curves.model)
        self.symbol.set_choices([(None, "Portfolio"), *((name, name) for name in results.plan.symbols)])
        self.symbol.set_value(sheet.symbol)
        for picker in (self.symbol, self.listing):
            picker.setVisible(is_panel)
        applies = {
            "threshold_bps": not results.classes,
            "threshold_probability": bool(results.classes),
            "portfolio": is_panel,
            "top_percent": is_panel and settings.portfolio == "top_bottom",
        }
        for name, row in self.form.rows.items():
            row.setVisible(applies.get(name, True))

    def _select(self, row: int) -> None:
        if sheet := self._sheet:
            name = sheet.table.iat[row, 0]
            if "symbol" in sheet.table:
                self._document.selection.set(symbol=name)
            elif name in sheet.view.models:
                self._document.selection.set(model=name)


def _sheet(
    results: Results,
    earlier: TradingView | None,
    model: str | None,
    symbol: str | None,
    by_symbol: bool,
    progress: Progress,
) -> _Shown:
    view = earlier if earlier and earlier.results is results else record_backtest(results, earlier)
    progress.check()
    symbols = results.plan.symbols if len(results.plan.symbols) > 1 else ()
    model, at = model if model in view.models else view.best, symbols.index(symbol) if symbol in symbols else None
    table = view.symbol_table(model) if by_symbol and symbols else view.table(at)
    return _Shown(view, view.headline, view.luck, view.curves(model, at), None if at is None else symbol, table)

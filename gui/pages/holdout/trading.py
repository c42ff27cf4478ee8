"""What trading on an opened holdout would have earned."""

from dataclasses import dataclass

import pandas as pd
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.results.results import Results
from engine.trading.curves import EquityCurves
from engine.workflow.trading import holdout_backtest
from gui.charts.trading import EquityChart
from gui.core import theme
from gui.tables.trading import table_columns
from gui.tables.view import DataTable
from gui.widgets.text import Label


@dataclass(frozen=True, eq=False)
class HoldoutTrading:
    headline: str
    detail: str
    rule: str
    curves: EquityCurves
    table: pd.DataFrame


def holdout_trading(results: Results, holdout: Results) -> HoldoutTrading | None:
    """Gives all that the view shows, or None if the study does not trade. Not for the UI thread."""
    if not (view := holdout_backtest(results, holdout)):
        return None
    return HoldoutTrading(view.headline, view.detail, view.settings_text, view.curves(view.best), view.table())


class HoldoutTradingView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail, self._rule = Label(kind="lead"), Label(), Label(kind="muted")
        self.equity, self.table = EquityChart(), DataTable("Holdout trading")
        self.table.tools.insertWidget(0, self._rule, 10)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        for widget, stretch in ((self.headline, 0), (self.detail, 0), (self.equity, 1), (self.table, 1)):
            column.addWidget(widget, stretch)

    def show_trading(self, trading: HoldoutTrading) -> None:
        self.headline.setText(trading.headline)
        self.detail.setText(trading.detail)
        self._rule.setText(trading.rule)
        self.equity.show_curves(trading.curves)
        self.table.set_frame(trading.table, table_columns(trading.table))

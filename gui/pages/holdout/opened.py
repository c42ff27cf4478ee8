"""What an opened holdout shows."""

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from engine.core.number_text import share_text
from engine.scoring.holdout import HINDSIGHT, HoldoutSummary
from engine.scoring.metrics import METRICS
from engine.study.titles import model_title
from gui.charts.holdout import AgeingChart, ExpectationChart
from gui.core import theme
from gui.pages.holdout.trading import HoldoutTrading, HoldoutTradingView
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.editors import SwitchEditor
from gui.widgets.text import Label


class OpenedView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.expectation = Label(kind="lead"), Label()
        self.charts = ExpectationChart(), AgeingChart()
        self.table = DataTable("Holdout scores")
        self.all_baselines = SwitchEditor("All baselines")
        self.all_baselines.edited.connect(self._show_table)
        self.table.tools.insertWidget(0, Label(HINDSIGHT, "muted"), 10)
        self.table.tools.insertWidget(1, self.all_baselines)
        self._summary: HoldoutSummary | None = None
        charts = QHBoxLayout()
        for chart in self.charts:
            chart.setMinimumHeight(200)
            charts.addWidget(chart, 1)
        scores, self.trading = QWidget(), HoldoutTradingView()
        column = QVBoxLayout(scores)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addWidget(self.headline)
        column.addWidget(self.expectation)
        column.addLayout(charts, 1)
        column.addWidget(self.table, 1)
        self.tabs, views = QTabBar(expanding=False, drawBase=False), QStackedWidget()
        self.tabs.setAccessibleName("Views of the holdout")
        for title, view in (("Scores", scores), ("Trading", self.trading)):
            self.tabs.addTab(title)
            views.addWidget(view)
        self.tabs.currentChanged.connect(views.setCurrentIndex)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(self.tabs)
        whole.addWidget(views, 1)

    def show_summary(self, summary: HoldoutSummary, trading: HoldoutTrading | None) -> None:
        self.tabs.setVisible(trading is not None)
        if trading:
            self.trading.show_trading(trading)
        else:
            self.tabs.setCurrentIndex(0)
        self.headline.setText(summary.headline)
        self.expectation.setText(summary.expectation)
        for chart in self.charts:
            chart.show_summary(summary)
        self._summary = summary
        self._show_table()

    def _show_table(self) -> None:
        """The baselines are folded away, except the best in validation and the one that skill is measured against."""
        summary = self._summary
        assert summary
        table = summary.table
        baselines = table["role"] == "baseline"
        folded = baselines & (baselines.cumsum() > 1) & (table["holdout"] != 0)
        self.all_baselines.setVisible(bool(folded.any()))
        self.table.fold_rows(None if self.all_baselines.value() else folded.to_numpy())
        tip = METRICS["skill"].explanation
        columns = {
            "model": ColumnStyle("Model", format=model_title),
            "role": ColumnStyle("Role", HINDSIGHT, format=str.capitalize),
            "validation": ColumnStyle("Skill in validation", tip, "high", format=share_text),
            "holdout": ColumnStyle(
                "Skill on the holdout", f"Refitted on all other rows. {tip}", "high", format=share_text
            ),
            "score": ColumnStyle(summary.metric, "On the holdout."),
        }
        self.table.set_frame(table, columns)

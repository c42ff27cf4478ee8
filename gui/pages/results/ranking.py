"""Whether a model tells the symbols that will do better from those that will do worse."""

from PySide6.QtWidgets import QGridLayout

from engine.results.results import Results
from engine.scoring.ranking import shows_ranking
from gui.charts.base import Chart
from gui.charts.dots import DotChart, DotFigure
from gui.charts.figures.ranking import feature_ic_figure, ranking_figures
from gui.charts.xy import XYChart, XYFigure
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.text import Label

_Figures = tuple[str, XYFigure, DotFigure, XYFigure, DotFigure]
_IC = "The rank information coefficient (IC) is the correlation of predicted with actual ranks across symbols."


class RankingView(View[_Figures]):
    title = "Ranking"
    summary = "Whether a model ranks the symbols well against each other"
    pickers = ("model",)
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.sentence = Label()
        self.ic, self.quantiles, self.spread, self.features = XYChart(), DotChart(), XYChart(), DotChart()
        grid = QGridLayout()
        for at, chart in enumerate[Chart]((self.ic, self.quantiles, self.spread, self.features)):
            chart.setMinimumHeight(170)
            grid.addWidget(chart, *divmod(at, 2))
        self.column.addWidget(self.sentence)
        self.column.addLayout(grid, 1)
        self.column.addWidget(Label(_IC, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return shows_ranking(results)

    def prepare(self, focus: Focus) -> _Figures:
        features = focus.later(feature_ic_figure, focus.scores, focus.labelled) or DotFigure(message="Working it out…")
        return *focus.once(ranking_figures, focus.scores, focus.model), features

    def display(self, focus: Focus, content: _Figures) -> None:
        self.sentence.setText(content[0])
        self.ic.show_figure(content[1])
        self.quantiles.show_figure(content[2])
        self.spread.show_figure(content[3])
        self.features.show_figure(content[4])

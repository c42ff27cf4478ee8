"""The tabs that set all the models side by side: by symbol, across folds, and fit by fit."""

from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSplitter

from engine.core.findings import Finding
from engine.features.questions import series_words
from engine.results.results import Results
from engine.scoring import verdict_details
from engine.scoring.scores import Scores
from gui.charts.dots import DotChart, DotFigure
from gui.charts.figures.scores import spread_figure, symbol_figure, train_test_figure
from gui.charts.heat_map import HeatFigure, HeatMap
from gui.core.selection import Selection
from gui.pages.results.score_table import ScoreTable, Sheet
from gui.pages.results.sheets import P_VALUE, fit_sheet, model_column, score_column, series_column, verdict_column
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_LUCK = "Among so many, some look good by luck alone."


def model_chart(selection: Selection) -> DotChart:
    """With a model in each row, which a click selects."""
    chart = DotChart()
    chart.setMinimumHeight(200)
    chart.clicked.connect(lambda row, _: selection.set(model=chart.figure.models[row] if chart.figure else None))
    return chart


@dataclass(frozen=True)
class _Symbols:
    figure: HeatFigure
    verdicts: Sheet | None


class SymbolsView(View[_Symbols]):
    title = "By series"
    summary = "Where each model works, series by series"
    pickers = ("metric", "symbol")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.heat_map, self.note = HeatMap(), Label(kind="muted")
        self.heat_map.clicked.connect(self._select)
        self.verdicts = ScoreTable("Verdict on each", document.selection, fits_width=True)
        halves = QSplitter(childrenCollapsible=False, handleWidth=10)
        halves.addWidget(self.heat_map)
        halves.addWidget(self.verdicts)
        halves.setSizes([5000, 5500])
        self.column.addWidget(halves, 1)
        self.column.addWidget(self.note)

    @staticmethod
    def applies(results: Results) -> bool:
        return len(results.plan.symbols) > 1

    def prepare(self, focus: Focus) -> _Symbols:
        verdicts = focus.later(_verdict_sheet, focus.scores) if focus.evaluation.verdict else None
        return _Symbols(symbol_figure(focus.scores, focus.metric, focus.symbol, focus.model), verdicts)

    def display(self, focus: Focus, content: _Symbols) -> None:
        self.heat_map.show_figure(content.figure)
        self.verdicts.setVisible(focus.evaluation.verdict is not None)
        self.note.setText(_LUCK)
        if content.verdicts is None:
            self.verdicts.clear()
        else:
            self.verdicts.show_sheet(content.verdicts, focus)
            frame = content.verdicts.frame
            winners = frame.loc[frame["verdict"] == "beats_baseline", "symbol"].nunique()
            scored = series_words(focus.results.study, len(focus.results.plan.scored_symbols))
            self.note.setText(
                f"A model beats the baselines on {winners:,} of {scored}. "
                f"{_LUCK} {verdict_details.EXPLANATIONS['symbols']}"
            )

    def _select(self, row: int, x: float) -> None:
        figure, selection = self.heat_map.figure, self.document.selection
        assert figure is not None
        model = figure.models[round(x)] if 0 <= round(x) < len(figure.columns) else selection.model
        selection.set(symbol=figure.symbols[row], model=model)


def _verdict_sheet(scores: Scores) -> Sheet:
    frame = verdict_details.symbol_verdicts(scores)
    frame = frame.sort_values(["p_value", "skill"], ascending=[True, False], ignore_index=True)
    columns = {
        "symbol": series_column(scores),
        "model": model_column(frame["model"]),
        "skill": score_column("skill"),
        "p_value": P_VALUE,
        "verdict": verdict_column(frame),
    }
    return Sheet(frame[["symbol", "model", "verdict", "skill", "p_value"]], columns)


class SpreadView(View[tuple[DotFigure, DotFigure, list[Finding]]]):
    title = "Spread"
    summary = "How steady each model is, and whether it overfits"
    pickers = ("metric", "symbol")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.spread, self.train_test = model_chart(document.selection), model_chart(document.selection)
        self.overfitting = Notices(most=2)
        row = QHBoxLayout()
        row.addWidget(self.spread, 1)
        row.addWidget(self.train_test, 1)
        self.column.addLayout(row, 1)
        self.column.addWidget(self.overfitting)
        note = (
            "A model that you can rely on scores alike in every fold. One that scores far better on its training rows "
            "than on its tests is overfitting: it has learned noise."
        )
        self.column.addWidget(Label(note, "muted"))

    def prepare(self, focus: Focus) -> tuple[DotFigure, DotFigure, list[Finding]]:
        shown = focus.scores.shown, focus.metric, focus.symbol, focus.model
        overfit = [finding for finding in focus.results.findings if finding.code == "overfit"]
        return spread_figure(*shown), train_test_figure(*shown), overfit

    def display(self, focus: Focus, content: tuple[DotFigure, DotFigure, list[Finding]]) -> None:
        self.spread.show_figure(content[0])
        self.train_test.show_figure(content[1])
        self.overfitting.show_all(content[2])


class FitsView(View[Sheet]):
    title = "Fits"
    summary = "Every fit, with the reason for any that failed or was skipped"
    pickers = ("metric",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._only_trouble = False
        self.only_trouble = QCheckBox("Only failed and skipped")
        self.only_trouble.toggled.connect(self._set_only_trouble)
        self.table = ScoreTable("Fits", document.selection, self.only_trouble)
        self.column.addWidget(self.table, 1)
        note = "A fit is one model on one fold of one series. A dash is a score that is undefined or was not made."
        self.column.addWidget(Label(note, "muted"))

    def _set_only_trouble(self, only: bool) -> None:
        self._only_trouble = only
        self.outdated.emit()

    def prepare(self, focus: Focus) -> Sheet:
        return focus.once(fit_sheet, focus.scores.shown, focus.metric, self._only_trouble)

    def display(self, focus: Focus, content: Sheet) -> None:
        self.table.show_sheet(content, focus)

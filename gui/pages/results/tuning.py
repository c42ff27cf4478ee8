"""What each fold chose, how stable that is, and the validation curve."""

from dataclasses import dataclass

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.scoring.tuning import TuningChoices, value_text
from gui.charts.figures.models import validation_figure
from gui.charts.xy import XYChart, XYFigure
from gui.pages.results.score_table import ScoreTable, Sheet
from gui.pages.results.sheets import series_column
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label

_NOTE = (
    "Each fit chooses by an inner split of its own training rows, so its test rows play no part. The curve shows what "
    "each value costs there: lower is better, and a flat curve means that the choice hardly matters."
)


@dataclass(frozen=True)
class _Choices:
    words: str
    sheet: Sheet
    figures: dict[str, XYFigure]


class TuningView(View[_Choices]):
    title = "Tuning"
    summary = "What each fold chose, and how much it matters"
    pickers = ("model", "symbol")
    one_horizon = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._figures: dict[str, XYFigure] = {}
        self.words, self.chart, self.parameter = Label(), XYChart(), ChoiceEditor()
        self.parameter.set_name("Hyperparameter")
        self.parameter.edited.connect(self._show_curve)
        self.table = ScoreTable("Choices", document.selection)
        right = QVBoxLayout()
        right.addWidget(self.parameter)
        right.addWidget(self.chart, 1)
        row = QHBoxLayout()
        row.addWidget(self.table, 2)
        row.addLayout(right, 3)
        self.column.addWidget(self.words)
        self.column.addLayout(row, 1)
        self.column.addWidget(Label(_NOTE, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return bool(TuningView.models(results))

    @staticmethod
    def models(results: Results) -> list[str]:
        return [model.name for model in results.models if model.candidates]

    def prepare(self, focus: Focus) -> _Choices:
        return focus.once(_prepare, focus.scores, focus.model, focus.symbol)

    def display(self, focus: Focus, content: _Choices) -> None:
        self.words.setText(content.words)
        self.table.show_sheet(content.sheet, focus)
        self._figures = content.figures
        self.parameter.set_choices((name, name) for name in content.figures)
        self.parameter.setVisible(len(content.figures) > 1)
        self._show_curve(self.parameter.value())

    def _show_curve(self, parameter: str) -> None:
        self.chart.show_figure(self._figures[parameter])


def _prepare(scores: Scores, model: str, symbol: int | None) -> _Choices:
    choices = TuningChoices.of(scores.results, model, symbol)
    columns = {
        "symbol": series_column(scores),
        "fold": ColumnStyle("Fold"),
        **{f"chosen.{name}": ColumnStyle(choices.title(name), format=value_text) for name in choices.parameters},
        "inner_loss": ColumnStyle("Inner loss", "The chosen values’ mean loss in the inner split.", "low"),
    }
    figures = {choices.title(name): validation_figure(scores, choices, name, symbol) for name in choices.parameters}
    return _Choices(choices.in_words(), Sheet(choices.table(), columns), figures)

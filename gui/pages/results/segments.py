"""A model's skill broken down by any column, and the drift of its inputs."""

from dataclasses import dataclass, field

import pandas as pd
from PySide6.QtWidgets import QHBoxLayout

from engine.core.number_text import format_number, format_p, share_text
from engine.core.stability import Shift
from engine.explain import drift
from engine.features.labelled import LabelledData
from engine.features.questions import question_of
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.scoring.segments import Breakdown, breakdown_sentence, weakest
from gui.charts.dots import DotChart, DotFigure
from gui.charts.figures.diagnostics import PSI_NOTE, drift_figure, named_segments, segments_figure
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label

_WEAKEST = 12
_NO_DATA = "This needs the data behind the results. Run the study again."
_WORSE = (
    "▼ marks a segment with clearly less skill than the other rows, unless that is only because the baseline happens "
    "to be right there."
)


@dataclass(frozen=True)
class _Segments:
    sentence: str
    figure: DotFigure
    columns: list[str] = field(default_factory=list)
    lines: pd.DataFrame | None = None


class SegmentsView(View[_Segments]):
    title = "Breakdown"
    summary = "A model’s skill broken down by any column"
    pickers = ("model",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._column: str | None = None
        self.by, self.sentence = ChoiceEditor(), Label()
        self._note = Label(_WORSE, "muted")
        self.chart, self.table = DotChart(), DataTable("Segments", tools=False, fits_width=True)
        self.by.set_name("Break down by")
        self.by.setObjectName("results.breakdown")
        self.by.setFixedWidth(190)
        self.by.edited.connect(self._choose)
        self.chart.setMinimumHeight(190)
        top, row = QHBoxLayout(), QHBoxLayout()
        top.addWidget(Label("Break down by", wrap=False))
        top.addWidget(self.by)
        top.addWidget(self.sentence, 1)
        row.addWidget(self.chart, 5)
        row.addWidget(self.table, 6)
        self.column.addLayout(top)
        self.column.addLayout(row, 1)
        self.column.addWidget(self._note)

    def _choose(self, column: str | None) -> None:
        self._column = column
        self.outdated.emit()

    def prepare(self, focus: Focus) -> _Segments:
        if (labelled := focus.labelled) is None:
            return _Segments("", DotFigure(message=_NO_DATA))
        breakdown = focus.once(Breakdown, focus.scores, focus.model, labelled.table)
        column = self._column if self._column in breakdown.columns else None
        lines = focus.later(Breakdown.everywhere, breakdown) if column is None else breakdown.by(column)
        if lines is None:
            return _Segments("", DotFigure(message="Working it out…"), breakdown.columns)
        lines = named_segments(focus.results, lines)
        shown = weakest(lines, _WEAKEST) if column is None else lines
        figure = segments_figure(focus.scores, focus.model, shown, column)
        sentence = breakdown_sentence(focus.model, lines)
        if shown.empty:
            return _Segments("", DotFigure(message=sentence), breakdown.columns)
        return _Segments(sentence, figure, breakdown.columns, shown)

    def display(self, focus: Focus, content: _Segments) -> None:
        self.by.set_choices([(None, "All columns"), *((name, name) for name in content.columns)])
        self.by.set_value(self._column if self._column in content.columns else None)
        self.sentence.setText(content.sentence)
        self.chart.show_figure(content.figure)
        for widget in (self.table, self._note):
            widget.setVisible(content.lines is not None)
        if content.lines is not None:
            lines = content.lines.assign(segment=content.figure.rows).drop(columns=["column", "low", "high"])
            self.table.set_frame(lines.dropna(axis=1, how="all"), _styles(focus.results))


def _styles(results: Results) -> dict[str, ColumnStyle]:
    mean = share_text if results.classes else format_number
    whose = f"share of “{results.classes[-1]}”" if results.classes else "mean"
    return {
        "segment": ColumnStyle("Segment"),
        "rows": ColumnStyle("Rows"),
        "actual": ColumnStyle("Actual", f"The actual {whose}.", format=mean),
        "predicted": ColumnStyle("Predicted", f"The predicted {whose}.", format=mean),
        "error_ratio": ColumnStyle("Error", "The mean loss, over that of the other rows.", format="{:.2f}×".format),
        "skill": ColumnStyle("Skill", "Against the baseline that is best over all rows.", "high", format=share_text),
        "p_value": ColumnStyle("p", "Of being worse, corrected for the number of segments.", "low", format=format_p),
    }


class DriftView(View[tuple[str, DotFigure]]):
    title = "Drift"
    summary = "How far the features and the score move from the training rows to the test rows"
    pickers = ("model",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.sentence, self.chart = Label(), DotChart()
        self.chart.setMinimumHeight(190)
        self.column.addWidget(self.sentence)
        self.column.addWidget(self.chart, 1)
        self.column.addWidget(Label(PSI_NOTE, "muted"))

    @staticmethod
    def applies(results: Results) -> bool:
        return question_of(results.study) == "cases"

    def prepare(self, focus: Focus) -> tuple[str, DotFigure]:
        if (labelled := focus.labelled) is None:
            return "", DotFigure(message=_NO_DATA)
        shifts = drift.score_shifts(focus.results, focus.model) | focus.once(_feature_shifts, focus.scores, labelled)
        sentence = drift.drift_sentence(drift.overall_shifts(focus.results, shifts))
        return sentence, drift_figure(focus.scores, focus.model, shifts)

    def display(self, focus: Focus, content: tuple[str, DotFigure]) -> None:
        self.sentence.setText(content[0])
        self.chart.show_figure(content[1])


def _feature_shifts(scores: Scores, labelled: LabelledData) -> dict[str, list[Shift]]:
    return drift.feature_shifts(scores.results, labelled)

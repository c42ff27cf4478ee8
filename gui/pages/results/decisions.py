"""Turning the probabilities of cases into decisions, and how well they rank the cases."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSlider

from engine.core.number_text import share_text
from engine.results.results import Results
from engine.scoring import decision_words as words
from engine.scoring.decisions import Decisions, can_decide, ranked_cases
from gui.charts.figures.decisions import decision_figures, lift_figures
from gui.charts.heat_map import HeatFigure, HeatMap
from gui.charts.xy import XYChart, XYFigure
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.editors import ChoiceEditor, NumberEditor
from gui.widgets.text import Label

_STEPS = 1000
_LEAST_HEIGHT = 190
_ORIGINS = {"costs": "from the costs", "tuned": "tuned on other folds", "hand": "set by hand"}
_Ranked = tuple[str, pd.DataFrame | None, tuple[XYFigure, XYFigure]]
_ONE_CLASS = "This model has no test rows of both classes."


@dataclass(frozen=True)
class _Decided:
    decisions: Decisions
    figures: tuple[HeatFigure, XYFigure, XYFigure] | None


class DecisionsView(View[_Decided]):
    title = "Decisions"
    summary = "What a threshold would have flagged, and what its mistakes cost"
    pickers = ("model",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.miss, self.false_alarm = (NumberEditor(1e-6, 1e12, whole=False) for _ in range(2))
        self.origin, self.threshold = ChoiceEditor(_ORIGINS.items()), NumberEditor(0, 100, whole=False, suffix="%")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setPageStep(_STEPS // 20)
        self.slider.setAccessibleName("Threshold")
        self.sentence, self.note = Label(), Label(kind="muted")
        self.confusion, self.charts = HeatMap(), (XYChart(), XYChart())
        self._lay_out()
        self.miss.edited.connect(partial(self._set_cost, "miss_cost"))
        self.false_alarm.edited.connect(partial(self._set_cost, "false_alarm_cost"))
        self.origin.edited.connect(self._set_origin)
        self.threshold.edited.connect(lambda percent: self._set_threshold(percent / 100))
        self.slider.valueChanged.connect(lambda step: self._set_threshold(step / _STEPS))

    def _lay_out(self) -> None:
        controls, charts = QHBoxLayout(), QHBoxLayout()
        for title, editor, key, width in (
            ("A miss costs", self.miss, "miss_cost", 92),
            ("A false alarm costs", self.false_alarm, "false_alarm_cost", 92),
            ("Threshold", self.origin, "tune", 180),
            ("", self.threshold, "threshold", 92),
        ):
            editor.set_name(title or "Threshold in percent")
            editor.setObjectName(f"decision.{key}")
            editor.setFixedWidth(width)
            if title:
                controls.addWidget(Label(title, wrap=False))
            controls.addWidget(editor)
        controls.addWidget(self.slider, 1)
        for chart in (self.confusion, *self.charts):
            chart.setMinimumHeight(_LEAST_HEIGHT)
            charts.addWidget(chart, 1)
        self.column.addLayout(controls)
        self.column.addWidget(self.sentence)
        self.column.addLayout(charts, 1)
        self.column.addWidget(self.note)

    @staticmethod
    def applies(results: Results) -> bool:
        return can_decide(results)

    def _set_cost(self, key: str, cost: float) -> None:
        self.document.change({f"decision.{key}": cost}, merge=True)

    def _set_origin(self, origin: str) -> None:
        threshold = self.threshold.value() / 100 if origin == "hand" else None
        self.document.change({"decision.threshold": threshold, "decision.tune": origin == "tuned"})

    def _set_threshold(self, threshold: float) -> None:
        self.document.change({"decision.threshold": round(threshold, 9), "decision.tune": False}, merge=True)

    def prepare(self, focus: Focus) -> _Decided:
        ranked = focus.once(ranked_cases, focus.scores, focus.model)
        decisions = ranked.decided(focus.results.study.decision)
        figures = decision_figures(focus.scores, focus.model, ranked, decisions) if ranked.has_both_classes else None
        return _Decided(decisions, figures)

    def display(self, focus: Focus, content: _Decided) -> None:
        decisions, study = content.decisions, self.document.study
        if study is None or study.decision == decisions.settings:
            self._show_settings(decisions)
        said = f"{words.outcome_sentence(focus.model, decisions)} {words.gain_sentence(decisions)}"
        self.sentence.setText(said if content.figures else _ONE_CLASS)
        self.note.setText(words.origin_sentence(decisions))
        confusion, *curves = content.figures or (None, None, None)
        self.confusion.show_figure(confusion)
        for chart, figure in zip(self.charts, curves, strict=True):
            chart.show_figure(figure)

    def _show_settings(self, decisions: Decisions) -> None:
        settings, threshold = decisions.settings, decisions.rule.threshold
        self.miss.set_value(settings.miss_cost)
        self.false_alarm.set_value(settings.false_alarm_cost)
        self.origin.set_value("tuned" if decisions.is_tuned else "costs" if settings.threshold is None else "hand")
        self.threshold.set_value(float(f"{100 * threshold:.4g}"))
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(threshold * _STEPS))


class LiftView(View[_Ranked]):
    title = "Lift"
    summary = "How well a model ranks the cases: lift and gains by decile, Gini and KS"
    pickers = ("model",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.sentence, self.charts, self.table = Label(), (XYChart(), XYChart()), DataTable("Deciles", tools=False)
        row = QHBoxLayout()
        for chart in self.charts:
            chart.setMinimumHeight(_LEAST_HEIGHT)
            row.addWidget(chart, 4)
        row.addWidget(self.table, 5)
        self.column.addWidget(self.sentence)
        self.column.addLayout(row, 1)

    @staticmethod
    def applies(results: Results) -> bool:
        return can_decide(results)

    def prepare(self, focus: Focus) -> _Ranked:
        ranked = focus.once(ranked_cases, focus.scores, focus.model)
        if not ranked.has_both_classes:
            return _ONE_CLASS, None, (XYFigure(message=" "), XYFigure(message=" "))
        sentence = words.ranking_sentence(focus.model, ranked)
        return sentence, ranked.deciles, lift_figures(focus.scores, focus.model, ranked)

    def display(self, focus: Focus, content: _Ranked) -> None:
        sentence, deciles, figures = content
        self.sentence.setText(sentence)
        for chart, figure in zip(self.charts, figures, strict=True):
            chart.show_figure(figure)
        self.table.setVisible(deciles is not None)
        if deciles is not None:
            self.table.set_frame(deciles, _decile_styles(focus.results.classes[1]))


def _decile_styles(positive: str) -> dict[str, ColumnStyle]:
    return {
        "decile": ColumnStyle("Decile", "A tenth of the test rows, likeliest first."),
        "rows": ColumnStyle("Rows"),
        "predicted": ColumnStyle("Predicted", f"The mean probability of “{positive}”.", format=share_text),
        "actual": ColumnStyle("Actual", f"The share that was “{positive}”.", format=share_text),
        "lift": ColumnStyle("Lift", "That share over the share in all rows.", format="{:.2f}".format),
        "found": ColumnStyle("Found", f"The share of all “{positive}” up to this decile.", format=share_text),
    }

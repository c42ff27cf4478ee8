"""What stands behind the verdict: intervals, the test, the models tied for best, and each pair compared."""

from dataclasses import dataclass

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.core.number_text import format_p
from engine.features.questions import question_of
from engine.scoring import verdict_details
from engine.scoring.evaluation import Evaluation
from engine.scoring.verdict_details import EXPLANATIONS
from engine.scoring.verdict_words import p_text
from engine.study.titles import model_title
from gui.charts.dots import DotFigure
from gui.charts.figures.scores import skill_figure
from gui.pages.results.comparing import model_chart
from gui.pages.results.score_table import ScoreTable, Sheet
from gui.pages.results.sheets import model_column, score_column
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.widgets.frame import Card, scrolling
from gui.widgets.text import Label, clear_layout

_MOST_NAMED = 8
_LEAKY = "A model that has seen its answers can pass any test, so these figures prove nothing."


@dataclass(frozen=True)
class _Evidence:
    figure: DotFigure
    paragraphs: dict[str, str]
    pairs: Sheet | None


class EvidenceView(View[_Evidence]):
    title = "Evidence"
    summary = "How sure the verdict is, and which models differ"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.chart, self.card = model_chart(document.selection), Card()
        self.card.body.setSpacing(2)
        self.pairs = ScoreTable("Pairs", document.selection)
        self.chart.setMinimumHeight(165)
        self.pairs.setMinimumHeight(130)
        self._note = Label(EXPLANATIONS["pairwise"], "muted")
        self._paragraphs: dict[str, str] = {}
        left = QVBoxLayout()
        left.addWidget(self.chart, 1)
        left.addWidget(self.pairs, 2)
        left.addWidget(self._note)
        row = QHBoxLayout()
        row.addLayout(left, 3)
        row.addWidget(scrolling(self.card), 2)
        self.column.addLayout(row)

    def prepare(self, focus: Focus) -> _Evidence:
        figure = skill_figure(focus.evaluation, focus.model)
        if focus.evaluation.verdict is None:
            return _Evidence(figure, {"No verdict yet": "The evidence is weighed when a run has finished."}, None)
        if focus.results.leaky:
            return _Evidence(figure, {"No evidence until the leak is fixed": _LEAKY}, None)
        return _Evidence(figure, _paragraphs(focus), focus.later(_pair_sheet, focus.evaluation))

    def display(self, focus: Focus, content: _Evidence) -> None:
        self.chart.show_figure(content.figure)
        is_coming = focus.evaluation.verdict is not None and not focus.results.leaky
        for widget in (self.pairs, self._note):
            widget.setVisible(len(content.pairs.frame) > 0 if content.pairs else is_coming)
        if content.pairs:
            self.pairs.show_sheet(content.pairs, focus)
            self.pairs.setMaximumHeight(self.pairs.whole_size.height())
        else:
            self.pairs.clear()
        if content.paragraphs != self._paragraphs:
            self._paragraphs = content.paragraphs
            clear_layout(self.card.body)
            for heading, text in content.paragraphs.items():
                self.card.body.addWidget(Label(heading, "heading"))
                self.card.body.addWidget(Label(text))
                self.card.body.addSpacing(10)
            self.card.body.addStretch()


def _paragraphs(focus: Focus) -> dict[str, str]:
    verdict = focus.evaluation.verdict
    assert verdict is not None
    tied = focus.later(verdict_details.tied_by_verdict, focus.evaluation)
    wins = any(model.wins for model in verdict.models.values())
    of_prices = question_of(focus.results.study) == "price"
    paragraphs = {
        "Is there a signal?": "" if wins or verdict.signal in verdict.headline else verdict.signal,
        "Tied for best": "Working it out…" if tied is None else _tied_in_words(list(map(model_title, tied))),
        "Variants tried": verdict.variants_note,
        "Direction": focus.later(_direction_in_words, focus.evaluation) if of_prices else "",
        "The test": verdict.method,
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _tied_in_words(tied: list[str]) -> str:
    if len(tied) < 2:
        return f"None: {tied[0]} is ahead of all the others." if tied else "There is too little data to say."
    more = f" and {len(tied) - _MOST_NAMED:,} more" * (len(tied) > _MOST_NAMED)
    return f"{', '.join(tied[:_MOST_NAMED])}{more}. {EXPLANATIONS['tied']}"


def _direction_in_words(evaluation: Evaluation) -> str:
    table = verdict_details.direction(evaluation)
    lines = [
        f"{model_title(str(row.model))}: {row.right:.1%} right, {row.by_chance:.1%} by chance"
        + (f", better than chance ({p_text(row.p_value)})." if row.better_than_chance else ".")
        for row in table.head(_MOST_NAMED).itertuples()
    ]
    return "\n".join([EXPLANATIONS["direction"], *lines]) if lines else ""


def _pair_sheet(evaluation: Evaluation) -> Sheet:
    frame = verdict_details.pairwise(evaluation).rename(columns={"model": "ahead"})
    columns = {
        "ahead": model_column(frame["ahead"]),
        "other": model_column(frame["other"], "Ahead of"),
        "differs": ColumnStyle("Beyond luck", "Whether p is below 0.05.", "high"),
        "gain": score_column("skill", "By", "The share of the other’s loss that the model removes."),
        "p_value": ColumnStyle(
            "p", "How likely luck alone would give a difference this large.", "low", format=format_p
        ),
        "diebold_mariano": ColumnStyle(
            "Diebold–Mariano p", EXPLANATIONS["diebold_mariano"], "low", format=format_p, hidden=True
        ),
    }
    return Sheet(frame[[name for name in columns if name in frame]], columns)

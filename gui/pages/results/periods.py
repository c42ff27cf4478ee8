"""One card for each stress period."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from engine.core.findings import counted
from engine.results.results import Results
from engine.scoring.metrics import score_format
from engine.scoring.periods import PeriodCard, period_cards
from engine.study.titles import model_title
from gui.pages.results.view import Focus, View
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.frame import Card
from gui.widgets.text import Label, clear_layout

_CARDS_IN_A_ROW = 3


class PeriodsView(View[list[PeriodCard]]):
    title = "Periods"
    summary = "How the models fared in each stress period"
    pickers = ("metric", "symbol")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._grid = QGridLayout()
        for at in range(_CARDS_IN_A_ROW):
            self._grid.setColumnStretch(at, 1)
        self.column.addLayout(self._grid)
        self.column.addStretch()

    @staticmethod
    def applies(results: Results) -> bool:
        return results.study.split.strategy == "periods"

    def prepare(self, focus: Focus) -> list[PeriodCard]:
        return period_cards(focus.scores.shown, focus.metric, focus.symbol)

    def display(self, focus: Focus, content: list[PeriodCard]) -> None:
        clear_layout(self._grid)
        for at, period in enumerate(content):
            self._grid.addWidget(self._card(focus, period), *divmod(at, _CARDS_IN_A_ROW))

    def _card(self, focus: Focus, period: PeriodCard) -> Card:
        card = Card(period.name)
        card.body.addWidget(Label(" · ".join(filter(None, (period.dates, counted(period.rows, "test row")))), "muted"))
        card.body.addWidget(Label("Leaky run, so not to be trusted. " * focus.results.leaky + period.sentence))
        if period.rows:
            card.body.addLayout(_score_grid(focus, period))
        if period.trains_on_later_rows:
            card.body.addWidget(Label("Trained on later rows too, which real use would not allow.", "muted"))
        card.body.addStretch()
        selection, chosen = self.document.selection, focus.fold == period.fold
        select = partial(selection.set, fold=None if chosen else period.fold)
        action = "Show all periods in the other tabs" if chosen else "Show this period in the other tabs"
        card.body.addWidget(button(action, select, "link"), 0, Qt.AlignmentFlag.AlignLeft)
        return card


def _score_grid(focus: Focus, period: PeriodCard) -> QGridLayout:
    lines = [("", "Skill", focus.scores.title(focus.metric, focus.symbol))]
    lines += [
        (model_title(name), score_format("skill")(skill), score_format(focus.metric)(score))
        for name, skill, score in period.scores
    ]
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    for row, line in enumerate(lines):
        for column, text in enumerate(line[: 2 if focus.metric == "skill" else 3]):
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            grid.addWidget(Label(text, "body" if row else "muted", wrap=False), row, column, side)
    return grid

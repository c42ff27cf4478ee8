"""The Audit tab: all that a run found, and two experiments that put the study to the test."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.audit.audit import audit_summary
from engine.audit.experiments import Experiment, compare_with_leaky_splits, no_signal_control
from engine.results.notes import in_brief, worded
from gui.charts.dots import DotChart
from gui.core import theme
from gui.pages.audit.experiments import ExperimentCard, experiment_figure
from gui.pages.audit.findings import FindingList
from gui.state.document import Document
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Card, Page, scrolling
from gui.widgets.notices import Notices
from gui.widgets.text import Label, clear_layout

_EXPERIMENTS_WIDTH = 300
_BLIND_SPOTS = (
    "The audit cannot see figures that were revised later, symbols that are missing because they failed, or a leak "
    "too faint to tell from a real signal."
)


class AuditPanel(Page):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._experimented_on: object = None

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.experiments = (
            ExperimentCard(
                document,
                "Compare with leaky splits",
                "Runs your models under a shuffled, an unpurged and an honest split, side by side.",
                "Compare the splits",
                compare_with_leaky_splits,
                needs_time=True,
            ),
            ExperimentCard(
                document,
                "No-signal control",
                "Runs your study on this data with its signal destroyed. An honest study finds nothing there.",
                "Run the control",
                no_signal_control,
            ),
        )
        self.headline, self._errors = Label(kind="heading"), Notices()
        self.findings = FindingList(document)
        self._empty = EmptyState(icon="search")
        self._results = QVBoxLayout()
        yield
        self._lay_out()
        for card in self.experiments:
            card.finished.connect(self._show_experiment)
            card.task.changed.connect(self._suit_experiments)
        document.changed.connect(self._refresh)

    def _lay_out(self) -> None:
        beside = QWidget()
        beside.setFixedWidth(_EXPERIMENTS_WIDTH)
        cards = QVBoxLayout(beside)
        cards.setContentsMargins(0, 0, 0, 0)
        for widget in (*self.experiments, Label(_BLIND_SPOTS, "muted")):
            cards.addWidget(widget)
        cards.addStretch()
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addLayout(self._results)
        column.addWidget(self.findings)
        column.addWidget(self._empty, 100)
        column.addStretch(1)
        self._list = scrolling(content)
        found, row = QVBoxLayout(), QHBoxLayout(self)
        for above in (self.headline, self._errors):
            found.addWidget(above)
        found.addWidget(self._list, 1)
        row.setContentsMargins(0, 0, 0, 0)
        row.addLayout(found, 1)
        row.addWidget(beside)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        self._suit_experiments()
        if not self.isVisible():
            return
        evaluation = document.evaluation
        audited = evaluation is not None and evaluation.results.complete and evaluation.verdict is not None
        results = evaluation.results if evaluation and audited else None
        findings = []
        if results:
            findings = in_brief(worded(results.findings, results), results.study, results.plan, results.series_names)
        self.headline.setText(audit_summary(findings))
        self.headline.setVisible(audited)
        self.findings.show_findings(findings)
        self._errors.show_error(document.error)
        self._empty.setVisible(not findings and not self._results.count())
        if document.run_state.active:
            self._empty.say("Running", "The audit follows when the last model is fitted.")
        elif audited:
            self._empty.say("Nothing to fix", "The split, the features, the horizon and the scores were checked.")
        else:
            self._empty.say(
                "No audit yet", "Run the study to the end, and its findings appear here.", "Run", document.run
            )

    def _suit_experiments(self) -> None:
        document = self._document
        if self._experimented_on is not document.prepared or document.run_state.active:
            self._experimented_on = document.prepared
            clear_layout(self._results)
            for card in self.experiments:
                if card.task.busy or card.task.error:
                    card.task.cancel()
        busy = document.busy or document.run_state.active or any(card.task.busy for card in self.experiments)
        for card in self.experiments:
            card.suit(busy)

    def _show_experiment(self, experiment: Experiment) -> None:
        assert self._document.prepared
        names = [model.name for model in self._document.prepared.study.models]
        card, chart = Card(experiment.title), DotChart(experiment_figure(experiment, names))
        card.setObjectName(experiment.title)
        chart.setFixedHeight(min(22 * sum(map(len, experiment.skills.values())) + 90, 420))
        card.body.addWidget(Label(experiment.conclusion))
        card.body.addWidget(chart)
        if earlier := self.findChild(Card, experiment.title):
            self._results.removeWidget(earlier)
            earlier.hide()
            earlier.deleteLater()
        self._results.insertWidget(0, card, 0, Qt.AlignmentFlag.AlignTop)
        self._list.verticalScrollBar().setValue(0)
        self._refresh()

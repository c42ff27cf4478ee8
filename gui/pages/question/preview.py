"""A live chart of the target or of one formula."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import UserError
from engine.run.series_facts import series_names
from engine.workflow.previews import FormulaPreview, preview_formula, preview_target, visible_rows
from gui.charts.evidence import EvidenceChart, evidence_figure
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label


class PreviewPanel(QWidget):
    target_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._subject: tuple[str, str | None] = "", None
        self._shown: object = None
        self._named: object = None
        self._task, self._naming = Task(self), Task(self)
        self._task.failed.connect(self._explain)
        document.table_changed.connect(self._forget_table)
        self.chart, self.summary, self.symbol = EvidenceChart(), Label(kind="muted"), ChoiceEditor()
        self.symbol.set_name("Symbol shown")
        self.symbol.setObjectName("preview.symbol")
        self.symbol.setFixedWidth(170)
        self.symbol.edited.connect(self._update)
        self.back = button("Show the target", self.target_wanted.emit, "link")
        row = QHBoxLayout()
        row.addWidget(self.summary, 1)
        row.addWidget(self.back)
        row.addWidget(self.symbol)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row)
        column.addWidget(self.chart, 1)

    def show_formula(self, title: str, formula: str | None) -> None:
        """Charts a formula under this title, or the target if the formula is None."""
        self._subject = title, formula
        self._update()

    def _forget_table(self) -> None:
        self._task.cancel()
        self._naming.cancel()
        self._shown = self._named = None
        self.summary.setText("")
        self.chart.say("")

    def _update(self) -> None:
        study, table = self._document.study, self._document.table
        if not study or not table:
            return
        if (table, study.split, study.holdout) != self._named:
            self._named = table, study.split, study.holdout
            self.symbol.set_choices(enumerate(table.symbols))
            self._naming.start(lambda _: series_names(table, visible_rows(table, study)), self._show_names)
        self.symbol.setVisible(len(table.symbols) > 1)
        (title, formula), symbol = self._subject, self.symbol.value()
        inputs = table, study.target, study.preparation, study.split, study.holdout, self._subject, symbol
        if inputs != self._shown:
            self._shown = inputs
            self._task.start(
                lambda progress: (
                    preview_target(table, study, symbol)
                    if formula is None
                    else preview_formula(table, study, formula, symbol, progress)
                ),
                partial(self._show, title),
            )

    def _show_names(self, names: tuple[str, ...]) -> None:
        self.symbol.setFixedWidth(340 if names else 170)
        if names:
            self.symbol.set_choices(enumerate(names))

    def _show(self, title: str, preview: FormulaPreview) -> None:
        self.summary.setText(preview.summary)
        self.chart.show_figure(evidence_figure(preview.chart, title, dates=True))

    def _explain(self, error: UserError) -> None:
        self.summary.setText("")
        self.chart.say(str(error))

"""The status bar: the size of the job, work in the background, and the findings."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from engine.core.findings import Finding, counted
from gui.core import theme
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_NOTE_MILLISECONDS = 6000


class StatusBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.job, self.note = Label(kind="muted", wrap=False), Label(wrap=False)
        self.findings = button("", self._show_findings, "link")
        self._note_timer = QTimer(self, singleShot=True, interval=_NOTE_MILLISECONDS)
        self._note_timer.timeout.connect(self.note.clear)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(theme.GAP, 0, theme.GAP, 0)
        self.setMinimumHeight(32)
        self.addWidget(self.job, 1)
        self.addPermanentWidget(self.note)
        self.addPermanentWidget(self.findings)
        document.study_changed.connect(self.note.clear)
        document.changed.connect(self._refresh)
        self._refresh()

    def progress(self, task: Task) -> None:
        bar = TaskBar(task, show_errors=False)
        bar.setFixedWidth(380)
        self.insertWidget(1, bar)
        bar.hide()
        task.destroyed.connect(bar.deleteLater)

    def tell(self, note: str) -> None:
        """Shows a few words for a few seconds."""
        self.note.setText(note)
        self._note_timer.start()

    def _findings_by_step(self) -> dict[str, Sequence[Finding]]:
        document, prepared = self._document, self._document.prepared
        if document.evaluation and document.evaluation.verdict and not document.stale:
            # The Results page counts a run's warnings.
            return {}
        # The Split page counts the series that it skips.
        return {
            "split": [each for each in prepared.plan.findings if not each.symbol] if prepared else (),
            "data": document.table.findings if document.table else (),
        }

    def _show_findings(self) -> None:
        self._document.go_to(next(step for step, found in self._findings_by_step().items() if found))

    def _refresh(self) -> None:
        prepared, text = self._document.prepared, ""
        if prepared:
            from engine.features.questions import series_words
            from engine.splits.describe import count_fits

            plan, models, folds = prepared.plan, prepared.study.models, len(prepared.plan.scored_folds)
            parts = [series_words(prepared.study, len(plan.scored_symbols))] * (len(plan.symbols) > 1)
            scored = f"{folds:,} of " * (folds < plan.folds)
            parts += [scored + counted(plan.folds, "fold"), counted(len(models), "model")]
            horizons = len(prepared.study.target.horizons) or 1
            parts += [counted(horizons, "horizon")] * (horizons > 1)
            text = f"{', '.join(parts)}: {counted(count_fits(prepared.study, plan), 'fit')}"
        self.job.setText(text)
        found = sum(map(len, self._findings_by_step().values()))
        self.findings.setText(counted(found, "finding"))
        self.findings.setVisible(found > 0)

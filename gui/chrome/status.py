"""The status bar: the size of the job, work in the background, and the findings."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from engine.findings import Finding, counted
from engine.splits.describe import count_fits
from gui import theme
from gui.document import Document
from gui.tasks import Task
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
        document.changed.connect(self._refresh)
        self._refresh()

    def watch(self, task: Task) -> None:
        bar = TaskBar(task, show_errors=False)
        bar.setFixedWidth(380)
        self.insertWidget(1, bar)
        bar.hide()
        task.destroyed.connect(bar.deleteLater)

    def tell(self, note: str) -> None:
        """Shows a few words for a few seconds."""
        self.note.setText(note)
        self._note_timer.start()

    def _findings_by_step(self) -> dict[str, tuple[Finding, ...]]:
        document = self._document
        if document.outcome and document.outcome.verdict and not document.stale:
            return {"audit": document.outcome.results.findings}
        return {
            "split": document.setup.plan.findings if document.setup else (),
            "data": document.table.findings if document.table else (),
        }

    def _show_findings(self) -> None:
        self._document.go_to(next(step for step, found in self._findings_by_step().items() if found))

    def _refresh(self) -> None:
        setup, text = self._document.setup, ""
        if setup:
            plan, models, folds = setup.plan, setup.study.models, len(setup.plan.scored_folds)
            parts = [counted(len(plan.symbols), "symbol")] * (len(plan.symbols) > 1)
            scored = f"{folds:,} of " * (folds < plan.folds)
            parts += [scored + counted(plan.folds, "fold"), counted(len(models), "model")]
            fits = count_fits(setup.study, plan)
            whole = fits == len(plan.symbols) * folds * len(models)
            text = f"{' × '.join(parts)}{' = ' if whole else ': '}{counted(fits, 'fit')}"
        self.job.setText(text)
        found = sum(map(len, self._findings_by_step().values()))
        self.findings.setText(counted(found, "finding"))
        self.findings.setVisible(found > 0)

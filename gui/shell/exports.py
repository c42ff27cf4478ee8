"""The Export menu. What each export needs is imported when it is chosen."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from engine.core.progress import Progress
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.dialogs import CANCEL, ask, choose_file_to_save
from gui.widgets.places import choose_export_folder, showing

if TYPE_CHECKING:
    from engine.export.subject import Subject
    from gui.shell.window import Window

_TOPIC = "export"
_WITH, _WITHOUT = "Include them", "Leave them out"
_PREDICTIONS_WRITTEN_UNASKED = 10_000
"""About a second's work."""


class Exports(QObject):
    def __init__(self, document: Document, window: Window) -> None:
        super().__init__(window)
        self._document, self._window = document, window
        self.task = Task(self)
        window.status.progress(self.task)
        self.task.failed.connect(lambda error: window.banners.say(_TOPIC, "error", str(error)))
        self._need_results = [
            self._action("&PDF report…", partial(self._with_subject, self._report)),
            self._action("&CSV files…", partial(self._with_subject, self._csv_files)),
            self._action("&Excel workbook…", partial(self._with_subject, self._workbook)),
        ]
        self._as_python = self._action("Export as P&ython…", self._script)
        self._hint = QAction("Run the study to export its results", self, enabled=False)
        self.actions = [*self._need_results, self._as_python, self._hint]
        document.changed.connect(self._refresh)
        self.task.changed.connect(self._refresh)
        self._refresh()

    def _action(self, text: str, command: Callable[[], object]) -> QAction:
        action = QAction(text, self)
        # Catching up may show that there is nothing left to export.
        action.triggered.connect(lambda: self._document.when_current(lambda: action.isEnabled() and command()))
        return action

    def _refresh(self) -> None:
        document, idle = self._document, not self.task.busy
        has_results = document.evaluation is not None and not document.run_state.active
        is_set_up = document.prepared is not None and not document.busy
        is_current = has_results and not document.stale and bool(document.evaluation and document.evaluation.verdict)
        for action in self._need_results:
            action.setEnabled(idle and has_results)
        self._as_python.setEnabled(idle and is_set_up)
        self._hint.setVisible(not is_current)

    def _with_subject(self, export: Callable[[Subject], None]) -> None:
        document = self._document
        evaluation, holdout, table = document.evaluation, document.own_holdout, document.table
        assert evaluation
        detail = "The study or its data has changed since they were made. The export will show the earlier study."
        if document.stale and ask(self._window, "Export the earlier results?", detail, ["Export"]) == CANCEL:
            return

        def gather(_: Progress) -> Subject:
            from engine.export.subject import Subject
            from gui.report import dialog  # noqa: F401 (imported here, where the window need not wait for it)

            return Subject.today(evaluation, holdout, table)

        self._window.banners.withdraw(_TOPIC)
        self.task.start(gather, export, "Preparing the export")

    def _report(self, subject: Subject) -> None:
        from gui.report.dialog import ReportDialog

        dialog = ReportDialog(self._window, self._document, subject)
        dialog.saved.connect(self._announce)
        dialog.present()

    def _csv_files(self, subject: Subject) -> None:
        from engine.export.files import files_at_stake, write_results

        if folder := choose_export_folder(self._window, "Export the CSV files to", files_at_stake):
            write = partial(
                write_results, subject.evaluation, folder, subject.holdout, bom=True, diagnostics=subject.diagnostics
            )
            self.task.start(write, lambda _: self._announce(folder), "Writing the CSV files", writes=True)

    def _workbook(self, subject: Subject) -> None:
        from engine.export.tables import prediction_count

        answer = _WITH
        lines = sum(prediction_count(run) for run in (subject.evaluation.results, subject.holdout) if run)
        if lines > _PREDICTIONS_WRITTEN_UNASKED:
            detail = (
                "The verdict, the leaderboard and all scores are there either way. The predictions make the workbook "
                "much slower to write and to open, and the CSV files have them too."
            )
            answer = ask(
                self._window, f"Include a line for each of the {lines:,} predictions?", detail, [_WITHOUT, _WITH]
            )
        if answer == CANCEL:
            return

        def write(path: Path, progress: Progress) -> list[str]:
            from engine.export.workbook import write_workbook

            return write_workbook(
                subject.evaluation, path, subject.holdout, progress, answer == _WITH, subject.diagnostics
            )

        name = f"{subject.data_name} results.xlsx"
        if path := choose_file_to_save(self._window, "Export the workbook", name, "Excel workbook (*.xlsx)"):
            self.task.start(partial(write, path), partial(self._announce, path), "Writing the workbook", writes=True)

    def _script(self) -> None:
        from engine.export.script import SCRIPT_FILES, write_script

        prepared, trusted = self._document.prepared, self._document.trusted
        if prepared and (folder := choose_export_folder(self._window, "Export the script to", lambda _: SCRIPT_FILES)):
            write = partial(write_script, prepared, folder, trusted)
            self.task.start(write, lambda _: self._announce(folder), "Writing the script", writes=True)

    def _announce(self, place: Path, caveats: list[str] | None = None) -> None:
        message = " ".join([f"Exported to {place}.", *(caveats or ())])
        self._window.banners.say(_TOPIC, "warning" if caveats else "good", message, [showing(place)])

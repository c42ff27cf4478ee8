"""The dialog that previews a report and saves it as a PDF."""

from collections.abc import Generator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.core.files import replacing
from engine.core.findings import counted
from engine.core.progress import Progress
from engine.export.subject import Subject
from gui.core import theme
from gui.core.stepper import Stepper
from gui.core.tasks import Task
from gui.report.contents import compose
from gui.report.layout.pages import Report
from gui.report.layout.pdf import paint_pdf
from gui.report.options import Options
from gui.report.preview import ReportPreview
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.closing import ABANDON, ask_to_abandon
from gui.widgets.dialog_window import Dialog
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.progress import ProgressBar, TaskBar
from gui.widgets.text import Label

_SIZE = QSize(1160, 900)
_PAUSE_MILLISECONDS = 350


class ReportDialog(Dialog):
    saved = Signal(object)

    def __init__(self, window: QWidget, document: Document, subject: Subject) -> None:
        super().__init__(window, "PDF report")
        self._document, self._subject = document, subject
        self._asking = self._is_saved = False
        self.task, self.drawing = Task(self), Stepper(self)
        self.options, self.preview = Options(subject), ReportPreview()
        self.options.setFixedWidth(310)
        self._pages, self._progress = Label(kind="muted", wrap=False), ProgressBar()
        self._progress.hide()
        self._save = button("Save PDF…", self._ask_to_save, "primary")
        self._save.setDefault(True)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._compose)
        self.options.edited.connect(self._pause.start)
        self.task.changed.connect(self._refresh)
        self.finished.connect(self._finish)
        row = QHBoxLayout()
        row.setSpacing(theme.MARGIN)
        row.addWidget(self.options)
        row.addWidget(self.preview, 1)
        self.body.addLayout(row, 1)
        self.body.addWidget(TaskBar(self.task))
        for widget in (self._progress, self._pages, self._save):
            self.buttons.addWidget(widget)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.resize(_SIZE.boundedTo(window.size() * 0.96))
        self._compose()

    def reject(self) -> None:
        """Asks first while the report is being saved, after which the dialog closes by itself."""
        self._asking = not self.options.isEnabled()
        leaving = not self._asking or ask_to_abandon(self, "Saving the report") == ABANDON
        self._asking = False
        if leaving or self._is_saved:
            super().reject()

    def _ask_to_save(self) -> None:
        name = f"{self._subject.data_name} report.pdf"
        if path := choose_file_to_save(self, "Save the report", name, "PDF (*.pdf)"):
            self._compose(path)

    def _compose(self, save_to: Path | None = None) -> None:
        self._pause.stop()
        self.options.setEnabled(save_to is None)
        subject = self._subject.with_settings(self.options.settings())
        self.task.start(partial(compose, subject), partial(self._show, save_to), "Preparing the report")

    def _show(self, save_to: Path | None, report: Report) -> None:
        self.preview.show_report(report)
        self.options.offer(report.sections)
        self._pages.setText(counted(len(report.pages), "page"))
        if save_to:
            content = bytearray()
            self.drawing.start(self._draw(report, content), partial(self._write, save_to, content))

    def _draw(self, report: Report, content: bytearray) -> Generator[None, None, None]:
        for share_done in paint_pdf(report, content):
            self._progress.show_share(share_done)
            yield

    def _write(self, path: Path, content: bytearray) -> None:
        def write(_: Progress) -> Path:
            with replacing(path) as draft:
                draft.write_bytes(content)
            return path

        self.task.start(write, self._announce, "Saving the report")

    def _announce(self, path: Path) -> None:
        self.saved.emit(path)
        self._is_saved = True
        if not self._asking:
            self.accept()

    def _refresh(self) -> None:
        if not (self.task.busy or self.drawing.busy):
            self.options.setEnabled(True)
        self._save.setEnabled(self.options.isEnabled())
        self._progress.setVisible(self.drawing.busy)

    def _finish(self) -> None:
        self._pause.stop()
        self.task.cancel()
        self.drawing.cancel()
        self.preview.show_report(None)
        if (settings := self.options.settings()) != self._subject.study.report:
            self._document.change({"report": settings})

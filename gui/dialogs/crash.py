"""An unexpected exception is logged and shown, and the window carries on."""

import logging
import platform
import sys
import threading
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.core.files import home
from engine.core.findings import UserError
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.text import Label

_LOG_BYTES = 1_000_000
_MOST_SHOWN = 10


def log_path() -> Path:
    return home() / "foldwise.log"


class CrashDialog(Dialog):
    _caught = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "Something went wrong")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._reports: list[str] = []
        self._log = RotatingFileHandler(log_path(), maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)
        self._log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("Details")
        self.body.addWidget(Label("Foldwise met an error that it did not expect", "lead"))
        self.body.addWidget(
            Label(f"Your study is still open, and you can save it. The details are also in {log_path()}.")
        )
        self.body.addWidget(self.details, 1)
        self.buttons.addWidget(button("Copy the details", self._copy, icon="copy"))
        self.resize(720, 440)
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def catch_exceptions(self) -> None:
        sys.excepthook = self._catch
        threading.excepthook = lambda fault: self._catch(fault.exc_type, fault.exc_value, fault.exc_traceback)

    def _catch(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """On any thread."""
        lines = [str(error)] if kind is UserError else traceback.format_exception(kind, error, trace)
        report = f"Python {platform.python_version()} on {platform.platform()}\n{''.join(lines)}"
        with suppress(OSError):
            self._log.handle(logging.makeLogRecord({"msg": report}))
            self._log.close()
        self._caught.emit(report)

    def _show(self, report: str) -> None:
        # An error in painting comes again with every repaint, and must not bring the dialog back each time.
        if report not in self._reports:
            self._reports = [report, *self._reports[: _MOST_SHOWN - 1]]
            self.details.setPlainText("\n".join(self._reports))
            self.present()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())

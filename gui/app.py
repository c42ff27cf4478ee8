"""Starts the window."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine.run import pool
from gui.core import preferences, tasks, theme
from gui.dialogs.crash import CrashDialog
from gui.shell.garbage import GarbageCollector
from gui.shell.window import Window

_SECONDS_TO_END = 3
_SECONDS_BETWEEN_THREAD_SWITCHES = 5e-6


class Application(QApplication):
    """macOS hands over a double-clicked file as an event, where other systems give an argument."""

    files_opened = Signal(list)

    def __init__(self, arguments: list[str]) -> None:
        super().__init__(arguments)
        self._files: list[Path] = []

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        if not self._files:
            # Files that are opened together come one by one.
            QTimer.singleShot(0, self._announce)
        self._files.append(Path(event.file()))
        return True

    def _announce(self) -> None:
        files, self._files = self._files, []
        self.files_opened.emit(files)


def start() -> Window:
    """Sets the application up and shows its window."""
    # Qt must know the arguments, or on macOS it announces them as double-clicked files too.
    application = Application(sys.argv)
    application.setApplicationName("Foldwise")
    application.setDesktopFileName("foldwise")
    # The UI thread waits this long for the interpreter each time that work goes on behind it. From 20 µs up, a
    # loop of small NumPy calls lets go and takes it back so often that the wait never runs out.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    pool.in_background.set()
    # Ctrl-C in the terminal ends the process at once. Unsaved work is offered again at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    theme.apply(preferences.text("theme", "system"))
    window = Window()
    application.files_opened.connect(window.opener.open)
    CrashDialog(window).catch_exceptions()
    GarbageCollector(window.document)
    window.show()
    return window


def main(path: str | None) -> int:
    window = start()
    if path:
        QTimer.singleShot(0, lambda: window.opener.open([Path(path)]))
    status = QApplication.exec()
    ended = tasks.end_all(_SECONDS_TO_END)
    pool.shut_down()
    if not ended:
        # A library call that cannot be stopped must not keep a closed window's process alive.
        os._exit(status)
    return status

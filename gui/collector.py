"""Collects garbage on the UI thread only: a chart that is freed on another thread takes the process down."""

import gc

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS = 500
_YOUNG_PER_FULL = 240


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._collections = 0
        gc.disable()
        timer = QTimer(self, interval=_MILLISECONDS)
        timer.timeout.connect(self._collect)
        timer.start()

    def collect_all_soon(self) -> None:
        """For when something large has been let go."""
        self._collections = -1

    def _collect(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            self._collections += 1
            gc.collect(1 if self._collections % _YOUNG_PER_FULL else 2)

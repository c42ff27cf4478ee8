"""Collects garbage on the UI thread only: a chart that is freed on another thread takes the process down."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

from gui.document import Document

_MILLISECONDS = 500
_YOUNG_PER_FULL = 240
_MODULES_IN_A_LIBRARY = 30


class Collector(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._collections = self._modules_set_aside = 0
        self._holds_data = False
        gc.disable()
        timer = QTimer(self, interval=_MILLISECONDS)
        timer.timeout.connect(self._collect)
        timer.start()
        document.opened.connect(self._note_opening)

    def _note_opening(self) -> None:
        """Something large may have been let go, so a full collection comes next."""
        if self._holds_data:
            self._collections = -1
        self._holds_data = True

    def _collect(self) -> None:
        document = self._document
        imported = len(sys.modules) > self._modules_set_aside + _MODULES_IN_A_LIBRARY
        if imported and not (document.outcome or document.error) and self._collections >= 0:
            # Going through the libraries' own objects would stall the window. What is set aside with them is still
            # freed unless it is in a cycle, and only results and errors put anything large into one.
            gc.collect(1)
            gc.freeze()
            self._modules_set_aside = len(sys.modules)
        elif gc.get_count()[0] > gc.get_threshold()[0]:
            self._collections += 1
            gc.collect(1 if self._collections % _YOUNG_PER_FULL else 2)

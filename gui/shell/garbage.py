"""Collects garbage on the UI thread only: a chart that is freed on another thread takes the process down."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

from gui.state.document import Document, RunState

_MILLISECONDS = 500
_TICKS_PER_FULL = 240
_TICKS_AFTER_A_RUN = 2
_MODULES_IN_A_LIBRARY = 30


class GarbageCollector(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._ticks_to_full = _TICKS_PER_FULL
        self._modules_set_aside = 0
        self._holds_data = False
        gc.disable()
        timer = QTimer(self, interval=_MILLISECONDS)
        timer.timeout.connect(self._collect)
        timer.start()
        document.opened.connect(self._note_opening)
        document.run_changed.connect(self._note_run)

    def _note_opening(self) -> None:
        if self._holds_data:
            self._ticks_to_full = 1
        self._holds_data = True

    def _note_run(self) -> None:
        """A run that is cut short leaves its data in joblib's cycles, once the pool's threads have ended."""
        if self._document.run_state in (RunState.STOPPED, RunState.FAILED):
            self._ticks_to_full = _TICKS_AFTER_A_RUN

    def _collect(self) -> None:
        has_garbage = gc.get_count()[0] > gc.get_threshold()[0]
        # An idle window does not count towards the next full collection, unless one has been asked for.
        if has_garbage or self._ticks_to_full <= _TICKS_AFTER_A_RUN:
            self._ticks_to_full -= 1
        if not self._ticks_to_full:
            self._ticks_to_full = _TICKS_PER_FULL
            gc.collect()
        elif has_garbage:
            gc.collect(1)
            self._set_libraries_aside()

    def _set_libraries_aside(self) -> None:
        """Going through their objects would stall the window. All else that exists now goes aside with them.

        That is still freed unless it is in a cycle, and only runs, results and errors put anything large into one.
        """
        document = self._document
        quiet = document.run_state == RunState.IDLE and not (document.evaluation or document.error)
        if quiet and self._ticks_to_full > 1 and len(sys.modules) > self._modules_set_aside + _MODULES_IN_A_LIBRARY:
            gc.freeze()
            self._modules_set_aside = len(sys.modules)

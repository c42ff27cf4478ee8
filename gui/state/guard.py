"""Every edit passes here, so that the user is asked before one releases sealed rows."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from gui.core.tasks import Task
from gui.widgets import dialogs

if TYPE_CHECKING:
    from engine.workflow.editing import Edit
    from engine.workflow.seal import Release
    from gui.state.document import Document

KEEP = "Keep the holdout"
RELEASE = "Release the rows"


class HoldoutGuard:
    def __init__(self, document: Document) -> None:
        self._document, self.task = document, Task(document)
        document.table_changed.connect(self.task.cancel)

    @property
    def sealed(self) -> bool:
        return self._document.sealed

    def review(self, edit: Edit) -> None:
        """Makes the edit at once, unless it may move sealed rows: those are first counted, off the UI thread."""
        count = self._document.seal_check(edit)
        self.task.cancel()
        if count:
            self.task.start(count, partial(self._decide, edit))
        else:
            self._document.make(edit)

    def _decide(self, edit: Edit, release: Release | None) -> None:
        if release is None:
            self._document.make(edit)
            return
        answers, default = ([KEEP, RELEASE], KEEP) if release.keeping else ([RELEASE], dialogs.CANCEL)
        answer = dialogs.ask(QApplication.activeWindow(), release.question, release.detail, answers, default)
        if answer == dialogs.CANCEL:
            # The control that was edited must show the study again.
            self._document.study_changed.emit()
        else:
            self._document.make(replace(edit, changes=release.keeping) if answer == KEEP else edit, answer == RELEASE)

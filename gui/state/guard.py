"""Every edit passes here, so that the user is asked before one releases sealed rows."""

from __future__ import annotations

from collections.abc import Callable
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
        self._then: Callable[[], object] | None = None
        document.table_changed.connect(self._drop_edit)

    def review(self, edit: Edit) -> None:
        """Makes the edit at once, unless it may move sealed rows: those are first counted, off the UI thread."""
        count = self._document.seal_check(edit)
        self._drop_edit()
        if count:
            self.task.start(count, partial(self._decide, edit))
        else:
            self._document.make(edit)

    def after_review(self, then: Callable[[], object]) -> None:
        """Calls `then` once any edit under review has been made, and not at all if the user cancels that edit."""
        if self.task.busy:
            self._then = then
        else:
            then()

    def _drop_edit(self) -> None:
        self._then = None
        self.task.cancel()

    def _decide(self, edit: Edit, release: Release | None) -> None:
        then, self._then, answer = self._then, None, ""
        if release:
            answers, default = ([KEEP, RELEASE], KEEP) if release.keeping else ([RELEASE], dialogs.CANCEL)
            answer = dialogs.ask(QApplication.activeWindow(), release.question, release.detail, answers, default)
        if answer == dialogs.CANCEL:
            # The control that was edited must show the study again.
            self._document.study_changed.emit()
            return
        made = replace(edit, changes=release.keeping) if release and answer == KEEP else edit
        self._document.make(made, answer == RELEASE)
        if then:
            then()

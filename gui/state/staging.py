"""Takes an open study's steps off the UI thread, one at a time."""

from PySide6.QtCore import QObject, Signal

from engine.core.findings import UserError
from engine.workflow.open_study import Step
from gui.core.tasks import Task


class Staging(QObject):
    ended = Signal(object, object)
    """A `Step`, and its value or `UserError`."""
    settled = Signal()
    """No step is left to take."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.task = Task(self)
        self._step: Step | None = None
        self.task.failed.connect(self._end)
        self.task.stopped.connect(self._note_stop)

    def take(self, step: Step | None) -> None:
        """Starts this step in place of the one under way, unless they are the same."""
        if step is None:
            self.task.cancel()
        elif not self.task.busy or step != self._step:
            self._step = step
            self.task.start(step.work, self._end, step.stage.doing)

    def _end(self, value: object) -> None:
        self.ended.emit(self._step, value)

    def _note_stop(self) -> None:
        assert self._step
        self._end(UserError(f"{self._step.stage.doing} was stopped. Choose File › Reload data to go on."))

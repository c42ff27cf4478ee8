"""A task's progress, its Stop button and its error."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from gui.core.tasks import Task
from gui.widgets.buttons import button
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_STEPS = 1000
_QUIET_MILLISECONDS = 250


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setAccessibleName("Progress")

    def show_share(self, share_done: float) -> None:
        """Shows a share from 0 to 1. At 0 it shows only that work goes on."""
        if (shown := (_STEPS if share_done > 0 else 0, round(share_done * _STEPS))) != (self.maximum(), self.value()):
            # A new value would have the whole window painted on the spot, on top of whatever else is under way.
            self.setUpdatesEnabled(False)
            self.setMaximum(shown[0])
            self.setValue(shown[1])
            self.setUpdatesEnabled(True)


class TaskBar(QWidget):
    """Takes no room unless the task has failed, or has been busy long enough to notice."""

    def __init__(self, task: Task, show_errors: bool = True) -> None:
        super().__init__()
        self._task, self._show_errors = task, show_errors
        self._doing, self._bar, self.notices = Label(kind="muted", wrap=False), ProgressBar(), Notices()
        self._progress = QWidget()
        row = QHBoxLayout(self._progress)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._doing)
        row.addWidget(self._bar, 1)
        row.addWidget(button("Stop", task.stop, "link"))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._progress)
        column.addWidget(self.notices)
        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._delay.timeout.connect(self._reveal)
        task.changed.connect(self._refresh)
        self._progress.hide()
        self.hide()

    def _refresh(self) -> None:
        task = self._task
        error = task.error if self._show_errors else None
        self._doing.setText(task.doing)
        self._bar.show_share(task.share_done)
        self.notices.show_error(error)
        if not task.busy:
            self._delay.stop()
            self._progress.hide()
        elif not self._delay.isActive():
            self._delay.start()
        self.setVisible(bool(error) or not self._progress.isHidden())

    def _reveal(self) -> None:
        self._progress.show()
        self.show()

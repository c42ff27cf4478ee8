"""Closing a window or a dialog that is still writing a file."""

from PySide6.QtWidgets import QWidget

from gui.core.tasks import Task
from gui.widgets.dialogs import ask

FINISH = "Finish, then close"
ABANDON = "Close now"


def ask_to_abandon(window: QWidget, doing: str) -> str:
    """Asks what to do about unfinished writing, and returns `FINISH`, `ABANDON` or the dialogs' `CANCEL`."""
    detail = "If you close now, it may not be written. Any earlier file stays whole."
    return ask(window, f"{doing} has not finished.", detail, [FINISH, ABANDON])


def may_close(window: QWidget) -> bool:
    """Returns whether the window may close now, and asks the user if one of its tasks is writing a file.

    If the user waits for the task, the window is closed again once that has succeeded.
    """
    task = next((task for task in window.findChildren(Task) if task.busy and task.writes), None)
    if task is None:
        return True
    answer = ask_to_abandon(window, task.doing)
    if answer == ABANDON:
        return True

    def close_after() -> None:
        if not task.busy:
            task.changed.disconnect(close_after)
            if not task.error:
                window.close()

    if answer == FINISH and task.busy:
        task.changed.connect(close_after)
    elif answer == FINISH and not task.error:
        return may_close(window)  # It ended while the question was on show.
    return False

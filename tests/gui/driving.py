"""Drives the window as a user would."""

import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from gui.core import tasks
from gui.core.stepper import Stepper


class Answers:
    def __init__(self):
        self._ready, self.asked = [], []

    def give(self, *answers):
        self._ready += answers

    def next(self, question):
        self.asked.append(question)
        assert self._ready, f"an unforeseen dialog: {question}"
        return self._ready.pop(0)

    def click(self, box):
        answer = self.next(f"{box.text()}\n\n{box.informativeText()}")
        next(button for button in box.buttons() if button.text() == answer).click()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline, "waited in vain"
        # Unlike QTest.qWait, this lets other threads run.
        time.sleep(0.003)


def settle(document):
    """Until no work is left in the background: the stages, a run, or a page's own tasks."""

    def stepping():
        return any(stepper.busy for stepper in (document.parent() or document).findChildren(Stepper))

    wait_until(lambda: not (document.busy or document.run_state.active or tasks.any_under_way() or stepping()))


def open_file(window, path):
    window.opener.open([Path(path)])
    settle(window.document)


def click(widget):
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def click_run(window):
    click(window.toolbar.run)
    settle(window.document)


def find(parent, name):
    found = parent.findChild(QWidget, name)
    assert found is not None, f"no widget is named {name}"
    return found


def find_button(parent, text):
    buttons = [button for button in parent.findChildren(QAbstractButton) if button.isVisibleTo(parent)]
    found = [button for button in buttons if text in (button.text(), button.accessibleName())]
    assert found, f"{text!r} is not among {[button.text() for button in buttons]}"
    return found[0]


def visible_text(parent):
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisibleTo(parent))

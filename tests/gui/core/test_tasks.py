import sys
import threading

import pytest

from engine.core.findings import UserError
from gui.core import tasks
from gui.core.tasks import Task
from gui.widgets.progress import TaskBar
from tests.gui.driving import click, find_button, wait_until


def until_stopped(progress):
    progress.report(0.5, "Halfway")
    progress.stopping.wait(60)
    progress.check()


def finish():
    wait_until(lambda: not tasks.any_under_way())


def test_work_is_off_the_ui_thread_and_its_result_lands_on_it():
    task, threads = Task(), []
    task.start(
        lambda _: threading.current_thread(), lambda worker: threads.extend([worker, threading.current_thread()])
    )
    finish()
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_only_the_latest_request_lands_and_those_between_never_run():
    task, gate, ran, landed = Task(), threading.Event(), [], []
    for number in range(4):
        task.start(lambda _, number=number: (gate.wait(60), ran.append(number), number)[-1], landed.append)
    gate.set()
    finish()
    assert (ran, landed) == ([0, 3], [3])


def test_nothing_lands_on_a_deleted_task():
    task, gate, landed = Task(), threading.Event(), []
    task.start(lambda _: gate.wait(60), landed.append)
    task.deleteLater()
    wait_until(lambda: True)
    gate.set()
    finish()
    assert not landed


def test_the_bar_shows_progress_and_stops_the_work():
    task, landed = Task(), []
    bar = TaskBar(task)
    task.start(until_stopped, landed.append)
    wait_until(lambda: bar.isVisible() and task.doing == "Halfway")
    click(find_button(bar, "Stop"))
    finish()
    assert not (landed or task.error or task.busy or bar.isVisible())


@pytest.mark.parametrize(
    ("fault", "words", "logged"),
    [(UserError("No such file."), "No such file.", 0), (MemoryError(), "memory", 0), (KeyError("k"), "unexpected", 1)],
)
def test_failures_are_said_in_a_sentence_and_only_bugs_are_logged(monkeypatch, fault, words, logged):
    def fail(_):
        raise fault

    task, hooked = Task(), []
    monkeypatch.setattr(sys, "excepthook", lambda *details: hooked.append(details))
    bar = TaskBar(task)
    task.start(fail)
    finish()
    assert words in bar.notices.messages[0]
    assert len(hooked) == logged

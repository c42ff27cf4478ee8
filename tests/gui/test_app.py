"""The app as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.gui.driving import click, find_button, settle, wait_until

APP = """
import os, sys
from PySide6.QtCore import QTimer
from gui import app
from gui.shell import window

show = window.Window.show

def show_and_act(self):
    show(self)
    timer = QTimer(self, interval=20)
    timer.timeout.connect(lambda: act(self, self.document) and timer.stop())
    timer.start()
    QTimer.singleShot(90_000, lambda: os._exit(9))

{act}

window.Window.show = show_and_act
sys.exit(app.main(sys.argv[1] if sys.argv[1:] else None))
"""
DURING_A_LONG_RUN = """
def act(window, document):
    if document.prepared and not document.run_state.active:
        document.change({"models": [{"kind": "forest", "params": {"n_estimators": 50000}}]})
        document.run()
    elif document.runner.task.doing not in ("", "Starting"):
        print("running", flush=True)
        window.saver.when_safe = lambda then: then()
        return input() == "stay" or window.close()
"""


@pytest.fixture
def start():
    processes = []

    def start(act, *arguments):
        command = [sys.executable, "-c", APP.format(act=act), *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, cwd=Path(__file__).parents[2], env=os.environ, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def running_with_workers(process):
    assert process.stdout.readline() == "running\n"
    wait_until(lambda: len(psutil.Process(process.pid).children()) >= 2)
    return psutil.Process(process.pid).children(recursive=True)


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_nothing_heavy_is_imported_before_a_file_is_opened(start):
    process = start("def act(window, _):\n    print(*sys.modules)\n    return window.close()")
    modules = set(process.communicate()[0].split())
    assert "gui.shell.window" in modules
    assert not modules & {"pandas", "pyarrow", "scipy", "sklearn", "joblib", "pyqtgraph"}
    assert process.returncode == 0


def test_closing_during_a_run_ends_the_workers_and_leaves_nothing_to_recover(start, prices_csv, home):
    process = start(DURING_A_LONG_RUN, prices_csv)
    workers = running_with_workers(process)
    process.communicate("close\n", timeout=60)
    assert process.returncode == 0
    wait_until(lambda: all(map(ended, workers)))
    assert not list(home.glob("recovery/*"))
    assert not (home / "foldwise.log").exists()


def test_after_a_kill_no_worker_lives_on_and_the_study_is_recovered(start, prices_csv, home, new_window):
    process = start(DURING_A_LONG_RUN, prices_csv)
    workers = running_with_workers(process)
    print("stay", file=process.stdin, flush=True)
    wait_until(lambda: list(home.glob("recovery/[!.]*.zip")))
    process.kill()
    process.wait()
    wait_until(lambda: all(map(ended, workers)))
    window = new_window()
    click(find_button(window.banners, "Recover"))
    settle(window.document)
    assert window.document.study.models[0].params == {"n_estimators": 50000}

"""One job in a real X window, with a real pointer. The app only reports what it shows, and where."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="it needs Xvfb and xdotool"
)

APP = """
import json, os, signal, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication
from gui import app
from gui.core import tasks
from gui.shell import window
from tests.gui.driving import visible_text

def report(window):
    if window.document.busy or window.document.run_state.active or tasks.any_under_way():
        return
    steps, buttons = window.steps, window.findChildren(QAbstractButton)
    places = {b.text(): b.mapToGlobal(b.rect().center()) for b in buttons if b.isVisible() and b.isEnabled()}
    for item in map(steps.item, range(steps.count() * steps.isVisible())):
        places[item.text().split()[-1]] = steps.viewport().mapToGlobal(steps.visualItemRect(item).center())
    places = {text: place.toTuple() for text, place in places.items()}
    print(json.dumps({"places": places, "text": visible_text(window), "on": QApplication.platformName()}), flush=True)

def show_and_report(self, show=window.Window.show):
    show(self)
    timer = QTimer(self, interval=100)
    timer.timeout.connect(lambda: report(self))
    timer.start()
    QTimer.singleShot(240_000, lambda: os._exit(9))

window.Window.show = show_and_report
signal.signal(signal.SIGTERM, lambda *_: QApplication.exit())
sys.exit(app.main(sys.argv[1]))
"""


class Screen:
    def __init__(self, app, environment):
        self._app, self._environment = app, environment

    def wait_for(self, text):
        """Until the window shows it and has stopped moving."""
        before = None
        for line in self._app.stdout:
            shown = json.loads(line)
            if shown == before and (text in shown["text"] or text in shown["places"]):
                return shown
            before = shown
        pytest.fail(f"The app ended before it showed {text!r}. It last showed {before}")

    def click(self, text):
        x, y = self.wait_for(text)["places"][text]
        subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], env=self._environment, check=True)


@pytest.fixture
def screen(prices_csv):
    with ExitStack() as stack:

        def start(command, **options):
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options))
            stack.callback(process.stdout.read)
            stack.callback(process.terminate)
            return process

        # Xvfb picks a free display, and prints its number when it is ready.
        server = start(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"])
        number = server.stdout.readline().strip()
        assert number, "Xvfb did not start"
        environment = os.environ | {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
        app = start([sys.executable, "-c", APP, prices_csv], cwd=Path(__file__).parents[2], env=environment)
        yield Screen(app, environment)


def test_five_blocks_per_coin(screen):
    assert screen.wait_for("3 symbols, 5 folds")["on"] == "xcb"
    screen.click("Split")
    screen.click("Five blocks per symbol")
    screen.wait_for("3 symbols, 4 of 5 folds")
    screen.click("Run")
    shown = screen.wait_for("Leaderboard")["text"]
    assert "Finished in" in shown and "beats" in shown

"""`python -m tests.screenshots` takes the steps of docs/first-study.md, and writes its pictures to docs/images/."""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.run.pool import shut_down
from gui.core import tasks, theme
from gui.shell.window import Window
from tests.gui.mouse import Mouse

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def first_study(mouse):
    """Up to the verdict. It yields a picture's name whenever the window shows it."""
    yield "start"
    mouse.press("A real signal")
    mouse.go_to("question")
    mouse.go_to("split")
    yield "split"
    mouse.go_to("models")
    mouse.press("Run", mouse.window.toolbar)
    yield "results"


def hidden_leak(mouse):
    mouse.press("A hidden leak")
    mouse.press("Run", mouse.window.toolbar)
    mouse.press("Next: Fix the leak")
    yield "audit"


def photograph(steps, folder):
    window = Window()
    window.showNormal()
    window.resize(1280, 760)
    for name in steps(Mouse(window)):
        for _ in range(10):
            QApplication.processEvents()
        assert window.grab().save(str(folder / f"{name}.png"), quality=0)
    window.recovery.close()
    window.hide()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(FOLDWISE_HOME=home, QT_QPA_PLATFORM="offscreen")
        application = QApplication([])
        theme.apply("light")
        IMAGES.mkdir(exist_ok=True)
        for steps in (first_study, hidden_leak):
            photograph(steps, IMAGES)
        tasks.end_all()
        shut_down()
        application.shutdown()


if __name__ == "__main__":
    main()

"""`python -m tests.screenshots` follows the walk-throughs of the manual, and writes their pictures to docs/images/."""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.run.pool import shut_down
from gui.core import tasks, theme
from gui.shell.window import Window
from gui.widgets import dialogs
from resources.simulated import loans
from tests import walk_throughs
from tests.gui.driving import Answers, settle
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


def on_sample(title, steps, *arguments):
    def on_it(mouse):
        mouse.press(title)
        yield from steps(mouse, *arguments)

    return on_it


def photograph(steps, folder):
    window = Window()
    window.showNormal()
    window.resize(1280, 720)
    for name in steps(Mouse(window)):
        for _ in range(10):
            settle(window.document)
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
        answers, new_loans = Answers(), Path(home, "new_loans.csv")
        dialogs.QMessageBox.exec = lambda box: answers.click(box)
        dialogs.QFileDialog.getOpenFileNames = lambda *_, **__: ([str(answers.next("open"))], "")
        loans(200, seed=1).drop(columns="defaulted").to_csv(new_loans, index=False)
        for steps in (
            first_study,
            hidden_leak,
            on_sample("A real signal", walk_throughs.rank_stocks),
            on_sample("S&P 500, NASDAQ and oil", walk_throughs.try_a_crossover),
            on_sample("Electrical equipment", walk_throughs.forecast_a_year, answers),
            on_sample("Loans", walk_throughs.validate_and_score, answers, new_loans),
        ):
            photograph(steps, IMAGES)
        tasks.end_all()
        shut_down()
        application.shutdown()


if __name__ == "__main__":
    main()

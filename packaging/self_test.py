"""`foldwise --self-test FOLDER` in a bundle: drives the real window, and leaves its PDF and pictures in the folder."""

import os
import sys
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QTabBar, QTableView, QWidget

from engine.run import pool
from gui.app import start
from gui.core import tasks, theme
from gui.core.stepper import Stepper
from gui.dialogs.crash import log_path
from gui.shell.steps import STEPS
from gui.shell.window import Window
from resources.samples import DATA_SETS, LESSONS

_PATIENCE_SECONDS = 900


def self_test(folder: Path) -> int:
    """Returns the exit status. A windowed program cannot print, so it says how far it got in `self-test.txt`."""
    os.environ["FOLDWISE_HOME"] = str(folder / "home")
    with (folder / "self-test.txt").open("w", encoding="utf-8", buffering=1) as report:
        try:
            print(f"Started {'with' if sys.__stderr__ else 'without'} standard streams.", file=report)
            window = start()
            for check in (_open_samples, _run, _show_pages, _write_pdf):
                print(check(window, folder), file=report)
        except Exception:
            traceback.print_exc(file=report)
            return 1
        finally:
            tasks.end_all(_PATIENCE_SECONDS)
            pool.shut_down()
    return 0


def _open_samples(window: Window, _: Path) -> str:
    """The real ones are read from other packages' data files, which a bundle can easily lack."""
    for sample in (*DATA_SETS, LESSONS[0]):
        window.document.clear()
        window.opener.open_sample(sample)
        _settle(window)
        assert window.document.prepared, f"{sample.name}: {window.document.error or window.banners.messages}"
    return "The samples open."


def _run(window: Window, _: Path) -> str:
    window.menus.run.trigger()
    _settle(window)
    evaluation = window.document.evaluation
    assert evaluation and evaluation.verdict, window.document.runner.error
    return f"The window runs a sample: {evaluation.verdict.headline}"


def _show_pages(window: Window, folder: Path) -> str:
    for mode in ("dark", "light"):
        theme.apply(mode)
        for step in STEPS:
            page = window.show_step(step)
            _settle(window)
            window.grab().save(str(folder / f"{step}-{mode}.png"))
            for tabs in page.findChildren(QTabBar):
                for index in reversed(range(tabs.count())):
                    tabs.setCurrentIndex(index)
                    _settle(window)
        widgets = [widget for widget in window.findChildren(QWidget) if isinstance(widget, QMenu | QTableView)]
        for widget in widgets:
            widget.ensurePolished()
        assert (fonts := {widget.font().family() for widget in widgets}) == {theme.FONT}, fonts
    window.menus.manual.trigger()
    _settle(window)
    return "It shows every page and tab, and the manual, in its own font."


def _write_pdf(window: Window, folder: Path) -> str:
    path, dialog_class = folder / "window.pdf", import_module("gui.report.dialog").ReportDialog
    # The system's file dialog cannot be driven from here.
    QFileDialog.getSaveFileName = lambda *_: (str(path), "")
    window.menus.export.aboutToShow.emit()
    next(action for action in window.menus.export.actions() if "PDF" in action.text()).trigger()
    _settle(window)
    next(button for button in window.findChild(dialog_class).findChildren(QPushButton) if button.isDefault()).click()
    _settle(window)
    assert path.exists()
    return "It writes the PDF."


def _settle(window: Window) -> None:
    def stepping() -> bool:
        return any(stepper.busy for stepper in window.findChildren(Stepper))

    document = window.document
    _wait(lambda: not (document.busy or document.run_state.active or tasks.any_under_way() or stepping()))
    assert not log_path().exists(), log_path().read_text(encoding="utf-8")


def _wait(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while QCoreApplication.processEvents() or not done():
        assert time.monotonic() < deadline, "The window did not finish its work."
        time.sleep(0.01)

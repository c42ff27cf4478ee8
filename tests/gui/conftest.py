import gc
import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from gui.core import tasks, theme
from gui.shell.window import Window
from gui.state.document import Document
from gui.widgets import dialogs
from tests.gui.driving import Answers


@pytest.fixture(scope="session", autouse=True)
def _styled(qapp):
    theme.apply("light")
    yield
    if pool := sys.modules.get("engine.run.pool"):
        pool.shut_down()


@pytest.fixture(autouse=True)
def _tidy(qtbot, home):
    """Fails a test whose background work cannot be stopped. pytest-qt fails one with an uncaught exception."""
    # As in the app, garbage is collected on the UI thread only.
    gc.disable()
    yield
    ended = tasks.end_all(20)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    assert ended, "a background task outlived its test"


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """Stands in for the user in modal dialogs: `answers.give("Save", path)`. An unforeseen dialog fails the test."""
    answers = Answers()
    monkeypatch.setattr(dialogs.QMessageBox, "exec", lambda box: answers.click(box))
    monkeypatch.setattr(dialogs.QFileDialog, "getSaveFileName", lambda *_, **__: (str(answers.next("save")), ""))
    monkeypatch.setattr(dialogs.QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(answers.next("open"))], ""))
    monkeypatch.setattr(dialogs.QFileDialog, "getExistingDirectory", lambda *_, **__: str(answers.next("folder")))
    return answers


@pytest.fixture
def document(_tidy):
    document = Document()
    yield document
    document.deleteLater()


@pytest.fixture
def new_window(_tidy):
    windows = []

    def make():
        windows.append(window := Window())
        window.showNormal()
        window.resize(1280, 720)
        return window

    yield make
    for window in windows:
        window.recovery.close()
        window.hide()
        window.deleteLater()


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def prices_csv(tmp_path):
    """Three coins over 400 hours, the first with a real signal."""
    from resources.simulated import coin_panel

    path = tmp_path / "prices.csv"
    coin_panel(coins=3, hours=400, signal_coins=1).to_csv(path, index=False)
    return path

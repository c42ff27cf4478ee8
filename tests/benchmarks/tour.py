"""A user's way through the window, with the longest that the UI thread goes without handling an event."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

_SECONDS_BETWEEN_CLICKS = 0.3


def through_the_window(path):
    """For each stage, its seconds and its longest stall."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QAction
    from PySide6.QtWidgets import QDialog, QFileDialog, QTabBar

    from gui import app
    from gui.core import theme
    from gui.pages.results.navigation import VIEWS
    from tests.gui.driving import click, find_button, settle, wait_until

    window, measured, beats = app.start(), {}, []
    sys.excepthook = sys.__excepthook__
    window.showNormal()
    window.resize(1280, 720)
    document, out = window.document, path.with_suffix(".exports")
    out.mkdir()
    QFileDialog.getSaveFileName = lambda *asked, **_: (str(out / Path(asked[2]).name), "")
    QFileDialog.getExistingDirectory = lambda *_, **__: str(out)
    heart = QTimer(interval=2, timeout=lambda: beats.append(time.perf_counter()))
    heart.start()

    def stage(name, clicks):
        seconds = stall = 0.0
        for act in clicks:
            beats[:] = [began := time.perf_counter()]
            act()
            beats.append(time.perf_counter())
            settle(document)
            seconds += (ended := time.perf_counter()) - began
            wait_until(lambda ended=ended: time.perf_counter() > ended + _SECONDS_BETWEEN_CLICKS)
            settle(document)
            stall = max(stall, np.diff(beats).max())
        measured[name], measured[f"{name}, longest stall"] = seconds, stall

    def visit(*steps):
        for step in steps:
            yield partial(document.go_to, step)
            for tabs in window.pages.currentWidget().findChildren(QTabBar) if "/" not in step else ():
                shown = [at for at in range(tabs.count()) if tabs.isTabVisible(at)]
                yield from (partial(tabs.setCurrentIndex, at) for at in (*shown[1:], 0))

    def menu(*titles):
        window.menus.export.aboutToShow.emit()
        actions = {action.text().replace("&", ""): action for action in window.findChildren(QAction)}
        return [actions[title].trigger for title in titles]

    def save_the_report():
        click(find_button(next(each for each in window.findChildren(QDialog) if each.isVisible()), "Save PDF…"))

    wait_until(lambda: len(beats) > 50)
    stage("open", [partial(window.opener.open, [path])])
    stage("visit the set-up's pages", visit("data", "question", "split", "models"))
    stage("run and show the results", [partial(click, window.toolbar.run)])
    assert document.evaluation.results.complete
    stage("visit every view of them", visit(*(f"results/{view.title}" for view in VIEWS), "holdout"))
    stage("save and export", [*menu("Save as…", "CSV files…", "PDF report…"), save_the_report])
    assert len(list(out.glob("*.pdf"))) == 1
    stage("switch the theme", [partial(theme.apply, "dark")])
    return measured

"""Times the split editor.

It drives the real window at 1280×720. Times are wall-clock, so use a quiet machine.
"""

import os
import time
from itertools import pairwise
from statistics import median

from PySide6.QtCore import QTimer

from gui import app
from resources.simulated import coin_panel
from tests.gui.driving import settle, wait_until

REPEATS = 20
HOURS = 5000


def report(what, seconds):
    print(f"  {what:<44} median {median(seconds) * 1000:6.1f} ms   worst {max(seconds) * 1000:6.1f} ms", flush=True)


def frames(timeline, act):
    seconds = []
    for step in range(REPEATS):
        started = time.perf_counter()
        act(step)
        timeline.view.viewport().repaint()
        seconds.append(time.perf_counter() - started)
    return seconds


def edits(document, timeline, folds, repeats):
    """From each edit to the new plan on the screen, and the longest that the window went unanswered in each."""
    seconds, stalls, beats = [], [], []
    pulse = QTimer(interval=1)
    pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
    pulse.start()
    for step in range(repeats):
        wanted = folds + 1 - step % 2
        beats[:] = [time.perf_counter()]
        document.change({"split.folds": wanted})
        wait_until(lambda wanted=wanted: timeline.lanes.plan.folds == wanted)
        timeline.view.viewport().repaint()
        beats.append(time.perf_counter())
        seconds.append(beats[-1] - beats[0])
        stalls.append(max(later - earlier for earlier, later in pairwise(beats)))
        settle(document)
    pulse.stop()
    return seconds, stalls


def measure(window, folder, symbols, folds, repeats):
    print(f"{symbols:,} symbols × {HOURS:,} hours, {folds} folds")
    path = folder / f"{symbols}.parquet"
    coin_panel(symbols, HOURS).to_parquet(path)
    window.document.open_data(path)
    settle(window.document)
    panel = window.show_step("split").panel
    timeline = panel.timeline
    settle(window.document)
    seconds, stalls = edits(window.document, timeline, folds, repeats)
    report("edit to redrawn plan", seconds)
    report("longest stall in an edit", stalls)
    report("scroll, all folds", frames(timeline, lambda step: timeline.scroll_bar.setValue(48 * step)))
    report("zoom, all folds", frames(timeline, lambda step: timeline.zoom(1.2 if step < REPEATS / 2 else 1 / 1.2)))
    report("step through folds", frames(timeline, lambda _: panel.forward.click()))
    panel.mode.combo.setCurrentIndex(1)
    report("step through symbols", frames(timeline, lambda _: panel.forward.click()))
    panel.mode.combo.setCurrentIndex(0)


def main(folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    window = app.start()
    window.showNormal()
    window.resize(1280, 720)
    for symbols, folds, repeats in ((100, 5, REPEATS), (100, 100, REPEATS), (2000, 100, 4)):
        measure(window, folder, symbols, folds, repeats)
    window.recovery.close()

"""How soon the window is visible, and in how much memory, beside an empty pyqtgraph window."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil

WINDOWS = {
    "Empty pyqtgraph window": "import pyqtgraph; pyqtgraph.mkQApp(); window = pyqtgraph.PlotWidget(); window.show()",
    "Foldwise": "from gui import app; window = app.start()",
}
SHOWN = "; from PySide6.QtWidgets import QApplication; QApplication.processEvents(); print(flush=True); input()"


def start(program):
    began, environment = time.perf_counter(), {"QT_QPA_PLATFORM": "offscreen"} | os.environ
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-c", program + SHOWN]
    with psutil.Popen(command, cwd=Path(__file__).parents[2], env=environment, **pipes) as process:
        assert process.stdout.readline()
        measured = time.perf_counter() - began, process.memory_info().rss / 1e6
        process.kill()
    return measured


def main(folder):
    for name, program in WINDOWS.items():
        seconds, megabytes = map(median, zip(*(start(program) for _ in range(7)), strict=True))
        print(f"{name}: {seconds:.2f} s, {megabytes:.0f} MB")

"""At a million cases: the time from a change of threshold or segment to the repainted window."""

import os
from statistics import median
from time import perf_counter, process_time

import numpy as np
import pandas as pd

ROWS = 1_000_000


def main(folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from engine.run import pool
    from gui.core import theme
    from gui.shell.window import Window
    from tests.gui.driving import click_run, open_file, settle, wait_until
    from tests.gui.pages.results.reading_results import open_tab

    draws = np.random.default_rng(0)
    frame = pd.DataFrame(draws.normal(size=(ROWS, 2)), columns=["a", "b"])
    frame["region"] = draws.choice([f"Region {at}" for at in range(12)], ROWS)
    frame["y"] = np.where(draws.random(ROWS) < 1 / (1 + np.exp(2 - frame.a)), "bad", "good")
    frame.to_parquet(folder / "cases.parquet")
    (folder / "study.toml").write_text(
        'question = "cases"\nmodels = [{kind = "logistic"}]\ndata.path = "cases.parquet"\ntarget.column = "y"\n'
    )
    _ = QApplication.instance() or QApplication([])
    theme.apply("light")
    window = Window()
    window.showNormal()
    window.resize(1280, 720)
    open_file(window, folder / "study.toml")
    click_run(window)

    def measure(title, chart, changes):
        times = []
        for change in changes:
            settle(window.document)
            before, began = chart.figure, clocks()
            change()
            wait_until(lambda before=before: chart.figure is not before)
            QApplication.processEvents()
            times.append(1000 * (clocks() - began))
        print(f"| {title} | {median(each[0] for each in times):.0f} | {median(each[1] for each in times):.0f} |")

    def clocks():
        return np.array([perf_counter(), process_time()])

    print("| Change | Median ms | Median CPU ms |\n|---|---|---|")
    view = open_tab(window, "Decisions")
    measure("Threshold", view.confusion, [lambda at=at: view.slider.setValue(at) for at in range(100, 450, 40)])
    view.origin.combo.setCurrentIndex(1)
    measure(
        "A cost, when tuned", view.confusion, [lambda cost=cost: view.miss.spin.setValue(cost) for cost in range(2, 11)]
    )
    view = open_tab(window, "Breakdown")
    measure("Segment", view.chart, [lambda at=at: view.by.combo.setCurrentIndex(1 + at % 3) for at in range(9)])
    window.recovery.close()
    window.hide()
    pool.shut_down()

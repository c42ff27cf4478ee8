"""What users wait for: Open and Run at the defaults, the first leaderboard, a wide table, and smoothing."""

import subprocess
import sys
from functools import partial
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd

from engine.models.smoothing.levels import smoothed_levels
from engine.results.results import Status
from engine.run import pool
from engine.run.store import Store
from engine.study.toml import load_study
from engine.workflow.pipeline import evaluate
from tests.benchmarks.fitting import REPEATS, ROOT, timed, window
from tests.benchmarks.scoring import customers
from tests.building import prepared_of, walks

REAL_DATA = (ROOT.parent / "shared" / "data").resolve()
PRICES = {
    "Coins, one year": ("crypto_hourly_2019.csv", "--duplicates", "last"),
    "The Dow": ("dow_daily.csv.gz",),
    "Coins, four years": ("crypto_hourly_2017_2021.csv.gz", "--duplicates", "last"),
}
PLAIN_RIDGE = """
import sys
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rows = pd.read_csv(sys.argv[1])
cross_validate(make_pipeline(StandardScaler(), Ridge()), rows.drop(columns="y"), rows["y"], return_train_score=True)
"""


def python_seconds(*arguments):
    launch = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return timed(launch, REPEATS, Store().clear)[0]


def run_seconds(out, *arguments):
    return python_seconds(ROOT / "main.py", "run", *arguments, "--out", out)


def in_the_window(study):
    """Gives the seconds from the click on Run until ridge is scored in every fold, and until the run has ended."""
    from PySide6.QtTest import QTest

    from tests.gui.driving import click_run, settle

    document, arrivals = window().document, []

    def note():
        if document.evaluation and (document.evaluation.results.model("ridge").status != Status.PENDING).all():
            arrivals.append(perf_counter())

    def once():
        Store().clear()
        document.open_study(load_study(study))
        settle(document)
        # A moment after opening, the window starts the workers and smoothing.
        QTest.qWait(500)
        settle(document)
        arrivals.clear()
        began = perf_counter()
        click_run(window())
        return arrivals[0] - began, perf_counter() - began

    document.evaluation_changed.connect(note)
    first, whole = map(median, zip(*(once() for _ in range(REPEATS)), strict=True))
    document.evaluation_changed.disconnect(note)
    return first, whole


def prices(folder):
    print("| Seconds | `foldwise run` | In the window: first leaderboard | Whole run |\n|---|---|---|---|")
    for title, (name, *options) in PRICES.items():
        if (REAL_DATA / name).is_file():
            command = run_seconds(folder / "out", REAL_DATA / name, *options)
            first, whole = in_the_window(folder / "out" / "study.toml")
            print(f"| {title} | {command:.2f} | {first:.2f} | {whole:.2f} |", flush=True)


def cases(folder):
    customers(200_000, 0).to_csv(folder / "cases.csv", index=False)
    print(f"200,000 cases: {run_seconds(folder / 'out', folder / 'cases.csv', '--target', 'left'):.1f} s", flush=True)


def wide_table(folder):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame(draws.normal(size=(300, 3000)).round(4)).add_prefix("x")
    frame.assign(y=frame["x0"] + draws.normal(size=300)).to_csv(folder / "wide.csv", index=False)
    (folder / "wide.toml").write_text('models = [{kind = "ridge"}]\ndata.path = "wide.csv"\ntarget.column = "y"\n')
    ours = run_seconds(folder / "out", folder / "wide.toml")
    plain = python_seconds("-c", PLAIN_RIDGE, folder / "wide.csv")
    print(f"300 × 3,000, ridge: {ours:.2f} s, a plain script {plain:.2f} s ({ours / plain:.1f}×)", flush=True)


def smoothing(_):
    """Smoothing's forecasts are kept, so a run that follows them is timed without."""
    pool.warm_up()
    for series, rows in ((1, 1_000_000), (2000, 5000)):
        prepared = prepared_of(walks(series, rows))
        own, _ = timed(partial(smoothed_levels, prepared.study, prepared.labelled))
        rest, _ = timed(partial(evaluate, prepared))
        print(f"{series:,} × {rows:,}: smoothing {own:.2f} s, the rest of a ridge run {rest:.2f} s", flush=True)


def main(folder):
    for measure in (prices, cases, wide_table, smoothing):
        measure(folder)

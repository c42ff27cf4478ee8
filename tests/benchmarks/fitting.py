"""Foldwise against other ways of doing the same fits, on the same data and cores."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from engine.run import pool
from engine.run.runner import RunOptions
from engine.run.store import Store
from engine.splits.plan import Role
from engine.study.study import Study
from engine.study.toml import save_study
from engine.workflow.pipeline import evaluate, prepare
from resources.simulated import coin_panel
from tests.benchmarks import peers
from tests.building import rows_in

ROOT = Path(__file__).parents[2]
BLOCKS = {"strategy": "blocks", "clock": "per_symbol"}
REPEATS = 3


@dataclass
class Race:
    work: str
    against: str
    theirs: float
    ours: float
    agreement: float
    """The share of predictions that are equal to 1e-6."""

    def __str__(self):
        figures = f"{self.theirs:.2f} s | {self.ours:.2f} s | {self.theirs / self.ours:.2f}× | {self.agreement:.2%}"
        return f"| {self.work} | {self.against} | {figures} |"


def refits(count, test):
    """The last day has no labels, so its folds come on top."""
    return {"strategy": "walk_forward", "test": f"{test} bars", "folds": count + peers.HORIZON // test}


def timed(work, repeats=1, before=lambda: None):
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        before()
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return float(np.median(times)), result


def agreement(ours, theirs):
    return float(np.mean([np.isclose(ours[name], theirs[name], rtol=1e-6, atol=0).mean() for name in theirs]))


def predictions_of(evaluation):
    return {model.name: model.predicted for model in evaluation.results.models}


@cache
def window():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from gui import app

    shown = app.start()
    sys.excepthook = sys.__excepthook__
    return shown


class Bench:
    def __init__(self, folder, coins=96):
        self.folder, self.prices = folder, coin_panel(coins)
        self.file = folder / f"coins-{coins}.csv"
        self.prices.to_csv(self.file, index=False)

    def study(self, models, split, **more):
        return Study.of(
            {
                "data": {"path": str(self.file), "time": "time", "symbol": "symbol"},
                "target": {"column": "close", "kind": "future_value", "horizon": "24h"},
                "features": {f"lag_{lag}": f"lag(close, '{lag}h')" if lag else "close" for lag in peers.LAGS},
                "split": split,
                "holdout": {} if split is BLOCKS else {"size": "none"},
                "models": [{"kind": model} if isinstance(model, str) else model for model in models],
                **more,
            }
        )

    def as_command(self, study, repeats):
        save_study(study, self.folder / "study.toml")
        command = [sys.executable, ROOT / "main.py", "run", "study.toml", "--out", "out", "--jobs", str(peers.JOBS)]
        launch = partial(subprocess.run, command, cwd=self.folder, check=True, capture_output=True)
        seconds, _ = timed(launch, repeats, Store().clear)
        written = pd.read_csv(self.folder / "out/predictions.csv")
        return seconds, {name: rows["predicted"].to_numpy() for name, rows in written.groupby("model")}

    def peer_process(self, work, python=sys.executable):
        command = [python, peers.__file__, work, self.file, self.folder / "peer.npz"]
        seconds, _ = timed(lambda: subprocess.run(command, check=True))
        saved = dict(np.load(self.folder / "peer.npz"))
        return float(saved.pop("seconds", seconds)), saved

    def warm(self, study, repeats=REPEATS, before=None):
        prepared = prepare(study)
        pool.warm_up(peers.JOBS)
        seconds, evaluation = timed(
            lambda: evaluate(prepared, RunOptions(peers.JOBS)), repeats, before or Store().clear
        )
        return seconds, predictions_of(evaluation)

    def warm_peer(self, *arguments):
        Parallel(peers.JOBS)(delayed(peers.standardised)("ridge") for _ in range(4 * peers.JOBS))
        return timed(lambda: peers.per_symbol(arguments[0], self.prices, *arguments[1:]))

    def in_window(self, study):
        """From the click on Run until the results are on the screen."""
        from tests.gui.driving import click_run, settle

        document = window().document
        document.open_study(study)
        settle(document)
        pool.warm_up(peers.JOBS)
        seconds, _ = timed(lambda: click_run(window()), 2 * REPEATS + 1, Store().clear)
        return seconds, predictions_of(document.evaluation)


def many_refits(folder):
    bench = Bench(folder)
    study = bench.study(["linear", "ridge"], refits(100, 6))
    (theirs, expected), (ours, found) = bench.peer_process("refits"), bench.as_command(study, REPEATS)
    work = "Linear and ridge, 100 refits"
    yield Race(f"{work}, whole process", "`cross_validate` under joblib", theirs, ours, agreement(found, expected))
    theirs, expected = bench.warm_peer(peers.lean_loop, ["linear", "ridge"], peers.walk_forward)
    ours, found = bench.in_window(study)
    yield Race(f"{work}, in the window", "A lean loop on warm workers", theirs, ours, agreement(found, expected))


def against_skforecast(folder):
    uv, python = os.environ.get("UV", "uv"), folder / "peers" / ("Scripts" if os.name == "nt" else "bin") / "python"
    group = f"{Path(__file__).with_name('pyproject.toml')}:peers"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "peers"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, "--group", group], check=True)
    bench = Bench(folder)
    theirs, expected = bench.peer_process("skforecast", python)
    ours, found = bench.in_window(bench.study(["ridge"], refits(20, 2)))
    same = agreement({"ridge": found["ridge"][::2]}, expected)
    yield Race("Ridge, 20 refits, in the window", "skforecast's direct backtest, warm", theirs, ours, same)


def seven_models(folder):
    bench = Bench(folder)
    theirs, expected = bench.peer_process("blocks")
    ours, found = bench.as_command(bench.study(list(peers.ESTIMATORS), BLOCKS), 1)
    work = "Seven models, five blocks, whole process"
    yield Race(work, "`cross_validate` under joblib", theirs, ours, agreement(found, expected))


def tuning(folder):
    for kind, coins, grid in (
        ("ridge", 96, {"alpha": np.logspace(-3, 3, 20).tolist()}),
        ("lasso", 24, {"alpha": [0.003, 0.01, 0.03, 0.1, 0.3]}),
        ("knn", 24, {"n_neighbors": [3, 5, 10, 15, 25]}),
        ("forest", 8, {"n_estimators": [10, 25, 50, 75, 100]}),
        ("boosting", 8, {"max_iter": [10, 25, 50, 75, 100]}),
    ):
        bench = Bench(folder, coins)
        theirs, expected = bench.warm_peer(peers.grid_searched, [kind], peers.blocks, grid)
        ours, found = bench.warm(bench.study([{"kind": kind, "tune": grid}], BLOCKS))
        ((name, values),) = grid.items()
        work = f"{kind.capitalize()}, {len(values)} values of `{name}`, {coins} symbols"
        yield Race(work, "Nested `GridSearchCV`, warm", theirs, ours, agreement(found, expected))


def pooled_trees(folder):
    bench = Bench(folder)
    params = {"forest": {"n_estimators": 10, "min_samples_leaf": 20}, "boosting": {"max_iter": 200}}
    models = [{"kind": kind, "scope": "pooled", "params": own, "scale": False} for kind, own in params.items()]
    target = {"column": "close", "kind": "future_return", "horizon": "24h"}
    returns = {f"return_{lag}": f"pct_change(close, '{lag}h')" for lag in peers.LAGS[1:]}
    study = bench.study(models, {"folds": 6}, target=target, features=returns)
    prepared, theirs, expected = prepare(study), 0.0, {kind: {} for kind in params}
    labelled = prepared.labelled
    for fold in range(prepared.plan.folds):
        train, test = (np.array(rows_in(prepared.plan, role, fold)) for role in (Role.TRAIN, Role.TEST))
        train, test = train[labelled.usable[train]], test[labelled.usable[test]]
        for kind, own in params.items():
            estimator = peers.clone(peers.ESTIMATORS[kind]).set_params(**own)
            if kind == "boosting":
                estimator.set_params(early_stopping=False)
            with threadpool_limits(1):
                theirs += (
                    timed(partial(estimator.fit, labelled.features[train], labelled.labels[train]))[0] / peers.JOBS
                )
            expected[kind].update(zip(test, estimator.predict(labelled.features[test]), strict=True))
    ours, found = bench.warm(study, 1)
    same = agreement(found, {kind: [own[row] for row in sorted(own)] for kind, own in expected.items()})
    yield Race("Pooled forest and boosting, 141,000 rows", "The bare fits' time ÷ cores", theirs, ours, same)


def one_more_model(folder):
    bench = Bench(folder)
    earlier, added = ["ridge", "knn", "tree"], {"kind": "forest", "params": {"n_estimators": 25}}
    alone, expected = bench.warm(bench.study([added], BLOCKS))
    finish_the_earlier_run = partial(bench.warm, bench.study(earlier, BLOCKS), 1)
    ours, found = bench.warm(bench.study([*earlier, added], BLOCKS), before=finish_the_earlier_run)
    yield Race("A forest added to a finished run", "That forest alone", alone, ours, agreement(found, expected))


def main(folder):
    print("| Work | Against | Theirs | Foldwise | Ratio | Same predictions |\n|---|---|---|---|---|---|")
    for races in (many_refits, against_skforecast, seven_models, tuning, pooled_trees, one_more_model):
        for race in races(folder):
            print(race, flush=True)

"""Scoring a million new rows, beside reading them with pandas and calling the saved pipeline's `predict`."""

import time

import joblib
import numpy as np
import pandas as pd

from engine.core.progress import Progress
from engine.export.final import write_final, write_table
from engine.export.forecasts import scored_table
from engine.run.runner import RunOptions
from engine.study.study import Study
from engine.workflow.final import FinalModel, final_spec
from engine.workflow.pipeline import evaluate, prepare
from engine.workflow.score_file import read_for, score_file

ROWS = 1_000_000


def customers(rows, seed):
    draws = np.random.default_rng(seed)
    frame = pd.DataFrame(draws.normal(size=(rows, 8)).round(4), columns=list("abcdefgh"))
    frame.insert(0, "id", [f"C{number:08}" for number in range(rows)])
    frame["plan"] = draws.choice(["basic", "plus", "pro"], rows)
    return frame.assign(left=np.where(frame["a"] + draws.normal(size=rows) > 1, "yes", "no"))


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def measure(folder, kind):
    features = {name: name for name in [*"abcdefgh", "plan"]}
    study = {"data": {"path": str(folder / "train.csv")}, "target": {"column": "left", "kind": "as_is"}}
    prepared = prepare(
        Study.of(study | {"features": features, "holdout": {"size": "none"}, "models": [{"kind": kind}]})
    )
    options, progress, new = RunOptions(), Progress(), folder / "new.csv"
    final = FinalModel(prepared, evaluate(prepared), final_spec(prepared, kind, options), options, progress)
    write_final(final, final.latest(progress), folder / kind, progress)
    pipeline = joblib.load(folder / kind / "pipelines/model.joblib")
    _, theirs = timed(lambda: pipeline.predict(pd.read_csv(new)))
    scored, ours = timed(lambda: score_file(final, read_for(prepared, final.spec, new, progress), progress))
    _, writing = timed(
        lambda: write_table(scored_table(final, scored), folder / "out.csv", prepared.study, new, progress)
    )
    print(f"| {kind} | {theirs:.1f} | {ours:.1f} | {ours + writing:.1f} |")


def main(folder):
    customers(5_000, 0).to_csv(folder / "train.csv", index=False)
    customers(ROWS, 1).drop(columns="left").to_csv(folder / "new.csv", index=False)
    print("| Seconds | pandas and `predict` | Foldwise | With the CSV written |\n|---|---|---|---|")
    for kind in ("logistic", "boosting"):
        measure(folder, kind)

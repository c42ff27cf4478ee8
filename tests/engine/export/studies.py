"""Small studies on simulated files, for the tests of every export."""

import numpy as np
import pandas as pd

from engine.run.runner import RunOptions
from engine.study.study import Study
from engine.workflow.pipeline import evaluate, prepare

OPTIONS = RunOptions(jobs=2, trusted={"sklearn.svm.LinearSVC"})
RETURNS = {"last": "pct_change(price, '1 bar')", "mood": "mood"}


def panel(folder, symbols=("AAA", "BBB", "CCC"), days=160):
    """Prices at different scales, a text column, and a column with holes."""
    random = np.random.default_rng(3)
    frames = []
    for place, symbol in enumerate(symbols):
        mood = random.normal(size=days)
        moves = 0.004 * np.r_[0, mood[:-1]] + random.normal(0, 0.01, days)
        columns = {
            "date": pd.date_range("2020-01-01", periods=days),
            "ticker": symbol,
            "price": (10.0 ** (place % 4) * np.exp(moves.cumsum())).round(3),
            "mood": mood.round(1),
            "sky": random.choice(["clear", "rain", "Fog", "=1+1"], days),
            "holes": np.where(random.random(days) < 0.2, np.nan, random.normal(size=days)),
            "guess": random.random(days),
        }
        frames.append(pd.DataFrame(columns))
    pd.concat(frames).to_csv(folder / "panel.csv", index=False)
    return {"path": str(folder / "panel.csv"), "time": "date", "symbol": "ticker"}


def plain(folder, rows=150):
    random = np.random.default_rng(4)
    size, colour = random.normal(size=rows).round(1), random.choice(["red", "green", "blue"], rows)
    grade = np.array(["-1", "=top", "mid"])[np.digitize(size + random.normal(0, 0.5, rows), [-0.8, 0.4])]
    columns = {"size": size, "colour": colour, "shop": np.arange(rows) // 5, "noise": random.normal(size=rows)}
    frame = pd.DataFrame(columns).assign(grade=grade, worth=size + (colour == "red") + random.normal(0, 0.3, rows))
    frame.loc[rows - 3 :, ["grade", "worth"]] = None
    frame.to_csv(folder / "plain.csv", index=False)
    return {"path": str(folder / "plain.csv")}


def timed_study(data, kind="future_return", **changes):
    values = {
        "data": data,
        "target": {"column": "price", "kind": kind, "horizon": "1 bar"},
        "features": RETURNS,
        "split": {"strategy": "walk_forward", "folds": 2},
        "models": [{"kind": "ridge"}],
    }
    return Study.of(values | changes)


def plain_study(data, target, **changes):
    values = {
        "data": data,
        "target": {"column": target, "kind": "as_is"},
        "features": {"size": "size", "colour": "colour", "noise": "noise"},
        "split": {"strategy": "kfold", "folds": 3},
        "models": [{"kind": "ridge"}],
    }
    return Study.of(values | changes)


def run(study):
    prepared = prepare(study)
    return prepared, evaluate(prepared, OPTIONS)


def read(path):
    text = dict.fromkeys(("symbol", "fold", "time", "model", "reason"), str)
    return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])

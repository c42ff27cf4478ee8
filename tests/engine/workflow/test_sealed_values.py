"""No output of a run depends on the values in its sealed holdout."""

from argparse import Namespace

import numpy as np
import pandas as pd
import pytest

from engine.commands.output import present
from engine.core.progress import Progress
from engine.study.data import DataSettings
from engine.study.toml import save_study
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate, prepare_file

ROWS, SEALED = 300, 45


def series(draws):
    return {"date": pd.date_range("2020-01-01", periods=ROWS), "x": draws.normal(size=ROWS)}


def prices(draws):
    return series(draws) | {"close": 100 * np.exp(draws.normal(0, 0.01, ROWS).cumsum())}


def sales(draws):
    return series(draws) | {"sales": draws.poisson(50, ROWS) * 1.0}


def states(draws):
    return series(draws) | {"label": draws.choice(["dry", "wet"], ROWS).astype(object)}


def loans(draws):
    dates = pd.date_range("2020-01-01", periods=ROWS // 3).repeat(3)
    grades = draws.choice(["B", "D", "F"], ROWS).astype(object)
    return series(draws) | {"date": dates, "grade": grades, "default": draws.integers(0, 2, ROWS) * 1.0}


def rewritten(frame, draws):
    """With gaps, new signs, new sizes and new classes in every column of the holdout."""
    frame = frame.copy()
    for name in frame.columns.drop("date"):
        is_number = frame[name].dtype.kind == "f"
        values = draws.normal(0, 500, SEALED).round() if is_number else draws.choice(["A", "E", "fog"], SEALED)
        frame.loc[ROWS - SEALED :, name] = pd.Series(values).where(draws.random(SEALED) < 0.6).to_numpy()
    return frame


@pytest.mark.parametrize(("seed", "make"), list(enumerate([prices, sales, states, loans])))
def test_rewriting_the_holdouts_values_changes_no_output(seed, make, tmp_path, monkeypatch, capsys):
    draws, outputs = np.random.default_rng(seed), []
    frame = pd.DataFrame(make(draws))
    for name, version in (("own", frame), ("other", rewritten(frame, draws))):
        (folder := tmp_path / name).mkdir()
        monkeypatch.setenv("FOLDWISE_HOME", str(folder / "home"))
        version.to_csv(folder / "data.csv", index=False)
        horizon = "0d" if make is loans else "2 bars"
        prepared = prepare_file(DataSettings(path=str(folder / "data.csv")), None, {"horizon": horizon})
        (folder / "out").mkdir()
        save_study(prepared.study, folder / "out/study.toml")
        present(Namespace(out=folder / "out", pdf=False), prepared, evaluate(prepared), None, Progress())
        files = {path.name: path.read_text() for path in (folder / "out").iterdir() if path.suffix in (".csv", ".toml")}
        outputs.append(files | {"printed": capsys.readouterr().out.replace(str(folder), "")})
    assert {"predictions.csv", "regions.csv", "findings.csv", "study.toml"} <= set(outputs[0])
    for name, text in outputs[0].items():
        assert text.splitlines() == outputs[1][name].splitlines(), name


def test_a_class_seen_only_in_the_holdout_is_scored_once_it_is_opened(tmp_path):
    frame = pd.DataFrame(states(np.random.default_rng(0)))
    frame.loc[ROWS - 10 :, "label"] = "fog"
    frame.to_csv(tmp_path / "data.csv", index=False)
    prepared = prepare_file(DataSettings(path=str(tmp_path / "data.csv")), None, {"horizon": "1 bar"})
    validation = evaluate(prepared)
    holdout = open_holdout(prepared, validation, "logistic")
    validated = frame["label"][prepared.visible]
    assert (validated == "dry").sum() < (validated == "wet").sum()  # Of two classes, the rarer comes second.
    assert (validation.results.classes, holdout.classes) == (("wet", "dry"), ("dry", "fog", "wet"))
    assert (
        np.array(holdout.classes)[holdout.tested.actual.astype(int)].tolist()
        == frame["label"][holdout.tested.row].tolist()
    )
    shares = holdout.model("logistic").probabilities
    assert (holdout.tested.actual == 1).any() and not shares[:, 1].any()
    np.testing.assert_allclose(shares.sum(axis=1), 1)

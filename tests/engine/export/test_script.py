import ast
import runpy
import subprocess
import sys
import warnings
from contextlib import chdir

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import main
from engine.core.findings import UserError
from engine.export.files import write_results
from engine.export.script import write_script
from engine.study.toml import load_study, save_study
from engine.workflow.pipeline import prepare
from tests.engine.export.studies import OPTIONS, RETURNS, panel, plain, plain_study, read, run, timed_study

FOREST = {"kind": "forest", "params": {"n_estimators": 5}}
EXAMPLES = ["aapl_published", "aapl_stress", "crypto_blocks", "dow_pooled", "macro_rolling", "mtcars_repeated"]


def assert_reproduced(study, folder):
    prepared, evaluation = run(study)
    write_results(evaluation, folder / "own")
    write_script(prepared, folder / "script", OPTIONS.trusted)
    with chdir(folder / "script"), warnings.catch_warnings(), threadpool_limits(1):
        runpy.run_path("reproduce.py")
    own, theirs = (read(folder / name / "predictions.csv") for name in ("own", "script"))
    own = own[~own["model"].isin(evaluation.scores.baselines)].reset_index(drop=True)
    own = own.drop(columns=["lower", "upper"], errors="ignore")
    assert own["model"].nunique() == len(study.models)
    pd.testing.assert_frame_equal(own, theirs, check_dtype=False, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_study_is_reproduced(shared, tmp_path, name):
    study = load_study(shared / "studies" / f"{name}.toml")
    if name == "dow_pooled":
        # A few stocks take the same paths through the script as all 31.
        stocks = sorted(pd.read_csv(study.data.path, usecols=["Name"])["Name"].unique())
        study = study.changed({"data.drop_symbols": stocks[5:]})
    assert_reproduced(study, tmp_path)


def test_levels_pooled_and_tuned_with_categories_and_holes(tmp_path):
    data = panel(tmp_path)
    frame = pd.read_csv(data["path"])
    late, early = (
        frame.eval("ticker == 'BBB' and date < '2020-02-10'"),
        frame.eval("ticker == 'CCC' and date > '2020-03-20'"),
    )
    frame[~late & ~early].to_csv(data["path"], index=False)
    models = [
        {"kind": "tree", "scope": "pooled", "tune": {"max_depth": [2, "none"]}},
        {"kind": "knn", "tune": {"n_neighbors": [2, 4]}},
        {"kind": "boosting", "params": {"max_iter": 5}, "scope": "pooled", "scale": False},
        FOREST,
        {"kind": "column", "column": "guess"},
    ]
    features = {"price": "price", "sky": "sky", "holes": "holes", "flat": "price - price"}
    study = timed_study(data, "future_value", features=features, models=models, preparation={"impute": True})
    assert_reproduced(study, tmp_path)


def test_directions_balanced_and_calibrated(tmp_path):
    models = [
        FOREST | {"balance": True},
        {"kind": "knn", "balance": True},
        {"kind": "svm"},
        {"kind": "lasso", "tune": {"alpha": [0.001, 0.1]}, "scope": "pooled"},
        {"kind": "custom", "estimator": "sklearn.svm.LinearSVC"},
        {"kind": "column", "column": "guess"},
    ]
    assert_reproduced(timed_study(panel(tmp_path), "direction", models=models), tmp_path)


def test_three_classes_tuned_by_group_in_a_plain_table(tmp_path):
    models = [{"kind": "linear"}, {"kind": "tree", "tune": {"max_depth": [1, 3, 6]}}, {"kind": "knn"}]
    split = {"strategy": "kfold", "folds": 3, "group": "shop"}
    assert_reproduced(plain_study(plain(tmp_path), "grade", models=models, split=split), tmp_path)


def test_rows_that_a_column_leaves_blank_are_left_out_as_in_the_run(tmp_path):
    data = plain(tmp_path)
    frame = pd.read_csv(data["path"])
    frame.assign(given=frame["size"].mask(frame.index % 40 == 0)).to_csv(data["path"], index=False)
    models = [{"kind": "ridge"}, {"kind": "column", "column": "given"}]
    assert_reproduced(plain_study(data, "worth", models=models), tmp_path)


def test_several_horizons_on_top_of_smoothing_over_counted_steps(tmp_path):
    data = panel(tmp_path)
    frame = pd.read_csv(data["path"])
    frame.assign(date=frame.index % 160 + 1).to_csv(data["path"], index=False)
    models = [{"kind": "ridge", "scope": "pooled"}, {"kind": "tree", "tune": {"max_depth": [1, 3]}}]
    study = timed_study(data | {"time_numbers": "steps"}, "future_value", question="forecast", models=models)
    changes = {"target.horizon": "1..3 bars", "preparation.on_smoothing": True, "features.price": "price"}
    assert_reproduced(study.changed(changes), tmp_path)


@pytest.mark.parametrize("kind", ["future_value", "future_return"])
def test_models_of_a_series_with_a_gap(tmp_path, kind):
    data = panel(tmp_path, ["AAA", "BBB"], days=90)
    pd.read_csv(data["path"]).drop([30, 31, 150]).to_csv(data["path"], index=False)
    models = [{"kind": "ets", "params": {"season": "no"}}, {"kind": "arima", "params": {"p": 1}}]
    study = timed_study(data, kind, models=models).changed({"target.horizon": ["1 bar", "3 bars"]})
    assert_reproduced(study, tmp_path)
    assert read(tmp_path / "script/history.csv")["microseconds"].max() < pd.Timestamp("2020-03-18").value // 1000


@pytest.mark.parametrize("kind", ["relative_return", "volatility", "barrier"])
def test_each_target_of_a_price(tmp_path, kind):
    target = {"column": "price", "kind": kind, "horizon": "5 bars"}
    target |= {"take_profit": 0.02, "stop_loss": 0.02} if kind == "barrier" else {}
    assert_reproduced(timed_study(panel(tmp_path), target=target), tmp_path)


def test_names_are_only_ever_text(tmp_path):
    awkward = '"""\'); raise SystemExit(3) # \\ $imports\n#end'
    data = panel(tmp_path, ["NA", "=A1", 'a,"b'])
    features = RETURNS | {awkward: "mood * 2", "actual": "guess"}
    assert_reproduced(timed_study(data, features=features, models=[{"kind": "ridge", "name": awkward}]), tmp_path)


def test_the_script_stands_alone_and_its_inputs_hold_nothing_of_the_holdout(tmp_path):
    study = timed_study(panel(tmp_path), holdout={"start": "2020-05-01"})
    save_study(study, tmp_path / "study.toml")
    out = tmp_path / "out"
    assert main.main(["script", str(tmp_path / "study.toml"), "--out", str(out)]) == 0
    source = (out / "reproduce.py").read_text()
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    packages = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in imports}
    assert packages == {"warnings", "dataclasses", "numpy", "pandas", "sklearn"}
    assert source.count("\n") < 300
    subprocess.run([sys.executable, "-I", "reproduce.py"], cwd=out, check=True)
    assert len(read(out / "predictions.csv")) > 100
    assert read(out / "data.csv")["known_at"].max() < "2020-05-01"


def test_a_custom_class_needs_consent(tmp_path):
    study = timed_study(panel(tmp_path), models=[{"kind": "custom", "estimator": "sklearn.svm.LinearSVR"}])
    with pytest.raises(UserError, match="--trust"):
        write_script(prepare(study), tmp_path / "out")


def test_a_rule_on_a_barrier(tmp_path):
    target = {"column": "price", "kind": "barrier", "horizon": "5 bars", "take_profit": 0.02, "stop_loss": 0.02}
    rule = {"columns": {"side": "sign(diff(price))"}, "models": [{"kind": "column", "column": "side"}]}
    assert_reproduced(timed_study(panel(tmp_path), target=target, **rule), tmp_path)

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import main
from engine.core.progress import Progress
from engine.export.final import write_final
from engine.study.toml import save_study
from engine.workflow.final import FinalModel, final_spec
from tests.engine.export.studies import OPTIONS, panel, plain, plain_study, read, run, timed_study

NO_HOLDOUT = {"size": "none"}


def fit_final(study, folder):
    prepared, evaluation = run(study)
    spec = final_spec(prepared, study.models[0].name, OPTIONS)
    final = FinalModel(prepared, evaluation, spec, OPTIONS, Progress())
    write_final(final, final.latest(Progress()), folder, Progress())
    return read(folder / "forecast.csv"), evaluation


def test_it_is_refused_until_the_holdout_is_opened(tmp_path, capsys):
    save_study(timed_study(panel(tmp_path)), study := tmp_path / "study.toml")
    arguments = [str(study), "--pick", "ridge", "--jobs", "2", "--out"]
    assert main.main(["predict", *arguments, str(tmp_path / "final")]) == 2
    assert "sealed" in capsys.readouterr().err
    assert not (tmp_path / "final" / "forecast.csv").exists()
    assert main.main(["holdout", *arguments, str(tmp_path / "opened")]) == 0
    assert main.main(["predict", *arguments, str(tmp_path / "final")]) == 0
    assert list(read(tmp_path / "final" / "forecast.csv")["symbol"]) == ["AAA", "BBB", "CCC"]


def test_forecasts_are_those_of_a_plain_fit_with_the_tails_of_its_errors(tmp_path):
    data = panel(tmp_path, ["AAA"])
    forecast, evaluation = fit_final(timed_study(data, holdout=NO_HOLDOUT), tmp_path)
    frame = pd.read_csv(data["path"])
    features = pd.DataFrame({"last": frame["price"].pct_change(), "mood": frame["mood"]})
    model = make_pipeline(StandardScaler(), Ridge()).fit(features[1:-1], features["last"][2:])
    (line,) = forecast.itertuples()
    assert line.time == frame["date"].iloc[-1]
    assert line.predicted == pytest.approx(model.predict(features[-1:])[0])
    errors = evaluation.results.tested.actual - evaluation.results.model("ridge").predicted
    inside = (line.lower - 1e-12 <= line.predicted + errors) & (line.predicted + errors <= line.upper + 1e-12)
    assert 0.9 <= inside.mean() < 0.94


@pytest.mark.parametrize("scope", ["per_symbol", "pooled"])
def test_saved_pipelines_give_the_forecasts(tmp_path, scope):
    study = timed_study(
        panel(tmp_path, ["a/b", "A_B", "東京"]),
        "future_value",
        features={"price": "price", "sky": "sky", "holes": "holes", "flat": "price - price"},
        models=[{"kind": "forest", "scope": scope, "tune": {"n_estimators": [2, 4]}}],
        preparation={"impute": True},
        holdout=NO_HOLDOUT,
    )
    forecast, _ = fit_final(study, tmp_path)
    features = read(tmp_path / "features.csv").replace({"sky": {"'=1+1": "=1+1"}})
    files = read(tmp_path / "pipelines.csv")["file"]
    loaded = [joblib.load(tmp_path / file) for file in files]
    for at, line in enumerate(forecast.itertuples()):
        pipeline = loaded[0][line.symbol] if scope == "pooled" else loaded[at]
        assert pipeline.predict(features[at : at + 1])[0] == pytest.approx(line.predicted)
        assert line.lower < line.upper < 2 * line.predicted


@pytest.mark.parametrize("kind", ["logistic", "svm", "mlp", "boosting"])
def test_a_classifier_answers_with_names_for_the_rows_with_no_label(tmp_path, kind):
    params = {} if kind in ("logistic", "svm") else {"max_iter": 5}
    study = plain_study(plain(tmp_path), "grade", models=[{"kind": kind, "params": params}], holdout=NO_HOLDOUT)
    forecast, _ = fit_final(study, tmp_path)
    pipeline, rows = joblib.load(tmp_path / "pipelines" / "model.joblib"), pd.read_csv(study.data.path)[-3:]
    assert list(forecast["row"]) == [148, 149, 150]
    assert list(pipeline.predict(rows[list(study.features)])) == [
        str(name).lstrip("'") for name in forecast["predicted"]
    ]
    np.testing.assert_allclose(pipeline.predict_proba(rows[list(study.features)]), forecast.filter(regex="^p_"))


def test_pipelines_load_without_foldwise_and_replace_earlier_ones(tmp_path):
    fit_final(timed_study(panel(tmp_path), holdout=NO_HOLDOUT), tmp_path)
    models = [{"kind": "forest", "params": {"n_estimators": 3}}]
    fit_final(plain_study(plain(tmp_path), "worth", models=models, holdout=NO_HOLDOUT), tmp_path)
    assert [path.name for path in (tmp_path / "pipelines").iterdir()] == ["model.joblib"]
    check = (
        "import sys; sys.modules['engine'] = None; import joblib, pandas\n"
        "print(*joblib.load('pipelines/model.joblib').predict(pandas.read_csv('features.csv')))"
    )
    printed = subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True, capture_output=True).stdout
    np.testing.assert_allclose(list(map(float, printed.split())), read(tmp_path / "forecast.csv")["predicted"])

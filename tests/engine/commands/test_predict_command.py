import runpy

import joblib
import numpy as np
import pandas as pd
import pytest

from engine.run import pool
from engine.study.toml import save_study
from main import main
from tests.engine.export.studies import panel, plain, plain_study, read, timed_study

NO_HOLDOUT = {"size": "none"}


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "shut_down", lambda: None)

    def command(study, new=None, pick=None, code=0):
        save_study(study.changed({"holdout": NO_HOLDOUT}), tmp_path / "study.toml")
        if isinstance(new, pd.DataFrame):
            new.to_csv(new := tmp_path / "new.csv", index=False)
        arguments = ["--pick", pick or study.models[0].name, *(["--data", str(new)] if new else [])]
        assert main(["predict", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), *arguments]) == code
        return None if code else read(tmp_path / "out/forecast.csv")

    return command


def test_new_rows_come_back_as_written_with_a_score_or_a_reason(predict, tmp_path, capsys):
    study = plain_study(plain(tmp_path), "worth", preparation={"impute": False})
    (tmp_path / "new.csv").write_text(
        "id;Noise;colour;size;note\n007;0.50;red;1.0;a, b\n12345678901234567890;-1;mauve;2;\n1e5;0;blue;;NA\n"
    )
    scored, written = predict(study, tmp_path / "new.csv"), as_text(tmp_path / "out/forecast.csv")
    own = pd.read_csv(tmp_path / "new.csv", sep=";", dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(written[own.columns], own)
    pipeline = joblib.load(tmp_path / "out/pipelines/model.joblib")
    expected = pipeline.predict(own[:2].rename(columns=str.lower))
    np.testing.assert_allclose(scored["predicted"], [*expected, np.nan])
    assert list(written["note_2"]) == ["", "", "the feature size is missing"]
    assert "'mauve'" in capsys.readouterr().out


def test_a_missing_column_is_named_and_the_scored_file_is_never_replaced(predict, tmp_path, capsys):
    study = plain_study(plain(tmp_path), "worth", columns={"twice": "2 * noise"}, features={"t": "twice", "s": "size"})
    predict(study, pd.DataFrame({"colour": ["red"], "shop": [1]}), code=2)
    assert "lacks the columns 'size' and 'noise'" in capsys.readouterr().err
    pd.DataFrame({"size": [1], "noise": [2]}).to_csv(mine := tmp_path / "out/forecast.csv", index=False)
    predict(study, mine, code=2)
    assert list(read(mine)) == ["size", "noise"]


def test_drift_is_reported_only_where_it_is(predict, tmp_path, capsys):
    study = plain_study(plain(tmp_path), "worth")
    rows = pd.read_csv(study.data.path)
    predict(study, rows)
    assert "drift)" not in capsys.readouterr().out
    predict(study, rows.assign(size=rows["size"] + 2))
    assert "drift from the training rows in size (PSI" in capsys.readouterr().out
    assert list(read(tmp_path / "out/scored_drift.csv").dropna()["feature"]) == ["size"]


@pytest.mark.parametrize(
    ("kind", "pick"), [("future_value", "ridge"), ("future_value", "smoothing"), ("direction", "no_change")]
)
def test_a_series_continues_from_its_training_rows(predict, tmp_path, kind, pick):
    data = panel(tmp_path)
    whole = pd.read_csv(data["path"])
    recent = whole["date"] > "2020-06-01"
    whole[~recent].to_csv(data["path"], index=False)
    models = [{"kind": "ridge", "scope": "pooled"}]
    study = timed_study(data, kind, features={"mean": "rolling_mean(price, '5 bars')", "sky": "sky"}, models=models)
    latest, everything = predict(study, pick=pick), predict(study, whole, pick)
    own = everything[everything["date"] == "2020-06-01"]
    assert list(own["target_time"]) == list(latest["target_time"]) == ["2020-06-02"] * 3
    pd.testing.assert_frame_equal(*(each.filter(regex="^p[r_]e?[^i]").reset_index(drop=True) for each in (own, latest)))
    shuffled = whole[recent].sample(frac=1, random_state=0)
    odd = shuffled[:2].assign(ticker=["NEW", "AAA"], date=["2020-06-03", "soon"])
    alone = predict(study, pd.concat([shuffled, odd]), pick)
    assert list(alone["predicted"][:-2]) == pytest.approx(list(everything["predicted"][shuffled.index]))
    assert alone["predicted"][-2:].isna().all() and alone["note"][-2:].notna().all()


def test_joins_and_dated_cases_are_scored_as_in_training(predict, tmp_path):
    draws = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=120)
    rates = pd.DataFrame({"day": days, "rate": draws.normal(size=120)})
    loans = pd.DataFrame({"day": draws.choice(days[2:], 400), "size": draws.normal(size=400)})
    known = loans["day"].map(rates.set_index("day")["rate"].shift())
    loans["bad"] = np.where(known + draws.normal(0, 0.3, 400) > 0.7, "yes", "no")
    rates.to_csv(tmp_path / "rates.csv", index=False)
    loans.to_csv(tmp_path / "loans.csv", index=False)
    join = {"path": str(tmp_path / "rates.csv"), "time": "day"}
    study = plain_study(
        {"path": str(tmp_path / "loans.csv"), "time": "day", "joins": [join]},
        "bad",
        question="cases",
        features={"rate": "rate", "size": "size"},
        split={"strategy": "walk_forward", "folds": 2},
    ).changed({"target.horizon": "1w", "decision.threshold": 0.2})
    scored = predict(study, loans.drop(columns="bad"))
    pipeline = joblib.load(tmp_path / "out/pipelines/model.joblib")
    chances = pipeline.predict_proba(loans.assign(rate=known))[:, list(pipeline.classes_).index("yes")]
    np.testing.assert_allclose(scored["p_yes"], chances)
    assert list(scored["decision"] == "yes") == list(chances > 0.2)


@pytest.mark.parametrize(
    ("target", "model"),
    [
        ("worth", {"kind": "tree"}),
        ("grade", {"kind": "logistic", "balance": True}),
        ("grade", {"kind": "knn", "balance": True}),
        ("grade", {"kind": "lightgbm"}),
    ],
)
def test_the_saved_recipe_gives_the_forecasts_for_any_category(predict, tmp_path, target, model):
    if model["kind"] == "lightgbm":
        pytest.importorskip("lightgbm")
    data = plain(tmp_path)
    rows = pd.read_csv(data["path"], dtype=str)
    rows["colour"] = rows["colour"].map({"red": "+A", "green": "TRUE", "blue": "01000"}).mask(rows.index % 7 == 0)
    rows.loc[130:, target] = None
    rows.to_csv(data["path"], index=False)
    forecast = predict(plain_study(data, target, models=[model], preparation={"impute": True}))
    runpy.run_path(str(tmp_path / "out/predict.py"), run_name="__main__")
    again = read(tmp_path / "out/predicted.csv")
    assert len(again) == 20
    pd.testing.assert_frame_equal(again, forecast[again.columns])
    if target == "worth":
        pipeline, features = (
            joblib.load(tmp_path / "out/pipelines/model.joblib"),
            as_text(tmp_path / "out/features.csv"),
        )
        for _, alike in features.groupby("colour"):
            alike.to_csv(tmp_path / "alike.csv", index=False)
            guessed = pipeline.predict(pd.read_csv(tmp_path / "alike.csv"))
            np.testing.assert_allclose(guessed, forecast["predicted"][alike.index])


@pytest.mark.parametrize("scope", ["per_symbol", "pooled"])
def test_prices_are_ranked_and_the_recipe_finds_each_symbols_pipeline(predict, tmp_path, scope):
    study = timed_study(panel(tmp_path, ["-a", "007", "B"]), "future_value", models=[{"kind": "tree", "scope": scope}])
    forecast = predict(study.changed({"target.horizon": "3 bars"}))
    runpy.run_path(str(tmp_path / "out/predict.py"), run_name="__main__")
    np.testing.assert_allclose(read(tmp_path / "out/predicted.csv")["predicted"], forecast["predicted"])
    last = forecast.dropna(subset="rank")
    prices = pd.read_csv(study.data.path)["price"][last["row"] - 1].to_numpy()
    assert list(last["rank"]) == list((last["predicted"] / prices).rank(ascending=False))
    assert list(last["target_time"]) == ["2020-06-11"] * 3


def monthly_sales(tmp_path, months=72):
    """Two shops with a season and planned offers, one new shop, and three planned months."""
    draws, dates = np.random.default_rng(1), pd.date_range("2015-01-31", periods=months + 3, freq="ME")
    frames = []
    for shop, size, first in (("big", 500, 0), ("new", 20, months - 2), ("small", 50, 0)):
        offer = draws.integers(0, 2, len(dates))
        sales = size * (1 + 0.2 * np.sin(dates.month / 6 * np.pi) + 0.3 * offer + draws.normal(0, 0.02, len(dates)))
        frame = pd.DataFrame({"month": dates, "shop": shop, "offer": offer, "sales": sales})
        frames.append(frame.assign(sales=frame["sales"].mask(frame.index >= months))[first:])
    pd.concat(frames).to_csv(tmp_path / "sales.csv", index=False)
    return timed_study(
        {"path": str(tmp_path / "sales.csv"), "time": "month", "symbol": "shop"},
        question="forecast",
        target={"column": "sales", "kind": "future_value", "horizon": "1..3 bars"},
        features={"sales": "sales", "offer": "at_target(offer)"},
        preparation={"known_ahead": ["offer"], "on_smoothing": True},
        models=[{"kind": "ridge", "scope": "pooled"}],
    )


@pytest.mark.parametrize("pick", ["ridge", "smoothing"])
def test_each_horizon_is_forecast_from_the_last_known_value(predict, tmp_path, pick):
    study = monthly_sales(tmp_path)
    forecast = predict(study, pick=pick)
    assert list(forecast["symbol"]) == ["big"] * 3 + ["new"] * 3 + ["small"] * 3
    assert set(forecast["time"]) == {"2020-12-31"}
    assert list(forecast["target_time"]) == ["2021-01-31", "2021-02-28", "2021-03-31"] * 3
    assert ((forecast["lower"] < forecast["predicted"]) & (forecast["predicted"] < forecast["upper"])).all()
    if pick == "ridge":
        runpy.run_path(str(tmp_path / "out/predict.py"), run_name="__main__")
        np.testing.assert_allclose(read(tmp_path / "out/predicted.csv")["predicted"], forecast["predicted"])
        second = joblib.load(tmp_path / "out/pipelines/h2-pooled.joblib")
        np.testing.assert_allclose(
            second.predict(read(tmp_path / "out/features.csv")[1::3]), forecast["predicted"][1::3]
        )
    alone = predict(study.changed({"target.horizon": "2 bars"}), pick=pick).groupby("symbol").last()
    np.testing.assert_allclose(alone["predicted"], forecast["predicted"][1::3])
    own = predict(study, pd.read_csv(study.data.path), pick).query("month == '2020-12-31'")
    wide = own[["predicted", "predicted_2_bars", "predicted_3_bars"]]
    np.testing.assert_allclose(wide.to_numpy().ravel(), forecast["predicted"])


@pytest.mark.parametrize("season", [None, "12 bars"])
def test_the_seasonal_forecast_goes_on_past_the_last_row(predict, tmp_path, season):
    study = monthly_sales(tmp_path)
    (rows := pd.read_csv(study.data.path).dropna().query("shop == 'big'")).to_csv(study.data.path, index=False)
    forecast = predict(study.changed({"season": season, "features.offer": None}), pick="seasonal")
    np.testing.assert_allclose(forecast["predicted"], rows["sales"][-12:-9])


def test_a_column_of_predictions_can_be_the_final_model(predict, tmp_path):
    study = plain_study(plain(tmp_path), "worth", models=[{"kind": "column", "column": "size"}])
    assert list(predict(study, pd.DataFrame({"size": [3.5, -1.0]}))["predicted"]) == [3.5, -1.0]

import runpy
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from engine.core.findings import UserError
from engine.export import tables
from engine.export.script import write_script
from engine.features.build import build_labelled
from engine.scoring.accuracy import series_table
from engine.scoring.picks import suggested_pick
from engine.scoring.scores import score
from engine.study.data import DataSettings
from engine.workflow.defaults import default_study, retargeted
from engine.workflow.horizons import run_horizons
from engine.workflow.known_ahead import ticked
from engine.workflow.pipeline import evaluate
from tests.building import prepared_of, run, table_of, walks
from tests.quantities import FEATURES, forecast_of, opened, sales

ON_TOP = {"on_smoothing": True}
TWO_FOLDS = {"strategy": "walk_forward", "folds": 2}


def lines_of(results):
    return pa.concat_tables(tables.predictions(results, None)).to_pandas(date_as_object=False)


@pytest.mark.parametrize("on_smoothing", [False, True])
def test_rewriting_all_data_after_a_time_changes_no_forecast_or_interval_made_before_it(on_smoothing):
    frame, cut = sales(2, 120).drop([30, 31, 170]), pd.Timestamp("2007-09-01")
    noise = np.random.default_rng(1).normal(0, 500, len(frame))
    rewritten = frame.assign(price=frame["price"].where(frame["time"] <= cut, noise))
    models = [{"kind": "ridge", "scope": "pooled"}, {"kind": "tree"}] + [
        {"kind": "ets"},
        {"kind": "arima"},
    ] * on_smoothing
    settings = {"models": models, "split": TWO_FOLDS, "preparation": {"on_smoothing": on_smoothing}}
    before, after = (
        lines_of(run_horizons(forecast_of(each, ["1 bar", "6 bars"], **settings))).query(
            "time <= @cut", local_dict={"cut": cut}
        )
        for each in (frame, rewritten)
    )
    assert before["model"].nunique() == len(models) + 6
    assert before["time"].max() == cut
    assert before[["lower", "upper"]].notna().all(axis=None)
    columns = ["predicted", "lower", "upper"]
    np.testing.assert_allclose(before[columns], after[columns], rtol=1e-10)


def test_intervals_hold_nine_in_ten_at_each_horizon_for_good_models_and_bad():
    lines = lines_of(run_horizons(forecast_of(sales(30, 200), ["1 bar", "12 bars"], preparation=ON_TOP)))
    inside = lines["actual"].between(lines["lower"], lines["upper"]).groupby([lines["model"], lines["horizon"]]).mean()
    assert inside[["ridge", "smoothing"]].between(0.87, 0.93).all()
    assert inside[["seasonal", "no_change"]].between(0.83, 0.95).all()
    widths = (lines["upper"] - lines["lower"]).groupby(lines["model"]).mean()
    assert widths["smoothing"] < widths["no_change"]


def test_a_quantity_that_was_never_negative_is_not_forecast_below_zero():
    frame = sales(2, 90)
    falling = np.tile(np.linspace(50, -25, 90), 2) + np.random.default_rng(0).normal(size=180)
    frame["price"] = np.where(frame["symbol"] == "S0", falling.clip(0), falling)
    lines = lines_of(run(forecast_of(frame, "6 bars", models=[{"kind": "linear"}, {"kind": "svm"}])))
    least = lines.groupby("symbol")[["predicted", "lower"]].min()
    assert (least.loc["S0"] == 0).all()
    assert (least.loc["S1"] < 0).all()


@pytest.mark.parametrize("kind", ["ets", "arima"])
def test_ets_and_arima_equal_statsmodels_run_forward_from_each_origin(kind):
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    frame, split = sales(1, 100), {"strategy": "walk_forward", "folds": 1, "test": "20 bars"}
    results = run(forecast_of(frame, "14 bars", features={}, models=[{"kind": kind}], split=split))
    logs = np.log(frame["price"].to_numpy())
    centre, scale = logs[:80].mean(), np.diff(logs[:80]).std()
    values = (logs - centre) / scale

    def model(stop, **options):
        if kind == "arima":
            return SARIMAX(values[:stop], order=(0, 1, 1), seasonal_order=(0, 1, 1, 12), **options)
        return ETSModel(values[:stop], trend="add", damped_trend=True, seasonal="add", seasonal_periods=12)

    with warnings.catch_warnings(action="ignore"):
        params = model(80).fit(maxiter=100, disp=False).params
        expected = [np.exp(model(row + 1).smooth(params).forecast(14)[-1] * scale + centre) for row in range(80, 86)]
    np.testing.assert_allclose(results.model(kind).predicted, expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"split": {"strategy": "kfold", "folds": 3}}, "past"),
        ({"models": [{"kind": "arima", "params": {"p": -1}}]}, "must be one of"),
        ({"models": [{"kind": "ets", "tune": {"trend": ["no"]}}]}, "cannot be tuned"),
    ],
)
def test_a_model_of_a_series_says_why_it_cannot_run(settings, why):
    with pytest.raises(UserError, match=why):
        run(forecast_of(sales(), **{"models": [{"kind": "ets"}]} | settings))


def test_features_are_aligned_to_the_date_that_is_forecast():
    frame = sales(2, 60)
    features = FEATURES | {"promo": "at_target(promo)", "december": "at_target(month() == 12)"}
    labelled = forecast_of(frame, "14 bars", features=features, preparation={"known_ahead": ["PROMO"]}).labelled
    by_series, later = frame.groupby("symbol"), frame["time"] + pd.DateOffset(months=14)
    expected = [frame["price"], by_series["price"].shift(10), later.dt.month, by_series["promo"].shift(-14)]
    np.testing.assert_array_equal(labelled.features, np.column_stack([*expected, later.dt.month == 12]))


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"features": {"x": "at_target(promo)"}}, "must be ticked"),
        ({"features": {"x": "at_target(price)"}}, "give away"),
        ({"features": {"x": "at_target(promo * lag(price))"}, "preparation": {"known_ahead": ["promo"]}}, "give away"),
        ({"preparation": {"known_ahead": ["price"]}}, "give away"),
        ({"columns": {"twice": "2 * price"}, "preparation": {"known_ahead": ["twice"]}}, "give away"),
        ({"columns": {"x": "at_target(promo)"}, "preparation": {"known_ahead": ["promo"]}}, "only in a feature"),
    ],
)
def test_only_what_is_ticked_is_read_ahead_and_never_the_target(settings, why):
    with pytest.raises(UserError, match=why):
        forecast_of(sales(), **settings)


def test_a_ticked_promotion_wins_and_without_it_smoothing_is_recommended():
    frame = sales(1, 240, lift=0.3)
    study, table = opened(frame).study, table_of(frame)
    study = study.changed({"target.horizon": "1..2 bars"})
    without = evaluate(opened(frame, study))
    assert without.verdict.headline.startswith("No model improves on ‘exponential smoothing’")
    assert suggested_pick(without) == "smoothing"
    known = study.changed(ticked(study, table, ["promo"], True))
    assert evaluate(opened(frame, known)).verdict.verdict == "beats_baseline"
    assert known.changed(ticked(known, table, ["promo"], False)) == study


@pytest.mark.parametrize(
    ("freq", "rows", "horizon"),
    [("MS", 120, "1..12 bars"), ("MS", 40, "1..4 bars"), ("QS", 80, "1..4 bars"), ("h", 2000, "1..24 bars"),
     ("W", 400, "1..13 bars"), ("D", 400, "1..7 bars"),
     ("30min", 3000, ("1 bar", *(f"{n} bars" for n in (2, 3, 6, 12, 24, 48))))],
)  # fmt: skip
def test_a_forecast_starts_with_a_season_of_horizons_and_a_price_with_one(freq, rows, horizon):
    table = table_of(walks(rows=rows, freq=freq).rename(columns={"price": "sales"}))
    study = default_study(DataSettings(path="x", time="time"), table, "sales")
    assert (study.target.horizon, study.preparation.on_smoothing) == (horizon, True)
    assert build_labelled(table, study).usable.mean() > 0.85
    price = study.changed(retargeted(study, table, {"question": "price"}))
    assert (price.target.horizon, price.preparation.on_smoothing) == ("1 bar", False)


def test_awkward_series_get_sound_forecasts_and_ten_years_get_a_verdict():
    frame, draws = sales(6, 120), np.random.default_rng(0)
    own, month = frame["symbol"], frame.groupby("symbol").cumcount()
    frame.loc[own == "S0", "price"] = draws.poisson(0.15, 120)
    frame.loc[(own == "S1") & (draws.random(len(frame)) < 0.15), "price"] = np.nan
    frame = frame[~(((own == "S2") & (month < 55)) | ((own == "S3") & (month > 70)) | ((own == "S4") & (month < 88)))]
    prepared = opened(frame)
    results = run_horizons(opened(frame, prepared.study.changed({"target.horizon": "1..2 bars", "models.1": None})))
    lines = lines_of(results).query("model in ('ridge', 'smoothing')")
    assert set(lines["symbol"]) == {"S0", "S1", "S2", "S3", "S5"}
    assert (lines["lower"] >= 0).all()
    assert (lines["predicted"] < 2 * lines["symbol"].map(frame.groupby("symbol")["price"].max()).astype(float)).all()
    assert "training rows" in results.reason(results.model("ridge"), 4 * results.plan.folds + 4)
    single = opened(sales(1, 120))
    assert single.study.target.horizon == "1..12 bars"
    assert evaluate(opened(sales(1, 120), single.study.changed({"models.1": None}))).verdict.verdict == "no_evidence"


def test_a_price_gets_no_intervals():
    assert run(prepared_of(walks())).model("ridge").interval is None


def test_the_quick_ridge_on_top_of_smoothing_equals_scikit_learn_and_the_script(tmp_path):
    tuned = {"kind": "ridge", "scope": "pooled", "tune": {"alpha": [1.0, 1000.0]}}
    models = [tuned, tuned | {"name": "plain", "params": {"solver": "svd"}}, {"kind": "ridge", "name": "own"}]
    prepared = forecast_of(sales(3, 120), "2 bars", models=models, preparation=ON_TOP, split=TWO_FOLDS)
    results = run(prepared)
    np.testing.assert_allclose(results.model("ridge").predicted, results.model("plain").predicted)
    np.testing.assert_allclose(results.model("ridge").tuning_loss, results.model("plain").tuning_loss)
    write_script(prepared, tmp_path)
    with chdir(tmp_path), warnings.catch_warnings():
        runpy.run_path("reproduce.py")
    theirs = pd.read_csv(tmp_path / "predictions.csv")
    for name in ("ridge", "own"):
        np.testing.assert_allclose(theirs["predicted"][theirs["model"] == name], results.model(name).predicted)


def test_the_seasonal_mean_is_of_the_month_that_is_forecast():
    frame = sales(1, 80)
    features = forecast_of(frame, "2 bars", features={"mean": "seasonal_mean(price, '1y')"}).labelled.features
    earlier = pd.concat([frame["price"].shift(10 + 12 * years) for years in range(4)], axis=1).mean(axis=1)
    np.testing.assert_allclose(features[:, 0], earlier.fillna(frame["price"]))


def test_wape_bias_seasonal_mase_and_coverage_equal_a_plain_calculation():
    frame, split = sales(2, 100), {"strategy": "walk_forward", "folds": 1, "test": "20 bars"}
    frame["shop"] = frame["symbol"].map({"S0": "North", "S1": "South"})
    results = run(forecast_of(frame, "2 bars", split=split))
    lines = lines_of(results).query("model == 'ridge'").astype({"symbol": str})
    error, by_series = lines["predicted"] - lines["actual"], lines["symbol"]
    scale = frame.groupby("symbol")["price"].apply(lambda price: price.iloc[2:80].diff(12).abs().mean())
    size = lines["actual"].groupby(by_series).sum()
    expected = {
        "wape": error.abs().groupby(by_series).sum() / size,
        "bias": error.groupby(by_series).sum() / size,
        "seasonal_mase": error.abs().groupby(by_series).mean() / scale,
        "coverage": lines["actual"].between(lines["lower"], lines["upper"]).groupby(by_series).mean(),
    }
    table = series_table(score(results), "ridge").sort_index()
    np.testing.assert_allclose(table[list(expected)], pd.DataFrame(expected))
    assert table["name"].tolist() == ["North", "South"]

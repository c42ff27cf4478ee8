import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from engine.scoring.evaluation import evaluation_of
from engine.splits.plan import Role
from engine.study.toml import load_study
from engine.workflow.pipeline import prepare
from tests.building import plain, prepared_of, rows_in, run, walks

SINGLE = {"strategy": "single"}


def forecasts(frame, *arguments, **tables):
    prepared = prepared_of(frame, *arguments, split=SINGLE, models=[{"kind": "tree"}], **tables)
    results = run(prepared)
    train = rows_in(prepared.plan, Role.TRAIN)
    return {model.name: model.predicted for model in results.models[1:]}, train, results.tested.row


@pytest.mark.parametrize("shift", [0, -100])
def test_baselines_of_a_level(shift):
    frame = walks(rows=300)
    price = frame["price"].to_numpy() + shift
    found, train, test = forecasts(frame.assign(price=price), "30h", "future_value")
    now, later = price[train], price[np.array(train) + 30]
    assert list(found) == ["no_change", "drift", "train_mean", "seasonal", "smoothing", "mean_reversion"]
    np.testing.assert_array_equal(found["no_change"], price[test])
    drifted = price[test] + (later - now).mean() if shift else price[test] * (later / now).mean()
    np.testing.assert_allclose(found["drift"], drifted)
    np.testing.assert_allclose(found["train_mean"], later.mean())
    np.testing.assert_array_equal(found["seasonal"], price[test + 30 - 48])


def test_no_change_in_a_return_is_zero():
    found, _, _ = forecasts(walks())
    assert "drift" not in found
    assert not found["no_change"].any()


@pytest.mark.parametrize(("horizon", "back"), [("0 bars", 1), ("1 bar", 1), ("5 bars", 5), ("5h", 5)])
def test_a_ready_made_label_repeats_the_latest_one_already_known(horizon, back):
    frame = walks()
    found, _, test = forecasts(
        frame, target={"column": "x", "kind": "as_is", "horizon": horizon}, features={"p": "price"}
    )
    np.testing.assert_array_equal(found["no_change"], frame["x"].to_numpy()[test - back])
    np.testing.assert_array_equal(found["seasonal"], frame["x"].to_numpy()[test - 24])
    assert "drift" not in found


def test_a_ready_made_label_that_is_a_level_must_also_beat_drift():
    found, _, _ = forecasts(walks(), "1 bar", "as_is")
    assert "drift" in found


@pytest.mark.parametrize(
    ("freq", "season", "rows"), [("MS", None, 12), ("ME", None, 12), ("D", None, 7), ("D", "10 bars", 10)]
)
def test_the_season_follows_from_the_frequency_unless_it_is_set(freq, season, rows):
    frame = walks(freq=freq)
    found, _, test = forecasts(frame, "1 bar", "future_value", season=season)
    np.testing.assert_array_equal(found["seasonal"], frame["price"].to_numpy()[test + 1 - rows])


def test_majority_gives_the_training_frequencies():
    frame = plain().assign(y=pd.Series(["a", "b", "b", "b"] * 50))
    majority = run(prepared_of(frame, split=SINGLE | {"shuffle": False})).model("majority")
    assert set(majority.predicted) == {1}
    np.testing.assert_allclose(majority.probabilities[0], [0.25, 0.75])


@pytest.mark.parametrize(("freq", "rows"), [("BME", 12), ("28D", 13), ("SMS", 24), ("W", 52), ("B", 5), ("QE", 4)])
def test_the_season_follows_the_calendar(freq, rows):
    frame = walks(freq=freq)
    found, _, test = forecasts(frame, "1 bar", "future_value")
    np.testing.assert_array_equal(found["seasonal"], frame["price"].to_numpy()[test + 1 - rows])


@pytest.mark.parametrize("freq", ["YS", "5D", "50D"])
def test_there_is_no_seasonal_baseline_where_no_row_lies_a_season_back(freq):
    assert "seasonal" not in forecasts(walks(freq=freq), "1 bar", "future_value")[0]


def test_level_baselines_are_turned_into_returns():
    frame = walks(rows=300)
    price = frame["price"].to_numpy()
    levels, train, test = forecasts(frame, "2 bars", "future_value")
    slope, intercept = np.polyfit(price[train], price[np.array(train) + 2], 1)
    np.testing.assert_allclose(levels["mean_reversion"], intercept + slope * price[test])
    returns = forecasts(frame, "2 bars")[0]
    for name, level in (("smoothing",) * 2, ("mean_reversion",) * 2, ("seasonal_level", "seasonal")):
        np.testing.assert_allclose(returns[name], levels[level] / price[test] - 1, atol=1e-12)


def test_the_direction_of_noise_gets_its_true_probability():
    price = np.random.default_rng(0).normal(100, 5, 3000)
    results = run(prepared_of(walks(rows=3000).assign(price=price), kind="direction", split=SINGLE))
    for name in ("smoothing", "mean_reversion"):
        misses = results.model(name).probabilities[:, 1] - norm.sf(price[results.tested.row], 100, 5)
        assert abs(misses).mean() < 0.03


def test_classes_in_time_get_the_training_transition_frequencies():
    turns = np.random.default_rng(0).random(400) < 0.3
    sky = pd.Series(np.array(["dry", "fog", "wet"])[turns.cumsum() % 3])
    prepared = prepared_of(walks(rows=400).assign(price=sky), kind="as_is", split=SINGLE)
    results, train = run(prepared), rows_in(prepared.plan, Role.TRAIN)
    expected = pd.crosstab(sky.shift()[train], sky[train], normalize="index").loc[sky.shift()[results.tested.row]]
    np.testing.assert_allclose(results.model("no_change").probabilities, expected)


def test_dated_cases_get_a_recent_average_of_the_outcomes_already_known():
    draws = np.random.default_rng(0)
    day = np.sort(draws.integers(0, 300, 3000))
    frame = pd.DataFrame({"time": pd.Timestamp("2020") + pd.to_timedelta(day, "D"), "x": draws.normal(size=3000)})
    outcome = day / 30 + draws.normal(size=3000)
    found, _, test = forecasts(frame.assign(price=outcome), "10d", "as_is")
    assert list(found) == ["train_mean", "recent_mean"]
    assert abs(found["recent_mean"] - (day[test] - 10) / 30).mean() < 0.3
    changed = forecasts(frame.assign(price=np.where(day > 270, 99, outcome)), "10d", "as_is")[0]
    np.testing.assert_array_equal(changed["recent_mean"] == found["recent_mean"], day[test] <= 280)


def test_a_model_that_must_be_beaten_is_a_baseline():
    frame = plain()
    models = [{"kind": "ridge"}, {"kind": "column", "column": "today", "must_beat": True}]
    frame = frame.assign(today=2 * frame["a"] - frame["b"])
    evaluation = evaluation_of(run(prepared_of(frame, models=models)))
    assert evaluation.scores.best_baseline == "column" and evaluation.scores.ranked == ["ridge"]
    assert evaluation.verdict.verdict != "beats_baseline"


def test_a_model_may_keep_the_name_of_a_newer_baseline():
    results = run(prepared_of(walks(), models=[{"kind": "column", "column": "x", "name": "smoothing"}]))
    assert not results.model("smoothing").is_baseline and results.model("smoothing_baseline").is_baseline


def test_a_column_for_its_own_rows_date_is_moved_back_and_turned_into_the_label():
    models = [{"kind": "column", "column": "price", "predicts": "own_row"}]
    for kind in ("future_value", "future_return", "direction"):
        results = run(prepared_of(walks(), "2 bars", kind, models=models))
        np.testing.assert_allclose(results.model("column").predicted, results.tested.actual)


@pytest.mark.parametrize("case", ["season-four-week-periods", "season-last-business-day"])
def test_a_copy_of_last_year_is_the_seasonal_baseline(shared, case):
    results = run(prepare(load_study(shared / "cases" / case / "study.toml")))
    np.testing.assert_allclose(results.model("seasonal").predicted, results.model("copy_of_last_year").predicted)


@pytest.mark.parametrize("name", ["study", "as_level"])
def test_no_model_wins_on_independent_sales(shared, name):
    prepared = prepare(load_study(shared / "cases" / "white-noise-sales-beat-baseline" / f"{name}.toml"))
    assert evaluation_of(run(prepared)).verdict.verdict != "beats_baseline"

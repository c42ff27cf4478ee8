import numpy as np
import pandas as pd
import pytest

from engine.splits.plan import Role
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

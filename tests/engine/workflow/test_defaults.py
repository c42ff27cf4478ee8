import numpy as np
import pytest

from engine.core.findings import UserError
from engine.features.build import build_labelled
from engine.features.sets import READY_SETS, usual_length
from engine.models.build import specs_for
from engine.splits.planner import make_plan
from engine.study.data import DataSettings
from engine.workflow.defaults import default_study, retargeted
from tests.building import plain, table_of, walks


def study_of(frame):
    table = table_of(frame)
    return default_study(DataSettings(path="a.csv", time="time" if "time" in frame else None), table), table


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["Open", "Close", "Adj Close", "Volume"], "Adj Close"),
        (["volume_usd", "price_usd"], "price_usd"),
        (["<OPEN>", "<CLOSE>"], "<CLOSE>"),
        (["next_close", "prev_close", "close_time", "closePrice"], "closePrice"),
        (["Abertura", "Último"], "Último"),
        (["前收盘", "收盘价"], "收盘价"),
        (["Eröffnung", "Schlusskurs"], "Schlusskurs"),
    ],
)
def test_the_default_target_is_the_price(names, chosen):
    frame = walks()
    study, _ = study_of(frame[["time"]].assign(id=np.arange(200), **dict.fromkeys(names, frame["price"])))
    assert (study.target.column, study.target.kind, study.target.horizon) == (chosen, "future_return", "1 bar")


def test_a_series_that_goes_negative_is_predicted_as_a_value():
    study, _ = study_of(walks().drop(columns="price"))
    assert (study.target.column, study.target.kind) == ("x", "future_value")


def test_a_plain_table_predicts_its_outcome_from_all_but_identifiers():
    frame = plain().drop(columns="y").rename(columns={"kind": "class"})
    frame.insert(0, "name", [f"row {number}" for number in frame.index])
    frame.insert(0, "n", frame.index + 1)
    frame.insert(0, "customer_id", frame.index * 7 % 211)
    study, _ = study_of(frame)
    assert (study.target.column, list(study.features), study.models[0].kind) == ("class", ["a", "b"], "logistic")
    assert study_of(frame.assign(**{"class": frame.index % 3}))[0].target.task == "classification"
    assert study_of(frame.assign(a=frame["a"].where(frame.index % 2 == 0)))[0].imputes


def test_a_table_in_which_nothing_varies_is_refused():
    with pytest.raises(UserError, match="no column whose values vary"):
        study_of(walks()[["time"]].assign(note="a"))


def test_every_edit_of_the_target_leaves_a_study_that_runs():
    frame = walks(2, 300)
    study, table = study_of(frame.assign(side=np.where(frame["x"] > 0, "buy", "sell"), flag=frame.index % 2))
    study = study.changed({"metric": "rmse"})
    edits = [
        {"kind": "direction"}, {"column": "x"}, {"kind": "future_value"}, {"column": "side", "horizon": "0 bars"},
        {"column": "price"}, {"kind": "as_is"}, {"horizon": "3h"}, {"column": "flag", "horizon": "1 bar"},
        {"task": "regression"},
    ]  # fmt: skip
    for edit in edits:
        study = study.changed(retargeted(study, table, edit))
        labelled = build_labelled(table, study)
        assert all(getattr(study.target, field) == value for field, value in edit.items())
        assert any(study.target.column in formula for formula in study.features.values())
        assert len(make_plan(labelled, study).scored_folds) == 5
        assert len(specs_for(study, labelled)) == len(study.models) > 1
    assert study.metric == "skill"


def test_the_users_own_features_and_models_survive_a_new_target():
    study, table = study_of(plain())
    study = study.changed(retargeted(study, table, {"column": "kind"}))
    study = study.changed({"features": {"a": "a", "y": "y", "ab": "a * b"}, "models": [{"kind": "tree"}]})
    study = study.changed(retargeted(study, table, {"column": "y"}))
    assert (list(study.features), [model.kind for model in study.models]) == (["a", "ab"], ["tree"])


@pytest.mark.parametrize(("freq", "length"), [("h", "6h"), ("D", "6d"), ("B", "6 bars"), ("MS", "6 bars")])
def test_builders_count_in_bars_on_a_trading_calendar(freq, length):
    assert usual_length(table_of(walks(freq=freq)), 6) == length


def test_ready_sets_build_and_are_offered_only_where_they_fit():
    frame = walks(rows=600, freq="B").rename(columns={"price": "Close"})
    without_bars, table = study_of(frame)
    assert [ready.title for ready in READY_SETS if not ready.formulas(without_bars.target, table)] == ["OHLC ratios"]
    study, table = study_of(frame.assign(Open=frame["Close"], High=frame["Close"] + 1, Low=frame["Close"] - 1))
    for ready in READY_SETS:
        features = ready.formulas(study.target, table)
        assert features
        assert build_labelled(table, study.changed({"features": features})).usable.sum() >= 175

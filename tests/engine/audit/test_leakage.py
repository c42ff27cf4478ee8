from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from engine.features.build import build_labelled
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study
from engine.study.toml import load_study
from engine.workflow.pipeline import evaluate, prepare
from tests import leaks
from tests.building import table_of, walks
from tests.leaks import SCENARIOS, answer_of, prepared_scenario
from tests.targets import audit_of, leaks_in, prepared_for, with_columns


def scenario(make, seed=0, **options):
    return prepared_scenario(*make(np.random.default_rng(seed), **options))


def changed(prepared, changes, table=None):
    study = prepared.study.changed(changes)
    labelled = build_labelled(table or prepared.table, study)
    return PreparedStudy(study, labelled, make_plan(labelled, study))


def questions(findings):
    return [finding for finding in findings if finding.code == "unconfirmed_feature"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_scenario_gets_its_answer_whatever_the_holdout_holds(name):
    expected, make = SCENARIOS[name]
    prepared = scenario(make)
    found = audit_of(prepared)
    assert answer_of(found) in (("leak", "question") if expected == "either" else (expected,))
    frame, visible = prepared.table.frame, prepared.visible
    reversed_rows = np.arange(len(frame))
    reversed_rows[~visible] = reversed_rows[~visible][::-1]
    other = replace(prepared.table, frame=frame.iloc[reversed_rows].reset_index(drop=True))
    assert audit_of(replace(prepared, labelled=build_labelled(other, prepared.study))) == found


@pytest.mark.parametrize(
    ("make", "options", "columns"),
    [
        (leaks.weather_forecast, {}, ["forecast"]),
        (leaks.weather_forecast, {"as_model": True}, ["forecast"]),
        (leaks.afterwards, {}, ["z"]),
        (leaks.afterwards, {"dated": True}, ["z"]),
        (leaks.number_leak, {"form": "noisy sum"}, ["a", "z"]),
        (leaks.good_price_model, {}, list("abcd")),
    ],
)
def test_a_question_names_its_columns_and_each_answer_settles_it(make, options, columns):
    prepared = scenario(make, **options)
    evaluation = evaluate(prepared)
    (question,) = questions(evaluation.results.findings)
    assert evaluation.verdict.verdict == "unconfirmed"
    assert question.column in columns
    assert all(repr(column) in question.message for column in columns)
    yes, *noes = question.fixes
    assert sorted(yes.changes["audit.known_in_advance"]) == columns
    assert evaluate(changed(prepared, yes.changes)).verdict.verdict == "beats_baseline"
    assert noes
    for no in noes:
        if (after := changed(prepared, no.changes)).study.features and after.study.models:
            assert answer_of(audit_of(after)) == "clean"


def test_a_declared_column_excuses_no_other():
    frame, settings = leaks.spread_leak(np.random.default_rng(0))
    assert answer_of(audit_of(prepared_scenario(frame, settings | {"audit": {"known_in_advance": ["c"]}}))) == "leak"


def test_a_leak_in_two_features_names_both_and_no_other():
    (leak,) = leaks_in(scenario(leaks.spread_leak))
    assert leak.fixes[0].changes == {"features.a": None, "features.b": None}


@pytest.mark.parametrize(("lag", "leaky"), [(0, True), (12, True), (23, False), (24, False)])
def test_a_days_close_may_be_read_once_the_day_is_over(lag, leaky):
    prepared = scenario(leaks.period_leak, every="h", period="D", how="last")
    found = leaks_in(changed(prepared, {"features": {"gap": f"lag(slow, {lag}) / price"}}))
    assert bool(found) == leaky
    for finding in found:
        assert "the last value of 'price' over a period of about 24 rows" in finding.message
        assert not leaks_in(changed(prepared, finding.fixes[1].changes))


def test_a_period_needs_no_calendar_and_a_lagged_source_proves_nothing():
    frame, _ = leaks.period_leak(np.random.default_rng(0), "h")
    sessions = (frame.index + 7) // 24
    closes = frame["price"].groupby(sessions).last()
    columns = {
        "own": 3 - 2 * sessions.map(closes),
        "honest": sessions.map(closes.shift()),
        "old": frame["price"].shift(24),
    }
    table = with_columns(table_of(frame), **columns | {"z": columns["old"], "high": frame["price"].cummax()})
    assert [finding.column for finding in leaks_in(prepared_for(table, features=["own", "honest", "high"]))] == ["own"]


def test_a_months_rate_of_the_outcome_leaks_into_dated_cases():
    frame, settings = leaks.afterwards(np.random.default_rng(0), dated=True)
    frame["z"] = (frame["y"] == "yes").groupby(frame["time"].dt.to_period("M")).transform("mean")
    assert [finding.column for finding in leaks_in(prepared_scenario(frame, settings))] == ["z"]


def test_a_long_label_is_clean_at_its_true_horizon():
    for form in ("barrier", "tercile", "best gain", "volatility"):
        frame, settings = leaks.long_label(np.random.default_rng(0), form)
        settings["target"]["horizon"] = "20 bars"
        assert answer_of(audit_of(prepared_scenario(frame, settings))) == "clean"


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "diabetes"])
def test_ordinary_strong_predictors_are_not_asked_about(name):
    table = table_of(getattr(datasets, f"load_{name}")(as_frame=True).frame)
    task = None if name == "diabetes" else "classification"
    assert answer_of(audit_of(prepared_for(table, "target", task=task, features=list(table.frame)[:-1]))) == "clean"


def test_one_leak_is_found_among_many_chance_flags():
    random = np.random.default_rng(0)
    frame = pd.DataFrame((random.random((300, 500)) < 0.08) * 1).add_prefix("c")
    left = random.random(300) < 0.25
    table = table_of(
        frame.assign(c7=frame["c7"] * 0 + (left & (random.random(300) < 0.6)), y=np.where(left, "yes", "no"))
    )
    assert [found.column for found in questions(audit_of(prepared_for(table, "y", features=list(frame))))] == ["c7"]


def test_the_daily_close_on_hourly_rows_is_leaky(shared):
    study = load_study(shared / "cases/daily-close-on-hourly-rows/study.toml")
    assert evaluate(prepare(study)).verdict.verdict == "leaky"


def test_the_longer_horizon_is_a_study_with_no_leak():
    prepared = scenario(leaks.long_label, form="return", with_price=False)
    (question,) = questions(audit_of(prepared))
    yes, no = (changed(prepared, fix.changes) for fix in question.fixes)
    assert no.study.target.horizon == "20 bars"
    assert answer_of(audit_of(yes)) == answer_of(audit_of(no)) == "clean"


@pytest.mark.parametrize(
    ("columns", "target", "features", "answer"),
    [
        ({"up": "y > 0"}, ("up", "as_is", "5 bars"), {"f": "lag(up, 2)"}, "leak"),
        ({"up": "y > 0"}, ("up", "as_is", "5 bars"), {"f": "lag(up, 5)"}, "clean"),
        ({"up": "y > 0"}, ("up", "as_is", "1 bar"), {"f": "x"}, "leak"),
        ({"z": "2 * y + 1"}, ("price", "future_return", "5 bars"), {"f": "z"}, "leak"),
        ({"move": "pct_change(price)"}, ("move", "future_value", "1 bar"), {"f": "move", "g": "price"}, "clean"),
    ],
)
def test_calculated_columns_are_traced_to_the_files(tmp_path, columns, target, features, answer):
    frame = walks(rows=700).drop(columns="symbol")
    frame.assign(y=frame["price"].shift(-5) / frame["price"] - 1).to_csv(tmp_path / "data.csv", index=False)
    settings = {
        "data": {"path": str(tmp_path / "data.csv"), "time": "time"},
        "target": dict(zip(("column", "kind", "horizon"), target, strict=True)),
    }
    study = Study.of(settings | {"columns": columns, "features": features, "models": [{"kind": "ridge"}]})
    assert answer_of(audit_of(prepare(study))) == answer


@pytest.mark.parametrize(("delay", "answer"), [({"delay": "0d"}, "leak"), ({"delay": "16h"}, "leak"), ({}, "clean")])
def test_a_joined_daily_close_leaks_if_it_comes_before_the_day_ends(tmp_path, delay, answer):
    frame = walks(rows=1000).drop(columns="symbol")
    frame.to_csv(tmp_path / "hours.csv", index=False)
    frame.resample("D", on="time")["price"].last().rename("daily").to_csv(tmp_path / "days.csv")
    join = {"path": str(tmp_path / "days.csv"), "time": "time", "columns": ["daily"], **delay}
    settings = {
        "data": {"path": str(tmp_path / "hours.csv"), "time": "time", "joins": [join]},
        "target": {"column": "price", "kind": "future_return", "horizon": "1 bar"},
    }
    study = Study.of(settings | {"features": {"gap": "daily / price"}, "models": [{"kind": "ridge"}]})
    assert answer_of(audit_of(prepare(study))) == answer


def test_a_regimes_true_predictor_is_not_held_to_the_standard_of_a_price():
    for seed in range(4):
        assert answer_of(audit_of(scenario(leaks.regime, seed))) == "clean"

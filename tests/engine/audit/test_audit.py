from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from engine.audit.horizon import horizon_advice
from engine.audit.intervals import interval_findings, overlaps_by_fold
from engine.core.findings import Fix
from engine.splits.plan import Role
from engine.study.fixes import rebased
from engine.workflow.pipeline import evaluate
from tests.building import plain, rows_in, table_of, walks
from tests.leaks import planted_leaks, with_honest_signal
from tests.targets import audit_of, codes, leaks_in, prepared_for, study_for, with_columns

TABLE = table_of(walks(2, 900))
SPLITS = [
    {"strategy": "walk_forward", "folds": 3},
    {"strategy": "kfold", "folds": 3},
    {"strategy": "combinatorial", "groups": 4, "test_groups": 2},
    {"strategy": "blocks", "blocks": 3, "train": "70%"},
]


@given(st.integers(0, 99), st.sampled_from(SPLITS), st.sampled_from(["1 bar", "3h"]), st.booleans(), st.booleans())
def test_the_interval_check_equals_a_check_of_every_pair(seed, split, horizon, purge, own_clock):
    table = table_of(walks(2, 70).sample(frac=0.9, random_state=seed))
    split = split | {"purge": purge, "min_train_rows": 2, "clock": "per_symbol" if own_clock else "shared"}
    prepared = prepared_for(table, "price", "future_return", horizon, ["x"], split=split)
    start, end, symbol = table.time, prepared.labelled.label_end, table.symbol_of_row
    touch = (start[:, None] <= end) & (end[:, None] >= start) & ((symbol[:, None] == symbol) | (not own_clock))
    expected = [
        touch[rows_in(prepared.plan, Role.TRAIN, fold)][:, rows_in(prepared.plan, Role.TEST, fold)].any(axis=1).sum()
        for fold in range(prepared.plan.folds)
    ]
    found = overlaps_by_fold(prepared)
    assert (found >= expected).all()
    assert found.any() == any(expected) == (not purge)


def test_a_plan_that_forgot_to_purge_is_caught():
    honest, unpurged = (
        prepared_for(TABLE, "price", "future_return", "5h", ["x"], split=SPLITS[0] | {"purge": purge})
        for purge in (True, False)
    )
    assert not list(interval_findings(honest))
    (finding,) = interval_findings(replace(honest, plan=replace(unpurged.plan, findings=())))
    assert (finding.code, finding.severity, finding.evidence.y) == ("unpurged_split", "leak", (10, 10, 10))
    (named,) = [found for found in evaluate(unpurged).results.findings if found.severity == "leak"]
    assert named.evidence == finding.evidence


@pytest.mark.parametrize("form", ["the later price", "logged", "the later return", "the later change", "up or not"])
@pytest.mark.parametrize("bars", [3, 48])
def test_a_short_horizon_is_shown_and_the_right_one_proposed(form, bars):
    table = with_columns(TABLE, y=planted_leaks(TABLE, "price", bars)[form])
    prepared = prepared_for(table, "y", "as_is", "1 bar", ["x"])
    (finding,) = leaks_in(prepared)
    (advice,) = horizon_advice(table, prepared.study, prepared.plan.visible(len(table)))
    assert finding.code == "short_horizon"
    assert finding.fixes[0].changes == advice.fixes[0].changes == {"target.horizon": f"{bars} bars"}
    assert not leaks_in(prepared_for(table, "y", "as_is", f"{bars}h", ["x"]))


def test_an_overlapping_label_with_no_source_is_asked_about():
    frame = walks(2, 900)
    table = table_of(frame.assign(y=planted_leaks(TABLE, "price", 10)["the later return"]).drop(columns="price"))
    (finding,) = audit_of(prepared_for(table, "y", "as_is", "1 bar", ["x"]))
    assert (finding.code, finding.fixes[1].changes) == ("unconfirmed_feature", {"target.horizon": "10 bars"})


def test_a_lag_of_a_same_time_label_does_not_prove_a_short_horizon():
    frame = walks(rows=500).rename(columns={"price": "sales"})
    table = table_of(frame.assign(sales_lag7=frame["sales"].shift(7), other=frame["sales"].shift(2)))
    assert not leaks_in(prepared_for(table, "sales", "as_is", "0 bars", ["sales_lag7", "other"]))


def test_repeated_rows_leak_until_they_are_used_once():
    frame = plain(300)
    table = table_of(pd.concat([frame, frame[:60]]))
    (finding,) = leaks_in(prepared_for(table, "y", features=["a", "b"], split={"group": False}))
    assert (finding.code, finding.fixes[0].changes) == ("repeated_rows", {"preparation.drop_repeats": True})
    mended = prepared_for(table, "y", features=["a", "b"], preparation={"drop_repeats": True})
    assert mended.labelled.usable.sum() == 300
    assert not leaks_in(mended)


def test_repeats_are_found_in_a_large_table_and_in_a_pasted_stretch_of_time():
    frame = plain(30_000)
    assert codes(leaks_in(prepared_for(table_of(pd.concat([frame, frame[:3000]])), "kind", features=["a", "b"]))) == [
        "repeated_rows"
    ]
    frame = walks(rows=1000)
    frame.loc[600:800, ["price", "x"]] = frame.loc[:200, ["price", "x"]].to_numpy()
    assert codes(leaks_in(prepared_for(table_of(frame), features=["x"]))) == ["repeated_rows"]


@pytest.mark.parametrize(("rows", "columns", "levels"), [(300, 2, 3), (2000, 6, 4), (2000, 12, 2), (1000, 3, 30)])
def test_chance_repeats_in_a_discrete_table_are_no_leak(rows, columns, levels):
    random = np.random.default_rng(0)
    alike = random.normal(size=(rows, 1)) + 0.3 * random.normal(size=(rows, columns + 1))
    frame = pd.DataFrame(np.round(alike * levels / 5)).add_prefix("c")
    assert frame.duplicated().mean() > 0.02
    assert not leaks_in(prepared_for(table_of(frame), "c0", features=list(frame)[1:]))


def test_iris_is_clean():
    table = table_of(load_iris(as_frame=True).frame)
    assert not audit_of(prepared_for(table, "target", task="classification", features=list(table.frame)[:4]))


def test_high_skill_on_prices_is_asked_about_but_not_in_a_plain_table():
    found = audit_of(prepared_for(table_of(with_honest_signal(0.22, 0, rows=600)), features=["price", "signal"]))
    (finding,) = found
    assert (finding.code, finding.severity, finding.column) == ("unconfirmed_feature", "warning", "signal")
    assert not audit_of(prepared_for(table_of(plain()), "y", features=["a", "b"]))


def test_a_memorising_tree_overfits_until_it_is_made_simpler():
    prepared = prepared_for(TABLE, features=["x"], models=[{"kind": "ridge"}, {"kind": "tree"}])
    (finding,) = audit_of(prepared)
    assert (finding.code, finding.severity) == ("overfit", "warning")
    assert not audit_of(replace(prepared, study=prepared.study.changed(finding.fixes[0].changes)))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%Y-%m-%d 09:30", "%d %B %Y", "%b %Y", "%A, %B %d, %Y"])
def test_dates_in_a_plain_table_warn(spelling):
    table = table_of(plain().assign(day=pd.date_range("2020", periods=200).strftime(spelling)))
    (finding,) = audit_of(prepared_for(table, "y", features=["a"]))
    assert (finding.code, finding.severity, finding.fixes[0].changes["data.time"]) == ("time_ignored", "warning", "day")


def test_a_runs_fixes_can_be_applied_one_after_another():
    then = now = study_for(TABLE, models=[{"kind": kind} for kind in ("tree", "ridge", "knn")])
    for changes in (
        {"models.0": None},
        {"models.0": None},
        {"models.2.params": {"n_neighbors": 9}},
        {"audit.known_in_advance": ("x",)},
        {"audit.known_in_advance": ("price",)},
        {"preparation.delays": {"x": "1h"}},
        {"preparation.delays": {"price": "2h"}},
    ):
        now = now.changed(rebased(Fix("", changes), then, now))
    assert [(model.kind, model.params) for model in now.models] == [("ridge", {}), ("knn", {"n_neighbors": 9})]
    assert now.audit.known_in_advance == ("x", "price")
    assert now.preparation.delays == {"x": "1h", "price": "2h"}

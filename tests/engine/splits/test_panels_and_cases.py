from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from engine.audit.intervals import overlaps_by_fold
from engine.core.findings import UserError
from engine.core.lengths import DAY
from engine.scoring.evaluation import evaluation_of
from engine.splits.holdout import pinned
from engine.splits.plan import Role, Skip
from engine.splits.planner import holdout_plan, make_plan
from tests.building import prepared_of, rows_in, run, standardised, walks

POOLED = [{"kind": "ridge", "scope": "pooled"}]
SPLITS = [{}, {"strategy": "kfold", "folds": 3}, {"strategy": "single"}, {"strategy": "blocks", "blocks": 3}]
SPLITS.append({"strategy": "combinatorial", "groups": 4})


def assert_unseen_and_earlier(plan, groups, times):
    for fold in plan.scored_folds:
        train, test = (rows_in(plan, role, fold) for role in (Role.TRAIN, Role.TEST))
        assert not set(groups[train]) & set(groups[test])
        assert times[train].max() < times[test].min()


@pytest.mark.parametrize("split", SPLITS)
def test_unseen_symbols_are_tested_after_all_training(split):
    prepared = prepared_of(walks(6, 300), holdout="15%", split=split | {"group": "symbol"}, models=POOLED)
    table, plan = prepared.table, prepared.plan
    for each in (plan, holdout_plan(prepared.labelled, prepared.study, plan)):
        assert_unseen_and_earlier(each, table.symbol_of_row, table.time)
    assert not overlaps_by_fold(prepared).any()


def test_a_pooled_model_learns_nothing_from_the_symbols_it_is_tested_on():
    prepared = prepared_of(walks(6), split={"group": "symbol"}, models=POOLED)
    results = run(prepared)
    expected = []
    labelled, plan = prepared.labelled, prepared.plan
    for cell in np.flatnonzero(plan.skip == Skip.NONE):
        symbol, fold = divmod(cell, plan.folds)
        train, test = rows_in(plan, Role.TRAIN, fold), rows_in(plan, Role.TEST, fold, symbol)
        model = standardised(Ridge()).fit(labelled.features[train], labelled.labels[train])
        expected.extend(model.predict(labelled.features[test][labelled.usable[test]]))
    np.testing.assert_allclose(results.models[0].predicted, expected, atol=1e-12)
    assert set(labelled.table.symbol_of_row[results.tested.row]) == set(range(6))
    assert evaluation_of(results).verdict.verdict in ("no_evidence", "worse_than_baseline")
    assert not plan.findings


def test_unseen_symbols_need_pooled_models():
    with pytest.raises(UserError, match="unseen series") as caught:
        prepared_of(walks(6), split={"group": "symbol"})
    assert caught.value.fixes[0].changes == {"models.0.scope": "pooled"}


def test_a_pooled_model_runs_on_many_short_series():
    frame = walks(50, 12, "YS")
    prepared = prepared_of(frame, holdout="15%", models=POOLED)
    assert len(prepared.plan.scored_folds) == 5
    assert np.isfinite(run(prepared).models[0].predicted).all()
    with pytest.raises(UserError, match="min_train_rows") as caught:
        prepared_of(frame, holdout="15%", split={"min_train_rows": 10})
    assert caught.value.fixes[0].changes == {"models.0.scope": "pooled"}


@pytest.mark.parametrize("window", [120, 170, 400])
def test_the_first_default_fold_trains_after_the_warm_up(window):
    plan = prepared_of(walks(rows=1200), holdout="15%", features={"m": f"rolling_mean(x, '{window} bars')"}).plan
    assert len(plan.scored_folds) == 5
    assert plan.train_rows[0] >= (1020 - window) // 6 - 2


def cases(seed=0, rows=600, days=60, **tables):
    """Dates grow busier, and `y` is known five days later."""
    draws = np.random.default_rng(seed)
    time = pd.Timestamp("2020-01-01") + pd.to_timedelta((days * np.sqrt(draws.random(rows))).astype(int), "D")
    frame = pd.DataFrame({"time": time, "x": draws.normal(size=rows), "price": draws.normal(size=rows)})
    frame = frame.assign(**tables.pop("columns", {}))
    return prepared_of(frame, **{"horizon": "5d", "kind": "as_is", "holdout": "15%"} | tables)


@pytest.mark.parametrize("split", SPLITS)
@given(seed=st.integers(0, 999))
def test_dated_cases_are_split_by_date_and_purged_by_when_each_was_known(split, seed):
    prepared = cases(seed, split=split, horizon="1d")
    times = prepared.table.time
    known = times + np.random.default_rng(seed).geometric(0.3, len(times)) * DAY
    plan = make_plan(replace(prepared.labelled, label_end=known), prepared.study)
    sealed_from = times[plan.holdout_rows].min()
    assert list(plan.holdout_rows) == list(np.flatnonzero(times >= sealed_from))
    for fold in plan.scored_folds:
        train, test, purged = (rows_in(plan, role, fold) for role in (Role.TRAIN, Role.TEST, Role.PURGED))
        assert known[train + test].max() < sealed_from and not rows_in(plan, Role.EMBARGO)
        assert not ((times[train][:, None] <= known[test]) & (known[train][:, None] >= times[test])).any()
        if not split:
            assert (known[purged] >= min(times[test].min(), times[purged].max() + DAY)).all()


def test_shares_of_dated_cases_count_cases_whose_outcomes_are_known():
    prepared = cases(rows=3000, days=300, horizon="30d")
    times, plan = prepared.table.time, prepared.plan
    old_enough = times <= times[-1] - 30 * DAY
    assert (old_enough & ~prepared.visible).sum() / old_enough.sum() == pytest.approx(0.15, abs=0.01)
    assert np.ptp(plan.test_rows[:-1]) < 30
    again = cases(rows=3000, days=300, horizon="30d", holdout=pinned(prepared.study, prepared.labelled).holdout)
    assert rows_in(again.plan, Role.TEST) == rows_in(plan, Role.TEST)


def test_dated_cases_are_tested_on_unseen_customers_by_default():
    prepared = cases(columns={"customer_id": np.arange(600) % 90})
    for plan in (prepared.plan, holdout_plan(prepared.labelled, prepared.study, prepared.plan)):
        assert_unseen_and_earlier(plan, prepared.table.frame["customer_id"].to_numpy(), prepared.table.time)
    assert len(prepared.plan.scored_folds) == 5


def test_an_embargo_in_bars_is_refused_for_dated_cases():
    with pytest.raises(UserError, match="no bars"):
        cases(split={"embargo": "3 bars"})

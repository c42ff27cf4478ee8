from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from engine.audit.intervals import overlaps_by_fold
from engine.core.findings import UserError
from engine.splits.plan import Role
from engine.splits.planner import holdout_plan, make_plan
from tests.building import prepared_of, rows_in, run, walks

SPLITS = {
    "expanding": {"strategy": "walk_forward", "folds": 3},
    "rolling": {"strategy": "walk_forward", "train": "30h", "test": "11 bars", "step": "7h"},
    "blocks": {"strategy": "blocks", "blocks": 3, "train": "70%"},
    "single": {"strategy": "single", "train": "55%"},
    "kfold": {"strategy": "kfold", "folds": 4},
    "combinatorial": {"strategy": "combinatorial", "groups": 5},
    "periods": {
        "strategy": "periods",
        "train_on": "all_other",
        "periods": [{"name": "Middle", "start": "2020-01-02T10:00", "end": "2020-01-03T02:00"}],
    },
    "shuffled": {"strategy": "kfold", "shuffle": True},
    "random": {"strategy": "repeated_random", "repeats": 2, "train": "60%"},
}


@st.composite
def ragged_panels(draw):
    draws = np.random.default_rng(draw(st.integers(0, 10**6)))
    frame = walks(draw(st.integers(1, 4)), 120, seed=draws.integers(10**6))
    position = frame.groupby("symbol").cumcount()
    first, last = (
        np.repeat(draws.choice(ends, len(frame) // 120), 120) for ends in ([0, 0, 25, 70], [120, 120, 95, 72])
    )
    return frame[
        (position >= first) & (position < last) & (draws.random(len(frame)) >= draw(st.sampled_from([0, 0.2])))
    ]


def hours(first, last):
    start = pd.Timestamp("2020-01-01")
    return {"name": "Test", "start": start + pd.Timedelta(hours=first), "end": start + pd.Timedelta(hours=last)}


@pytest.mark.parametrize(("embargo", "after"), [(False, 15), ("2 bars", 17), ("2h", 17), (True, 18)])
def test_the_purge_and_embargo_around_one_test(embargo, after):
    split = {"strategy": "periods", "periods": [hours(8, 11)], "train_on": "all_other", "min_train_rows": 2}
    plan = prepared_of(walks(rows=20), "3 bars", "as_is", split=split | {"embargo": embargo}).plan
    assert rows_in(plan, Role.TRAIN) == [*range(5), *range(after, 20)]
    assert rows_in(plan, Role.PURGED) == [5, 6, 7, 12, 13, 14]


def test_each_of_two_tests_has_its_own_purge():
    split = {"strategy": "combinatorial", "groups": 12, "embargo": False, "min_train_rows": 2}
    plan = prepared_of(walks(rows=12), "1 bar", "as_is", split=split).plan
    fold = plan.fold_labels.index("Groups 3, 10")
    assert (rows_in(plan, Role.TEST, fold), rows_in(plan, Role.TRAIN, fold)) == ([2, 9], [0, 4, 5, 6, 7, 11])


def test_the_default_embargo_is_the_longest_look_back():
    features = {"a": "lag(x, '2 bars')", "b": "lag(lag(x, '4 bars'), '3h')"}
    plan = prepared_of(walks(), features=features, split={"strategy": "kfold", "folds": 2}).plan
    assert rows_in(plan, Role.EMBARGO, 0) == list(range(101, 108))


@pytest.mark.parametrize("symbols", [1, 8, 96])
def test_the_same_hours_are_purged_for_any_number_of_symbols(symbols):
    prepared = prepared_of(walks(symbols), "12h", split={"strategy": "single", "train": "50%"})
    purged = prepared.table.time[rows_in(prepared.plan, Role.PURGED)]
    assert sorted(purged) == sorted(np.repeat(prepared.table.clock[88:100], symbols))


def known_times(frame, horizon):
    """When each label is known, worked out apart from the engine. NaT where a symbol ends first."""
    if horizon.endswith("h"):
        return (frame["time"] + pd.Timedelta(horizon)).to_numpy()
    return frame.groupby("symbol")["time"].shift(-int(horizon.split()[0])).to_numpy()


@pytest.mark.parametrize("name", SPLITS)
@given(frame=ragged_panels(), horizon=st.sampled_from(["1 bar", "4 bars", "1h", "6h"]), own_clock=st.booleans())
def test_no_training_label_overlaps_a_test_or_the_holdout(name, frame, horizon, own_clock):
    split = SPLITS[name] | {"clock": "per_symbol" if own_clock else "shared", "min_train_rows": 2}
    try:
        prepared = prepared_of(frame, horizon, holdout="15%", split=split)
    except UserError:
        assume(False)
    plan, decided, known = prepared.plan, frame["time"].to_numpy(), known_times(frame, horizon)
    for symbol in range(len(plan.symbols)) if own_clock else [None]:
        held = rows_in(plan, Role.HOLDOUT, symbol=symbol)
        for fold in range(plan.folds):
            train, test = (rows_in(plan, role, fold, symbol) for role in (Role.TRAIN, Role.TEST))
            assert not set(decided[train]) & set(decided[test])
            assert not set(held) & {*train, *test}
            assert not (known[train + test][:, None] >= decided[held]).any()
            if not prepared.study.split.shuffles(timed=True):
                assert not ((decided[train][:, None] <= known[test]) & (known[train][:, None] >= decided[test])).any()


def with_random_ends(prepared, seed):
    """Most labels are known within hours, and a few only much later."""
    waits = np.random.default_rng(seed).choice([0, 1, 2, 5, 30], len(prepared.table), p=[0.2, 0.3, 0.3, 0.15, 0.05])
    labelled = replace(prepared.labelled, label_end=prepared.table.time + waits * 3_600_000_000)
    return replace(prepared, labelled=labelled, plan=make_plan(labelled, prepared.study))


@pytest.mark.parametrize("name", [name for name in SPLITS if name not in ("shuffled", "random")])
@given(frame=ragged_panels(), seed=st.integers(0, 99), separately=st.booleans())
def test_labels_that_end_in_any_order_are_purged_and_no_others(name, frame, seed, separately):
    split = SPLITS[name] | {"clock": "per_symbol" if separately else "shared", "min_train_rows": 2}
    try:
        prepared = with_random_ends(prepared_of(frame, holdout="15%", split=split), seed)
    except UserError:
        assume(False)
    plan, decided, known = prepared.plan, prepared.table.time, prepared.labelled.label_end
    assert not overlaps_by_fold(prepared).any()
    for symbol in range(len(plan.symbols)) if separately else [None]:
        sealed_from = decided[rows_in(plan, Role.HOLDOUT, symbol=symbol)].min(initial=2**62)
        for fold in range(plan.folds):
            train, test = (rows_in(plan, role, fold, symbol) for role in (Role.TRAIN, Role.TEST))
            assert not (known[train + test] >= sealed_from).any()
            assert not ((decided[train][:, None] <= known[test]) & (known[train][:, None] >= decided[test])).any()


def test_one_late_label_purges_only_its_own_row():
    prepared = prepared_of(walks(rows=100), split={"strategy": "single", "train": "50%"})
    ends = prepared.table.time.copy()
    ends[3] = ends[60]
    assert rows_in(make_plan(replace(prepared.labelled, label_end=ends), prepared.study), Role.PURGED) == [3]


@given(seed=st.integers(0, 99))
def test_the_independent_check_counts_what_a_plan_for_other_ends_misses(seed):
    prepared = prepared_of(walks(rows=90), split={"folds": 2, "min_train_rows": 2})
    stale = replace(with_random_ends(prepared, seed), plan=prepared.plan)
    decided, known = stale.table.time, stale.labelled.label_end
    expected = [
        (known[rows_in(stale.plan, Role.TRAIN, fold)] >= decided[rows_in(stale.plan, Role.TEST, fold)].min()).sum()
        for fold in range(2)
    ]
    assert overlaps_by_fold(stale).tolist() == expected


@given(frame=ragged_panels(), horizon=st.sampled_from(["3 bars", "5h"]))
def test_no_model_that_meets_the_holdout_trains_on_a_label_inside_it(frame, horizon):
    try:
        prepared = prepared_of(frame, horizon, holdout="20%", split={"folds": 2, "min_train_rows": 2})
        plan = holdout_plan(prepared.labelled, prepared.study, prepared.plan)
    except UserError:
        assume(False)
    held, known = prepared.plan.holdout_rows, known_times(frame, horizon)
    start = frame["time"].to_numpy()[held].min()
    assert all(rows_in(plan, Role.TEST, fold) == list(held) for fold in range(3))
    assert not (known[rows_in(plan, Role.TRAIN)] >= start).any()
    assert set(rows_in(plan, Role.TRAIN, 2)) >= set(np.flatnonzero(known < start))


@given(frame=ragged_panels(), cut=st.integers(60, 110), rolling=st.booleans())
def test_rewriting_later_data_changes_no_earlier_prediction(frame, cut, rolling):
    moment = pd.Timestamp("2020-01-01") + pd.Timedelta(hours=cut)
    rewritten = frame.copy()
    rewritten.loc[frame["time"] > moment, ["price", "x"]] *= 7
    tables = {
        "features": {"p": "price", "mean": "rolling_mean(x, '3 bars')", "rank": "rank_across_symbols(x)"},
        "split": SPLITS["rolling" if rolling else "expanding"] | {"min_train_rows": 8},
        "models": [{"kind": "ridge"}, {"kind": "knn", "scope": "pooled", "tune": {"n_neighbors": [1, 2]}}],
    }
    try:
        before, after = (run(prepared_of(data, "3h", "future_value", **tables)) for data in (frame, rewritten))
    except UserError:
        assume(False)
    earlier = before.tested.time <= moment.value // 1000
    for original, changed in zip(before.models, after.models, strict=True):
        np.testing.assert_allclose(original.predicted[earlier], changed.predicted[earlier], rtol=1e-9)


def test_a_pooled_model_never_learns_from_a_twins_future():
    one = walks(1, 600)
    twins = pd.concat([one, one[:-96].assign(symbol="TWIN")])
    models = [{"kind": "knn", "scope": "pooled", "params": {"n_neighbors": 1}}]
    results = run(prepared_of(twins, "24h", features={"x": "x"}, models=models))
    errors = results.models[0].predicted - results.tested.actual
    assert np.abs(errors).min() > 0
    assert errors.std() > results.tested.actual.std()

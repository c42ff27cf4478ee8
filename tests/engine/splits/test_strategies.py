import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection

from engine.core.findings import UserError
from engine.splits.describe import describe_plan
from engine.splits.plan import Role, Skip
from engine.splits.presets import PRESETS
from engine.study.toml import load_study
from engine.workflow.pipeline import prepare
from tests.building import plain, prepared_of, rows_in, walks

SAME_TIME = {"kind": "as_is", "horizon": "0 bars"}


def sizes(plan, role):
    return [len(rows_in(plan, role, fold)) for fold in range(plan.folds)]


def folds_of(plan):
    return [(rows_in(plan, Role.TRAIN, fold), rows_in(plan, Role.TEST, fold)) for fold in range(plan.folds)]


def as_lists(splits):
    return [(sorted(train), sorted(test)) for train, test in splits]


def test_blocks_end_in_the_holdout():
    plan = prepared_of(walks(rows=1493), **SAME_TIME, split={"strategy": "blocks"}).plan
    assert sizes(plan, Role.TRAIN) == [238] * 5
    assert sizes(plan, Role.TEST) == [60, 60, 60, 60, 0]
    assert len(plan.holdout_rows) == 63
    assert list(plan.scored_folds) == [0, 1, 2, 3]


def test_rolling_windows_on_the_macro_data(shared):
    plan = prepare(load_study(shared / "studies/macro_rolling.toml")).plan
    assert plan.folds == 99
    assert plan.fold_labels[-2:] == ("2018-12 to 2019-05", "2019-06 to 2019-11")


@pytest.mark.parametrize(
    ("rows", "train", "holdout", "expected"),
    [(4775, "75%", "none", (3581, 1194, 0)), (1000, "70%", "15%", (700, 150, 150))],
)
@pytest.mark.parametrize("timed", [True, False])
def test_single_split(rows, train, holdout, expected, timed):
    frame = walks(rows=rows) if timed else plain(rows)
    plan = prepared_of(frame, **SAME_TIME, holdout=holdout, split={"strategy": "single", "train": train}).plan
    assert (*sizes(plan, Role.TRAIN), *sizes(plan, Role.TEST), len(plan.holdout_rows)) == expected


def test_percentages_are_exact():
    assert int(100 * 0.29) == 28
    assert sizes(prepared_of(plain(100), split={"strategy": "single", "train": "29%"}).plan, Role.TRAIN) == [29]


def test_kfold_on_time_data_is_contiguous_with_scikit_learns_sizes():
    plan = prepared_of(walks(rows=4775), **SAME_TIME, split={"strategy": "kfold", "folds": 4}).plan
    assert sizes(plan, Role.TEST) == [1194, 1194, 1194, 1193]
    assert folds_of(plan) == as_lists(model_selection.KFold(4).split(range(4775)))
    assert list(plan.trains_on_later_rows) == [True, True, True, False]


def test_repeated_random_draws():
    plan = prepared_of(plain(32), split={"strategy": "repeated_random"}).plan
    assert (sizes(plan, Role.TRAIN), sizes(plan, Role.TEST)) == ([22] * 10, [10] * 10)
    assert len({tuple(test) for _, test in folds_of(plan)}) == 10


@pytest.mark.parametrize(
    ("column", "split", "splitter"),
    [
        ("y", {}, model_selection.RepeatedKFold(n_splits=5, n_repeats=5, random_state=3)),
        ("y", {"repeats": 1}, model_selection.KFold(5, shuffle=True, random_state=3)),
        ("y", {"shuffle": False}, model_selection.KFold(5)),
        ("y", {"repeats": 2}, model_selection.RepeatedKFold(n_splits=5, n_repeats=2, random_state=3)),
        ("kind", {"repeats": 1}, model_selection.StratifiedKFold(5, shuffle=True, random_state=3)),
        ("y", {"group": "team"}, model_selection.GroupKFold(5, shuffle=True, random_state=3)),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_plain_kfold_equals_scikit_learns(column, split, splitter):
    frame = plain(103).assign(team=np.arange(103) % 17)
    plan = prepared_of(
        frame, seed=3, target={"column": column, "kind": "as_is"}, split={"strategy": "kfold", **split}
    ).plan
    assert folds_of(plan) == as_lists(splitter.split(frame, frame["kind"], frame["team"]))


@pytest.mark.parametrize("horizon", [0, 1, 7])
def test_expanding_walk_forward_equals_time_series_split(horizon):
    plan = prepared_of(walks(rows=333), f"{horizon} bars", "as_is").plan
    assert folds_of(plan) == as_lists(model_selection.TimeSeriesSplit(5, gap=horizon).split(range(333)))


def test_rolling_walk_forward_equals_skfolios():
    from skfolio.model_selection import WalkForward

    split = {"strategy": "walk_forward", "train": "53 bars", "test": "10 bars"}
    plan = prepared_of(walks(rows=203), "3 bars", "as_is", split=split).plan
    assert folds_of(plan) == as_lists(WalkForward(test_size=10, train_size=50, purged_size=3).split(np.zeros((203, 1))))


def test_combinatorial_equals_skfolios():
    from skfolio.model_selection import CombinatorialPurgedCV

    plan = prepared_of(
        walks(rows=240), "3 bars", "as_is", split={"strategy": "combinatorial", "embargo": "2 bars"}
    ).plan
    oracle = CombinatorialPurgedCV(6, 2, purged_size=3, embargo_size=2)
    assert (plan.folds, plan.paths) == (15, 5) == (oracle.n_splits, oracle.n_test_paths)
    assert folds_of(plan) == as_lists(
        (train, np.concatenate(tests)) for train, tests in oracle.split(np.zeros((240, 1)))
    )


def test_bars_ignore_weekends():
    split = {"strategy": "walk_forward", "min_train": "80 bars", "test": "10 bars"}
    assert sizes(prepared_of(walks(rows=100, freq="B"), split=split).plan, Role.TEST) == [10, 10]


@pytest.mark.parametrize("freq", ["MS", "ME"])
def test_calendar_lengths_equal_bars_on_monthly_data(freq):
    in_bars, in_months = (
        prepared_of(walks(rows=78, freq=freq), split={"strategy": "walk_forward", "train": train, "test": test}).plan
        for train, test in (("36 bars", "6 bars"), ("3y", "6mo"))
    )
    assert in_bars.folds == 7
    assert folds_of(in_months) == folds_of(in_bars)


def test_a_step_shorter_than_the_test_overlaps_and_ends_on_the_latest_row():
    plan = prepared_of(walks(rows=100), split={"strategy": "walk_forward", "test": "20h", "step": "15 bars"}).plan
    assert [(test[0], test[-1]) for _, test in folds_of(plan)] == [(50, 69), (65, 84), (80, 99)]


@pytest.mark.parametrize(("train_on", "later"), [("before", False), ("all_other", True)])
def test_periods_include_their_whole_last_day(train_on, later):
    periods = [{"name": "Storm", "start": "2020-01-04", "end": "2020-01-05"}]
    plan = prepared_of(walks(), split={"strategy": "periods", "periods": periods, "train_on": train_on}).plan
    assert rows_in(plan, Role.TEST) == list(range(72, 120))
    assert (plan.fold_labels, bool(plan.trains_on_later_rows[0])) == (("Storm",), later)


def test_no_date_lies_on_both_sides():
    prepared = prepared_of(walks(3, 10, "D"), **SAME_TIME, split={"strategy": "kfold", "folds": 3, "min_train_rows": 2})
    for train, test in folds_of(prepared.plan):
        assert not set(prepared.table.time[train]) & set(prepared.table.time[test])
        assert len(train) + len(test) == 30


@pytest.mark.parametrize("clock", ["shared", "per_symbol"])
def test_ragged_symbols_take_part_where_they_can_and_change_no_other(clock):
    whole = walks(5, 300)
    position = whole.groupby("symbol").cumcount()
    cut = {"S02": position < 190, "S03": position >= 140, "S04": position >= 10}
    ragged = whole[~np.any([(whole["symbol"] == name) & gone for name, gone in cut.items()], axis=0)]
    split = {"strategy": "walk_forward", "folds": 5, "clock": clock}
    plan, alone = (prepared_of(frame, split=split).plan for frame in (ragged, whole[:600]))
    for role in Role:
        assert rows_in(plan, role, symbol=1) == rows_in(alone, role, symbol=1)
    skips = plan.skip.reshape(5, 5)
    assert (skips[2:4] == Skip.NONE).any(axis=1).all()
    assert (skips[4] != Skip.NONE).all()
    assert "S04" in {finding.symbol for finding in plan.findings}


def test_thin_symbols_can_be_dropped_whole():
    frame = walks(2, 300).drop(range(300, 390))
    skipping, dropping = (
        prepared_of(frame, split={"thin_symbols": choice}).plan for choice in ("skip_fold", "drop_symbol")
    )
    assert list(skipping.skip[5:]) == [Skip.FEW_TRAIN_ROWS] * 2 + [Skip.NONE] * 3
    assert dropping.skip[5:].all()
    assert not dropping.skip[:5].any()
    assert "9 usable training rows, fewer than 20" in skipping.skip_reason(6)


@pytest.mark.parametrize("level", [1e-8, 1.0, 1e8])
def test_a_constant_target_is_skipped_whatever_its_unit(level):
    frame = walks(2, 300)
    frame.loc[300:420, "price"] = 1.0
    plan = prepared_of(frame.assign(price=frame["price"] * level), kind="future_value").plan
    assert list(plan.skip) == [Skip.NONE] * 5 + [Skip.CONSTANT_TARGET] * 2 + [Skip.NONE] * 3
    assert [finding.symbol for finding in plan.findings if finding.code == "constant_target"] == ["S01"]


@pytest.mark.parametrize(
    ("split", "holdout", "words"),
    [
        ({"strategy": "walk_forward", "train": "300 bars", "test": "6 bars"}, "none", "300 bars.*6 bars.*200 bars"),
        ({"strategy": "single", "train": "90%"}, "15%", "180 of the 170 bars"),
        ({"strategy": "kfold", "folds": 500}, "none", "200 bars.*500 parts"),
        ({"strategy": "blocks", "blocks": 20}, "none", "7 usable training rows.*20"),
        ({"strategy": "combinatorial", "groups": 40, "test_groups": 20}, "none", "limit is 10,000"),
        (
            {"strategy": "periods", "periods": [{"name": "A", "start": "1999-01-01", "end": "1999-02-01"}]},
            "none",
            "2020-01-01",
        ),
        ({}, "1y", "200 bars"),
        ({}, {"start": "2030-01-01"}, "after the last row .2020-01-09"),
        ({"folds": 3, "min_train_rows": 199}, "none", "199 bars .`split.min_train_rows"),
    ],
)
def test_settings_that_leave_no_fold_quote_the_numbers(split, holdout, words):
    with pytest.raises(UserError, match=words):
        prepared_of(walks(), split=split, holdout=holdout)


@pytest.mark.parametrize(
    ("split", "code"),
    [
        ({"strategy": "kfold", "shuffle": True}, "shuffled_time"),
        ({"strategy": "repeated_random"}, "shuffled_time"),
        ({"purge": False}, "unpurged_split"),
    ],
)
def test_leaky_splits_are_marked_and_their_fix_mends_them(split, code):
    prepared = prepared_of(walks(), split=split)
    (leak,) = (finding for finding in prepared.plan.findings if finding.severity == "leak")
    assert leak.code == code
    mended = prepared_of(walks(), split=prepared.study.changed(leak.fixes[0].changes).split)
    assert all(finding.severity != "leak" for finding in mended.plan.findings)


def test_the_per_symbol_clock_refuses_what_mixes_symbols():
    split = {"strategy": "blocks", "clock": "per_symbol"}
    for tables in ({"models": [{"kind": "ridge", "scope": "pooled"}]}, {"features": {"r": "rank_across_symbols(x)"}}):
        with pytest.raises(UserError, match="on the same dates"):
            prepared_of(walks(2, 300), split=split, **tables)
    early = pd.concat([walks(1, 300), walks(1, 900).assign(symbol="LONG")])
    assert "test_in_other_holdout" in {finding.code for finding in prepared_of(early, split=split).plan.findings}


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: preset.title)
def test_presets_give_a_plan_and_a_sentence(preset):
    frame = walks(2, 700, "W", start="2005-01-01")
    start = prepared_of(frame)
    study = start.study.changed(preset.changes(start.study, start.table))
    plan = prepared_of(frame, split=study.split, holdout=study.holdout).plan
    assert bool(len(plan.holdout_rows)) == (preset.holdout != "none")
    assert f"{2 * len(plan.scored_folds)} fits" in describe_plan(study, plan)

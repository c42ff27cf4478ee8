import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn import datasets

from engine.core.findings import UserError
from engine.data.identifiers import repeating_identifiers
from engine.ledger.history import variants_of
from engine.scoring.evaluation import evaluation_of
from engine.splits.dependence import dependence_of
from engine.splits.holdout import holdout_rows, pinned
from engine.splits.plan import Role
from engine.splits.planner import holdout_plan
from engine.study.toml import study_from_text, study_text
from tests.benchmarks.scenarios import OWN
from tests.building import plain, prepared_of, rows_in, run, table_of

KNN = [{"kind": "knn"}]
STRATEGIES = [{}, {"shuffle": False}, {"strategy": "single"}, {"strategy": "single", "shuffle": False}]
STRATEGIES.append({"strategy": "repeated_random"})


def visits(seed=0, subjects=100, each=8, column="patient", noise=0.2):
    """Each subject has readings of its own and a coin flip. The rows are shuffled."""
    draws = np.random.default_rng(seed)
    who = draws.permutation(np.repeat(np.arange(subjects), each))
    readings = draws.normal(size=(subjects, 5))[who] + draws.normal(0, noise, (len(who), 5))
    frame = pd.DataFrame(readings, columns=list("abcde")).assign(y=draws.choice(["ill", "well"], subjects)[who])
    return frame.assign(**{column: who}) if column else frame


def drifting(seed=0, carry=1.0):
    return pd.DataFrame(
        lfilter([1], [1, -carry], np.random.default_rng(seed).normal(size=(4, 500))).T, columns=[*"abcy"]
    )


def near_copies(seed=0):
    draws = np.random.default_rng(seed)
    rows = draws.permutation(np.r_[np.arange(400), np.repeat(np.arange(80), 3)])
    frame = pd.DataFrame(draws.normal(size=(400, 4))[rows] + draws.normal(0, 0.01, (640, 4)), columns=list("abcd"))
    return frame.assign(y=draws.normal(size=400)[rows])


def prepared_on(frame, holdout="15%", **tables):
    features = {name: name for name in "abcde" if name in frame}
    return prepared_of(frame, holdout=holdout, **{"features": features, "models": KNN} | tables)


def assert_apart(plan, groups):
    held = set(groups[plan.holdout_rows])
    for fold in range(plan.folds):
        train, test = (set(groups[rows_in(plan, role, fold)]) for role in (Role.TRAIN, Role.TEST))
        assert train and test and not train & test and not held & (train | test)


@pytest.mark.parametrize("split", STRATEGIES)
@pytest.mark.parametrize("column", ["customer_id", "k"])
def test_a_repeating_identifier_groups_every_strategy_and_the_holdout(split, column):
    frame = visits(column=column)
    plan = prepared_on(frame, split=split).plan
    assert_apart(plan, frame[column].to_numpy())
    assert len(plan.holdout_rows) == 120
    assert [(each.code, each.column) for each in plan.findings] == [("shared_group", column)]


def test_identifiers_are_told_from_categories_and_measurements():
    draws = np.random.default_rng(0)
    who = np.repeat(np.arange(120), 5)
    frame = pd.DataFrame(dict.fromkeys(("customer_age", "num_customer", "category_id", "CustomerNo"), who))
    frame["account"], frame["who"] = who // 2, [f"x{each}" for each in draws.permutation(who)]
    frame["shop"], frame["order_id"] = [f"shop {each % 12}" for each in who], np.arange(600)
    assert repeating_identifiers(table_of(frame)) == ["account", "CustomerNo", "who"]


def test_a_whole_number_that_the_label_follows_is_no_identifier():
    draws = np.random.default_rng(0)
    frame = plain(600).assign(dose=np.repeat(np.arange(60), 10))
    frame = frame.assign(y=frame["dose"] + draws.normal(size=600)).sample(frac=1, random_state=0)
    prepared = prepared_on(frame)
    assert dependence_of(prepared.study, prepared.table).kind == "none"


def test_rows_without_an_identifier_are_each_their_own_subject():
    frame = visits().astype({"patient": float})
    frame.loc[frame["patient"] < 40, "patient"] = np.nan
    held = prepared_on(frame).plan.holdout_rows
    assert 0.05 < frame["patient"].iloc[held].isna().sum() / 320 < 0.25


def test_the_same_subjects_can_be_predicted_again():
    prepared = prepared_on(visits(), split={"group": False})
    assert evaluation_of(run(prepared)).verdict.verdict == "beats_baseline"
    (finding,) = prepared.plan.findings
    assert (finding.code, finding.severity) == ("shared_group", "info") and "same values of patient" in finding.message
    assert study_from_text(study_text(prepared.study)).split.group is False


@pytest.mark.parametrize("group", [None, "patient"])
def test_grouping_after_a_run_keeps_the_holdout_and_leaks_nothing(group):
    frame = visits(each=4)
    first = prepared_on(frame, split={"group": False})
    holdout = pinned(first.study, first.labelled).holdout
    later, groups = prepared_on(frame, holdout, split={"group": group}), frame["patient"].to_numpy()
    assert list(later.plan.holdout_rows) == list(first.plan.holdout_rows)
    assert_apart(later.plan, groups)
    final = holdout_plan(later.labelled, later.study, later.plan)
    assert not set(groups[rows_in(final, Role.TRAIN)]) & set(groups[later.plan.holdout_rows])
    redrawn = prepared_on(frame, later.study.changed(later.plan.findings[0].fixes[0].changes).holdout)
    assert len(redrawn.plan.holdout_rows) == 60 and not rows_in(redrawn.plan, Role.PURGED)


def test_a_pinned_holdout_that_touches_every_group_offers_to_be_drawn_again():
    frame = visits(subjects=20, each=40)
    first = prepared_on(frame, split={"group": False})
    with pytest.raises(UserError, match="each patient together") as caught:
        prepared_on(frame, pinned(first.study, first.labelled).holdout)
    assert caught.value.fixes[0].label == "Draw the holdout again"


def scenario(name):
    names = {"pulse": "a", "fever": "b", "age": "customer_age", "height": "level"}
    return lambda seed: OWN[name].make(np.random.default_rng(seed)).rename(columns=names).reset_index(drop=True)


KINDS = {
    "named": (visits, "group"),
    "unnamed": (lambda seed: visits(seed, column="k"), "group"),
    "no column": (lambda seed: visits(seed, column=None), "similarity"),
    "copies": (near_copies, "similarity"),
    "walks": (drifting, "position"),
    "autoregressive": (lambda seed: drifting(seed, 0.9), "position"),
    "loosely alike": (lambda seed: visits(seed, column=None, noise=0.6), "neighbourhood"),
    "fixed traits": (scenario("unnamed_visits"), "traits"),
    "in turn": (scenario("walks_in_turn"), "position"),
    "mixed": (scenario("mixed_log"), "position"),
}


@pytest.mark.parametrize("name", KINDS)
def test_dependent_rows_do_not_win_on_noise(name):
    make, kind = KINDS[name]
    for seed in range(3):
        prepared = prepared_on(make(seed))
        assert dependence_of(prepared.study, prepared.table).kind == kind
        assert evaluation_of(run(prepared)).verdict.verdict != "beats_baseline"


@pytest.mark.parametrize("name", KINDS)
def test_sealed_labels_decide_nothing(name):
    frame = KINDS[name][0](0)
    first = prepared_on(frame)
    frame.loc[first.plan.holdout_rows, "y"] = frame["y"].to_numpy()[: len(first.plan.holdout_rows)]
    second = prepared_on(frame).plan
    assert all(rows_in(second, role) == rows_in(first.plan, role) for role in Role)


@pytest.mark.parametrize("name", KINDS)
def test_a_pinned_holdout_keeps_its_rows_whatever_changes(name):
    frame = KINDS[name][0](0)
    first = prepared_on(frame[:-50])
    study, held = pinned(first.study, first.labelled), ~first.visible
    assert rows_in(prepared_on(frame[:-50], study.holdout).plan, Role.TEST) == rows_in(first.plan, Role.TEST)
    grown = table_of(frame.assign(extra=np.sqrt(np.arange(len(frame)))))
    for group in (None, False):
        assert (holdout_rows(study.changed({"split.group": group}), grown)[:-50] == held).all()


def test_rows_in_time_order_are_cut_into_stretches_and_the_last_are_held_out():
    plan = prepared_on(drifting()).plan
    assert list(plan.holdout_rows) == list(range(425, 500))
    assert rows_in(plan, Role.TEST, 1) == list(range(85, 170))
    assert [finding.code for finding in plan.findings] == ["ordered_rows"]


@pytest.mark.parametrize("column", ["y", "a"])
def test_a_table_that_is_merely_sorted_is_shuffled(column):
    prepared = prepared_on(plain(400).sort_values(column))
    assert prepared.plan.method == "Shuffled 5-fold, repeated 5 times"


def test_a_table_that_is_sorted_by_its_class_and_then_by_a_feature_is_shuffled():
    frame = plain(300).drop(columns="y").rename(columns={"kind": "y"}).sort_values(["y", "b"])
    assert prepared_on(frame).plan.method == "Shuffled 5-fold, repeated 5 times"


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_ordinary_tables_are_taken_for_independent_rows(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})
    assert dependence_of(prepared_on(plain()).study, table_of(frame)).kind == "none"


def test_small_tables_repeat_their_folds_unless_the_study_says_how_often():
    usual, once = (prepared_on(plain(300), split=split) for split in ({}, {"repeats": 1}))
    assert (usual.plan.folds, once.plan.folds, prepared_on(plain(12_000)).plan.folds) == (25, 5, 5)
    assert variants_of(once.study) == variants_of(usual.study)
    assert study_from_text(study_text(once.study)).split.repeats == 1


@pytest.mark.parametrize("seed", range(8))
def test_whole_numbers_that_drift_are_no_identifier(seed):
    prepared = prepared_on((3 * drifting(seed, carry=0.98)).round())
    assert dependence_of(prepared.study, prepared.table).kind == "position"


@pytest.mark.parametrize(
    ("frame", "kind"), [(drifting(), "position"), (near_copies(), "similarity"), (plain(), "group")]
)
def test_an_identifier_that_ties_no_outcomes_hides_no_other_dependence(frame, kind):
    prepared = prepared_on(frame.assign(customer_id=np.random.default_rng(1).integers(0, 150, len(frame))))
    assert dependence_of(prepared.study, prepared.table).kind == kind


def test_of_two_identifiers_the_one_whose_rows_share_outcomes_is_the_group():
    prepared = prepared_on(visits(column="pt_id").assign(doctor_id=np.random.default_rng(1).integers(0, 200, 800)))
    assert dependence_of(prepared.study, prepared.table).column == "pt_id"


@pytest.mark.parametrize("counter", [np.arange(500), pd.date_range("2020", periods=500).astype(str)])
def test_shuffled_rows_are_put_in_the_order_of_their_counter_or_date(counter):
    frame = drifting().assign(seq=counter).sample(frac=1, random_state=0)
    first = prepared_on(frame)
    assert sorted(frame.index[first.plan.holdout_rows]) == list(range(425, 500))
    assert sorted(frame.index[rows_in(first.plan, Role.TEST, 1)]) == list(range(85, 170))
    assert first.plan.holdout_method == "the last by seq"
    later = prepared_on(frame.sort_values("a"), pinned(first.study, first.labelled).holdout)
    assert sorted(frame.sort_values("a").index[later.plan.holdout_rows]) == list(range(425, 500))


@pytest.mark.parametrize("folds", [10, 50])
def test_ordered_rows_win_only_if_predictions_change_with_the_outcome(folds):
    def verdict(frame):
        return evaluation_of(run(prepared_on(frame, split={"strategy": "kfold", "folds": folds}))).verdict

    together = drifting() + 0.3 * np.arange(500)[:, None]
    chance = verdict(together)
    assert chance.verdict == "no_evidence" and chance.models["knn"].skill > 0.8 and "drift" in chance.headline
    real = drifting(carry=0.9)
    assert verdict(real.assign(y=real["y"] + 2 * real["a"])).verdict == "beats_baseline"


def test_a_holdout_pinned_row_by_row_stays_when_rows_turn_out_loosely_alike():
    frame = visits(column=None, noise=0.6)
    first = prepared_on(frame, split={"group": False})
    later = prepared_on(frame, pinned(first.study, first.labelled).holdout).plan
    assert list(later.holdout_rows) == list(first.plan.holdout_rows) and not rows_in(later, Role.PURGED)
    assert [(each.severity, each.fixes[0].label) for each in later.findings] == [("warning", "Draw the holdout again")]


@pytest.mark.parametrize("shape", ["line", "interaction", "chessboard", "sorted batches"])
def test_real_effects_are_not_taken_for_subjects_or_series(shape):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame(draws.uniform(-2, 2, (600, 2 if shape == "chessboard" else 5))).rename(
        columns="abcde".__getitem__
    )
    a, b = frame["a"], frame["b"]
    frame["y"] = {"interaction": a * b, "chessboard": (a // 1 + b // 1) % 2 * 4}.get(shape, a) + draws.normal(
        0, 0.7, 600
    )
    if shape == "sorted batches":
        frame = frame.iloc[np.lexsort((frame["y"], frame.index // 150))]
    assert dependence_of(prepared_on(plain()).study, table_of(frame)).kind == "none"


def test_pinning_the_holdout_does_not_change_what_is_found_in_borderline_tables():
    study, kinds = prepared_on(plain()).study, set()
    for seed in range(12):
        table = table_of(visits(seed, subjects=40, each=4, column=None, noise=0.5))
        found = dependence_of(study, table)
        again = dependence_of(study.changed({f"holdout.{key}": value for key, value in found.holdout.pins}), table)
        assert again.kind == found.kind and (again.holdout.held == found.holdout.held).all()
        kinds.add(found.kind)
    assert len(kinds) > 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "effect",
    [
        lambda a, b: (a * b > 0.3) * 2.0,
        lambda a, b: np.sin(4 * a),
        lambda a, b: (np.floor(a) + np.floor(b)) % 2,
    ],
    ids=["interaction", "wave", "chequers"],
)
@pytest.mark.parametrize("correlation", [0, 1.5])
def test_a_fine_real_pattern_is_not_taken_for_subjects(effect, correlation, seed):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, 800))
    frame = pd.DataFrame({"a": a, "b": b + correlation * a, "y": effect(a, b) + noise})
    study = study_from_text('data.path = "unused.csv"\ntarget.column = "y"\n')
    assert dependence_of(study, table_of(frame)).kind == "none"

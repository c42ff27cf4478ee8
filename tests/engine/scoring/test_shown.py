"""What stands side by side agrees, and what could puzzle is explained only where it occurs."""

import numpy as np
import pytest

from engine.results.notes import in_brief
from engine.results.question import asked
from engine.scoring import verdict_details
from engine.scoring.examples import telling_series
from engine.scoring.leaderboard import leaderboard_notes, shown_leaderboard
from engine.scoring.model_verdict import ModelVerdict
from engine.scoring.verdict_words import puzzles
from engine.splits.describe import describe_skips
from engine.study.titles import model_title, model_words, without_keys
from tests.building import walks
from tests.engine.scoring.test_verdict import judged, signalled

MODELS = [{"kind": "ridge"}, {"kind": "tree", "params": {"max_depth": 12, "min_samples_leaf": 1}}]


@pytest.fixture
def evaluation():
    return judged(signalled(4), models=MODELS)


def test_every_skill_on_show_is_against_the_one_best_baseline():
    scores = judged(walks(rows=600), split={"strategy": "walk_forward", "folds": 20}).scores
    results, best = scores.results, scores.best_baseline
    squares = {name: (results.model(name).predicted - results.tested.actual) ** 2 for name in ("ridge", best)}
    own, other = (np.add.reduceat(each, results.tested.bounds[:-1]) for each in squares.values())
    np.testing.assert_allclose(scores.shown.by_fold("ridge", "skill"), 1 - own / other)
    assert scores.shown.skill("ridge") == scores.skill("ridge")
    assert (scores.by_fold(best, "skill") < 0).any(), "the verdict's own scores keep each fold's best baseline"
    assert "mape" not in scores.shown.metrics and "seasonal" not in scores.shown.names


def test_the_pairs_the_ties_and_the_p_values_agree_with_the_verdict(evaluation):
    verdict = evaluation.verdict
    assert [model.verdict for model in verdict.models.values()] == ["beats_baseline", "worse_than_baseline"]
    pairs = verdict_details.pairwise(evaluation).set_index(["model", "other"])
    board = shown_leaderboard(evaluation, "skill").set_index("model")
    for name, pair in (("ridge", ("ridge", verdict.baseline)), ("tree", (verdict.baseline, "tree"))):
        assert pairs.loc[pair, "differs"] and pairs.loc[pair, "p_value"] == board.loc[name, "p_value"] <= 0.05
    assert verdict_details.tied_by_verdict(evaluation) == ["ridge"]
    assert "Where a model is worse" in leaderboard_notes(evaluation, "skill")


@pytest.mark.parametrize(
    ("low", "high", "words"), [(-0.1, 0.1, ""), (-0.3, -0.1, "Ridge is probably worse"), (0.1, 0.2, "The interval of")]
)
def test_no_evidence_is_explained_only_where_its_interval_leaves_zero_out(low, high, words):
    said = puzzles([ModelVerdict("ridge", "no_evidence", (low + high) / 2, low, high, 0.5, p_worse=0.2)])
    assert said.startswith(words) and bool(said) == bool(words)


def test_skipped_series_get_one_note_and_those_never_scored_are_not_counted():
    frame = walks(6, 600)
    starts = frame["symbol"].map({"S03": 290, "S04": 290, "S05": 590}).fillna(0)
    results = judged(frame[frame.groupby("symbol").cumcount() >= starts]).results
    count = describe_skips(results.study, results.plan)
    assert count == "Of 6 symbols, 2 are skipped in some folds and 1 is never scored."
    (note,) = in_brief(results.plan.findings, results.study, results.plan)
    assert note.message.startswith(count) and "S03, S04 and S05" in note.message
    assert "for 5 symbols" in asked(results)


def test_the_series_that_are_charted_are_a_middling_one_the_best_and_the_worst(evaluation):
    skills = evaluation.scores.by_symbol("ridge", "skill")
    chosen = {why: skills[symbol] for why, symbol in telling_series(evaluation.scores, "ridge").items()}
    assert chosen == {"Typical": sorted(skills)[1], "Best": skills.max(), "Worst": skills.min()}


def test_keys_become_titles_and_own_names_stay():
    assert [model_title(name) for name in ("forest", "train_mean", "my_GBM")] == [
        "Random forest",
        "Training mean",
        "my_GBM",
    ]
    assert [model_words(name) for name in ("forest", "xgboost", "no_change", "Mine")] == [
        "random forest",
        "XGBoost",
        "‘no change’",
        "Mine",
    ]
    assert (
        without_keys("Set `data.decimal` (--decimal) or `split.min_train`.") == "Set “Decimal mark” or “First train”."
    )

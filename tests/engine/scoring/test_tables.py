import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

from engine.scoring import tables
from engine.scoring.evaluation import evaluation_of
from engine.scoring.gains import gains
from engine.scoring.leaderboard import leaderboard
from engine.scoring.periods import period_cards
from engine.scoring.scores import score
from engine.scoring.tuning import TuningChoices
from tests.building import plain, prepared_of, run, walks
from tests.estimators import MOODY, moody

FIVE_FOLDS = {"strategy": "kfold", "folds": 5}


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """S02 is listed late, and `moody` fails in the second fold of S00 and S01."""
    frame = walks(3, 300)
    frame = frame[(frame.symbol != "S02") | (frame.time >= frame.time[140])]
    rows = int(prepared_of(frame).plan.train_rows[1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOLDWISE_HOME", str(tmp_path_factory.mktemp("home")))
        return evaluation_of(run(prepared_of(frame, models=[{"kind": "ridge"}, moody("raise", rows)]), trusted={MOODY}))


def test_every_pivot_agrees_with_scikit_learn_and_pandas(troubled):
    results, scores = troubled.results, troubled.scores
    fits = tables.fit_table(scores, ["mae"]).set_index(["model", "symbol", "fold"])
    entries = results.tested.cell == 1 * 5 + 3
    expected = mean_absolute_error(results.tested.actual[entries], results.model("ridge").predicted[entries])
    assert fits.loc[("ridge", "S01", 4), "mae"] == pytest.approx(expected)
    wide = tables.symbol_fold_table(scores, "mae").set_index(["model", "symbol"]).sort_index()
    grouped = fits["mae"].groupby(["model", "symbol"])
    np.testing.assert_allclose(wide[["mean", "sd", "worst"]], grouped.agg(["mean", "std", "max"]))
    np.testing.assert_allclose(wide.filter(like="fold_"), fits["mae"].unstack().sort_index())
    one = tables.fold_table(scores, "mae", symbol=1).set_index("model")
    pd.testing.assert_frame_equal(
        one.sort_index().reset_index(drop=True), wide.xs("S01", level="symbol").reset_index(drop=True)
    )


def test_failed_and_skipped_fits_keep_their_reasons(troubled):
    results, scores = troubled.results, troubled.scores
    fits = tables.fit_table(scores, ["skill"]).set_index(["model", "symbol", "fold"])
    assert list(fits.loc[("moody", "S00", 2), ["status", "reason"]]) == ["failed", "no luck today"]
    assert list(fits.loc[("ridge", "S02", 1), ["status", "reason"]]) == ["skipped", "no usable test rows"]
    assert fits["skill"][fits["status"] != "ok"].isna().all()
    assert tables.trouble(results, results.model("moody"), np.array([1])) == ("failed", "Failed: no luck today.")
    assert tables.trouble(results, results.model("moody"), np.array([0, 1])) == (
        "",
        "Failed in 1 of 2 fits, first in S00 fold 2: no luck today.",
    )
    notes = tables.table_notes(scores, "mae")
    assert all(words in notes for words in ("leaves out 100 test rows", "2 fits failed", "below 1"))


def test_the_leaderboard_is_best_first_and_carries_the_verdict(troubled):
    board = leaderboard(troubled, "mae").set_index("model")
    assert board["mean"].is_monotonic_increasing
    judged = troubled.verdict.models["ridge"]
    assert list(board.loc["ridge", "skill":"verdict"]) == [
        judged.skill, judged.low, judged.high, judged.p_value, judged.verdict
    ]  # fmt: skip
    assert (board.loc[board["is_baseline"], "verdict"] == "").all()


def test_undefined_scores_are_counted_and_never_zero():
    frame = plain(100)
    frame.loc[7, "y"] = 0
    scores = score(run(prepared_of(frame, split=FIVE_FOLDS)))
    line = tables.fold_table(scores, "mape").set_index("model").loc["ridge"]
    folds = line.filter(like="fold_").astype(float)
    assert (line["undefined"], folds.isna().sum()) == (1, 1) and line["mean"] == pytest.approx(folds.mean())
    assert "2 scores are undefined" in tables.table_notes(scores, "mape")


def test_the_block_that_is_the_holdout_has_no_column():
    scores = score(run(prepared_of(walks(1, 500), split={"strategy": "blocks"}, holdout="15%")))
    table = tables.fold_table(scores, "skill")
    assert list(table.filter(like="fold_")) == ["fold_1", "fold_2", "fold_3", "fold_4"] and not table["skipped"].any()


@pytest.mark.parametrize(
    ("metric", "value", "baseline", "gain"),
    [("skill", 0.1, -1, 0.1), ("rmse", 3, 4, 0.25), ("accuracy", 0.6, 0.7, -0.1), ("roc_auc", 0.8, np.nan, 0.3)],
)
def test_a_gain_is_positive_where_the_model_is_better(metric, value, baseline, gain):
    assert gains(metric, np.array([value]), np.array([baseline])) == pytest.approx([gain])


def test_tuning_says_what_each_fit_chose_and_when_to_look_further():
    results = run(
        prepared_of(plain(), split=FIVE_FOLDS, models=[{"kind": "ridge", "tune": {"alpha": [1e4, 100.0, 1000.0]}}])
    )
    choices, losses = TuningChoices.of(results, "ridge"), results.model("ridge").tuning_loss
    assert list(choices.table()["chosen.alpha"]) == [100] * 5
    curve = choices.curve("alpha")
    assert (curve.values, list(curve.chosen)) == (["100", "1000", "10000"], [1, 0, 0])
    np.testing.assert_allclose(curve.excess, (losses / losses[:, [1]] - 1).mean(axis=0)[[1, 2, 0]])
    assert choices.in_words() == (
        "5 of 5 fits chose Penalty = 100. The choice is stable. Most chose the smallest Penalty on offer, so a better "
        "value may lie beyond it."
    )


def test_a_pooled_model_makes_one_choice_in_each_fold():
    model = {"kind": "tree", "scope": "pooled", "tune": {"max_depth": [1, "none"], "min_samples_leaf": [5, 50]}}
    choices = TuningChoices.of(run(prepared_of(walks(3), models=[model])), "tree")
    assert list(choices.table()["fold"]) == [1, 2, 3, 4, 5] and "symbol" not in choices.table()
    assert choices.curve("max_depth").values == ["1", "none"] and choices.curve("max_depth").chosen.sum() == 1


def test_each_stress_period_has_a_card_even_if_it_is_not_scored():
    periods = [
        {"name": "Too early", "start": "2020-01-06", "end": "2020-01-10"},
        {"name": "Spring", "start": "2020-04-01", "end": "2020-04-30"},
    ]
    scores = score(run(prepared_of(walks(1, 300, "D"), split={"strategy": "periods", "periods": periods})))
    early, spring = period_cards(scores, "rmse")
    assert early.sentence.startswith("Not scored: 4 usable training rows") and early.rows == 0
    assert (spring.name, spring.dates, spring.rows) == ("Spring", "2020-04-01 to 2020-04-30", 30)
    assert spring.scores[0][1:] == pytest.approx([scores.cells("ridge", metric)[1] for metric in ("skill", "rmse")])

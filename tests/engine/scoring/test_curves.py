import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, precision_score, recall_score, roc_auc_score, roc_curve

from engine.scoring import curves
from engine.scoring.scores import score
from tests.building import plain, prepared_of, run, walks


def rated(seed, rows, decimals=8, share=0.4):
    draws = np.random.default_rng(seed)
    members = np.r_[True, False, draws.random(rows - 2) < share]
    return members, np.round(1 / (1 + np.exp(-draws.normal(members * 1.0))), decimals)


@given(st.integers(0, 999), st.integers(2, 400), st.sampled_from([0, 1, 8]))
def test_roc_equals_scikit_learn_with_and_without_ties(seed, rows, decimals):
    members, probability = rated(seed, rows, decimals)
    found, (false_alarms, hits, _) = (
        curves.roc(members, probability),
        roc_curve(members, probability, drop_intermediate=False),
    )
    np.testing.assert_allclose([found.false_alarms, found.found], [false_alarms, hits], atol=1e-12)
    assert found.area == pytest.approx(roc_auc_score(members, probability))


def test_a_long_roc_is_thinned_without_changing_its_shape():
    members, probability = rated(0, 100_000, share=0.01)
    found = curves.roc(members, probability)
    assert len(found.found) <= curves.MOST_POINTS
    assert found.area == pytest.approx(roc_auc_score(members, probability))
    assert np.trapezoid(found.found, found.false_alarms) == pytest.approx(found.area, abs=1e-3)
    assert curves.roc(np.ones(5, dtype=bool), probability[:5]) is None


@given(st.integers(0, 999), st.integers(200, 900), st.sampled_from([0, 1, 8]))
def test_calibration_equals_scikit_learn(seed, rows, decimals):
    members, probability = rated(seed, rows, decimals)
    came, given_to_it = calibration_curve(members, probability, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(curves.calibration(members, probability), [given_to_it, came])


@pytest.mark.parametrize("kind", ["future_value", "direction"])
def test_the_running_gain_ends_at_the_skill(kind):
    frame = walks(3)
    frame["price"] *= np.repeat([1e-3, 1, 1e4], 200)
    results = run(prepared_of(frame, kind=kind))
    scores = score(results)
    gain = curves.running_gain(scores, "ridge", curves.chosen_cells(results))
    assert gain.gain[-1] == pytest.approx(scores.skill("ridge")) and gain.baseline == scores.best_baseline
    assert list(gain.time) == sorted(set(results.tested.time))
    one = curves.running_gain(scores, "ridge", curves.chosen_cells(results, 2, 1))
    assert one.gain[-1] == pytest.approx(scores.by_fold("ridge", "skill", symbol=2)[1])


def test_a_row_that_several_folds_test_is_drawn_once_at_their_mean():
    results = run(prepared_of(plain(40), split={"strategy": "repeated_random", "repeats": 6}))
    expected = pd.Series(results.model("ridge").predicted).groupby(results.tested.time).mean()
    found = curves.forecasts(results, "ridge", 0)
    assert list(found.time) == list(expected.index)
    np.testing.assert_allclose(found.residual, plain(40)["y"].to_numpy()[found.time - 1] - expected)


def test_no_line_joins_the_tests_of_separate_blocks():
    blocks = curves.forecasts(run(prepared_of(walks(1, 500), split={"strategy": "blocks"}, holdout="15%")), "ridge", 0)
    assert len(set(blocks.stretch)) == 4
    assert set(curves.forecasts(run(prepared_of(walks(1, 500))), "ridge", 0).stretch) == {0}


def test_confusion_is_put_in_words_with_the_right_names():
    frame = plain().assign(kind=lambda rows: np.select([rows.y > 1, rows.y < -1], ["high", "low"], "middle"))
    results = run(prepared_of(frame, target={"column": "kind", "kind": "as_is"}))
    actual, predicted = results.tested.actual, results.model("ridge").predicted
    lines = curves.confusion_in_words(confusion_matrix(actual, predicted), results.classes)
    pairs = zip(*(metric(actual, predicted, average=None) for metric in (precision_score, recall_score)), strict=True)
    for line, name, (precision, recall) in zip(lines, ("high", "low", "middle"), pairs, strict=True):
        assert line.startswith(f"When it said “{name}”, it was right {precision:.1%}") and f"found {recall:.1%}" in line
    by_class = curves.class_probabilities(results, "ridge", curves.chosen_cells(results), 8)
    assert np.mean([curves.roc(*rows).area for rows in by_class.values()]) == pytest.approx(
        roc_auc_score(actual, results.model("ridge").probabilities, multi_class="ovr")
    )
    assert curves.confusion_in_words(np.array([[5, 0], [2, 0]]), ("a", "b"))[1] == "It never said “b”."

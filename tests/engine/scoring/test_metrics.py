import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics

from engine.audit.optimism import undefined_skill
from engine.results.results import Status
from engine.scoring.metrics import compute_score
from engine.scoring.predictions import Actuals, Predictions
from engine.scoring.scores import score
from engine.study.toml import load_study
from engine.workflow.pipeline import prepare
from tests.building import prepared_of, run, walks

BOUNDS = np.array([0, 30, 30, 75, 100])
CELLS = {0: slice(0, 30), 2: slice(30, 75), 3: slice(75, 100)}


@given(seed=st.integers(0, 10**6), unit=st.sampled_from([1e-8, 1.0, 1e8]))
def test_regression_metrics_equal_scikit_learns(seed, unit):
    actual, predicted = (np.random.default_rng(seed).normal(size=(2, 100)).round(1) + 0.05) * unit
    predictions = Predictions(Actuals(actual, np.zeros(100), BOUNDS, 0), predicted, None)
    oracles = {
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "mape": metrics.mean_absolute_percentage_error,
        "r2": metrics.r2_score,
        "rank_correlation": lambda actual, predicted: spearmanr(actual, predicted).statistic,
        "hit_rate": lambda actual, predicted: np.mean((actual > 0) == (predicted > 0)),
    }
    for name, oracle in oracles.items():
        values = compute_score(name, predictions)
        assert np.isnan(values[1])
        for cell, rows in CELLS.items():
            assert values[cell] == pytest.approx(oracle(actual[rows], predicted[rows]), rel=1e-9, abs=1e-12 * unit**2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [2, 3])
def test_class_metrics_equal_scikit_learns(seed, classes):
    draws = np.random.default_rng(seed)
    actual = draws.integers(classes, size=100)
    chances = draws.integers(1, 5, (100, classes)) / 1.0
    chances /= chances.sum(axis=1, keepdims=True)
    predicted, average = chances.argmax(axis=1), "binary" if classes == 2 else "macro"
    predictions = Predictions(Actuals(actual * 1.0, np.zeros(100), BOUNDS, classes), predicted * 1.0, chances)
    for cell, rows in CELLS.items():
        labels = actual[rows], predicted[rows]
        rated = actual[rows], chances[rows, 1] if classes == 2 else chances[rows]
        expected = {
            "accuracy": metrics.accuracy_score(*labels),
            "balanced_accuracy": metrics.balanced_accuracy_score(*labels),
            "precision": metrics.precision_score(*labels, average=average),
            "recall": metrics.recall_score(*labels, average=average),
            "f1": metrics.f1_score(*labels, average=average),
            "precision:0": metrics.precision_score(*labels, average=None)[0],
            "recall:1": metrics.recall_score(*labels, average=None)[1],
            "mcc": metrics.matthews_corrcoef(*labels),
            "roc_auc": metrics.roc_auc_score(*rated, multi_class="ovr"),
            "log_loss": metrics.log_loss(*rated),
            "brier": metrics.brier_score_loss(*rated),
        }
        assert {name: compute_score(name, predictions)[cell] for name in expected} == pytest.approx(expected)


def test_mase_takes_its_scale_from_the_training_rows():
    frame = walks(rows=7).assign(price=[1, 2, 3, 4, 5, 6, 8], guess=[1, 2, 3, 4, 5, 6.5, 7.5])
    split = {"strategy": "single", "train": "5 bars", "min_train_rows": 2}
    results = run(prepared_of(frame, "0 bars", "as_is", split=split, models=[{"kind": "column", "column": "guess"}]))
    assert score(results).cells("column", "mase")[0] == pytest.approx(0.5)


def test_the_published_accuracies_for_apple(shared):
    study = load_study(shared / "studies/aapl_published.toml")
    scores = score(run(prepare(study)))
    assert scores.by_fold("tree", "accuracy") * 100 == pytest.approx([50.4188, 49.4137, 51.7588, 49.7904], abs=1e-4)
    assert scores.results.classes == ("Buy", "Sell")
    assert scores.confusion("tree").tolist() == [[1306, 1167], [1204, 1098]]
    single = score(run(prepare(study.changed({"split": {"strategy": "single", "train": "75%", "purge": False}}))))
    assert single.summary("tree", "accuracy").mean * 100 == pytest.approx(49.4137, abs=1e-4)


def test_skill_and_its_summary_can_be_recomputed_from_the_predictions():
    results = run(prepared_of(walks(rows=400), kind="future_value", features={"p": "price"}))
    scores = score(results)
    losses = pd.DataFrame({model.name: (model.predicted - results.tested.actual) ** 2 for model in results.models})
    by_fold = losses.groupby(results.tested.cell).mean()
    skills = 1 - by_fold["ridge"] / by_fold[scores.baselines].min(axis=1)
    assert scores.skill("ridge") == pytest.approx(1 - losses["ridge"].sum() / losses[scores.baselines].sum().min())
    summary = scores.summary("ridge", "skill")
    assert (summary.mean, summary.sd, summary.worst) == pytest.approx((skills.mean(), skills.std(ddof=1), skills.min()))


def test_a_symbols_unit_changes_no_combined_score():
    frame = walks(3, 300)
    rescaled = frame.assign(price=frame["price"] * np.repeat([1e-8, 1, 1e8], 300))
    usual, mixed = (
        score(run(prepared_of(data, kind="future_value", features={"p": "price"}))) for data in (frame, rescaled)
    )
    for metric in usual.metrics:
        np.testing.assert_allclose(mixed.by_fold("ridge", metric), usual.by_fold("ridge", metric), rtol=1e-6)
    assert usual.overall(usual.best_baseline, "rmse") == pytest.approx(1)


def test_a_symbol_that_stops_moving_has_no_score_instead_of_a_perfect_one():
    frame = walks(2, 300)
    frame.loc[540:, "price"] = 3.3
    scores = score(run(prepared_of(frame, kind="future_value", features={"p": "price"})))
    assert np.isnan([scores.cells("ridge", "skill")[-1], scores.cells("no_change", "r2")[-1]]).all()
    assert scores.summary("ridge", "skill").undefined == 1
    assert [finding.symbol for finding in undefined_skill(scores.results, scores)] == ["S01"]


def test_a_failed_fit_leaves_everyones_ranking_and_wide_failure_is_shown_apart():
    models = [
        {"kind": "ridge"},
        {"kind": "knn", "name": "once", "params": {"n_neighbors": 60}},
        {"kind": "knn", "name": "often", "params": {"n_neighbors": 160}},
    ]
    results = run(prepared_of(walks(rows=300), models=models))
    scores = score(results)
    assert list(results.model("once").status) == [Status.FAILED] + [Status.OK] * 4
    assert "n_neighbors" in results.reason(results.model("once"), 0)
    assert (scores.ranked, scores.apart) == (["ridge", "once"], ["often"])
    assert scores.summary("ridge", "mse").mean == pytest.approx(scores.cells("ridge", "mse")[1:].mean())
    assert np.isnan(scores.summary("often", "mse").mean)
    assert "50 test rows" in scores.left_out
    assert scores.order("mse")[-1] == "often"

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from engine.core.findings import Finding
from engine.results.results import Status
from engine.scoring import verdict_details as details
from engine.scoring.evaluation import evaluation_of
from engine.scoring.significance import cosine_estimate, holm, paired_estimate, share_interval
from tests.building import plain, prepared_of, run, walks
from tests.leaks import regime


def signalled(symbols=1, rows=600, strength=0.5, seed=0, only=None):
    """`x` tells part of the next return."""
    frame = walks(symbols, rows, seed=seed)
    ahead = frame.groupby("symbol")["price"].pct_change().shift(-1).fillna(0) / 0.01
    return frame.assign(x=frame["x"] + strength * ahead * (only is None or frame["symbol"] == only))


def judged(frame, **tables):
    return evaluation_of(run(prepared_of(frame, **tables)))


def cosine_p(series, horizon):
    ticks = len(series)
    waves = max(1, min(int(0.4 * ticks ** (2 / 3)), ticks // (2 * horizon)))
    basis = np.sqrt(2 / ticks) * np.cos(np.pi * np.outer(np.arange(1, waves + 1), np.arange(ticks) + 0.5) / ticks)
    return stats.t.sf(series.mean() / np.sqrt(np.mean((basis @ series) ** 2) / ticks), waves)


def losses(evaluation):
    results, tested = evaluation.results, evaluation.results.tested
    scale = evaluation.scores.scale[tested.cell]
    columns = {model.name: (model.predicted - tested.actual) ** 2 / scale for model in results.models}
    return pd.DataFrame(columns).assign(time=tested.time, row=tested.row, fold=tested.cell % results.plan.folds)


def test_nadeau_bengio_check_value():
    estimate = paired_estimate(np.array([0.02, 0.01, 0.03, -0.01, 0.02]), overlap=1 / 4)
    assert estimate.mean / estimate.error == pytest.approx(1.3761, abs=1e-4)
    assert 2 * estimate.p_above_zero() == pytest.approx(0.2408, abs=1e-4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_holm_matches_statsmodels_and_ignores_the_undefined(p_values):
    corrected = holm(np.array([np.nan, *p_values]))
    assert np.isnan(corrected[0])
    assert corrected[1:] == pytest.approx(multipletests(p_values, method="holm")[1])


def test_cosine_test_holds_its_level_on_overlapping_sums():
    draws = np.random.default_rng(0)
    series = [np.convolve(draws.normal(size=723), np.ones(24), "valid") for _ in range(2000)]
    assert np.mean([cosine_estimate(each, 24).p_above_zero() < 0.05 for each in series]) == pytest.approx(
        0.05, abs=0.015
    )


def test_the_interval_covers_the_true_skill():
    draws, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        signal, noise = draws.normal(size=(2, 200))
        baseline, model = paired_estimate((signal + noise) ** 2), paired_estimate(noise**2)
        below, above = share_interval(baseline.minus(model), baseline)
        covered += below <= 0.5 - (1 - model.mean / baseline.mean) <= above
    assert covered / 1000 == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize(
    ("horizon", "split"),
    [
        (1, {"strategy": "walk_forward", "folds": 3}),
        (5, {"strategy": "walk_forward", "test": "100 bars", "step": "40 bars"}),
        (5, {"strategy": "combinatorial", "groups": 4}),
    ],
)
def test_p_value_on_time_data_follows_the_definition(horizon, split):
    frame = signalled(3, strength=0.2).drop(index=range(1200, 1500))
    evaluation = judged(frame, horizon=f"{horizon} bars", split=split)
    by_time = losses(evaluation).dropna().groupby("row").mean().groupby("time").mean()
    expected = max(
        cosine_p((by_time[name] - by_time["ridge"]).to_numpy(), horizon) for name in evaluation.scores.baselines
    )
    assert evaluation.verdict.models["ridge"].p_value == pytest.approx(expected, rel=1e-6)


def test_plain_folds_allow_for_shared_training_rows():
    evaluation = judged(plain(200), split={"strategy": "kfold", "folds": 5, "repeats": 1})
    by_fold = losses(evaluation).groupby("fold").mean()
    gains = by_fold["train_mean"] - by_fold["ridge"]
    expected = stats.t.sf(gains.mean() / np.sqrt((1 / 5 + 1 / 4) * gains.var()), 4)
    assert evaluation.verdict.models["ridge"].p_value == pytest.approx(expected)


def test_a_plain_single_split_is_a_paired_t_test_on_at_least_30_rows():
    evaluation = judged(plain(100), split={"strategy": "single"})
    table = losses(evaluation)
    expected = stats.ttest_rel(table["train_mean"], table["ridge"], alternative="greater").pvalue
    assert evaluation.verdict.models["ridge"].p_value == pytest.approx(expected)
    assert judged(plain(96), split={"strategy": "single"}).verdict.verdict == "too_little_data"


def test_a_real_signal_wins_and_noise_does_not():
    verdict = judged(signalled()).verdict
    ridge = verdict.models["ridge"]
    assert (verdict.verdict, verdict.best) == ("beats_baseline", "ridge")
    assert 0 < ridge.low < ridge.skill < ridge.high < 1
    assert verdict.headline.startswith("Ridge beats ‘")

    verdict = judged(walks(rows=600), models=[{"kind": "ridge"}, {"kind": "knn", "params": {"n_neighbors": 1}}]).verdict
    assert [model.verdict for model in verdict.models.values()] == ["no_evidence", "worse_than_baseline"]
    assert verdict.headline.startswith("No model beats ‘no change’. An improvement under about")


def test_the_detectable_gain_is_found_four_times_in_five_when_it_is_planted():
    lags = {f"lag_{bars}": f"lag(x, {bars})" for bars in range(1, 6)}
    study = {"features": {"x": "x", **lags}}
    stated = np.median([judged(walks(rows=1500, seed=seed), **study).verdict.detectable for seed in range(15)])
    strength = np.sqrt(stated / (1 - stated))
    planted = [judged(signalled(rows=1500, strength=strength, seed=seed), **study) for seed in range(40)]
    assert 26 <= sum(each.verdict.verdict == "beats_baseline" for each in planted) <= 38


def test_the_signal_test_is_clark_west_against_every_baseline():
    evaluation = judged(signalled(strength=0.2), models=[{"kind": "knn"}])
    results = evaluation.results
    actual, forecast = results.tested.actual, results.model("knn").predicted
    others = [results.model(name).predicted for name in evaluation.scores.baselines]
    expected = max(cosine_p((forecast - other) * (actual - other), 1) for other in others)
    assert evaluation.verdict.models["knn"].signal_p == pytest.approx(expected)


def test_a_noisy_model_with_a_signal_does_not_win_and_is_told_what_to_try():
    verdict = judged(signalled(6, strength=0.3), models=[{"kind": "knn", "params": {"n_neighbors": 3}}]).verdict
    assert verdict.verdict == "worse_than_baseline" and verdict.models["knn"].signal_p < 0.01
    assert "There is a signal" in verdict.headline and "Try pooling" in verdict.headline


def test_a_model_that_only_repeats_a_baseline_does_not_win_by_a_luckier_estimate():
    for seed in (3, 9, 13, 15):
        frame, study = regime(np.random.default_rng(seed), switch=0.3, predictor=False)
        assert judged(frame, **study).verdict.verdict == "no_evidence"


def test_an_unconfirmed_input_holds_back_a_win_and_nothing_else():
    question = Finding("unconfirmed_feature", "warning", "Was it known?", column="x")
    won, lost = (replace(run(prepared_of(frame)), findings=(question,)) for frame in (signalled(), walks(rows=600)))
    assert evaluation_of(won).verdict.verdict == "unconfirmed" and "'x'" in evaluation_of(won).verdict.headline
    assert evaluation_of(lost).verdict.verdict == "no_evidence"


def test_a_model_that_loses_to_each_series_own_best_rule_does_not_win_the_panel():
    frame = walks(12, 900)
    flat = frame["symbol"] >= "S06"
    frame.loc[flat, "price"] = 100 + 5 * frame["x"]
    frame["guess"] = np.where(flat, 100 + 0.2 * (frame["price"] - 100), frame["price"] * (1 + 0.002 * frame["x"]))
    verdict = judged(frame, kind="future_value", models=[{"kind": "column", "column": "guess"}]).verdict
    assert verdict.verdict != "beats_baseline" and verdict.models["column"].p_value > 0.5


def test_a_win_that_rests_on_one_symbol_is_none():
    evaluation = judged(signalled(6, strength=1.0, only="S02"))
    [finding] = [each for each in evaluation.results.findings if each.code.startswith("dominant")]
    assert (evaluation.verdict.verdict, finding.code, finding.symbol) == ("no_evidence", "dominant_symbol", "S02")
    assert "rests on S02 alone" in evaluation.verdict.headline


def test_a_win_that_rests_on_a_few_rows_is_none():
    frame, special = plain(600).assign(b=0.0), np.arange(5, 600, 35)
    frame.loc[special, "b"] = np.resize([1.0, -1.0], len(special))
    frame["y"] = np.random.default_rng(1).normal(size=600) + 12 * frame["b"]
    evaluation = judged(frame, split={"strategy": "single", "train": "60%"})
    assert evaluation.verdict.models["ridge"].low > 0.5
    assert evaluation.verdict.verdict == "no_evidence" and evaluation.verdict.findings[0].code == "dominant_rows"


def test_one_slipped_value_that_hides_a_win_is_named():
    frame = signalled(rows=1500)
    frame.loc[1400, "price"] *= 10
    verdict = judged(frame).verdict
    assert verdict.verdict != "beats_baseline" and verdict.findings[0].code == "dominant_rows"
    assert "data row 1,400" in verdict.headline and "would win" in verdict.headline


def test_fewer_than_ten_horizons_is_too_little_data():
    verdict = judged(signalled(rows=300), horizon="30 bars").verdict
    assert verdict.verdict == "too_little_data"
    assert "needs 300" in verdict.headline


def test_a_forecast_equal_to_the_baseline_to_rounding_is_no_evidence():
    frame = walks(rows=400).assign(price=lambda frame: frame["price"] + 3 * np.arange(400))
    models = [{"kind": "column", "name": name, "column": name} for name in ("nearly", "same")]
    evaluation = judged(frame.assign(nearly=1e-13, same=0.0), models=models)
    pairs = details.pairwise(evaluation).set_index(["model", "other"])
    twins = pairs.loc[[pair for pair in pairs.index if set(pair) <= {"nearly", "same", "no_change"}]]
    assert len(twins) == 1 + 2 * (evaluation.verdict.baseline == "no_change")
    assert (twins[["p_value", "diebold_mariano"]] == 1).all(axis=None)


@pytest.mark.parametrize(("kind", "model"), [("direction", "logistic"), ("future_return", "ridge")])
def test_pooling_alone_is_no_skill_but_a_pooled_signal_is(kind, model):
    study = {"kind": kind, "models": [{"kind": model, "scope": "pooled"}]}
    rising = walks(40, 400).assign(price=lambda frame: frame["price"] * 1.002 ** (frame.index % 400))
    verdict = judged(rising, horizon="12 bars", **study).verdict
    assert verdict.models[model].low > 0
    assert verdict.verdict == "no_evidence"
    assert "simply predicting the average of all series could do as well" in verdict.headline
    assert judged(signalled(5), **study).verdict.verdict == "beats_baseline"


def test_a_leak_overrules_a_win_and_a_stopped_run_has_no_verdict():
    results = run(prepared_of(signalled()))
    verdict = evaluation_of(replace(results, findings=(Finding("future_feature", "leak", "x is the future."),))).verdict
    assert (verdict.verdict, verdict.models["ridge"].verdict) == ("leaky", "leaky")
    assert verdict.headline.endswith("x is the future.")
    results.models[0].status[0] = Status.PENDING
    assert evaluation_of(results).verdict is None


def test_a_model_that_always_fails_gets_no_win():
    results = run(prepared_of(signalled()))
    results.models[0].status[:] = Status.FAILED
    evaluation = evaluation_of(results)
    assert (evaluation.verdict.best, evaluation.verdict.verdict) == (None, "too_little_data")
    assert details.direction(evaluation).empty
    assert details.symbol_verdicts(evaluation.scores).empty


def test_many_variants_can_undo_a_narrow_win():
    results = run(prepared_of(signalled(strength=0.4)))
    for variants, words in ((1, "already allow"), (2, "still beats"), (10**6, "could be luck")):
        verdict = evaluation_of(replace(results, info=replace(results.info, variants=variants))).verdict
        assert words in verdict.variants_note
        assert ("could be luck" in verdict.headline) == (variants > 2)


def test_duplicate_models_tie_for_best_and_the_baselines_do_not():
    models = [{"kind": "ridge"}, {"kind": "ridge", "name": "twin"}]
    for frame in (signalled(strength=1), plain(300)):
        assert sorted(details.tied_for_best(judged(frame, models=models).scores)) == ["ridge", "twin"]


def test_only_the_symbol_with_a_signal_wins():
    evaluation = judged(signalled(6, strength=0.7, only="S02"))
    table = details.symbol_verdicts(evaluation.scores)
    assert table.loc[table["verdict"] == "beats_baseline", "symbol"].tolist() == ["S02"]


def test_direction_needs_more_than_always_calling_up():
    rising = walks(rows=600).assign(price=lambda frame: frame["price"] * 1.01 ** np.arange(600))
    [always_up] = details.direction(judged(rising)).itertuples()
    assert always_up.right > 0.75
    assert not always_up.better_than_chance
    assert details.direction(judged(signalled()))["better_than_chance"].all()

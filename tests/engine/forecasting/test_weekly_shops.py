"""Four years of weekly sales, of which the first two have no two seasons to look back on."""

import numpy as np
import pandas as pd
import pytest

from engine.run.runner import RunOptions
from engine.scoring.accuracy import horizon_table
from engine.workflow.advice import next_step
from engine.workflow.known_ahead import ticked, unticked_findings
from engine.workflow.pipeline import evaluate
from tests.quantities import opened, sales


def evaluated(lift):
    draws, week = np.random.default_rng(0), np.tile(np.arange(208), 20)
    promo = (draws.random(len(week)) < 0.15).astype(float)
    price = 1000 * (1 + 0.2 * np.sin(week * np.pi / 26)) * (1 + lift * promo) * draws.lognormal(0, 0.06, len(week))
    time = pd.Timestamp("2021-01-04") + pd.to_timedelta(7 * week, "D")
    frame = pd.DataFrame(
        {"symbol": np.repeat(list("ABCDEFGHIJKLMNOPQRST"), 208), "time": time, "price": price, "promo": promo}
    )
    first = opened(frame)
    study = first.study.changed(ticked(first.study, first.table, ["promo"], True))
    return evaluate(opened(frame, study), RunOptions(jobs=1))


@pytest.fixture(scope="module")
def without_lift():
    return evaluated(0.0)


def test_promotions_that_are_known_ahead_win_only_if_they_lift_sales(without_lift):
    assert evaluated(0.35).verdict.verdict == "beats_baseline"
    assert without_lift.verdict.verdict != "beats_baseline"


def test_skill_by_horizon_can_be_over_one_baseline(without_lift):
    scores = without_lift.scores
    best = scores.best_baseline
    assert horizon_table(scores, [best])["skill"].min() < 0
    assert horizon_table(scores, [best], best)["skill"].tolist() == [0] * 13


def test_a_leading_indicator_is_learned_before_there_are_two_seasons():
    frame = sales(20, 72, lift=0.3)
    frame["promo"] = frame.groupby("symbol")["promo"].shift(-1).fillna(0)
    first = opened(frame).study
    study = first.changed({"target.horizon": "1 bar", "features": first.features | {"promo": "promo"}})
    assert evaluate(opened(frame, study), RunOptions(jobs=1)).verdict.models["ridge"].skill > 0.2


def test_a_column_with_future_values_is_pointed_out_until_it_is_ticked():
    frame = sales(2, 60).assign(weather=np.random.default_rng(0).normal(size=120))
    assert not unticked_findings((whole := opened(frame)).study, whole.table)
    frame.loc[frame["time"] >= "2004-10", ["price", "weather"]] = np.nan
    prepared = opened(frame)
    [finding] = unticked_findings(prepared.study, prepared.table)
    assert next_step(evaluate(prepared, RunOptions(jobs=1)), False).sentence == finding.message
    study = prepared.study.changed(finding.fixes[0].changes)
    assert study.preparation.known_ahead == ("promo",) and not unticked_findings(study, prepared.table)


@pytest.mark.parametrize("months", [72, 84, 96, 108])
def test_every_default_fold_has_rows_at_the_longest_horizon(months):
    plan = opened(sales(6, months)).plan
    assert plan.folds == len(plan.scored_folds)

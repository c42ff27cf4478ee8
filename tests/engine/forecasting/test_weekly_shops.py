"""Four years of weekly sales, of which the first two have no two seasons to look back on."""

import numpy as np
import pandas as pd
import pytest

from engine.run.runner import RunOptions
from engine.scoring.accuracy import horizon_table
from engine.workflow.known_ahead import ticked
from engine.workflow.pipeline import evaluate
from tests.quantities import opened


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

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import UserError
from engine.features.build import build_labelled
from engine.features.sets import READY_SETS, ranked_across_symbols
from engine.splits.plan import Role
from engine.workflow.pipeline import evaluate
from engine.workflow.trading import record_backtest
from tests.building import prepared_of, rows_in, table_of, walks

BARRIER = {"column": "price", "kind": "barrier", "horizon": "8 bars", "take_profit": 0.02, "stop_loss": 0.01}


def test_a_relative_return_is_less_the_mean_and_known_when_the_last_return_is():
    frame = walks(4, 120).drop(index=[130, 131])
    labelled = prepared_of(frame, kind="relative_return", horizon="2 bars").labelled
    by_symbol = frame.groupby("symbol")
    returns, ends = by_symbol["price"].shift(-2) / frame["price"] - 1, by_symbol["time"].shift(-2)
    np.testing.assert_allclose(labelled.labels, returns - returns.groupby(frame["time"]).transform("mean"), atol=1e-15)
    latest = ends.groupby(frame["time"]).transform("max")[returns.notna()]
    assert (labelled.label_end[returns.notna()] == latest.to_numpy("M8[us]").astype(int)).all()
    with pytest.raises(UserError, match="several symbols"):
        prepared_of(walks(), kind="relative_return")


def test_volatility_is_the_root_mean_square_of_the_coming_log_returns():
    frame = walks(2, 150)
    squares = np.log(frame["price"]).groupby(frame["symbol"]).diff() ** 2
    expected = squares.groupby(frame["symbol"]).transform(lambda own: own.rolling(5).mean().shift(-5)) ** 0.5
    np.testing.assert_allclose(prepared_of(frame, kind="volatility", horizon="5h").labelled.labels, expected)


def test_a_barrier_is_labelled_and_purged_by_each_rows_own_end():
    frame = walks(rows=300)
    prepared, prices = prepared_of(frame, target=BARRIER, models=[{"kind": "logistic"}]), frame["price"].to_numpy()
    labelled, times = prepared.labelled, prepared.table.time
    for row in range(292):
        gains = prices[row + 1 : row + 9] / prices[row] - 1
        hits = np.flatnonzero((gains >= 0.02) | (gains <= -0.01))
        expected = ("time", 8) if not len(hits) else ("profit" if gains[hits[0]] > 0 else "stop", hits[0] + 1)
        assert (labelled.classes[int(labelled.labels[row])], labelled.label_end[row]) == (
            expected[0],
            times[row + expected[1]],
        )
    assert np.isnan(labelled.labels[292:]).all()
    for fold in range(prepared.plan.folds):
        first_test = rows_in(prepared.plan, Role.TEST, fold)[0]
        known = np.flatnonzero(labelled.label_end[:first_test] < times[first_test])
        assert rows_in(prepared.plan, Role.TRAIN, fold) == known.tolist()


@pytest.mark.parametrize("target", [BARRIER, BARRIER | {"kind": "relative_return"}, BARRIER | {"kind": "volatility"}])
def test_noise_wins_nothing_with_any_of_them(target):
    models = [{"kind": "ridge", "scope": "pooled"}]
    evaluation = evaluate(prepared_of(walks(4, 500), target=target, models=models, holdout="15%", trading={}))
    assert evaluation.verdict.verdict in ("no_evidence", "worse_than_baseline")


@pytest.mark.parametrize("kind", ["future_return", "future_value", "direction"])
def test_a_crossover_is_traded_by_its_sign_and_not_scored_as_a_return(kind):
    frame, rule = walks(rows=900, freq="D"), [{"kind": "column", "name": "cross", "column": "cross"}]
    study = {"columns": {"cross": "crossover(price, 5, 20)"}, "trading": {"fill": "same_bar", "threshold_bps": 50}}
    evaluation = evaluate(prepared_of(frame, kind=kind, models=rule, **study))
    assert abs(evaluation.scores.skill("cross")) < 0.02
    sides = np.sign(frame["price"].rolling(5).mean() - frame["price"].rolling(20).mean()).to_numpy()
    wanted = record_backtest(evaluation.results).backtest.trades["cross"].wanted
    tested = evaluation.results.tested.row
    assert wanted[: len(tested)].tolist() == sides[tested].tolist()


def test_the_stock_factors_equal_those_of_pandas():
    frame = walks(3, 700, "B")
    study, table = prepared_of(frame).study, table_of(frame)
    formulas = next(each for each in READY_SETS if each.title == "Stock factors").formulas(study.target, table)
    features = formulas | ranked_across_symbols(formulas)
    found = pd.DataFrame(build_labelled(table, study.changed({"features": features})).features, columns=list(features))
    prices = frame.pivot(index="time", columns="symbol", values="price")
    moves, momentum = prices.pct_change(), prices.shift(22) / prices.shift(264) - 1
    market = moves.mean(axis=1)
    expected = {
        "momentum_12_1": momentum,
        "momentum_12_1_rank": momentum.rank(axis=1, pct=True),
        "reversal": -prices.pct_change(22),
        "volatility": moves.rolling(264).std(),
        "beta": moves.rolling(264).cov(market).div(market.rolling(264).var(), axis=0),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values.to_numpy().T.ravel(), atol=1e-9)

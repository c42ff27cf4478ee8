"""A rule's ±1 says only up or down, so it suits any target of a price that has a side."""

import numpy as np
import pytest

from engine.run.runner import RunOptions
from engine.study.study import Study
from engine.trading.view import TradingView
from engine.workflow.pipeline import evaluate, prepare
from tests.building import walks


@pytest.fixture
def traded(tmp_path):
    frame = walks(1, 600, "D")
    frame["x"] = np.sign(frame["price"].diff(3))
    frame.to_csv(path := tmp_path / "data.csv", index=False)

    def positions(**target):
        models = [{"kind": "column", "name": "rule", "column": "x"}]
        study = {"data": {"path": str(path), "time": "time"}, "target": {"column": "price", **target}, "trading": {}}
        results = evaluate(prepare(Study.of(study | {"models": models})), RunOptions(jobs=1)).results
        trades = TradingView(results).backtest.trades["rule"]
        return trades.signal, frame["x"].to_numpy()[results.at_horizon(0).tested.row[trades.layout.entries]]

    return positions


def test_a_rule_trades_its_own_sign_on_a_barrier(traded):
    signals, rule = traded(kind="barrier", horizon="5 bars", take_profit=0.02, stop_loss=0.02)
    assert len(signals) > 300 and (signals == rule).all()


def test_a_rule_stands_for_every_horizon(traded):
    signals, rule = traded(kind="future_return", horizon="1..3 bars")
    assert len(signals) > 300 and (signals == rule).all()

"""Several horizons, smoothing, ETS, a rule and a joined file give the same numbers on a cluster as here."""

import numpy as np
import pandas as pd

from engine.results.results import Status
from engine.run.runner import RunOptions
from engine.run.store import Store
from engine.study.study import Study
from engine.workflow.horizons import run_horizons
from engine.workflow.pipeline import prepare
from tests.engine.run.test_cluster import cluster  # noqa: F401
from tests.quantities import sales


def test_forecasts_and_rules_are_a_local_runs(cluster, tmp_path):  # noqa: F811
    frame = sales(2, 90)
    frame.to_csv(tmp_path / "sales.csv", index=False)
    months = frame["time"].unique()
    pd.DataFrame({"time": months, "rate": np.sin(np.arange(90))}).to_csv(tmp_path / "rates.csv", index=False)
    joins = [{"path": str(tmp_path / "rates.csv"), "time": "time"}]
    common = {
        "data": {"path": str(tmp_path / "sales.csv"), "time": "time", "symbol": "symbol", "joins": joins},
        "features": {"rate": "rate", "move": "pct_change(price, '1 bar')"},
        "split": {"folds": 2},
    }
    forecast = {
        "question": "forecast",
        "target": {"column": "price", "kind": "future_value", "horizon": "1..2 bars"},
        "preparation": {"on_smoothing": True},
        "models": [{"kind": "ridge", "scope": "pooled"}, {"kind": "ets", "params": {"season": "no"}}],
    }
    rule = {
        "target": {"column": "price", "kind": "future_return", "horizon": "1 bar"},
        "columns": {"side": "sign(rate)"},
        "models": [{"kind": "column", "name": "rule", "column": "side", "predicts": "side"}],
    }
    for own in (forecast, rule):
        prepared = prepare(Study.of(common | own))
        remote = run_horizons(prepared, RunOptions(cluster=cluster[0]))
        Store().clear()
        local = run_horizons(prepared)
        assert not local.info.reused
        assert "smoothing" in [model.name for model in remote.models]
        for there, here in zip(remote.models, local.models, strict=True):
            assert (there.status == Status.OK).all()
            np.testing.assert_allclose(there.predicted, here.predicted, rtol=1e-9)
            if own is forecast:
                np.testing.assert_allclose(there.interval, here.interval, rtol=1e-9)

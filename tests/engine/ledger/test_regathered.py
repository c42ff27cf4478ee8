import numpy as np
import pandas as pd
import pytest

from engine.ledger.history import past_runs, record_run
from engine.ledger.openings import record_opening
from engine.study.study import Study
from engine.workflow.pipeline import prepare
from engine.workflow.seal import status_of


def orders(folder, seed=0, **data):
    draws = np.random.default_rng(seed)
    days = pd.Timestamp("2020-01-06") + pd.to_timedelta(draws.integers(0, 700, 6000), "D")
    columns = {"day": days, "shop": draws.choice(["a", "b"], 6000), "item": draws.choice(["x", "y"], 6000)}
    pd.DataFrame(columns).assign(units=draws.poisson(3, 6000)).to_csv(folder / "orders.csv", index=False)
    study = {
        "data": {"path": str(folder / "orders.csv"), "time": "day", "duplicates": "sum"} | data,
        "target": {"column": "units", "kind": "future_value", "horizon": "1 bar"},
        "features": {"units": "units"},
        "models": [{"kind": "ridge"}],
    }
    return prepare(Study.of(study))


@pytest.mark.parametrize("other", [{"every": "1d", "symbol": "shop"}, {"every": "1w", "symbol": "item"}, {}])
def test_an_opening_follows_rows_that_are_summed_in_another_way(tmp_path, other):
    record_opening(orders(tmp_path, every="1w", symbol="shop"), "ridge", again=False)
    known = status_of(orders(tmp_path, **other))
    assert (known.state, known.free_picks) == ("opened", ())
    assert status_of(orders(tmp_path, seed=1, **other)).state == "sealed"


@pytest.mark.parametrize(("name", "named"), [("weekly", "weekly"), ("", "units, 1 bar: ridge")])
def test_the_study_that_opened_the_holdout_is_named_to_another(tmp_path, name, named):
    record_run(first := orders(tmp_path))
    record_opening(first, "ridge", again=False, study_name=name)
    assert f"by the study ‘{named}’" in status_of(prepare(first.study.changed({"seed": 1}))).detail
    assert [run.opened for run in past_runs(first.table)] == ["ridge"]

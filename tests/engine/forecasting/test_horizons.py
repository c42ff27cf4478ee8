import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.export import tables
from engine.scoring.evaluation import evaluation_of
from engine.scoring.scores import score
from engine.storage.saved import SavedStudy, load_work, save_work
from engine.study.study import Study
from engine.trading.view import TradingView
from engine.workflow.horizons import run_horizons
from engine.workflow.pipeline import evaluate
from tests.building import prepared_of, run, walks
from tests.quantities import forecast_of, sales

HORIZONS = ("1 bar", "3 bars", "12 bars")
FIXED = {"strategy": "walk_forward", "folds": 4, "test": "20 bars"}


def target(horizon):
    return Study.of({"data": {"path": "x", "time": "t"}, "target": {"column": "y", "horizon": horizon}}).target


def test_horizons_are_a_range_or_a_list_and_one_is_written_as_before():
    assert target("1..3 bars").horizons == ("1 bar", "2 bars", "3 bars")
    assert target(["1y", "2..3 months", "12mo"]).horizons == ("2mo", "3mo", "1y")
    assert target(["5d", "1w"]).wait.words == "1 week"
    assert target(["24h"]) == target("24h") == target("24..24h")


@pytest.mark.parametrize("wrong", ["3..1 bars", "0..2 bars", "1..999999 bars", [], ["1 bar", "2d"], "1..3", [1, 2]])
def test_horizons_that_make_no_sense_are_refused(wrong):
    with pytest.raises(UserError) as refusal:
        target(wrong)
    assert refusal.value.key == "target.horizon"


@pytest.fixture(scope="module")
def frame():
    both = sales(3, 130)
    return both[(both["symbol"] != "S2") | (both["time"] > "2004-03")]


def test_each_horizon_is_the_run_that_it_would_be_alone(frame, tmp_path):
    results = run_horizons(forecast_of(frame, HORIZONS, split=FIXED))
    save_work(SavedStudy(results.study, results), tmp_path / "a.toml")
    reopened = load_work(tmp_path / "a.toml").results
    for position, horizon in enumerate(HORIZONS):
        alone = run(forecast_of(frame, horizon, split=FIXED))
        for own in (results.at_horizon(position), reopened.at_horizon(position)):
            assert own.study.target == alone.study.target
            assert own.plan.train_rows.tolist() == alone.plan.train_rows.tolist()
            lines, expected = (pa.concat_tables(tables.predictions(each, None)).to_pandas() for each in (own, alone))
            pd.testing.assert_frame_equal(lines, expected)
            assert score(own).skill("ridge") == pytest.approx(score(alone).skill("ridge"))


def test_one_verdict_covers_all_horizons_and_the_files_name_them(frame):
    evaluation = evaluate(forecast_of(frame[frame["symbol"] == "S0"], HORIZONS, features={"now": "price"}))
    lines = pa.concat_tables(tables.predictions(evaluation.results, None)).to_pandas()
    ahead = lines["horizon"].str.split().str[0].astype(int)
    months = [pd.to_datetime(lines[name]).dt.to_period("M").astype("int64") for name in ("time", "target_time")]
    assert (months[1] - months[0] == ahead).all()
    truth = frame[frame["symbol"] == "S0"].set_index("time")["price"]
    assert (truth[pd.to_datetime(lines["target_time"])].to_numpy() == lines["actual"]).all()
    losses = ((lines["actual"] - lines["predicted"]) ** 2).groupby(lines["model"], observed=True).mean()
    assert evaluation.verdict.models["ridge"].skill == pytest.approx(1 - losses["ridge"] / losses.drop("ridge").min())
    assert evaluation.verdict.verdict != "too_little_data"
    scores = pd.DataFrame(pa.concat_tables(tables.scores(evaluation.scores, None)).to_pydict())
    scores = scores.query("model == 'ridge' and fold == '5'")
    trained = scores[scores["part"] == "train"].set_index("horizon")["rows"]
    assert trained["1 bar"] - trained["12 bars"] == 11


def test_a_run_that_is_stopped_between_horizons_has_no_verdict(frame):
    progress = Progress(lambda done, _: done > 0.34 and progress.stop())
    results = run_horizons(forecast_of(frame, HORIZONS), progress=progress)
    assert not results.complete
    assert evaluation_of(results).verdict is None


def test_the_shortest_horizon_is_traded():
    frame = walks(3, 300, "D")
    several, one = (
        TradingView(evaluate(prepared_of(frame, horizon, trading={})).results) for horizon in ("1..3 bars", "1 bar")
    )
    assert several.sharpes == pytest.approx(one.sharpes)


def test_a_leak_at_one_middle_horizon_is_found():
    frame = walks(2, 400, "D")
    frame["x"] = frame.groupby("symbol")["price"].transform(lambda price: price.shift(-5) / price - 1)
    assert evaluate(prepared_of(frame.dropna(), ["1 bar", "5 bars", "20 bars"])).verdict.verdict == "leaky"


def test_what_has_only_one_horizon_is_refused(frame):
    with pytest.raises(UserError, match="one horizon"):
        prepared_of(frame, HORIZONS, kind="as_is")
    with pytest.raises(UserError, match="one horizon"):
        run_horizons(forecast_of(frame, HORIZONS, models=[{"kind": "column", "column": "promo"}]))


def test_horizons_share_their_tests_and_each_is_purged_by_its_own_length(frame):
    runs = run_horizons(forecast_of(frame, HORIZONS)).by_horizon
    assert len({tuple(own.plan.regions.first[own.plan.regions.role == 3]) for own in runs}) == 1
    for horizon, own in zip((1, 3, 12), runs, strict=True):
        regions = own.plan.regions
        trains, tests = ((regions.role == role) & (regions.symbol == 0) for role in (0, 3))
        assert np.array_equal(regions.start[tests] - regions.stop[trains], [horizon] * 5)

"""Trading credits no profit that nobody could have made, or that the market made."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.findings import Finding
from engine.core.lengths import DAY, MINUTE
from engine.core.progress import Progress
from engine.export.files import write_results
from engine.run.prices import bars_a_year
from engine.run.runner import RunOptions
from engine.storage.bundle import load_bundle
from engine.storage.saved import load_work
from engine.study.study import Study
from engine.study.toml import load_study
from engine.study.trading import TradingSettings
from engine.trading.alpha import alpha_of
from engine.trading.signals import ranked
from engine.trading.stats import Returns
from engine.trading.trades import trading_rows, unavailable
from engine.trading.view import HOLD, TradingView
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate, prepare
from engine.workflow.trading import holdout_backtest, record_backtest, trading_text
from tests.benchmarks import trading as benchmark
from tests.building import prepared_of, run, walks

ONE = RunOptions(jobs=1)
RULE = [{"kind": "column", "name": "rule", "column": "x"}]
FIXTURES = Path(__file__).parents[1] / "storage/fixtures"


def view_of(results, **trading):
    return TradingView(replace(results, study=results.study.changed({"trading": trading})))


def on(column, frame, **settings):
    target = {"column": column, "kind": "future_return", "horizon": "1 bar"}
    return run(prepared_of(frame, target=target, models=RULE, **settings))


def foreseeing(bars, rows=500):
    """`x` is a noisy view of the move that starts so many bars later."""
    frame = walks(1, rows, "D")
    return frame.assign(x=(frame["price"].pct_change().shift(-1 - bars).fillna(0) + frame["x"] / 100))


def test_alpha_and_beta_match_statsmodels():
    import statsmodels.api as sm

    draws = np.random.default_rng(0)
    market = 0.004 + 0.01 * draws.standard_t(5, 3000)
    net = 0.0004 + 0.6 * market + 0.008 * draws.normal(size=3000)
    series = (Returns(np.arange(3000) * DAY, own, np.zeros(3000), np.arange(3000) == 2999) for own in (net, market))
    ours = alpha_of(*series, horizon=1)
    theirs = sm.OLS(net, sm.add_constant(market)).fit(cov_type="HAC", cov_kwds={"maxlags": 40})
    assert (ours.alpha / 365.25, ours.beta) == pytest.approx(theirs.params)
    assert ours.margin / 365.25 == pytest.approx(1.99 * theirs.bse[0], rel=0.15)


@pytest.mark.parametrize(
    ("ahead", "fill", "verdict"),
    [
        (0, None, "not_tradable"),
        (0, "same_bar", "not_tradable"),
        (1, None, "beats_holding"),
        (1, "same_bar", "no_evidence"),
        (9, None, "no_evidence"),
    ],
)
def test_a_profit_must_survive_the_wait_for_a_fill(ahead, fill, verdict):
    view = view_of(run(prepared_of(foreseeing(ahead), models=RULE)), fill=fill)
    assert view.table()["verdict"].tolist() == [verdict, ""]
    assert ("beats holding." in view.headline and "no evidence" not in view.headline) == (verdict == "beats_holding")


def test_every_trial_raises_the_p_value_and_doubt_withholds_the_win():
    results = run(prepared_of(foreseeing(1), models=RULE))
    alone, among = (view_of(replace(results, info=replace(results.info, variants=count))) for count in (1, 40))
    assert among.verdicts["rule"].p_value / alone.verdicts["rule"].p_value == pytest.approx(40)
    for finding in (Finding("future_feature", "leak", ""), Finding("unconfirmed_feature", "warning", "")):
        assert view_of(replace(results, findings=(finding,))).verdicts["rule"].verdict == "not_tradable"


@pytest.mark.parametrize("horizon", ["1 bar", "1d", "3 bars"])
@pytest.mark.parametrize("resumes_at", [200, 299])
def test_a_crash_during_a_halt_is_paid_for(horizon, resumes_at):
    frame = walks(1, 300, "B").assign(x=1.0)
    frame.loc[resumes_at:, "price"] *= 0.4
    frame.loc[resumes_at - 3 : resumes_at - 1, "price"] = np.nan
    results = run(prepared_of(frame, horizon, models=RULE))
    table, price = view_of(results, cost_bps=0).table().set_index("model"), frame["price"]
    assert table.loc[HOLD, "net_return"] == pytest.approx(price.iloc[-1] / price[results.tested.row[0]] - 1)
    assert table.loc["rule", "drawdown"] < -0.55


def test_a_flat_move_is_no_fall():
    frame = walks(1, 300, "D").assign(x=0.0)
    frame["price"] = frame["price"].where(frame["time"].dt.day_of_week < 5).ffill()
    results = run(prepared_of(frame, kind="direction", models=RULE))
    fell = frame["price"].diff().shift(-1)[results.tested.row] < 0
    assert view_of(results).table()["sell_precision"][0] == pytest.approx(fell.mean())


@pytest.mark.parametrize(
    ("days", "minutes", "a_year"), [(1, 390, 252), (3, 390, 252), (15, 390, 252), (2, 1440, 365.25)]
)
def test_a_few_days_are_annualised_by_the_day(days, minutes, a_year):
    dates = pd.bdate_range("2021-01-04", periods=days).to_numpy("M8[us]").astype(np.int64)
    clock = (dates[:, None] + (570 + np.arange(minutes)) * MINUTE).ravel()
    assert bars_a_year(clock, MINUTE) == pytest.approx(minutes * a_year)


def test_steps_have_a_verdict_and_no_yearly_figures(tmp_path):
    evaluation = evaluate(prepared_of(foreseeing(1), models=RULE, trading={}), ONE)
    results = replace(evaluation.results, plan=replace(evaluation.results.plan, time_unit="steps"), findings=())
    view = view_of(results)
    assert view.table().loc[0, ["sharpe", "alpha", "annual_return"]].isna().all()
    assert (view.verdicts["rule"].verdict, len(view.year_table("rule"))) == ("beats_holding", 0)
    assert "a year" not in view.detail
    write_results(replace(evaluation, results=results), tmp_path)
    assert pd.read_csv(tmp_path / "trading.csv")["time"].dtype == np.int64


def with_opens():
    frame = benchmark.sessions(np.random.default_rng(0)).head(300)
    return frame.rename(columns={"open": "Open", "close": "Close"})


def test_an_adjusted_close_gets_its_open_adjusted_alike():
    true = with_opens()
    raw = true.assign(**{"Adj Close": true["Close"]})
    raw.loc[:119, ["Open", "Close"]] *= 2
    raw.loc[:220, ["Open", "Close"]] *= 1.02
    adjusted, plain = (pd.concat(trading_rows(on(*each))) for each in (("Adj Close", raw), ("Close", true)))
    assert view_of(on("Adj Close", raw)).backtest.fill == "next_open"
    np.testing.assert_allclose(adjusted["gross"], plain["gross"], atol=1e-12)
    assert view_of(on("Adj Close", raw.drop(columns="Close"))).backtest.fill == "next_bar"


def test_what_is_not_the_prices_own_open_is_no_fill():
    frame = with_opens()
    copied, another = frame.assign(Open=frame["Close"].shift()), frame.assign(Open=3 * frame["Open"])
    for column, data in (("Open", frame), ("Close", copied), ("Close", another)):
        view = view_of(on(column, data), fill="next_open")
        assert view.backtest.fill == "next_bar"
        assert "no opening prices" in view.assumptions


def test_years_of_copied_opens_are_filled_a_bar_later():
    frame = with_opens()
    frame.loc[:200, "Open"] = frame["Close"].shift()
    prices = on("Close", frame).tested.prices
    waits = prices.overnight == prices.move
    assert waits[prices.next_row < 190].all()
    assert not waits[prices.next_row > 200].any()


@pytest.mark.parametrize("column", ["High", "low_price", "volatility", "Sales", "Volume"])
def test_what_is_no_price_is_not_traded(column, tmp_path):
    walks().rename(columns={"price": column}).to_csv(tmp_path / "data.csv", index=False)
    target = {"column": column, "kind": "future_return", "horizon": "1 bar"}
    data = {"path": str(tmp_path / "data.csv"), "time": "time", "symbol": "symbol"}
    evaluation = evaluate(prepare(Study.of({"data": data, "target": target, "models": RULE, "trading": {}})), ONE)
    write_results(evaluation, tmp_path / "out")
    assert column in unavailable(evaluation.results)
    assert pd.read_csv(tmp_path / "out/trading.csv").empty
    assert pd.read_csv(tmp_path / "out/trading_summary.csv")["verdict"].tolist() == ["not_tradable"]


@pytest.mark.parametrize("kind", ["future_return", "future_value"])
@pytest.mark.parametrize("signal", [np.sign, np.asarray])
def test_a_rule_trades_by_its_sign_whatever_the_targets_unit(kind, signal):
    frame = walks().assign(x=lambda frame: signal(frame["x"]))
    results = evaluate(prepared_of(frame, kind=kind, models=RULE)).results
    trades = view_of(results, threshold_bps=5000).backtest.trades["rule"]
    assert trades.signal.tolist() == np.sign(frame["x"][results.tested.row]).tolist()


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-2, 2)), min_size=1, max_size=40), st.integers(1, 50))
def test_ties_share_the_places_of_a_ranking(rows, percent):
    frame = pd.DataFrame(rows, columns=["time", "strength"])
    signal, _ = ranked(
        frame["strength"].to_numpy(float), frame["time"].to_numpy(), TradingSettings(top_percent=percent)
    )
    by_time = frame.groupby("time")["strength"]
    rank, count = by_time.rank(method="first"), by_time.transform("size")
    places = (count * percent // 100).clip(lower=1)
    untied = (rank > count - places) * 1.0 - (rank <= places)
    np.testing.assert_allclose(signal, untied.groupby([frame["time"], frame["strength"]]).transform("mean"), atol=1e-12)


@pytest.mark.parametrize("horizon", ["1 bar", "3h"])
def test_no_price_in_a_sealed_holdout_is_read(horizon):
    frame = with_opens().rename(columns={"Close": "price"}).assign(time=pd.date_range("2020", periods=300, freq="h"))
    frame.loc[252:254, "price"] = np.nan
    other = frame.copy()
    other.loc[255:, ["Open", "price"]] *= [0.1, 7]
    first, second = (run(prepared_of(each, horizon, holdout="15%", models=RULE)) for each in (frame, other))
    assert first.plan.holdout_rows.min() == 255 > first.tested.prices.next_row.max()
    pd.testing.assert_frame_equal(view_of(first).table(), view_of(second).table())


def test_an_opened_holdout_is_traded_and_each_new_setting_counts_there(tmp_path):
    frame = foreseeing(1, 900)
    prepared = prepared_of(frame, holdout="25%", models=[*RULE, {"kind": "ridge"}], trading={"cost_bps": 0})
    evaluation = evaluate(prepared, ONE)
    results = replace(evaluation.results, findings=())
    holdout = open_holdout(prepared, evaluation, "rule", options=ONE)
    view = holdout_backtest(results, holdout)
    assert (view.best, view.trials) == ("rule", 1)
    assert "On the holdout, trading on rule beats holding." in trading_text(results, holdout)
    write_results(evaluation, tmp_path, holdout)
    summary = pd.read_csv(tmp_path / "trading_summary.csv").set_index(["part", "model"])["net_return"]
    assert summary["holdout", "buy_and_hold"] == pytest.approx(frame["price"].iloc[-1] / frame["price"][675] - 1)
    assert summary["test"].index[-1] == "buy_and_hold"
    dearer = replace(results, study=results.study.changed({"trading.cost_bps": 3}))
    assert (holdout_backtest(dearer, holdout).trials, record_backtest(results).trials) == (2, 2)


def test_the_first_releases_results_still_trade():
    bundled = load_bundle(FIXTURES / "v1.foldwise", Progress())
    fresh = view_of(evaluate(prepare(bundled.study), ONE).results).table()
    for work in (load_work(FIXTURES / "v1.toml"), bundled):
        view = view_of(work.results)
        columns = ["net_return", "beta", "drawdown", "sell_precision"]
        pd.testing.assert_frame_equal(view.table()[columns], fresh[columns])
        assert "run again" in view.assumptions
        assert holdout_backtest(view.results, work.holdout).headline.startswith("On the holdout")


@pytest.mark.parametrize("scenario", benchmark.SCENARIOS, ids=lambda scenario: scenario.name)
def test_the_benchmarks_scenarios_on_one_seed(scenario, tmp_path):
    quick = replace(scenario, study=benchmark.RIDGE | scenario.study)
    assert benchmark.passes(quick, 0, tmp_path) == bool(scenario.least)


def test_apples_true_buy_and_hold_with_a_horizon_of_a_day(shared):
    study = load_study(shared / "studies/aapl_stress.toml").changed(
        {"target.horizon": "1d", "split": {"strategy": "walk_forward", "folds": 5}, "models": [{"kind": "logistic"}]}
    )
    view = view_of(run(prepare(study)), cost_bps=0)
    price = pd.read_csv(study.data.path, index_col="Date", parse_dates=True)["Adj Close"]
    first, last = price[view.backtest.hold.layout.time[[0, -1]].astype("M8[us]")]
    assert view.backtest.fill == "next_open"
    assert view.table()["net_return"].iloc[-1] == pytest.approx(last / first - 1)

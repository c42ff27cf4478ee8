from dataclasses import replace
from itertools import combinations, takewhile

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import Finding
from engine.core.lengths import DAY
from engine.ledger.history import variant_count
from engine.splits.plan import Role
from engine.trading.stats import Returns, expected_max_sharpe, overfitting_probability, probabilistic_sharpe
from engine.trading.trades import trading_rows, unavailable
from engine.trading.view import HOLD
from engine.workflow.pipeline import evaluate
from engine.workflow.trading import record_backtest
from tests.building import plain, prepared_of, rows_in, run, walks

GUESS = [{"kind": "column", "name": "guess", "column": "x"}]


def lines_of(results, model="ridge"):
    return pd.concat(trading_rows(results)).query("model == @model").reset_index(drop=True)


def traded_as(results, **trading):
    return replace(results, study=results.study.changed({"trading": trading}))


def plain_loop(prepared, results, model, bars, cost_bps, fill="next_bar", long_only=False, threshold=0.0):
    """Walks through each symbol's tested prices. It keeps an account in shares, worth 1 at each close."""
    table, tested, labels = prepared.table, results.tested, prepared.labelled.labels
    price, opens = table.frame["price"].to_numpy(), table.frame.get("open")
    in_tests, visible = set(rows_in(results.plan, Role.TEST)), results.plan.visible(len(table))
    paths = {}
    for row, predicted in zip(tested.row, results.model(model).predicted, strict=True):
        paths.setdefault(row, []).append(predicted)
    lines = []
    for symbol, name in enumerate(table.symbols):
        priced = [row for row in range(*table.bounds[symbol : symbol + 2]) if visible[row] and price[row] > 0]
        for path in range(results.plan.paths):
            made = {row: paths[row][path if results.plan.paths > 1 else -1] for row in priced if row in paths}
            made = {row: value for row, value in made.items() if not np.isnan(value)}
            signals, held, wanted = [], 0.0, 0.0
            for at, row in enumerate(priced):
                ahead = takewhile(in_tests.__contains__, priced[at:-1])
                goes_on = row in in_tests and row != priced[-1] and (np.isnan(labels[row]) or made.keys() & set(ahead))
                if not (row in made or (signals and goes_on)):
                    if signals:
                        lines.append((name, table.time[row], 0.0, 0.0, abs(held) * cost_bps / 1e4))
                    signals, held, wanted = [], 0.0, 0.0
                    continue
                earlier, after = wanted, priced[at + 1]
                if row in made:
                    level = made[row] / price[row] - 1
                    move = {"future_return": made[row], "future_value": level, "direction": made[row] - 0.5}
                    move = move[results.study.target.kind]
                    signals.append(0 if abs(move) < threshold or (long_only and move < 0) else np.sign(move))
                    wanted = sum(signals[-bars:]) / bars
                position = earlier if fill == "next_bar" else wanted
                paid = opens[after] if fill == "next_open" else price[row]
                before, now = held / price[row], position / price[row]
                gross = before * (paid - price[row]) + now * (price[after] - paid)
                lines.append((name, table.time[row], position, gross, abs(position - held) * cost_bps / 1e4))
                held = position
    return pd.DataFrame(lines, columns=["symbol", "time", "position", "gross", "cost"])


def with_gaps():
    """An outage of 7 hours, a halt, rows with no feature, and opens that lie between the closes."""
    frame = walks(2, 240).drop(index=range(150, 157))
    between = (frame["price"] + frame.groupby("symbol")["price"].shift().fillna(frame["price"])) / 2
    frame["open"] = between * (1 + 0.002 * np.random.default_rng(1).normal(size=len(frame)))
    frame.loc[[120, 121, 400], "x"] = np.nan
    frame.loc[[370, 371, 372], ["price", "open"]] = np.nan
    return frame


@pytest.mark.parametrize(("horizon", "bars"), [("1 bar", 1), ("5 bars", 5), ("5h", 5)])
@pytest.mark.parametrize(
    ("kind", "split"),
    [
        ("future_return", {"strategy": "walk_forward", "folds": 4}),
        ("future_value", {"strategy": "blocks", "blocks": 3}),
        ("future_return", {"strategy": "walk_forward", "test": "40 bars", "step": "15 bars"}),
        ("future_return", {"strategy": "combinatorial", "groups": 4}),
    ],
)
def test_returns_match_a_plain_loop(horizon, bars, kind, split):
    prepared = prepared_of(with_gaps(), horizon, kind, "15%", split=split)
    results = run(prepared)
    for fill in ("next_open", "next_bar", "same_bar"):
        lines = lines_of(traded_as(results, cost_bps=7, fill=fill))
        expected = plain_loop(prepared, results, "ridge", bars, 7, fill)
        assert lines["symbol"].tolist() == expected["symbol"].tolist()
        assert lines["time"].tolist() == expected["time"].tolist()
        for column in ("position", "gross", "cost"):
            np.testing.assert_allclose(lines[column], expected[column], atol=1e-14)
    assert (lines["net"] == lines["gross"] - lines["cost"]).all()
    assert lines["time"].max() < prepared.table.time[prepared.plan.holdout_rows].min()
    assert ("path" in lines) == (split["strategy"] == "combinatorial")
    assert np.isfinite(record_backtest(results).table()["sharpe"]).all()


def test_long_only_with_a_threshold():
    frame = with_gaps().assign(x=lambda frame: frame["x"] / 100)
    prepared = prepared_of(frame, "5 bars", models=GUESS, trading={"side": "long_only", "threshold_bps": 50})
    results = run(prepared)
    expected = plain_loop(prepared, results, "guess", 5, 5, "next_open", long_only=True, threshold=0.005)
    assert lines_of(results, "guess")["position"].to_numpy() == pytest.approx(expected["position"].to_numpy())


def test_directions_trade_on_the_class_and_its_probability():
    frame = with_gaps().assign(chance=lambda frame: 1 / (1 + np.exp(-frame["x"].fillna(0))))
    prepared = prepared_of(frame, kind="direction", models=[{"kind": "column", "column": "chance"}])
    results = run(prepared)
    expected = plain_loop(prepared, results, "column", 1, 5, "next_open")
    assert lines_of(results, "column")["gross"].to_numpy() == pytest.approx(expected["gross"].to_numpy())
    sure = record_backtest(traded_as(results, threshold_probability=70)).backtest.trades["column"].signal
    assert np.abs(sure).sum() == (np.abs(results.models[0].probabilities[:, 1] - 0.5) >= 0.2).sum()


def test_the_table_matches_plain_arithmetic():
    results = run(prepared_of(walks(1, 500, "D"), models=GUESS, trading={"cost_bps": 2, "fill": "same_bar"}))
    results.models[0].predicted[:] += 20 * results.tested.actual
    lines, table = lines_of(results, "guess"), record_backtest(results).table().set_index("model")
    figures, net, equity = table.loc["guess"], lines["net"], (1 + lines["net"]).cumprod()
    buys = results.models[0].predicted > 0
    assert figures["net_return"] == pytest.approx(equity.iloc[-1] - 1)
    assert figures["volatility"] == pytest.approx(net.std() * np.sqrt(365.25))
    assert figures["sharpe"] == pytest.approx(net.mean() / net.std() * np.sqrt(365.25))
    assert figures["sharpe_high"] - figures["sharpe"] == pytest.approx(2 * np.sqrt(365.25 / len(net)), rel=0.3)
    assert figures["drawdown"] == pytest.approx((equity / equity.cummax().clip(lower=1) - 1).min())
    assert figures["turnover"] == pytest.approx(lines["cost"].sum() / 2e-4 / (len(net) - 1) * 365.25)
    assert figures["buy_precision"] == pytest.approx((results.tested.actual[buys] > 0).mean())
    assert figures["sell_precision"] == pytest.approx((results.tested.actual[~buys] < 0).mean())
    at_break_even = lines_of(traded_as(results, cost_bps=figures["break_even_bps"], fill="same_bar"), "guess")
    assert at_break_even["net"].sum() == pytest.approx(0, abs=1e-12)
    assert (1 + figures["annual_return"]) ** ((len(net) - 1) / 365.25) == pytest.approx(equity.iloc[-1])
    years = pd.to_datetime(lines["time"].shift(-1).ffill(), unit="us").dt.year
    by_year = record_backtest(results).year_table("guess").set_index("year")["net_return"]
    assert by_year.to_dict() == pytest.approx(((1 + net).groupby(years).prod() - 1).to_dict())
    assert table.loc[HOLD, "net_return"] == pytest.approx(np.prod(1 + results.tested.actual) - 1, abs=1e-3)


def test_portfolios_share_the_capital():
    frame = walks(10, 120)
    results = run(prepared_of(frame, models=GUESS, trading={"cost_bps": 0}))
    tested = pd.DataFrame({"time": results.tested.time, "x": results.models[0].predicted, "y": results.tested.actual})
    rank = tested.groupby("time")["x"].rank()
    for trading, weight in (
        ({}, np.sign(tested["x"]) / 10),
        ({"portfolio": "top_bottom"}, ((rank > 8) * 1 - (rank <= 2)) / 4),
        ({"portfolio": "top_bottom", "side": "long_only", "top_percent": 30}, (rank > 7) / 3),
    ):
        expected = (1 + (weight * tested["y"]).groupby(tested["time"]).sum()).prod() - 1
        view = record_backtest(traded_as(results, cost_bps=0, fill="same_bar", **trading))
        assert view.table()["net_return"][0] == pytest.approx(expected)


def test_equal_predictions_rank_nothing():
    results = run(prepared_of(walks(5, 120).assign(x=0.01), models=GUESS, trading={"portfolio": "top_bottom"}))
    assert not lines_of(results, "guess")["position"].any()
    assert record_backtest(results).headline == "The model guess makes no trade under these settings."


def test_curves_have_gaps_and_name_the_stress_periods():
    periods = [
        {"name": "Crash", "start": "2020-04-01", "end": "2020-05-01"},
        {"name": "Rally", "start": "2020-08-01", "end": "2020-09-01"},
    ]
    view = record_backtest(run(prepared_of(walks(2, 300, "D"), split={"strategy": "periods", "periods": periods})))
    curves = view.curves("ridge")
    [curve] = curves.paths
    assert [name for name, _, _ in curves.spans] == ["Crash", "Rally"]
    assert np.isnan(curve.equity).sum() == 1
    assert (curve.equity[0], curve.equity[-1] - 1) == pytest.approx((1, view.table()["net_return"][0]))


def test_deflated_sharpe_check_value():
    hurdle = expected_max_sharpe(100, 0.5 / 250)
    assert probabilistic_sharpe(2.5 / np.sqrt(250), hurdle, 1250, -3, 10) == pytest.approx(0.9004, abs=5e-5)


def test_deflated_sharpe_matches_skfolio():
    from skfolio.measures import deflated_sharpe_ratio

    draws = np.random.default_rng(0)
    net, trials = 0.002 + 0.01 * draws.standard_t(5, 600), draws.normal(0, 0.08, 30)
    returns = Returns(np.arange(600) * DAY, net, np.zeros(600), np.arange(600) == 599)
    ours = returns.deflated(30, trials.var(ddof=1) * returns.periods_a_year)
    assert 0.05 < ours < 0.95
    assert ours == pytest.approx(deflated_sharpe_ratio(net, trials), abs=1e-9)


def test_overfitting_matches_a_plain_loop_and_is_low_for_a_real_edge():
    returns = np.random.default_rng(0).normal(size=(120, 11))
    blocks, losers = np.split(np.arange(120), 6), []
    for half in combinations(range(6), 3):
        inside = np.isin(np.arange(120), [blocks[block] for block in half])
        chosen, other = (part.mean(axis=0) / part.std(axis=0) for part in (returns[inside], returns[~inside]))
        losers.append(other[chosen.argmax()] <= np.median(other))
    assert overfitting_probability(returns, 6) == np.mean(losers)
    returns[:, 3] += 1
    assert overfitting_probability(returns) == 0


def test_each_new_trading_setting_is_a_trial_of_each_model():
    prepared = prepared_of(walks(1, 300), models=[{"kind": "ridge"}, *GUESS], trading={"cost_bps": 5})
    results = evaluate(prepared).results
    first = record_backtest(results)
    dearer = record_backtest(traded_as(results, cost_bps=6), first)
    assert dearer.backtest is first.backtest
    assert (first.trials, dearer.trials, record_backtest(results).trials, variant_count(prepared.table)) == (2, 4, 4, 4)
    assert record_backtest(results).deflated < first.deflated


def test_a_leaky_run_keeps_its_mark():
    results = run(prepared_of(walks()))
    view = record_backtest(replace(results, findings=(Finding("future_feature", "leak", ""),)))
    assert "leaky" in view.headline
    assert "leaky" in view.curves("ridge").subject


def test_it_says_why_it_is_unavailable():
    assert "plain table" in unavailable(run(prepared_of(plain())))
    assert "ready-made" in unavailable(run(prepared_of(walks(), kind="as_is")))
    below_zero = prepared_of(walks().assign(price=lambda frame: frame["price"] - 100), kind="future_value", trading={})
    assert "above zero" in unavailable(evaluate(below_zero).results)


def test_a_publication_delay_does_not_pay_a_position_for_a_move_that_is_already_past():
    prepared = prepared_of(walks(), kind="future_value", preparation={"delays": {"price": "2 bars"}})
    prices, price = run(prepared).tested.prices, prepared.table.frame["price"].to_numpy()
    np.testing.assert_allclose(prices.move, price[prices.row + 1] / price[prices.row] - 1)

"""How often trading is credited with beating buy-and-hold, on prices whose true answer is known.

Run with `python -m tests.benchmarks.trading [--studies N] [WORD ...]`; words choose scenarios by name. Each study goes
from a file through the whole engine, with the default split, features and models unless its scenario names them. It
exits with 1 if a rate misses its target by more than sampling error.
"""

import argparse
import os
import runpy
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.run import pool
from engine.run.runner import RunOptions
from engine.study.study import Study
from engine.study.toml import load_study
from engine.trading.trades import unavailable
from engine.workflow.pipeline import evaluate, prepare
from engine.workflow.trading import record_backtest
from tests.benchmarks.rates import against_target

OUTSIDE = Path(__file__).parents[3] / "shared/cases/simulate.py"
RIDGE = {"models": [{"kind": "ridge"}]}
LAST_MOVES = RIDGE | {"features": {"move": "pct_change(close)", "week": "pct_change(close, 5)"}}
DAYS = 2400


def dated(every="B", **columns):
    frame = pd.DataFrame(columns)
    return frame.assign(time=pd.date_range("2001-01-01", periods=len(frame), freq=every))


def compounded(moves):
    return 50 * np.cumprod(1 + moves, axis=0)


def bull_market(draws):
    return dated(close=compounded(0.0006 + 0.011 * draws.standard_normal(2 * DAYS)))


def random_timing(draws):
    """Calm and stormy spells, in a rising market, with a column of coin tosses."""
    size = 0.009 * np.exp(pd.Series(draws.standard_normal(DAYS)).ewm(span=60).mean().clip(upper=0.5) * 3)
    return dated(close=compounded(0.001 + size * draws.standard_t(5, DAYS)), toss=np.sign(draws.standard_normal(DAYS)))


def bounce(draws, copied_opens=False):
    close = compounded(0.012 * draws.standard_normal(DAYS)) + np.where(draws.random(DAYS) < 0.5, -0.3, 0.3)
    frame = dated(close=np.abs(close))
    return frame.assign(open=frame["close"].shift()) if copied_opens else frame


def late_marks(draws):
    """Each close is partly the value of the day before."""
    value = np.log(compounded(0.012 * draws.standard_normal(DAYS + 1)))
    return dated(close=np.exp(value[1:] - 0.3 * np.diff(value)))


def earlier_close(draws):
    """News that breaks after this market's close moves the other one on the same date, and this one a day later."""
    day, night, own = 0.008 * draws.standard_normal((3, DAYS))
    return dated(close=compounded(day + np.r_[0, night[:-1]] + own), abroad=compounded(day + night))


def sessions(draws, overnight_edge=0.0, daytime_edge=0.0):
    """Opens and closes. `x` is known at the close, and may foretell the night or the next day."""
    x, night, day = draws.standard_normal((3, DAYS))
    before = np.r_[0, x[:-1]]
    moves = np.column_stack([0.005 * night + overnight_edge * before, 0.01 * day + daytime_edge * before])
    opens, closes = compounded(moves.ravel()).reshape(-1, 2).T
    return dated(open=opens, close=closes, x=x)


def month_means(draws):
    days = dated("D", close=compounded(0.012 * draws.standard_normal(40 * 365)))
    return days.resample("MS", on="time").mean().reset_index()


def running_mean(draws):
    return dated(close=pd.Series(compounded(0.012 * draws.standard_normal(DAYS))).rolling(7).mean()).dropna()


def stocks(draws, ic=0.05, count=30):
    """A market factor, and a slow `x` whose correlation with each stock's next return is `ic`."""
    x = pd.DataFrame(draws.standard_normal((DAYS, count))).ewm(alpha=0.1, adjust=False).mean() * np.sqrt(19)
    shocks = 0.55 * draws.standard_t(6, (DAYS, 1)) + 0.6 * draws.standard_t(6, (DAYS, count))
    closes = compounded(0.0004 + 0.016 * (shocks + ic * x.shift(fill_value=0).to_numpy()))
    return pd.concat([dated(close=closes[:, at], x=x[at]).assign(symbol=f"S{at}") for at in range(count)])


@dataclass(frozen=True)
class Scenario:
    name: str
    data: Callable
    study: dict = field(default_factory=dict)
    least: float = 0
    """The share that must pass. If it is 0, at most 5% may."""

    def study_in(self, folder, seed):
        frame = self.data(np.random.default_rng([zlib.crc32(self.name.encode()), seed]))
        frame.to_parquet(folder / "prices.parquet", index=False)
        data = {"path": str(folder / "prices.parquet"), **{key: key for key in ("time", "symbol") if key in frame}}
        target = {"column": "close", "kind": "future_return", "horizon": "1 bar"} | self.study.get("target", {})
        return Study.of({"trading": {}, **self.study, "data": data, "target": target})


class OutsideScenario(Scenario):
    def study_in(self, folder, seed):
        self.data(self.name, seed, folder)
        return load_study(folder / "study.toml")


ON_X = {"features": {"x": "x", "move": "pct_change(close)"}}
RANKED = ON_X | {"trading": {"portfolio": "top_bottom", "cost_bps": 2}}
TOSSED = {"models": [{"kind": "column", "column": "toss"}], "trading": {"side": "long_only", "cost_bps": 0}}
SCENARIOS = [
    Scenario("A rising random walk, 21 bars ahead", bull_market, {"target": {"horizon": "21 bars"}}),
    Scenario("Holding on random days, at no cost", random_timing, TOSSED),
    Scenario("Bid-ask bounce", bounce, LAST_MOVES),
    Scenario("Bid-ask bounce, filled on the same bar", bounce, LAST_MOVES | {"trading": {"fill": "same_bar"}}),
    Scenario("Bid-ask bounce, with opens copied from closes", partial(bounce, copied_opens=True), LAST_MOVES),
    Scenario("Stale prices", late_marks, LAST_MOVES),
    Scenario("A market that closes later", earlier_close, RIDGE | {"features": {"abroad": "pct_change(abroad)"}}),
    Scenario(
        "The open, from its own day's close",
        sessions,
        RIDGE | {"target": {"column": "open"}, "features": {"day": "close / open - 1"}},
    ),
    Scenario("An edge that is gone by the open", partial(sessions, overnight_edge=0.003), ON_X | RIDGE),
    Scenario("Monthly averages", month_means),
    Scenario("A moving average", running_mean, LAST_MOVES),
    Scenario("30 stocks with no edge", partial(stocks, ic=0), RANKED | RIDGE),
    Scenario("A true edge after the open", partial(sessions, daytime_edge=0.003), ON_X | RIDGE, least=0.7),
    Scenario("30 stocks, information coefficient 0.05", stocks, RANKED, least=0.7),
]


def outside_scenarios():
    """The trading scenarios of ../shared, where that folder exists."""
    if not OUTSIDE.is_file():
        return []
    module = runpy.run_path(str(OUTSIDE))
    traded = {name: make for name, (make, study) in module["SCENARIOS"].items() if "trading" in study}
    return [
        OutsideScenario(name, module["write"], least=0.7 * ("does not pass" not in make.__doc__))
        for name, make in traded.items()
    ]


def passes(scenario, seed, folder):
    """Whether any model of the scenario's study is said to beat holding."""
    results = evaluate(prepare(scenario.study_in(folder, seed)), RunOptions(jobs=1)).results
    verdicts = {} if unavailable(results) else record_backtest(results).verdicts
    return any(each.verdict == "beats_holding" for each in verdicts.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--studies", type=int, default=100)
    arguments = parser.parse_args()
    missed, studies = False, arguments.studies
    print("| Scenario | Studies | Beats holding | Target |\n|---|---|---|---|")
    for scenario in SCENARIOS + outside_scenarios():
        if not arguments.words or any(word.lower() in scenario.name.lower() for word in arguments.words):
            count = 0
            for seed in range(studies):
                with tempfile.TemporaryDirectory() as folder:
                    os.environ["FOLDWISE_HOME"] = str(Path(folder, "home"))
                    count += passes(scenario, seed, Path(folder))
            misses, aim = against_target(count, studies, scenario.least)
            missed |= misses
            print(f"| {scenario.name} | {studies} | {count} | {aim} |", flush=True)
    pool.shut_down()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

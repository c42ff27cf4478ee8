"""How often the verdict cries wolf, and how often it finds a planted skill, through the real engine.

Run with `python -m tests.benchmarks.calibration [--studies N] [WORD ...]`; words choose scenarios by name.
It exits with 1 if a rate misses its target by more than sampling error.
"""

import argparse
import os
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from engine.run import pool
from engine.run.runner import RunOptions, run_study
from engine.scoring.evaluation import evaluation_of
from engine.workflow.pipeline import evaluate
from engine.workflow.trading import record_backtest
from tests.benchmarks.rates import against_target
from tests.building import prepared_of

ONE_WORKER = RunOptions(jobs=1)
PAST = {
    "r1": "pct_change(price, '1 bar')",
    "r6": "pct_change(price, '6 bars')",
    "r24": "pct_change(price, '24 bars')",
}
LEVELS = {"price": "price", "before": "lag(price, '24 bars')"}
COLUMNS = {name: name for name in "abc"}
# A model that overfits simply loses. The hardest to judge is a timid one, which is nearly as good as the baseline.
THREE = [{"kind": "ridge", "name": f"ridge {alpha}", "params": {"alpha": alpha}} for alpha in (1, 1000, 100_000)]
POOLED = [*THREE[::2], {"kind": "ridge", "name": "pooled", "scope": "pooled"}]
LOGISTIC = [{"kind": "logistic"}, {"kind": "logistic", "name": "timid", "params": {"C": 0.001}}]
TWENTY = [{"kind": "column", "name": f"guess {number}", "column": f"guess{number}"} for number in range(20)]
BLOCKS = {"strategy": "blocks", "blocks": 5, "train": "80%"}
KFOLD = {"strategy": "kfold", "folds": 5}


def prices(draws, symbols=1, rows=1500, wild=False, drift=0.0, skill=0.0, shared=0.5):
    """Hourly walks that share some of their variance. `x` explains `skill` of each next return's variance."""
    shape = (symbols + 1, rows)
    shocks = draws.standard_t(4, shape) / np.sqrt(2) if wild else draws.normal(size=shape)
    if wild:
        variance = np.ones(symbols + 1)
        for tick in range(rows):
            shocks[:, tick] *= np.sqrt(variance)
            variance = 0.02 + 0.08 * shocks[:, tick] ** 2 + 0.9 * variance
    x = draws.normal(size=(symbols, rows))
    noise = np.sqrt(shared) * shocks[0] + np.sqrt(1 - shared) * shocks[1:]
    returns = np.sqrt(1 - skill) * noise + np.sqrt(skill) * np.roll(x, 1, axis=1)
    return pd.DataFrame(
        {
            "symbol": np.repeat([f"S{number:02}" for number in range(symbols)], rows),
            "time": np.tile(pd.date_range("2020-01-01", periods=rows, freq="h"), symbols),
            "price": 100 * np.cumprod(1 + np.maximum(drift + 0.005 * returns, -0.5), axis=1).ravel(),
            "x": x.ravel(),
        }
    )


def with_guesses(draws):
    """Twenty unrelated forecasts, too small to add to the loss."""
    frame = prices(draws)
    return frame.assign(**{model["column"]: draws.normal(0, 1e-6, len(frame)) for model in TWENTY})


def table(draws, rows=500, rare=0.0, auc_shift=0.0):
    """With `rare`, `y` is a class of that share, in which `a` is higher by `auc_shift`."""
    a, b, c, y = draws.normal(size=(4, rows))
    if rare:
        member = draws.random(rows) < rare
        a, y = a + auc_shift * member, np.where(member, "yes", "no")
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": y})


def timed_table(draws):
    return table(draws, 2000, rare=0.05).assign(time=pd.date_range("2020-01-01", periods=2000, freq="h"))


def wins(prepared):
    """Without the audit, whose `leaky` could only hide a false win."""
    return evaluation_of(run_study(prepared, ONE_WORKER)).verdict.verdict == "beats_baseline"


def wins_after_audit(prepared):
    return evaluate(prepared, ONE_WORKER).verdict.verdict == "beats_baseline"


def looks_profitable(prepared):
    verdicts = record_backtest(evaluate(prepared, ONE_WORKER).results).verdicts
    return any(each.verdict == "beats_holding" for each in verdicts.values())


@dataclass(frozen=True)
class Scenario:
    name: str
    data: Callable
    study: dict = field(default_factory=dict)
    least: float | None = None
    """The rate of wins to reach. Without it, wins are false and must stay at or below 5%."""
    studies: int = 500
    counts: Callable = wins


def planted(name, data, study, least=0.9):
    return Scenario(name, data, study, least, 200, wins_after_audit)


PANEL = partial(prices, symbols=96, rows=700)
DAY_AHEAD = {"horizon": "24 bars"}
LEVEL = {"kind": "future_value", "features": LEVELS}
ON_COLUMNS = {"features": COLUMNS}
SCENARIOS = [
    planted(
        "Skill of 2%, 12 symbols, 1,000 test ticks",
        partial(prices, symbols=12, rows=2400, wild=True, skill=0.02),
        {"features": PAST | {"x": "x"}, "split": {"strategy": "walk_forward", "folds": 5, "test": "200 bars"}},
    ),
    planted(
        "AUC 0.75 on a 3% class in 20,000 rows",
        partial(table, rows=20_000, rare=0.03, auc_shift=0.954),
        ON_COLUMNS | {"models": LOGISTIC[:1]},
    ),
    planted(
        "AUC 0.75 on a 3% class, among three models",
        partial(table, rows=20_000, rare=0.03, auc_shift=0.954),
        ON_COLUMNS | {"models": [*LOGISTIC, {"kind": "tree", "params": {"max_depth": 2}}]},
    ),
    Scenario("One series, horizon 1", prices),
    Scenario("One series, horizon 24", prices, DAY_AHEAD),
    Scenario("Drifting prices, horizon 1", partial(prices, drift=0.001), LEVEL),
    Scenario("Drifting prices, 12 symbols, horizon 24", partial(prices, symbols=12, drift=0.001), LEVEL | DAY_AHEAD),
    Scenario(
        "Fat tails and clustered volatility, 12 symbols", partial(prices, symbols=12, wild=True), {"models": POOLED}
    ),
    Scenario("20 models at once", with_guesses, {"models": TWENTY}),
    Scenario("Purged k-fold, horizon 24", prices, DAY_AHEAD | {"split": KFOLD}),
    Scenario("Purged k-fold on levels, 12 symbols", partial(prices, symbols=12), LEVEL | DAY_AHEAD | {"split": KFOLD}),
    Scenario("Plain table, 5-fold", table, ON_COLUMNS),
    Scenario("Plain table, single split", table, ON_COLUMNS | {"split": {"strategy": "single"}}),
    Scenario("Plain table, 5% class", partial(table, rows=2000, rare=0.05), ON_COLUMNS | {"models": LOGISTIC}),
    Scenario(
        "Time data, 5% class",
        timed_table,
        ON_COLUMNS | {"models": LOGISTIC, "target": {"column": "y", "kind": "as_is", "horizon": "1 bar"}},
    ),
    Scenario(
        "Trading beats holding, 20 models, no cost",
        with_guesses,
        {"models": TWENTY, "trading": {"cost_bps": 0}},
        studies=200,
        counts=looks_profitable,
    ),
    Scenario(
        "Pooled direction, 12 unrelated symbols, horizon 24",
        partial(prices, symbols=12, rows=700, shared=0),
        DAY_AHEAD | {"kind": "direction", "models": [LOGISTIC[1] | {"scope": "pooled"}]},
    ),
    Scenario("96 correlated symbols, horizon 1", PANEL),
    Scenario("96 correlated symbols, horizon 24", PANEL, DAY_AHEAD),
    Scenario("Blocks, 12 symbols, horizon 24", partial(prices, symbols=12, rows=2500), DAY_AHEAD | {"split": BLOCKS}),
]


def count_wins(scenario, studies):
    count = 0
    for seed in range(studies):
        frame = scenario.data(np.random.default_rng([zlib.crc32(scenario.name.encode()), seed]))
        prepared = prepared_of(frame, holdout="15%", seed=seed, **{"features": PAST, "models": THREE} | scenario.study)
        with tempfile.TemporaryDirectory() as os.environ["FOLDWISE_HOME"]:
            count += scenario.counts(prepared)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--studies", type=int)
    arguments = parser.parse_args()
    missed = False
    print("| Scenario | Studies | Wins | Target |\n|---|---|---|---|")
    for scenario in SCENARIOS:
        if not arguments.words or any(word.lower() in scenario.name.lower() for word in arguments.words):
            studies = arguments.studies or scenario.studies
            count = count_wins(scenario, studies)
            misses, aim = against_target(count, studies, scenario.least)
            missed |= misses
            print(f"| {scenario.name} | {studies} | {count / studies:.1%} | {aim} |", flush=True)
    pool.shut_down()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

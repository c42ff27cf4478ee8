"""The tables, curves and sentences about trading that the window, the report and the files show."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from engine.core.arrays import ratio
from engine.results.results import Results
from engine.study.titles import model_title
from engine.study.trading import TradingSettings
from engine.trading import words
from engine.trading.backtest import Backtest, TradingVerdict, mean_of_defined
from engine.trading.curves import EquityCurve, EquityCurves, fold_spans
from engine.trading.signals import BASIS_POINT
from engine.trading.stats import BLOCKS, FEWEST_PERIODS, Returns, Trials, overfitting_probability

HOLD = "Buy and hold"
FEWEST_MODELS = 10
_PATHS_DRAWN = 20


class TradingColumn(NamedTuple):
    title: str
    tip: str
    style: Literal["percent", "gain", "ratio", "number", "p", "verdict"]
    best: Literal["high", "low"] = "high"


COLUMNS = {
    "verdict": TradingColumn("Verdict", "Whether it earned more than holding and luck explain.", "verdict", "low"),
    "net_return": TradingColumn("Net return", "Compounded over all tested rows, after costs.", "gain"),
    "annual_return": TradingColumn("Annual return", "The net return as a compound rate a year.", "gain"),
    "alpha": TradingColumn("Alpha", "A year’s net return beyond what its exposure to buy-and-hold explains.", "gain"),
    "beta": TradingColumn("Beta", "How much of buy-and-hold’s moves it shares: 1 is all, 0 none.", "ratio", "low"),
    "p_value": TradingColumn("p-value", "For alpha, allowing for all trials. Below 0.05 convinces.", "p", "low"),
    "sharpe": TradingColumn("Sharpe", "A year’s return for each unit of volatility, with its 95% interval.", "ratio"),
    "sharpe_low": TradingColumn("Sharpe from", "The lower end of the 95% interval.", "ratio"),
    "sharpe_high": TradingColumn("Sharpe to", "The upper end of the 95% interval.", "ratio"),
    "drawdown": TradingColumn("Worst drawdown", "The deepest fall from an earlier peak.", "percent"),
    "volatility": TradingColumn("Volatility", "A year’s standard deviation of net returns.", "percent", "low"),
    "turnover": TradingColumn("Turnover", "How many times the capital is bought or sold in a year.", "number", "low"),
    "buy_precision": TradingColumn("Buy precision", "The share of Buy signals that a rise followed.", "percent"),
    "sell_precision": TradingColumn("Sell precision", "The share of Sell signals that a fall followed.", "percent"),
    "break_even_bps": TradingColumn("Break-even cost", "The cost in basis points that takes the whole gain.", "number"),
}  # fmt: skip
_OF_PORTFOLIOS = ["verdict", "p_value"]


class TradingView:
    """The backtest's figures at the study's cost. Until `allow_for` is called, it knows only this run's trials."""

    def __init__(self, results: Results, earlier: TradingView | None = None) -> None:
        """Takes a run or an opened holdout that is not `unavailable`. An `earlier` view may lend its backtest."""
        results, settings = results.at_horizon(0), results.study.trading or TradingSettings()
        serves = earlier and earlier.backtest.serves(results, settings)
        backtest = earlier.backtest if earlier and serves else Backtest(results, settings)
        self.results, self.settings = results, settings
        self.backtest: Backtest = backtest
        self._portfolios = {name: trades.returns(None, settings.cost_bps) for name, trades in backtest.trades.items()}
        self.sharpes = {name: mean_of_defined([path.sharpe for path in own]) for name, own in self._portfolios.items()}
        self.settings_text = words.strategy_text(results, settings)
        self.assumptions = words.assumptions(results, settings, self._portfolios.values())
        own = Trials(1 if results.info.pick else len(self.sharpes), tuple(filter(np.isfinite, self.sharpes.values())))
        self.allow_for(own, counted=False)

    def allow_for(self, trials: Trials, counted: bool = True) -> None:
        """Sets the trials to allow for, before anything is read. `counted` says that the history gave them."""
        self.trials, self._counted = max(trials.count, self.results.info.variants), counted
        self._variance = float(np.var(trials.sharpes, ddof=1)) if len(trials.sharpes) > 1 else 0.0

    @cached_property
    def verdicts(self) -> dict[str, TradingVerdict]:
        """By model. On a holdout, choosing any model but the pick is a choice among them all."""
        results, pick = self.results, self.results.info.pick
        trials = {name: self.trials * (len(self.sharpes) if pick and name != pick else 1) for name in self.sharpes}
        return {name: self.backtest.verdict(name, results, self.settings.cost_bps, trials[name]) for name in trials}

    @cached_property
    def models(self) -> list[str]:
        """Best first: a holdout's pick, then those that beat holding, then by the evidence for their alpha."""

        def rank(name: str) -> tuple[bool, bool, float]:
            own = self.verdicts[name]
            evidence = float(np.nan_to_num(own.alpha.p_value, nan=2))
            return name != self.results.info.pick, own.verdict != "beats_holding", evidence

        return sorted(self.sharpes, key=rank)

    @property
    def best(self) -> str:
        return self.models[0]

    @cached_property
    def _middle_path(self) -> Returns | None:
        paths = sorted(self._portfolios[self.best], key=lambda path: np.nan_to_num(path.sharpe))
        return paths[(len(paths) - 1) // 2] if paths else None

    @cached_property
    def deflated(self) -> float:
        """The best model's deflated Sharpe ratio."""
        return self._middle_path.deflated(self.trials, self._variance) if self._middle_path else np.nan

    @cached_property
    def overfitting(self) -> float:
        """The probability of backtest overfitting among this run's models, each on its first path."""
        if len(self.models) < FEWEST_MODELS:
            return np.nan
        nets = [pd.Series(paths[0].net, paths[0].time) for paths in self._portfolios.values() if paths]
        table = pd.concat([net.groupby(level=0).sum() for net in nets], axis=1, sort=True).fillna(0).to_numpy()
        return overfitting_probability(table) if len(table) >= BLOCKS * FEWEST_PERIODS else np.nan

    @cached_property
    def headline(self) -> str:
        """The best model's verdict, in a sentence."""
        trades = bool(self.backtest.trades[self.best].wanted.any())
        return words.headline(self.results, self.best, self.verdicts[self.best], trades, len(self.models))

    @cached_property
    def detail(self) -> str:
        """The figures and the reason behind the headline."""
        return self.detail_of(self.best)

    def detail_of(self, model: str) -> str:
        """Returns sentences on a model's returns, its alpha, and anything that makes them not tradable."""
        holding = self.backtest.holdings[model].returns(None, self.settings.cost_bps)
        own = self.verdicts[model]
        made = words.returns_text(model, self._portfolios[model], holding)
        obstacle = words.obstacle_text(own.obstacle, self.results, self.backtest.smoothed)
        return " ".join(filter(None, [made, words.alpha_text(own, self.trials), obstacle]))

    @cached_property
    def luck(self) -> list[str]:
        """Paragraphs on the trials, the deflated Sharpe ratio, overfitting and the spread over paths."""
        if self.results.leaky:
            return ["Luck cannot be measured while the run is leaky: fix the leak first."]
        hurdle = self._middle_path.hurdle(self.trials, self._variance) if self._middle_path else np.nan
        sharpes = [path.sharpe for path in self._portfolios[self.best] if np.isfinite(path.sharpe)]
        return [
            words.trials_text(self.trials, self._counted),
            words.deflated_text(self.best, self.deflated, self.trials, hurdle),
            words.overfitting_text(self.overfitting, len(self.models), FEWEST_MODELS),
            *([words.paths_text(self.best, sharpes)] if len(sharpes) > 1 else []),
        ]

    def table(self, symbol: int | None = None) -> pd.DataFrame:
        """Returns `model` and `COLUMNS` for the portfolio, best first and buy-and-hold last.

        For one symbol there is no verdict or p-value, since choosing among symbols is a search of its own.
        """
        lines = [{"model": name or HOLD} | self._figures(name, symbol) for name in (*self.models, None)]
        table = pd.DataFrame(lines, columns=["model", *COLUMNS])
        return table if symbol is None else table.drop(columns=_OF_PORTFOLIOS)

    def symbol_table(self, model: str) -> pd.DataFrame:
        """Returns a model's figures with a line for each `symbol`."""
        lines = [{"symbol": name} | self._figures(model, at) for at, name in enumerate(self.results.plan.symbols)]
        return pd.DataFrame(lines, columns=["symbol", *COLUMNS]).drop(columns=_OF_PORTFOLIOS)

    def year_table(self, model: str, symbol: int | None = None) -> pd.DataFrame:
        """Returns `year`, the model's `net_return` in it, `holding`'s, and their `difference`. Steps have no years."""
        if not self.backtest.hold.layout.dated:
            return pd.DataFrame(columns=["year", "net_return", "holding", "difference"])
        pair = {"net_return": self.backtest.trades[model], "holding": self.backtest.holdings[model]}
        table = pd.DataFrame(
            {
                name: pd.DataFrame([path.by_year() for path in trades.returns(symbol, self.settings.cost_bps)]).mean()
                for name, trades in pair.items()
            }
        )
        return table.assign(difference=table["net_return"] - table["holding"]).sort_index().reset_index(names="year")

    def _figures(self, model: str | None, symbol: int | None) -> dict[str, object]:
        """Returns a model's figures, or with None buy-and-hold's. With several paths, each is their mean."""
        backtest, cost = self.backtest, self.settings.cost_bps
        trades = backtest.trades[model] if model else backtest.hold
        by_path = [_path_figures(path) for path in trades.returns(symbol, cost)]
        if not by_path:
            return {"verdict": "no_evidence" if model else ""}
        figures: dict[str, object] = {name: mean_of_defined([each[name] for each in by_path]) for name in by_path[0]}
        calls = backtest.calls[trades]
        right, made = (calls.sum(axis=0) if symbol is None else calls[symbol]).T
        figures["buy_precision"], figures["sell_precision"] = ratio(right, made)
        if model is None:
            return figures | {"alpha": 0.0, "beta": 1.0, "verdict": ""}
        own = self.verdicts[model]
        alpha = own.alpha if symbol is None else backtest.alpha(trades, backtest.holdings[model], symbol, cost)
        return figures | {"alpha": alpha.alpha, "beta": alpha.beta, "p_value": own.p_value, "verdict": own.verdict}

    def curves(self, model: str, symbol: int | None = None) -> EquityCurves:
        """Returns what the charts draw for a model, on one symbol or with None on the portfolio."""
        results, cost = self.results, self.settings.cost_bps
        subject = "portfolio" if symbol is None and len(results.plan.symbols) > 1 else results.plan.symbols[symbol or 0]
        return EquityCurves(
            model=model,
            position=[each.name for each in results.models].index(model),
            subject=", ".join(filter(None, [model_title(model), subject])) + " (leaky)" * results.leaky,
            paths=[EquityCurve.of(path) for path in self.backtest.trades[model].returns(symbol, cost)[:_PATHS_DRAWN]],
            hold=[EquityCurve.of(path) for path in self.backtest.holdings[model].returns(symbol, cost)[:1]],
            spans=[] if results.info.pick else fold_spans(results, symbol),
            time_unit=results.plan.time_unit,
        )


def _path_figures(path: Returns) -> dict[str, float]:
    margin = path.sharpe_margin
    return {
        "net_return": path.net_return,
        "annual_return": path.annual_return,
        "volatility": path.deviation * float(np.sqrt(path.periods_a_year)),
        "sharpe": path.sharpe,
        "sharpe_low": path.sharpe - margin,
        "sharpe_high": path.sharpe + margin,
        "drawdown": float(path.drawdown.min()),
        "turnover": float(path.traded.sum()) / path.years,
        "break_even_bps": path.break_even / BASIS_POINT,
    }

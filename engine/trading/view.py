"""The tables, curves and sentences about trading that the window and the report show."""

from __future__ import annotations

from functools import cached_property
from math import isnan
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, group_sums, ratio
from engine.results.results import Results
from engine.scoring.scores import score
from engine.study.trading import TradingSettings
from engine.trading import words
from engine.trading.curves import EquityCurve, EquityCurves, fold_spans
from engine.trading.stats import BLOCKS, FEWEST_PERIODS, Returns, Trials, overfitting_probability
from engine.trading.trades import BASIS_POINT, Trader, Trades

HOLD = "Buy and hold"
FEWEST_MODELS = 10
_PATHS_DRAWN = 20


class TradingColumn(NamedTuple):
    title: str
    tip: str
    style: Literal["percent", "number"]
    best: Literal["high", "low"] = "high"


COLUMNS = {
    "net_return": TradingColumn("Net return", "Compounded over all tested rows, after costs.", "percent"),
    "volatility": TradingColumn("Volatility", "A year’s standard deviation of net returns.", "percent", "low"),
    "sharpe": TradingColumn(
        "Sharpe", "A year’s net return for each unit of volatility, with its 95% interval.", "number"
    ),
    "sharpe_low": TradingColumn("Sharpe from", "The lower end of the 95% interval.", "number"),
    "sharpe_high": TradingColumn("Sharpe to", "The upper end of the 95% interval.", "number"),
    "drawdown": TradingColumn("Worst drawdown", "The deepest fall from an earlier peak.", "percent"),
    "turnover": TradingColumn("Turnover", "How many times the capital is bought or sold in a year.", "number", "low"),
    "buy_precision": TradingColumn("Buy precision", "The share of Buy signals that a rise followed.", "percent"),
    "sell_precision": TradingColumn("Sell precision", "The share of Sell signals that a fall followed.", "percent"),
    "break_even_bps": TradingColumn(
        "Break-even cost", "The cost in basis points at which the gain vanishes.", "number"
    ),
}


class Backtest:
    """All that a change of cost leaves as it is."""

    def __init__(self, results: Results, settings: TradingSettings) -> None:
        scores, tested = score(results), results.tested
        trader = Trader(results, settings)
        self._tested, self._settings = tested, settings
        self.trades = {name: trader.trades(name) for name in scores.ranked}
        self.hold = trader.buy_and_hold()
        outcome = 2 * tested.actual - 1 if results.classes else np.sign(tested.actual - tested.reference_value)
        self.calls = {trades: _calls(trades, outcome) for trades in (*self.trades.values(), self.hold)}

    def serves(self, results: Results, settings: TradingSettings) -> bool:
        at_the_same_cost = settings.model_copy(update={"cost_bps": self._settings.cost_bps})
        return results.tested is self._tested and at_the_same_cost == self._settings


def _calls(trades: Trades, outcome: Floats) -> Floats:
    """Symbols × (Buy, Sell) × (right, made)."""
    layout = trades.layout
    right = trades.signal == outcome[layout.entry]
    sides = (trades.signal > 0, trades.signal < 0)
    counts = np.array([[group_sums(made & right, layout.bounds), group_sums(made, layout.bounds)] for made in sides])
    return np.asarray(counts.reshape(2, 2, layout.paths, layout.symbols).sum(axis=2).transpose(2, 0, 1))


class TradingView:
    """The backtest's figures at the study's cost. Until `allow_for` is called, it knows only this run's trials."""

    def __init__(self, results: Results, earlier: TradingView | None = None) -> None:
        """For a run that is not `unavailable`. An `earlier` view lends its backtest, if only the cost has changed."""
        settings = results.study.trading or TradingSettings()
        serves = earlier and earlier.backtest.serves(results, settings)
        backtest = earlier.backtest if earlier and serves else Backtest(results, settings)
        self.results, self.settings = results, settings
        self.backtest: Backtest = backtest
        self._portfolios = {name: trades.returns(None, settings.cost_bps) for name, trades in backtest.trades.items()}
        sharpes = {name: _mean([path.sharpe for path in paths]) for name, paths in self._portfolios.items()}
        self.sharpes = sharpes
        self.models = sorted(sharpes, key=lambda name: np.nan_to_num(-sharpes[name], nan=np.inf))
        self.best = self.models[0]
        """The model with the highest Sharpe ratio."""
        self.settings_text = words.settings_text(results, settings)
        self.assumptions = words.assumptions(results)
        self.allow_for(Trials(len(sharpes), tuple(filter(np.isfinite, sharpes.values()))), counted=False)

    def allow_for(self, trials: Trials, counted: bool = True) -> None:
        """Sets the trials that the deflated Sharpe ratio allows for. `counted` says that the history gave them."""
        self.trials, self._counted = max(trials.count, self.results.info.variants), counted
        self._variance = float(np.var(trials.sharpes, ddof=1)) if len(trials.sharpes) > 1 else 0.0

    @property
    def _middle_path(self) -> Returns:
        paths = sorted(self._portfolios[self.best], key=lambda path: np.nan_to_num(path.sharpe))
        return paths[(len(paths) - 1) // 2]

    @cached_property
    def deflated(self) -> float:
        """The best model's deflated Sharpe ratio."""
        return self._middle_path.deflated(self.trials, self._variance)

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
        table = self.table()
        made, holding = table["net_return"].iloc[[0, -1]]
        subject = self.best if len(self.results.plan.symbols) == 1 else f"the portfolio of {self.best}"
        return words.headline(subject, made, holding, self.deflated, self.results.leaky)

    @cached_property
    def luck(self) -> list[str]:
        if self.results.leaky:
            return ["Luck cannot be measured while the run is leaky: mend the leak first."]
        hurdle = self._middle_path.hurdle(self.trials, self._variance)
        sharpes = [path.sharpe for path in self._portfolios[self.best] if np.isfinite(path.sharpe)]
        return [
            words.deflated_text(self.best, self.deflated, self.trials, hurdle, self._counted),
            words.overfitting_text(self.overfitting, len(self.models), FEWEST_MODELS),
            *([words.paths_text(self.best, sharpes)] if len(sharpes) > 1 else []),
        ]

    def table(self, symbol: int | None = None) -> pd.DataFrame:
        """`model` and `COLUMNS`, for one symbol or the portfolio: the best portfolio first, buy-and-hold last."""
        every = [*(self.backtest.trades[name] for name in self.models), self.backtest.hold]
        lines = [self._figures(trades, symbol) for trades in every]
        return pd.DataFrame({"model": [*self.models, HOLD]}).join(pd.DataFrame(lines, columns=list(COLUMNS)))

    def symbol_table(self, model: str) -> pd.DataFrame:
        """`symbol` and `COLUMNS`."""
        symbols = self.results.plan.symbols
        lines = [self._figures(self.backtest.trades[model], symbol) for symbol in range(len(symbols))]
        return pd.DataFrame({"symbol": symbols}).join(pd.DataFrame(lines, columns=list(COLUMNS)))

    def _figures(self, trades: Trades, symbol: int | None) -> list[float]:
        """With several paths, the mean over them."""
        by_path = [_path_figures(path) for path in trades.returns(symbol, self.settings.cost_bps)]
        if not by_path:
            return [np.nan] * len(COLUMNS)
        *figures, break_even = map(_mean, zip(*by_path, strict=True))
        calls = self.backtest.calls[trades]
        right, made = (calls.sum(axis=0) if symbol is None else calls[symbol]).T
        return [*figures, *ratio(right, made), break_even / BASIS_POINT]

    def curves(self, model: str, symbol: int | None = None) -> EquityCurves:
        results, cost = self.results, self.settings.cost_bps
        subject = "portfolio" if symbol is None and len(results.plan.symbols) > 1 else results.plan.symbols[symbol or 0]
        return EquityCurves(
            model=model,
            position=[each.name for each in results.models].index(model),
            subject=", ".join(filter(None, [model, subject])) + " (leaky)" * results.leaky,
            paths=[EquityCurve.of(path) for path in self.backtest.trades[model].returns(symbol, cost)[:_PATHS_DRAWN]],
            hold=[EquityCurve.of(path) for path in self.backtest.hold.returns(symbol, cost)[:1]],
            spans=fold_spans(results, symbol),
        )


def _path_figures(path: Returns) -> tuple[float, ...]:
    margin = path.sharpe_margin
    return (
        float(path.equity[-1]) - 1,
        path.deviation * float(np.sqrt(path.periods_a_year)),
        path.sharpe,
        path.sharpe - margin,
        path.sharpe + margin,
        float(path.drawdown.min()),
        float(path.traded.sum()) / path.years,
        path.break_even,
    )


def _mean(values: list[float] | tuple[float, ...]) -> float:
    defined = [value for value in values if not isnan(value)]
    return sum(defined) / len(defined) if defined else np.nan

"""Every model's trades, and the verdict on each: whether it earned more than holding explains."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import isnan
from typing import Literal

import numpy as np

from engine.core.arrays import Floats, group_sums
from engine.results.results import Results
from engine.scoring.scores import score
from engine.scoring.significance import LEVEL
from engine.study.trading import TradingSettings
from engine.trading.alpha import Alpha, alpha_of
from engine.trading.tradable import smoothed_symbols
from engine.trading.trades import Trader, Trades, fill_of

Obstacle = Literal["", "leak", "same_bar", "smoothed", "unconfirmed"]


@dataclass(frozen=True)
class TradingVerdict:
    alpha: Alpha
    """Of the portfolio."""
    p_value: float
    """Allowing for all trials."""
    passes: bool
    obstacle: Obstacle
    """Why nobody could have had the profit, if that is so."""

    @property
    def verdict(self) -> str:
        return "not_tradable" if self.obstacle else "beats_holding" if self.passes else "no_evidence"


class Backtest:
    """The trades of a run's models, which a change of cost leaves as they are."""

    def __init__(self, results: Results, settings: TradingSettings) -> None:
        trader, pick = Trader(results, settings), results.info.pick
        self._tested, self._settings = results.tested, settings
        self._horizon = max(1, results.info.horizon_ticks)
        self.trades = {name: trader.trades(name) for name in dict.fromkeys([*score(results).ranked, pick]) if name}
        self.holdings = {name: trader.buy_and_hold(name) for name in self.trades}
        """Buy-and-hold on each model's own rows, which are fewer if some of its fits failed."""
        self.hold = trader.buy_and_hold()
        self.calls = {trades: _calls(trades) for trades in (*self.trades.values(), self.hold)}
        self.smoothed = smoothed_symbols(results)
        self.fill = fill_of(results, settings.fill)
        other = fill_of(results) if self.fill == "same_bar" else "same_bar"
        self._otherwise = {name: replace(trades, fill=other) for name, trades in self.trades.items()}

    def serves(self, results: Results, settings: TradingSettings) -> bool:
        """Returns whether these results and settings differ from its own in the cost at most."""
        at_the_same_cost = settings.model_copy(update={"cost_bps": self._settings.cost_bps})
        return results.tested is self._tested and at_the_same_cost == self._settings

    def alpha(self, trades: Trades, holding: Trades, symbol: int | None, cost_bps: float) -> Alpha:
        """Returns a symbol's or the portfolio's alpha. With several paths: their mean, and their median p-value."""
        pairs = zip(trades.returns(symbol, cost_bps), holding.returns(symbol, cost_bps), strict=True)
        paths = [alpha_of(returns, held, self._horizon) for returns, held in pairs]
        if not paths:
            return Alpha(np.nan, np.nan, np.nan, np.nan, np.nan)
        p_value = float(np.sort([path.p_value for path in paths])[len(paths) // 2])
        return Alpha(*map(mean_of_defined, zip(*paths, strict=True)))._replace(p_value=p_value)

    def verdict(self, name: str, results: Results, cost_bps: float, trials: int) -> TradingVerdict:
        """Judges the named model's portfolio as one of so many trials, by Bonferroni's correction."""
        holding = self.holdings[name]

        def judged(trades: Trades) -> tuple[Alpha, bool]:
            alpha = self.alpha(trades, holding, None, cost_bps)
            made, held = (
                mean_of_defined([path.net_return for path in each.returns(None, cost_bps)])
                for each in (trades, holding)
            )
            # Alpha alone could crown a rule that lost money in a market that rose.
            return alpha, alpha.p_value * trials < LEVEL and made > min(0, held)

        (alpha, passes), (other, passes_otherwise) = judged(self.trades[name]), judged(self._otherwise[name])
        if self.fill == "same_bar":
            needs_same_bar = passes and not passes_otherwise
        else:
            needs_same_bar = passes_otherwise and not passes and alpha.per_bar < other.per_bar / 2
        obstacles: dict[Obstacle, bool] = {
            "leak": results.leaky,
            "same_bar": needs_same_bar,
            "smoothed": passes and bool(self.smoothed),
            "unconfirmed": passes and any(finding.code == "unconfirmed_feature" for finding in results.findings),
            "": True,
        }
        obstacle = next(obstacle for obstacle, applies in obstacles.items() if applies)
        return TradingVerdict(alpha, float(np.minimum(1, alpha.p_value * trials)), passes, obstacle)


def _calls(trades: Trades) -> Floats:
    """Counts the signals, as symbols × (Buy, Sell) × (right, made). A flat move proves neither right."""
    layout, bounds = trades.layout, trades.layout.entry_bounds
    right = trades.signal * layout.outcome > 0
    sides = (trades.signal > 0, trades.signal < 0)
    counts = np.array([[group_sums(made & right, bounds), group_sums(made, bounds)] for made in sides])
    return np.asarray(counts.reshape(2, 2, layout.paths, layout.symbols).sum(axis=2).transpose(2, 0, 1))


def mean_of_defined(values: list[float] | tuple[float, ...]) -> float:
    """Returns the mean of the values that are not NaN, or NaN if there are none."""
    defined = [value for value in values if not isnan(value)]
    return sum(defined) / len(defined) if defined else np.nan

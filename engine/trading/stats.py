"""What a series of trading returns amounts to, and how much of it could be luck."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, group_sums, ratio
from engine.core.lengths import DAY, WEEK, YEAR
from engine.scoring.significance import LEVEL, cosine_estimate

FEWEST_PERIODS = 10
BLOCKS = 16


@dataclass(frozen=True)
class Trials:
    """How many variants and trading settings have been tried on some data."""

    count: int
    sharpes: tuple[float, ...]
    """A year's, for those of them that were traded."""


@dataclass(frozen=True, eq=False)
class Returns:
    """Of one symbol or of a portfolio. Each period runs from its time to the next one's."""

    time: Ints
    gross: Floats
    traded: Floats
    closes: Bools
    """Whether nothing is held after this time, until testing resumes."""
    cost: float = 0.0
    """For each unit traded."""
    bars_a_year: float = np.nan
    """By all the data's times, for tests that are too short to tell."""
    dated: bool = True
    """False where the time only counts steps, which say nothing of a year."""

    @cached_property
    def net(self) -> Floats:
        return self.gross - self.cost * self.traded

    @cached_property
    def periods_a_year(self) -> float:
        """Gaps between tests do not count. Intraday stretches under four weeks would miss the nights and weekends."""
        if not self.dated:
            return np.nan
        steps = np.diff(self.time)[~self.closes[:-1]]
        if steps.mean() < DAY and steps.sum() < 4 * WEEK * np.count_nonzero(self.closes):
            return self.bars_a_year
        return len(steps) * YEAR / float(steps.sum())

    @property
    def years(self) -> float:
        return np.count_nonzero(~self.closes) / self.periods_a_year

    @property
    def net_return(self) -> float:
        return float(self.equity[-1]) - 1

    @property
    def annual_return(self) -> float:
        """Compounded. NaN for less than a year, which it would only extrapolate."""
        return float(self.equity[-1] ** (1 / self.years)) - 1 if self.years >= 1 else np.nan

    def by_year(self) -> pd.Series:
        """Returns each calendar year's compounded net return. A period counts in the year in which it ends."""
        ends = np.where(self.closes, self.time, np.roll(self.time, -1))
        years = ends.astype("M8[us]").astype("M8[Y]").astype(np.int64) + 1970
        return pd.Series(np.maximum(1 + self.net, 0)).groupby(years).prod() - 1

    @cached_property
    def equity(self) -> Floats:
        """After each period, from 1. What is lost entirely stays lost."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.cumprod(np.maximum(1 + self.net, 0), dtype=np.float64)

    @property
    def drawdown(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.equity / np.maximum(np.maximum.accumulate(self.equity), 1) - 1

    @cached_property
    def deviation(self) -> float:
        return float(self.net.std(ddof=1))

    @cached_property
    def period_sharpe(self) -> float:
        return float(self.net.mean()) / self.deviation if self.deviation > 0 else np.nan

    @property
    def sharpe(self) -> float:
        return self.period_sharpe * float(np.sqrt(self.periods_a_year))

    @property
    def sharpe_margin(self) -> float:
        """Half of the 95% interval. It allows for fat tails and for correlation in time."""
        if np.isnan(self.period_sharpe) or len(self.net) < FEWEST_PERIODS:
            return np.nan
        standard = self._standardised()
        influence = cosine_estimate(standard - self.period_sharpe / 2 * (standard**2 - 1), 1)
        return influence.quantile(1 - LEVEL / 2) * influence.error * float(np.sqrt(self.periods_a_year))

    @property
    def break_even(self) -> float:
        """The cost for each unit traded that would take the whole gain. Undefined where there is none."""
        gain, traded = float(self.gross.sum()), float(self.traded.sum())
        return gain / traded if gain > 0 and traded > 0 else np.nan

    def hurdle(self, trials: int, variance: float) -> float:
        """Returns the Sharpe ratio that luck alone gives the best of so many trials. It and `variance` are a year's.

        Trials that are few or alike can vary less than chance would make them, so chance is the least variance.
        """
        return expected_max_sharpe(trials, max(variance, self.periods_a_year / len(self.net)))

    def deflated(self, trials: int, variance: float) -> float:
        """Returns the deflated Sharpe ratio, given the number of trials and the variance of their Sharpe ratios."""
        if np.isnan(self.sharpe) or len(self.net) < FEWEST_PERIODS:
            return np.nan
        standard = self._standardised()
        hurdle = self.hurdle(trials, variance) / float(np.sqrt(self.periods_a_year))
        skew, kurtosis = float((standard**2 * standard).mean()), float(np.square(standard**2).mean())
        return probabilistic_sharpe(self.period_sharpe, hurdle, len(self.net), skew, kurtosis)

    def _standardised(self) -> Floats:
        return np.asarray((self.net - self.net.mean()) / self.net.std())


def expected_max_sharpe(trials: int, variance: float) -> float:
    """Returns the expected maximum of `trials` Sharpe ratios with mean 0 and this variance.

    The formula is Bailey and López de Prado's (2014).
    """
    if trials < 2:
        return 0.0
    quantile, gamma = NormalDist().inv_cdf, np.euler_gamma
    return float(variance**0.5 * ((1 - gamma) * quantile(1 - 1 / trials) + gamma * quantile(1 - 1 / (trials * np.e))))


def probabilistic_sharpe(sharpe: float, hurdle: float, periods: int, skew: float, kurtosis: float) -> float:
    """Returns the probability that the true Sharpe ratio exceeds `hurdle`.

    Both ratios are per period, and `kurtosis` is 3 for a normal distribution.
    """
    variance = max(1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2, 1e-12) / (periods - 1)
    return NormalDist().cdf((sharpe - hurdle) / float(np.sqrt(variance)))


def overfitting_probability(returns: Floats, blocks: int = BLOCKS) -> float:
    """Returns the probability of backtest overfitting, given returns as periods × trials.

    It is the share of all ways to halve the `blocks` in which the best trial of one half is no better than the median
    in the other half.
    """
    bounds = np.arange(blocks + 1) * len(returns) // blocks
    sums = np.stack([group_sums(values, bounds) for values in (np.ones_like(returns), returns, returns**2)])
    halves = np.zeros((len(chosen := list(combinations(range(blocks), blocks // 2))), blocks))
    np.put_along_axis(halves, np.array(chosen), 1.0, axis=1)
    count, total, squares = halves @ sums
    sharpes = np.nan_to_num(ratio(total, np.sqrt(np.maximum(count * squares - total**2, 0))))
    # In the order of `combinations`, each half's complement stands as far from the other end.
    others = sharpes[::-1]
    winners = np.take_along_axis(others, sharpes.argmax(axis=1)[:, None], axis=1)
    return float(((others < winners).sum(axis=1) <= (others > winners).sum(axis=1)).mean())

"""What trading earned beyond holding: the regression of its returns on buy-and-hold's."""

from typing import NamedTuple

import numpy as np

from engine.scoring.significance import FEWEST_HORIZONS, FEWEST_ROWS, LEVEL, cosine_estimate
from engine.trading.stats import Returns


class Alpha(NamedTuple):
    alpha: float
    """The intercept, a year."""
    beta: float
    margin: float
    """Half of alpha's 95% interval."""
    p_value: float
    """Twice the one-sided p-value of alpha > 0, before any allowance for trials. NaN with too few bars."""
    per_bar: float
    """The intercept."""


def alpha_of(returns: Returns, holding: Returns, horizon: int) -> Alpha:
    """Fits net = alpha + beta × holding by least squares, over the same periods. `horizon` is in bars.

    The variance is the verdict's own (equal-weighted cosine), which allows for changing volatility and for
    correlation in time.
    """
    net, market = returns.net, holding.net - holding.net.mean()
    variance = float(np.mean(market**2))
    slope = market / variance if variance > 0 else market
    beta = float(np.mean(slope * net))
    hedged = net - beta * holding.net
    alpha, a_year = float(hedged.mean()), returns.periods_a_year
    if len(net) < max(FEWEST_ROWS, FEWEST_HORIZONS * horizon):
        return Alpha(alpha * a_year, beta, np.nan, np.nan, alpha)
    # The second factor is the part of alpha's error that comes from estimating beta.
    estimate = cosine_estimate(alpha + (hedged - alpha) * (1 - slope * holding.net.mean()), horizon)
    margin = estimate.quantile(1 - LEVEL / 2) * estimate.error
    return Alpha(alpha * a_year, beta, margin * a_year, 2 * estimate.p_above_zero(variance**0.5), alpha)

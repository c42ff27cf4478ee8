"""Labels that depend on a price's whole path up to the horizon, and not only on where it ends."""

import numpy as np

from engine.core.arrays import Floats, Ints, last_where
from engine.core.lengths import Span
from engine.features.panel import Panel, take

BARRIERS = ("profit", "stop", "time")


def realised_volatility(panel: Panel, prices: Floats, horizon: Span) -> Floats:
    """Gives the root mean square of the log returns, bar by bar, over each row's horizon.

    A move across missing prices counts once, where the price resumes.
    """
    logs, ends = np.log(np.where(prices > 0, prices, np.nan)), _end_rows(panel, horizon)
    before = np.r_[-1, last_where(~np.isnan(logs))[:-1]]
    moves = logs - take(logs, np.where(before >= panel.starts, before, -1))
    squares = np.cumsum(np.nan_to_num(moves) ** 2)
    volatility = np.sqrt((squares[ends] - squares) / np.maximum(ends - np.arange(len(panel)), 1))
    return np.where((ends < 0) | np.isnan(logs + logs[ends]), np.nan, volatility)


def first_barrier(panel: Panel, prices: Floats, horizon: Span, profit: float, stop: float) -> tuple[Floats, Ints]:
    """Gives, for each row, which of `BARRIERS` its price reaches first, and the row at which it does.

    A row too near the end for a whole horizon has no label and the row -1, even if it touched a barrier: keeping it
    would favour quick outcomes.
    """
    ends = np.where(prices > 0, _end_rows(panel, horizon), -1)
    labels, waiting, step = np.where(ends < 0, np.nan, BARRIERS.index("time")), np.flatnonzero(ends >= 0), 1
    while len(waiting):
        gain = prices[waiting + step] / prices[waiting] - 1
        hit = (gain >= profit) | (gain <= -stop)
        labels[waiting[hit]], ends[waiting[hit]] = gain[hit] < 0, waiting[hit] + step
        waiting = waiting[ends[waiting] > waiting + step]
        step += 1
    return labels, ends


def _end_rows(panel: Panel, horizon: Span) -> Ints:
    return np.nan_to_num(panel.shifted(np.arange(len(panel), dtype=np.float64), horizon, 1), nan=-1).astype(np.int64)

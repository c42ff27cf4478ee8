"""Seeded, simulated prices, in which the truth is known."""

import numpy as np
import pandas as pd

from engine.core.arrays import Floats

SIGNAL_COINS = 6


def coin_panel(
    coins: int = 96, hours: int = 1470, signal_coins: int = SIGNAL_COINS, momentum: float = 0.4, seed: int = 0
) -> pd.DataFrame:
    """Hourly `time, symbol, close, volume`. In the first `signal_coins`, each return carries on part of the last."""
    random = np.random.default_rng(seed)
    returns = _returns(random, hours, np.where(np.arange(coins) < signal_coins, momentum, 0.0))
    close = 10 ** random.uniform(-4, 4, coins) * np.exp(
        np.cumsum(returns * random.uniform(0.004, 0.015, coins), axis=0)
    )
    volume = np.round(random.lognormal(10, 0.5, returns.shape) * (1 + np.abs(returns)))
    names = [f"COIN{number + 1:0{len(str(coins))}d}" for number in range(coins)]
    return _long(pd.date_range("2024-01-01", periods=hours, freq="h"), names, close=close, volume=volume)


def stock_panel(momentum: float = 0.0, leak: bool = False, seed: int = 0) -> pd.DataFrame:
    """Eight daily prices. With `leak`, a `sentiment` column that was written down a day too early."""
    random = np.random.default_rng(seed)
    days, names = 1000, [f"STOCK {letter}" for letter in "ABCDEFGH"]
    returns = _returns(random, days + 1, np.full(len(names), momentum))
    columns = {"close": np.round(100 * np.exp(np.cumsum(0.01 * returns[:-1], axis=0)), 4)}
    if leak:
        columns["sentiment"] = np.round(50 + 1000 * np.expm1(0.01 * returns[1:]), 3)
    return _long(pd.bdate_range("2020-01-01", periods=days), names, **columns)


def _returns(random: np.random.Generator, steps: int, momentum: Floats) -> Floats:
    returns = random.standard_normal((steps, len(momentum)))
    for step in range(1, steps):
        returns[step] += momentum * returns[step - 1]
    return returns


def _long(times: pd.DatetimeIndex, names: list[str], **columns: Floats) -> pd.DataFrame:
    keys = {"time": np.tile(times, len(names)), "symbol": np.repeat(names, len(times))}
    return pd.DataFrame(keys | {name: values.T.ravel() for name, values in columns.items()})

"""Seeded, simulated data, in which the truth is known."""

import numpy as np
import pandas as pd

from engine.core.arrays import Floats

SIGNAL_COINS = 6


def coin_panel(coins: int = 96, hours: int = 1470, signal_coins: int = SIGNAL_COINS, seed: int = 0) -> pd.DataFrame:
    """Returns hourly `time, symbol, close, volume`. The first `signal_coins` tend to rise after a busy hour."""
    random = np.random.default_rng(seed)
    returns = random.standard_normal((hours, coins))
    first, size = 10 ** random.uniform(-4, 4, coins), random.uniform(0.004, 0.015, coins)
    volume = _volume(random, returns, np.where(np.arange(coins) < signal_coins, 0.35, 0.0))
    names = [f"COIN{number + 1:0{len(str(coins))}d}" for number in range(coins)]
    close = first * np.exp(np.cumsum(returns * size, axis=0))
    return _long(pd.date_range("2024-01-01", periods=hours, freq="h"), names, close=close, volume=volume)


def stock_panel(signal: float = 0.0, leak: bool = False, seed: int = 0) -> pd.DataFrame:
    """Returns eight daily prices.

    With `signal`, there is a `volume` whose logarithm has that correlation with the next return. With `leak`, there is
    a `sentiment` that was written down a day too early.
    """
    random = np.random.default_rng(seed)
    days, names = 1000, [f"STOCK {letter}" for letter in "ABCDEFGH"]
    returns = random.standard_normal((days + 1, len(names)))
    columns = {"close": np.round(100 * np.exp(np.cumsum(0.01 * returns[:-1], axis=0)), 4)}
    if signal:
        columns["volume"] = _volume(random, returns, np.full(len(names), signal))[:-1]
    if leak:
        columns["sentiment"] = np.round(50 + 1000 * np.expm1(0.01 * returns[1:]), 3)
    return _long(pd.bdate_range("2020-01-01", periods=days), names, **columns)


def loans(count: int = 6000, seed: int = 0) -> pd.DataFrame:
    """Returns loans that were issued over eight years. Whether one `defaulted` is known a year later."""
    random = np.random.default_rng(seed)
    issued = pd.Timestamp("2016-01-01") + pd.to_timedelta(np.sort(random.integers(0, 8 * 365, count)), unit="D")
    income = np.round(random.lognormal(10.7, 0.4, count), -2)
    amount = np.round(income * random.uniform(0.05, 0.6, count), -2)
    late, purpose = random.poisson(0.5, count), random.choice(["car", "home", "study", "business"], count)
    log_odds = -4.6 + 6 * amount / income + 1.0 * late + 0.7 * (purpose == "business")
    defaulted = np.where(random.logistic(size=count) < log_odds, "yes", "no")
    columns = {"issued": issued, "income": income, "amount": amount, "late_payments": late, "purpose": purpose}
    return pd.DataFrame({"loan_id": [f"L{number:05d}" for number in range(count)], **columns, "defaulted": defaulted})


def _volume(random: np.random.Generator, returns: Floats, correlation: Floats) -> Floats:
    """The signal lies outside the price's own past, since exponential smoothing would capture any that lay in it."""
    noise = np.sqrt(1 - correlation**2) * random.standard_normal(returns.shape)
    return np.asarray(np.round(np.exp(10 + 0.5 * (correlation * np.roll(returns, -1, axis=0) + noise))))


def _long(times: pd.DatetimeIndex, names: list[str], **columns: Floats) -> pd.DataFrame:
    keys = {"time": np.tile(times, len(names)), "symbol": np.repeat(names, len(times))}
    return pd.DataFrame(keys | {name: values.T.ravel() for name, values in columns.items()})

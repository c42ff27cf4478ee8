"""Leaks to plant in a table, and honest columns that look like them."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from tests.building import table_of, walks


def planted_leaks(table, column, horizon, seed=0):
    """By name: columns that carry the future of `column`, made with pandas."""
    price, symbols = table.frame[column], table.symbol_of_row
    price = price.where(price > 0)
    by_symbol, random = price.groupby(symbols), np.random.default_rng(seed)
    later = by_symbol.shift(-horizon)
    move = later / price - 1
    spread = move.groupby(symbols).transform("std")

    def centred(series, window):
        return series.groupby(symbols).transform(lambda own: own.rolling(window, center=True).mean())

    def blurred(noise):
        return move + noise * spread * random.normal(size=len(price))

    return {
        "the later price": later,
        "rescaled": 3 - 250 * later,
        "standardised": later.groupby(symbols).transform(lambda own: (own - own.mean()) / own.std()),
        "logged": np.log(later),
        "the later return": move,
        "the return in percent, rounded": (100 * move).round(2),
        "the later change": later - price,
        "the price 3 bars past the horizon": by_symbol.shift(-horizon - 3),
        "the next price": by_symbol.shift(-1),
        "return with 10% noise": blurred(0.1),
        "return with 25% noise": blurred(0.25),
        "return with 50% noise": blurred(0.5),
        "price with 25% noise": price * (1 + blurred(0.25)),
        "price with 50% noise": price * (1 + blurred(0.5)),
        "the sign": np.sign(move),
        "up or not": (move > 0).astype(float).where(move.notna()),
        "centred mean of 3 prices": centred(price, 3),
        "centred mean of 7 prices": centred(price, 7),
        "centred mean of 21 prices": centred(price, 21),
        "price over its centred mean": price / centred(price, 11),
        "centred mean of 5 returns": centred(by_symbol.pct_change(), 5),
    }


def honest_lookalikes(table, column):
    """By name: columns that track `column` closely and use only its past."""
    price = table.frame[column]
    by_symbol = price.groupby(table.symbol_of_row)
    return {
        "copy": price,
        "logged": np.log(price.where(price > 0)),
        **{f"lag_{bars}": by_symbol.shift(bars) for bars in (1, 11, 23)},
        "mean": by_symbol.transform(lambda own: own.rolling(10).mean()),
        "highest": by_symbol.cummax(),
        "change": by_symbol.diff(),
        "counter": pd.Series(np.arange(len(price), dtype=float)),
        "december": pd.Series((table.time.astype("M8[us]").astype("M8[M]").astype(int) % 12 == 11).astype(float)),
    }


def with_honest_signal(share, persistence, rows=1500, symbols=4, seed=0):
    """Prices whose next return a column `signal` really explains by `share`."""
    random = np.random.default_rng(seed)
    signal = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], random.normal(size=(symbols, rows)))
    returns = np.sqrt(share) * np.roll(signal, 1, axis=1) + np.sqrt(1 - share) * random.normal(size=signal.shape)
    return pd.DataFrame(
        {
            "symbol": np.repeat(np.arange(symbols).astype(str), rows),
            "time": np.tile(pd.date_range("2020-01-01", periods=rows, freq="h"), symbols),
            "price": 100 * np.exp(np.cumsum(0.005 * returns, axis=1)).ravel(),
            "signal": signal.ravel(),
        }
    )


def among_unrelated_series(seed):
    """A short walk, reverting, smooth or seasonal series, its later values, and honest columns that wander too."""
    random = np.random.default_rng(seed)
    symbols, rows, horizon = (int(random.choice(sizes)) for sizes in ([1, 3, 12], [100, 200, 500], [1, 3, 12]))
    shocks = random.normal(size=rows) + 0.3 * random.standard_t(3, (symbols, rows))
    shapes = (
        100 * np.exp(0.01 * shocks.cumsum(axis=1) + 0.002 * np.arange(rows)),
        100 + lfilter([1], [1, -0.8], shocks),
        100 + lfilter([0.05], [1, -1.9, 0.9], shocks),
        100 + shocks + 3 * np.sin(np.arange(rows) / 2),
    )
    frame = walks(symbols, rows, seed=seed + 1).assign(price=shapes[seed % 4].ravel())
    price, wander = frame.groupby("symbol")["price"], random.standard_t(3, (symbols, rows)).cumsum(axis=1)
    honest = {
        "wander": wander.ravel(),
        "smooth": wander.cumsum(axis=1).ravel(),
        "regime": (wander.ravel() > 0).astype(float),
        "average": price.transform(lambda own: own.ewm(span=5).mean()),
        "noisy": frame["price"] + random.normal(size=len(frame)),
        "before": price.shift(),
    }
    table = table_of(frame.assign(y=price.shift(-horizon) / frame["price"] - 1, **honest))
    kind = str(random.choice(["future_value", "future_return", "direction", "as_is"]))
    return table, ("y" if kind == "as_is" else "price", kind, f"{horizon} bars"), list(honest)

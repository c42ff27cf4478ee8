"""Leaks to plant in a table, and honest columns that look like them."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from engine.features.build import build_labelled
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study
from engine.workflow.defaults import completed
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


def _series(random, rows, every="B", **columns):
    price = 100 * np.exp(random.normal(0, 0.01, rows).cumsum())
    return pd.DataFrame({"time": pd.date_range("2001-01-01", periods=rows, freq=every), "price": price, **columns})


def _persistent(random, rows, carry):
    return lfilter([np.sqrt(1 - carry**2)], [1, -carry], random.normal(size=rows))


def _study(column, kind, horizon="1 bar", features=None, **more):
    target = {"column": column, "kind": kind} | ({"horizon": horizon} if horizon else {})
    return {"target": target, "models": [{"kind": "ridge"}], **({"features": features} if features else {}), **more}


def period_leak(random, every="B", period="M", how="mean", rows=2000, periods_back=0, kind="future_return"):
    """`slow` is an aggregate of the price over its own period, or honestly over an earlier one."""
    frame = _series(random, rows, every)
    periods = frame["time"].dt.to_period(period)
    slow = frame["price"].groupby(periods).agg(how).shift(periods_back).round(2)
    return frame.assign(slow=periods.map(slow)), _study("price", kind, features={"gap": "slow / price - 1"})


def spread_leak(random, kind="future_return", noise=0.0, walk=True):
    """`a - b` is the next move."""
    frame = _series(random, 1500)
    if not walk:
        frame["price"] = 100 + 3 * _persistent(random, 1500, 0.6)
    move = frame["price"].pct_change().shift(-1).fillna(0)
    mask, blur = random.normal(0, move.std(), (2, 1500))
    frame = frame.assign(a=move + 3 * mask + noise * blur, b=3 * mask, c=random.normal(size=1500))
    return frame, _study("price", kind, features={name: name for name in ("price", "a", "b", "c")})


def afterwards(random, form="flag", rows=1000, coverage=0.7, dated=False):
    """`z` was recorded after the customer had left."""
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    left = random.random(rows) < 0.25
    marked, amount = left & (random.random(rows) < coverage), random.lognormal(size=rows)
    frame["z"] = {
        "flag": marked * 1,
        "noisy flag": (marked | (random.random(rows) < 0.003)) * 1,
        "amount": marked * amount,
        "blank": np.where(marked, amount, np.nan),
        "blank text": np.where(marked, random.choice(["moved", "price", "service"], rows), None),
        "status": np.where(marked, "closed", random.choice(["gold", "silver", "new"], rows)),
        "stayers only": np.where(~left & (random.random(rows) < coverage), amount, np.nan),
        "near copy": (left ^ (random.random(rows) < 0.03)) * 1,
        "score": left + random.normal(0, 0.2, rows),
    }[form]
    frame["y"] = np.where(left, "yes", "no")
    if dated:
        frame["time"] = pd.Timestamp("2020") + pd.to_timedelta(np.sort(random.integers(0, 400, rows)), "D")
    features = {name: name for name in "abcz"}
    return frame, _study("y", "as_is", "7d" * dated, features, preparation={"impute": True})


def number_leak(random, form="near copy"):
    """A plain table whose numeric label is in `z`, or in `z` and `a` together."""
    frame = pd.DataFrame(random.normal(size=(500, 4)), columns=list("abcy"))
    noise = random.normal(size=500)
    frame["z"] = {
        "near copy": np.exp(frame["y"] + 0.1 * noise),
        "band": pd.qcut(frame["y"], 10, labels=list("qwertzuiop")).astype(str),
        "encoding": frame["y"].groupby(random.integers(0, 100, 500)).transform("mean").round(3),
        "sum": frame["y"] - 3 * frame["a"],
        "noisy sum": frame["y"] - 5 * frame["a"] + 0.3 * noise,
    }[form]
    return frame, _study("y", "as_is", None, {name: name for name in "abcz"})


def long_label(random, form="barrier", bars=20, with_price=True, rows=3000):
    """A ready-made label that looks `bars` ahead, left at a horizon of 1 bar."""
    frame = _series(random, rows + bars)
    paths = np.lib.stride_tricks.sliding_window_view(frame["price"], bars + 1)
    paths = paths / paths[:, :1] - 1
    first = paths[np.arange(rows), (abs(paths) > 0.0056 * np.sqrt(bars)).argmax(1)]
    label = {
        "barrier": np.select([first > 0, first < 0], ["profit", "loss"], "time"),
        "direction": np.where(paths[:, -1] > 0, "up", "down"),
        "tercile": pd.qcut(paths[:, -1], 3, labels=["low", "middle", "high"]).astype(str),
        "return": paths[:, -1] + random.normal(0, 0.002, rows),
        "best gain": paths.max(axis=1),
        "volatility": np.diff(paths).std(axis=1),
    }[form]
    frame = frame[:rows].assign(y=label)
    return frame.drop(columns=[] if with_price else "price"), _study("y", "as_is")


def regime(random, switch=0.05, predictor=True):
    """A state that persists, and a noisy reading of it that is known in time."""
    state = (random.random(1500) < switch).cumsum() % 2
    frame = _series(random, 1500, "D", y=np.where(state, "wet", "dry"), x=state + random.normal(0, 0.7, 1500))
    features = {"last": "delayed(y, '1 bar')"} | ({"x": "x"} if predictor else {})
    return frame, _study("y", "as_is", features=features)


def weather_forecast(random, carry=0.7, error=1.0, as_model=False):
    """Demand follows the temperature, and `forecast` is an honest forecast of tomorrow's."""
    degrees = 10 - 9 * np.cos(np.arange(1461) * 2 * np.pi / 365) + 4 * _persistent(random, 1461, carry)
    demand = 1000 - 25 * degrees + random.normal(0, 20, 1461)
    forecast = degrees[1:] + error * random.normal(size=1460)
    frame = _series(random, 1460, "D", demand=demand[:-1], forecast=forecast).drop(columns="price")
    if as_model:
        models = [{"kind": "column", "column": "forecast"}]
        return frame.assign(forecast=1000 - 25 * forecast), _study("demand", "future_value", models=models)
    return frame, _study("demand", "future_value", features={"now": "demand", "forecast": "forecast"})


def good_price_model(random, as_model=False):
    """Four columns, or a column of predictions, explain 28% of the next return."""
    signals = random.normal(size=(4, 1500))
    moves = 0.01 * (np.sqrt(0.07) * signals.sum(axis=0) + np.sqrt(0.72) * random.normal(size=1500))
    frame = _series(random, 1500, **dict(zip("abcd", signals, strict=True)), guess=0.00265 * signals.sum(axis=0))
    frame["price"] = 100 * np.cumprod(1 + np.r_[0, moves[:-1]])
    more = {"models": [{"kind": "column", "column": "guess"}]} if as_model else {}
    return frame, _study("price", "future_return", features={name: name for name in "abcd"}, **more)


def _variants(answer, make, *options):
    return {f"{make.__name__}({', '.join(f'{k}={v}' for k, v in each.items())})": (answer, partial(make, **each))
            for each in options}  # fmt: skip


FORMS = ("flag", "noisy flag", "amount", "blank", "blank text", "status", "stayers only", "near copy", "score")
SCENARIOS = {
    **_variants(
        "leak", period_leak, {}, {"every": "h", "period": "D", "how": "last"}, {"period": "W", "how": "max"},
        {"period": "Q", "how": "min", "kind": "direction"}, {"period": "Y", "how": "sum", "kind": "future_value"},
    ),
    **_variants("leak", spread_leak, {}, {"kind": "direction"}, {"kind": "future_value"}, {"noise": 0.5}),
    **_variants("leak", number_leak, {"form": "sum"}),
    **_variants("either", spread_leak, {"walk": False, "kind": "future_value"}, {"noise": 1.5}),
    **_variants("either", long_label, *({"form": form} for form in ("barrier", "tercile", "best gain", "volatility"))),
    **_variants(
        "either", long_label, {"bars": 5}, {"with_price": False}, {"form": "return", "with_price": False},
        {"form": "direction", "bars": 3, "with_price": False},
    ),
    **_variants("question", afterwards, *({"form": form} for form in FORMS), {"coverage": 0.2}, {"dated": True}),
    **_variants("question", number_leak, {}, {"form": "band"}, {"form": "encoding"}, {"form": "noisy sum"}),
    **_variants("question", weather_forecast, {}, {"carry": 0.95, "error": 0.3}, {"as_model": True}),
    **_variants("question", good_price_model, {}, {"as_model": True}),
    **_variants(
        "clean", period_leak, {"periods_back": 1}, {"how": "first"},
        {"every": "h", "period": "D", "how": "last", "periods_back": 1},
    ),
    **_variants("clean", regime, {}, {"switch": 0.3, "predictor": False}),
}  # fmt: skip
"""By name: what the audit should say, and a function from a random generator to a frame and a study's settings."""


def prepared_scenario(frame, settings):
    table = table_of(frame)
    data = {"path": "memory.csv", "time": "time" if "time" in frame else None}
    study = completed(
        Study.of({"data": data, **({"question": "cases"} if table.dated_cases else {}), **settings}), table
    )
    labelled = build_labelled(table, study)
    return PreparedStudy(study, labelled, make_plan(labelled, study))


def answer_of(findings):
    if any(finding.severity == "leak" for finding in findings):
        return "leak"
    return "question" if any(finding.code == "unconfirmed_feature" for finding in findings) else "clean"

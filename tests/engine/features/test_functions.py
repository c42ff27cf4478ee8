import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.features import panel
from engine.features.formula import call_text
from engine.features.functions import FUNCTIONS
from tests.building import table_of, walks
from tests.targets import values_of, with_columns

BACKWARD = [each for each in FUNCTIONS.values() if each.name != "at_target"]


def ragged(seed=0, rows=60):
    """Three symbols with missing rows and missing values."""
    random = np.random.default_rng(seed)
    frame = walks(3, rows, seed=seed)
    frame.loc[random.random(len(frame)) < 0.03, "price"] = np.nan
    return frame[random.random(len(frame)) > 0.08].reset_index(drop=True)


def call_of(function, length):
    inputs = iter(["price", "x"])
    options = {"length": length, "symbol": "S01"}
    return call_text(function, [options.get(parameter.kind) or next(inputs) for parameter in function.parameters])


def by_symbol(frame, compute):
    return np.concatenate([compute(own.set_index("time")["price"]) for _, own in frame.groupby("symbol")])


def wilder(moves, bars):
    return moves.ewm(alpha=1 / bars, min_periods=bars).mean()


@pytest.mark.parametrize(
    ("formula", "oracle"),
    {
        "lag(price, '3 bars')": lambda x: x.shift(3),
        "lag(price, '3h')": lambda x: x.shift(freq="3h").reindex(x.index),
        "delayed(price, '150min')": lambda x: x.reindex(x.index - pd.Timedelta("150min"), method="ffill"),
        "diff(price, 2)": lambda x: x.diff(2),
        "pct_change(price)": lambda x: x / x.shift() - 1,
        "log_return(price, '2 bars')": lambda x: np.log(x).diff(2),
        "fill_forward(price, '1 bar')": lambda x: x.ffill(limit=1),
        "rolling_zscore(price, '7 bars')": lambda x: (x - x.rolling(7).mean()) / x.rolling(7).std(),
        "ewm(price, '5 bars')": lambda x: x.ewm(span=5).mean(),
        "rsi(price, '6 bars')": lambda x: 100 * wilder(x.diff().clip(lower=0), 6) / wilder(x.diff().abs(), 6),
        "-price ** 2 / 4 + (price > 100)": lambda x: -(x**2) / 4 + (x > 100),
        "sqrt(abs(min(price, 100) - max(price, 100))) * sign(price)": lambda x: np.sqrt((x - 100).abs()),
    }.items(),
)
def test_functions_equal_pandas_for_each_symbol(formula, oracle):
    frame = ragged()
    np.testing.assert_allclose(values_of(formula, table_of(frame)), by_symbol(frame, oracle), rtol=1e-7, atol=1e-12)


@given(st.integers(0, 99), st.integers(2, 70), st.sampled_from(["mean", "std", "min", "max", "sum"]))
def test_windows_of_bars_and_of_time_equal_pandas(seed, size, statistic):
    frame = ragged(seed)
    table = table_of(frame)

    def in_time(x):
        full = x.index >= x.first_valid_index() + pd.Timedelta(hours=size - 1)
        return x.rolling(f"{size}h").agg(statistic).where(full)

    in_bars = by_symbol(frame, lambda x: x.rolling(size).agg(statistic))
    np.testing.assert_allclose(values_of(f"rolling_{statistic}(price, {size})", table), in_bars, rtol=1e-6)
    found = values_of(f"rolling_{statistic}(price, '{size}h')", table)
    np.testing.assert_allclose(found, by_symbol(frame, in_time), rtol=1e-6)


@pytest.mark.parametrize("length", ["5 bars", "5h"])
def test_a_deviation_is_exact_at_any_scale_and_after_any_neighbour(length):
    frame = walks(3, 50)
    scales = np.repeat([1e8, 1e-8, 1], 50)
    frame.loc[60, "price"] = 1e14
    found = values_of(f"rolling_std(price, '{length}')", table_of(frame.assign(price=frame["price"] * scales)))
    windows = np.lib.stride_tricks.sliding_window_view(frame["price"].to_numpy().reshape(3, 50), 5, axis=1)
    np.testing.assert_allclose((found / scales).reshape(3, 50)[:, 4:], windows.std(axis=2, ddof=1), rtol=1e-11)


def test_a_flat_window_has_no_deviation_and_a_z_score_of_zero():
    table = table_of(walks(rows=30).assign(price=0.1))
    assert (values_of("rolling_std(price, 7)", table)[6:] == 0).all()
    assert (values_of("rolling_zscore(price, 7)", table)[6:] == 0).all()


def test_functions_across_symbols_equal_pandas():
    frame = ragged()
    table, at_time = table_of(frame), frame.groupby("time")["price"]
    second = frame[frame["symbol"] == "S01"].set_index("time")["price"]
    np.testing.assert_allclose(values_of("rank_across_symbols(price)", table), at_time.rank(pct=True))
    np.testing.assert_allclose(values_of("mean_across_symbols(price)", table), at_time.transform("mean"))
    np.testing.assert_allclose(values_of("of_symbol(price, 's01')", table), second.reindex(frame["time"]))


def test_calendar_parts_equal_pandas():
    frame = walks(rows=400, freq="2357min", start="1968-11-30")
    names = {"day_of_month": "day"}
    for function in FUNCTIONS.values():
        if function.group == "Calendar":
            expected = getattr(frame["time"].dt, names.get(function.name, function.name))
            np.testing.assert_array_equal(values_of(f"{function.name}()", table_of(frame)), expected)


@pytest.mark.parametrize("function", BACKWARD, ids=lambda f: f.name)
def test_changing_or_removing_later_rows_changes_no_earlier_value(function):
    for seed, length in enumerate(["3 bars", "4h"] * 2):
        frame, random = ragged(seed), np.random.default_rng(seed)
        earlier = (frame["time"] < frame["time"].min() + pd.Timedelta(hours=int(random.integers(20, 55)))).to_numpy()
        table, formula = table_of(frame), call_of(function, length)
        scrambled = {name: frame[name].where(earlier, random.normal(size=len(frame)) * 1e9) for name in ("price", "x")}
        before = values_of(formula, table)[earlier]
        assert not np.isnan(before).all()
        np.testing.assert_array_equal(values_of(formula, with_columns(table, **scrambled))[earlier], before)
        np.testing.assert_array_equal(values_of(formula, table_of(frame[earlier])), before)


@pytest.mark.parametrize("function", [each for each in BACKWARD if each.group != "Symbols"], ids=lambda f: f.name)
def test_no_function_crosses_symbols_by_accident(function):
    frame = ragged()
    own = (frame["symbol"] == "S01").to_numpy()
    for length in ("3 bars", "4h"):
        formula = call_of(function, length)
        np.testing.assert_array_equal(
            values_of(formula, table_of(frame))[own], values_of(formula, table_of(frame[own]))
        )


def test_working_a_few_symbols_at_a_time_changes_nothing(monkeypatch):
    table = table_of(ragged())
    formula = "rolling_std(lag(price, '1h'), '6h') + lag(rank_across_symbols(diff(price)), 2) + delayed(x, '2h')"
    at_once = values_of(formula, table)
    monkeypatch.setattr(panel, "ROWS_AT_ONCE", 10)
    np.testing.assert_array_equal(values_of(formula, table), at_once)


def test_a_missing_hour_gives_an_unknown_lag():
    table = table_of(walks(rows=5).assign(price=[1.0, 2, 3, 4, 5]).drop(index=2))
    np.testing.assert_array_equal(values_of("lag(price, '1h')", table), [np.nan, 1, np.nan, 4])


@pytest.mark.parametrize("formula", ["lag(price, '1h')", "lag(price, 1)", "diff(price)", "delayed(price, '1h')"])
def test_a_symbols_first_row_has_no_lag(formula):
    assert np.isnan(values_of(formula, table_of(walks(3, 10)))).nonzero()[0].tolist() == [0, 10, 20]


@pytest.mark.parametrize("freq", ["MS", "ME"])
def test_a_month_works_on_month_starts_and_ends(freq):
    table = table_of(walks(rows=30, freq=freq))
    np.testing.assert_array_equal(values_of("lag(price, '1mo')", table), values_of("lag(price, 1)", table))
    np.testing.assert_allclose(values_of("rolling_sum(price, '3mo')", table), values_of("rolling_sum(price, 3)", table))


def test_lengths_longer_than_the_data_are_unknown():
    table = table_of(walks(2, 10))
    for formula in ("lag(price, 999999999)", "rolling_mean(price, 999999999)", "rolling_std(price, '999y')"):
        assert np.isnan(values_of(formula, table)).all()

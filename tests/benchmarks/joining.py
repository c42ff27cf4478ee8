"""Joining and summing a million rows that are in memory, beside pandas' `merge_asof` and `groupby`."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.build import build_table
from engine.data.joins import add_columns
from engine.data.reader import read
from engine.study.data import DataSettings, JoinSettings
from tests.building import table_of, walks

ROWS = 10**6
REPEATS = 7


def compare(title, ours, theirs):
    def once(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    own, peer = np.median([(once(ours), once(theirs)) for _ in range(REPEATS)], axis=0)
    print(f"  {title}: {own * 1000:.0f} ms, pandas {peer * 1000:.0f} ms ({own / peer:.2f}×)")


def joining(symbols, freq):
    main = walks(symbols, ROWS // symbols, "h").astype({"symbol": "category"})
    periods = len(pd.date_range(main.time.min(), main.time.max(), freq=freq))
    other = walks(symbols, periods, freq, seed=1).rename(columns={"price": "a", "x": "b"})
    other = other.astype({"symbol": "category"})
    by = "symbol" if symbols > 1 else None
    join = JoinSettings(path="other.csv", time="time", symbol=by, delay="1d")
    ours = partial(add_columns, table_of(main), DataSettings(path="", time="time", symbol=by), join, table_of(other))
    # pandas gets its rows already in the order that it needs.
    right = other.assign(time=other.time + pd.Timedelta(days=1)).sort_values("time")
    right = right if by else right.drop(columns="symbol")
    theirs = partial(pd.merge_asof, main.sort_values("time"), right, on="time", by=by)
    np.testing.assert_equal(ours().frame.a.to_numpy(), theirs().sort_values(["symbol", "time"]).a.to_numpy())
    compare(f"Joining {len(other):,} rows to {symbols:,} series", ours, theirs)


def summing(folder, symbols, every, rule):
    draws = np.random.default_rng(0)
    lines = pd.DataFrame(
        {
            "time": draws.choice(pd.date_range("2018-01-01", "2023-12-31"), ROWS),
            "shop": pd.Categorical(draws.integers(symbols, size=ROWS).astype(str)),
            "sales": draws.random(ROWS),
            "units": draws.integers(1, 9, ROWS).astype(float),
        }
    )
    lines.to_parquet(path := folder / "lines.parquet")
    reading = read(DataSettings(path=str(path), time="time", symbol="shop" if symbols > 1 else None))
    sums = {"duplicates": "sum", "every": every}
    ours = partial(build_table, replace(reading, settings=reading.settings.model_copy(update=sums)))
    keys = ["shop"] * (symbols > 1) + [pd.Grouper(key="time", freq=rule) if rule else "time"]

    def theirs():
        return lines.groupby(keys)[["sales", "units"]].sum()

    assert np.isclose(ours().frame.sales.sum(), theirs().sales.sum())
    compare(f"Summing to {symbols:,} series of {every}", ours, theirs)


def main(folder: Path):
    print(f"{ROWS:,} rows, median CPU time of {REPEATS}")
    for symbols, freq in ((1, "MS"), (1, "h"), (100, "D"), (1000, "h")):
        joining(symbols, freq)
    for symbols, every, rule in ((1, "1d", None), (100, "1d", None), (100, "1w", "W"), (1000, "1mo", "MS")):
        summing(folder, symbols, every, rule)

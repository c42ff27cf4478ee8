"""Times reading a clean and a messy CSV of a million rows, against pandas.read_csv on the clean one."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.build import build_table
from engine.data.reader import read
from engine.data.settings import DataSettings

ROWS = 1_000_000
REPEATS = 9


def prices(symbols):
    random = np.random.default_rng(0)
    times = pd.date_range("2015-01-01", periods=ROWS // symbols, freq="min" if symbols == 1 else "h")
    close = 1000 * np.exp(random.normal(0, 0.5, ROWS))
    return pd.DataFrame(
        {
            "Date": times.repeat(symbols),
            "Symbol": np.tile([f"S{number:03}" for number in range(symbols)], len(times)),
            **{name: (close * factor).round(2) for name, factor in (("Open", 1.001), ("High", 1.01), ("Low", 0.99))},
            "Close": close.round(2),
            "Volume": random.integers(0, 10**7, ROWS),
        }
    )


def write_messy(frame, path):
    """As a German spreadsheet saves it: a title, newest first, grouped digits, a currency, a total."""
    german = str.maketrans(",.", ".,")
    written = frame.assign(
        Date=frame.Date.dt.strftime("%d.%m.%Y %H:%M"),
        **{name: [f"{x:,.2f} €".translate(german) for x in frame[name]] for name in ("Open", "High", "Low", "Close")},
        Volume=[f"{x:,}".translate(german) for x in frame.Volume],
    )
    body = written[::-1].to_csv(sep=";", index=False)
    path.write_text(f"Kursübersicht für März\n\n{body}Summe;;;;;;1\n", encoding="cp1252", newline="\r\n")


def median_seconds(works):
    """They take turns, so that a slow spell of the machine falls on all alike."""

    def once(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [[once(work) for work in works.values()] for _ in range(REPEATS)]
    return dict(zip(works, np.median(rounds, axis=0), strict=True))


def load(path):
    return read(DataSettings(path=str(path)), guess_roles=True)


def measure(folder, symbols):
    """Seconds for pandas on the clean file, and for Foldwise, which also guesses how to read it, on each."""
    frame, clean, messy = prices(symbols), folder / "clean.csv", folder / "messy.csv"
    frame.to_csv(clean, index=False)
    write_messy(frame, messy)
    table, other = build_table(load(clean)), build_table(load(messy))
    assert table.frame.equals(other.frame)
    assert np.array_equal(table.time, other.time)
    with_pandas = partial(pd.read_csv, clean, parse_dates=["Date"])
    return median_seconds({"pandas": with_pandas, "clean": partial(load, clean), "messy": partial(load, messy)})


def main(folder: Path):
    print(f"Reading {ROWS:,} rows of 7 columns, median of {REPEATS}")
    for symbols in (100, 1):
        seconds = measure(folder, symbols)
        figures = ", ".join(
            f"{name} {value:.2f} s ({value / seconds['pandas']:.1f}×)" for name, value in seconds.items()
        )
        print(f"  {symbols} symbol{'s' * (symbols > 1)}: {figures}")

"""Times reading a million rows, clean and in several messy forms, against pandas.read_csv on the clean one."""

import csv
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.build import build_table
from engine.data.reader import read
from engine.study.data import DataSettings
from tests.reading import assert_same

ROWS = 1_000_000
REPEATS = 7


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


def write_german(frame, path):
    """As a German spreadsheet saves it: a title, newest first, grouped digits, a currency, a total."""
    german = str.maketrans(",.", ".,")
    written = frame.assign(
        Date=frame.Date.dt.strftime("%d.%m.%Y %H:%M"),
        **{name: [f"{x:,.2f} €".translate(german) for x in frame[name]] for name in ("Open", "High", "Low", "Close")},
        Volume=[f"{x:,}".translate(german) for x in frame.Volume],
    )
    body = written[::-1].to_csv(sep=";", index=False)
    path.write_text(f"Kursübersicht für März\n\n{body}Summe;;;;;;1\n", encoding="cp1252", newline="\r\n")


def write_american(frame, path):
    """As a quotes site gives it: all in quotes, with a twelve-hour clock, dollars and grouped digits."""
    written = frame.assign(
        Date=frame.Date.dt.strftime("%m/%d/%Y %I:%M %p"),
        **{name: [f"${x:,.2f}" for x in frame[name]] for name in ("Open", "High", "Low", "Close")},
        Volume=[f"{x:,}" for x in frame.Volume],
    )
    written.to_csv(path, index=False, quoting=csv.QUOTE_ALL)


def write_uneven(frame, path):
    """Some lines end in separators, and some are blank."""
    ends = ["\n"] * 18 + [",,\n", "\n\n"]
    lines = frame.to_csv(index=False).splitlines()
    path.write_text("".join(line + ends[number % len(ends)] for number, line in enumerate(lines)))


def write_aligned(frame, path):
    lines = frame.to_csv(index=False, date_format="%Y-%m-%dT%H:%M:%S").splitlines()
    path.write_text("".join("{:19} {:6} {:>9} {:>9} {:>9} {:>9} {:>8}\n".format(*line.split(",")) for line in lines))


MESSY = {"German": write_german, "American": write_american, "uneven": write_uneven, "aligned": write_aligned}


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
    frame, paths = prices(symbols), {name: folder / f"{name}.csv" for name in ("clean", *MESSY)}
    frame.to_csv(paths["clean"], index=False)
    table = build_table(load(paths["clean"]))
    for name, write in MESSY.items():
        write(frame, paths[name])
        assert_same(build_table(load(paths[name])), table)
    with_pandas = partial(pd.read_csv, paths["clean"], parse_dates=["Date"])
    return median_seconds({"pandas": with_pandas} | {name: partial(load, path) for name, path in paths.items()})


def main(folder: Path):
    print(f"Reading {ROWS:,} rows of 7 columns, median of {REPEATS}")
    for symbols in (100, 1):
        seconds = measure(folder, symbols)
        figures = ", ".join(
            f"{name} {value:.2f} s ({value / seconds['pandas']:.2f}×)" for name, value in seconds.items()
        )
        print(f"  {symbols} symbol{'s' * (symbols > 1)}: {figures}")

"""One table, saved in many ways at once, is always the same table."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reading import table_of

TIMES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%b %d, %Y %H:%M",
]
ABOVE = ["", "Prices, hourly\n\n", "Source{0}Somewhere\nRows{0}60\n"]


@settings(max_examples=100)
@given(
    order=st.permutations(["time", "symbol", "close", "volume"]),
    separator=st.sampled_from(",;\t|"),
    pattern=st.sampled_from(TIMES),
    marks=st.sampled_from(["._", ".,", ",_", ",.", ",\u00a0", ", ", ".'"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(ABOVE),
    step=st.sampled_from([1, -1]),
    seed=st.integers(0, 99),
)
def test_any_way_of_saving(order, separator, pattern, marks, encoding, line_end, quoting, above, step, seed):
    random = np.random.default_rng(seed)
    times = pd.date_range("2024-01-12", periods=30, freq="h")
    frame = pd.DataFrame(
        {
            "time": np.tile(times, 2),
            "symbol": np.repeat(["COIN01", "Nestlé SA"], 30),
            "close": np.exp(random.normal(0, 6, 60)),
            "volume": random.integers(0, 10**7, 60).astype(float),
        }
    )
    spell = str.maketrans(".,", marks)
    written = frame.assign(
        time=frame.time.dt.strftime(pattern),
        **{name: [f"{x:,}".translate(spell).replace("_", "") for x in frame[name]] for name in ("close", "volume")},
    )
    text = io.StringIO(above.format(separator))
    text.seek(0, io.SEEK_END)
    written.sort_index(key=lambda rows: rows % 30)[order][::step].to_csv(
        text, sep=separator, index=False, quoting=quoting
    )
    table = table_of(text.getvalue().replace("\n", line_end).encode(encoding))
    assert len(table.symbols) == 2
    assert np.array_equal(table.time, frame.time.to_numpy("M8[us]").astype(int))
    assert table.frame[["close", "volume"]].equals(frame[["close", "volume"]])

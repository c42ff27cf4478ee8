import json

import numpy as np
import pandas as pd
import pytest

from engine.data.reader import read
from tests.reading import reading_of, table_of


def test_downloads_read_as_expected(shared):
    for expected in json.loads((shared / "files/expected.json").read_text(encoding="utf-8")):
        name, column = expected["file"], expected["value_column"]
        reading = reading_of(shared / "files" / name)
        frame = reading.frame
        assert len(frame) == expected.get("long_rows", expected["rows"]), name
        span = expected.get("local_dates") or (expected["first_time"][:19], expected["last_time"][:19])
        assert [reading.time.min(), reading.time.max()] == [np.datetime64(end, "us").astype(int) for end in span], name
        if "long_rows" in expected:
            symbol, column = column if isinstance(column, list) else (column, "value")
            frame = frame[reading.symbol == symbol]
        values = frame[f"column_{column + 1}" if isinstance(column, int) else column.removesuffix(" (melted)")]
        assert values.sum() == pytest.approx(expected["value_sum"]), name
        assert values.isna().sum() == expected["value_missing"], name
        for other, figures in expected.get("other_columns", {}).items():
            assert (frame[other].sum(), frame[other].isna().sum()) == (
                pytest.approx(figures["sum"]),
                figures["missing"],
            )
        if "symbols" in expected:
            assert sorted(expected["symbols"]) == list(reading.symbol.categories), name
        assert reading.settings.symbol == expected.get("symbol_column", reading.settings.symbol), name
        again = read(reading.settings)
        assert (again.settings, again.frame.equals(reading.frame)) == (reading.settings, True), name


@pytest.mark.parametrize(
    ("name", "time", "symbol"),
    [
        ("aapl_prepared.csv", "Date", None),
        ("crypto_hourly_2019.csv", "date_time_utc", "symbol"),
        ("dow_daily.csv.gz", "Date", "Name"),
        ("energy_daily.csv", "Date", "Symbol"),
        ("retail_monthly.csv.gz", "Month", "Series ID"),
        ("us_macro_monthly.csv", "date", None),
        ("mtcars.csv", None, None),
    ],
)
def test_clean_files_agree_with_pandas(shared, name, time, symbol):
    table = table_of(shared / "data" / name, duplicates="last")
    expected = pd.read_csv(shared / "data" / name, engine="python")
    if keys := [key for key in (symbol, time) if key]:
        expected = expected.drop_duplicates(keys, keep="last").sort_values(keys).drop(columns=keys)
    assert list(table.frame) == list(expected)
    assert np.array_equal(table.frame.select_dtypes(float), expected.select_dtypes("number"), equal_nan=True)
    assert np.array_equal(table.row_numbers, expected.index + 1)

import numpy as np
import pandas as pd
import pytest

from engine.core.lengths import Length, Span
from engine.data.future import times_ahead
from tests.building import table_of


def cut_short(times, hidden):
    return table_of(pd.DataFrame({"time": times[:-hidden], "x": 1.0})), times.to_numpy("M8[us]").view(np.int64)


@pytest.mark.parametrize("freq", ["h", "bh", "D", "B", "W", "4W", "MS", "ME", "BME", "BMS", "QE", "YS", "2YS"])
def test_bars_go_on_as_the_calendar_does(freq):
    table, times = cut_short(pd.date_range("1900-01-01", periods=900 if "h" in freq else 90, freq=freq), 12)
    for bars in (1, 5, 12):
        ahead = times_ahead(table, np.arange(len(table)), Span(bars=bars))
        np.testing.assert_array_equal(ahead, times[bars : len(table) + bars])


@pytest.mark.parametrize(("freq", "length"), [("B", "1d"), ("BME", "1mo"), ("MS", "1mo"), ("W", "1w")])
def test_a_length_of_time_ends_on_the_next_row_to_come(freq, length):
    for hidden in range(1, 8):
        table, times = cut_short(pd.date_range("2015-01-01", periods=70, freq=freq), hidden)
        assert times_ahead(table, np.array([len(table) - 1]), Length.parse(length).span) == times[-hidden]

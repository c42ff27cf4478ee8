import numpy as np
import pandas as pd
import pytest

from engine.core.lengths import Length
from engine.features.build import build_labelled
from engine.study.study import Study
from tests.building import table_of

TWICE_A_MONTH = pd.DatetimeIndex([pd.offsets.BDay().rollback(day) for day in pd.date_range("2001", "2012", freq="SME")])
FOUR_FOUR_FIVE = pd.Timestamp("2001-01-06") + pd.to_timedelta(np.tile([28, 28, 35], 40).cumsum(), "D")
SESSIONS = pd.date_range("2021-01-04", "2021-04-01", freq="bh")


def dates(freq, rows=200):
    return pd.date_range("2001-01-01", periods=rows, freq=freq)


def counting(times, symbols=("A",)):
    """`n` is the row's number in its series, so that a value tells which row was read."""
    return pd.concat(pd.DataFrame({"symbol": each, "time": times, "n": np.arange(len(times))}) for each in symbols)


def labelled_for(frame, horizon, **features):
    target = {"column": "n", "kind": "future_value", "horizon": horizon}
    values = {"data": {"path": "-", "time": "time"}, "target": target, "preparation": {"impute": True}}
    return build_labelled(table_of(frame), Study.of(values | {"features": features}))


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        (dates("h", 2000), (24, 168)),
        (SESSIONS, (8, 40)),
        (dates("D"), (7,)),
        (dates("B"), (5,)),
        (dates("W"), (52,)),
        (dates("14D"), (26,)),
        (TWICE_A_MONTH, (24,)),
        (dates("28D"), (13,)),
        (FOUR_FOUR_FIVE, (12,)),
        (dates("BME"), (12,)),
        (dates("BQS"), (4,)),
        (dates("YE"), ()),
    ],
)
def test_a_season_earlier_is_so_many_rows_earlier(times, periods):
    table = table_of(counting(times))
    calendar = table.calendar
    assert calendar.periods == periods and bool(calendar.season) == bool(periods)
    if periods:
        rows = np.arange(periods[-1], len(table))
        earlier = table.rows_moved(table.symbol_of_row[rows], table.time[rows], calendar.season, -1)
        found = earlier >= 0
        assert found.mean() >= 0.75 and (rows - earlier == periods[0])[found].all()


@pytest.mark.parametrize(
    ("times", "horizon", "bars"),
    [
        (dates("BME"), "1mo", 1),
        (dates("BMS"), "3mo", 3),
        (dates("WOM-1FRI"), "1mo", 1),
        (dates("BQE"), "1y", 4),
        (TWICE_A_MONTH, "1mo", 2),
        (dates("28D"), "1mo", 1),
        (dates("B"), "1d", 1),
        (dates("B"), "1w", 5),
        (SESSIONS, "1d", 8),
    ],
)
def test_a_horizon_follows_the_calendar(times, horizon, bars):
    labelled = labelled_for(counting(times, "AB"), horizon)
    expected = np.r_[np.arange(bars, len(times)), np.full(bars, np.nan)]
    np.testing.assert_array_equal(labelled.labels, np.tile(expected, 2))
    assert (labelled.label_end[: len(times) - bars] >= labelled.table.time[bars : len(times)]).all()


def test_missing_rows_do_not_shorten_a_season():
    times = dates("h", 3000)[np.random.default_rng(0).random(3000) > 0.05]
    assert table_of(counting(times)).calendar.periods == (24, 168)


def test_each_symbol_has_its_own_closed_days():
    frame = pd.concat([counting(dates("B"), "A"), counting(dates("D").delete(50), "B")])
    assert np.isnan(labelled_for(frame, "1d").labels).nonzero()[0].tolist() == [199, 249, 398]


@pytest.mark.parametrize("freq", ["B", "W", "28D", "BME"])
@pytest.mark.parametrize("delay", ["1d", "10d", "35d", "45d"])
def test_a_delay_in_days_is_never_cut_short(freq, delay):
    labelled = labelled_for(counting(dates(freq)), "1 bar", late=f"delayed(n, '{delay}')")
    read, time = labelled.features[:, 0], labelled.table.time
    known = ~np.isnan(read)
    assert (time[known] - time[read[known].astype(int)] >= Length.parse(delay).span.micros).all()

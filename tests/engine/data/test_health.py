import numpy as np
import pandas as pd
import pytest

from engine.data.build import build_table
from engine.data.health.checks import Health
from tests.reading import mended, reading_of, table_of


def prices(times=None, symbols="AB"):
    times = pd.bdate_range("2020-01-01", periods=100) if times is None else times
    random = np.random.default_rng(0)
    close = 100 * np.exp(random.normal(0, 0.01, (len(symbols), len(times))).cumsum(axis=1)).ravel()
    return pd.DataFrame(
        {
            "Date": np.tile(times, len(symbols)),
            "Symbol": np.repeat(list(symbols), len(times)),
            "Open": close * 0.999,
            "High": close * 1.01,
            "Low": close * 0.99,
            "Close": close,
            "Volume": random.integers(1000, 2000, len(close)) * 4.0,
        }
    )


def health_of(frame, sealed=(), **settings):
    reading = reading_of(frame.to_csv(index=False), **settings)
    table = build_table(reading)
    return Health(table, ~np.isin(np.arange(len(table)), sealed), reading.settings, tuple(table.frame))


def only_finding(frame, **settings):
    (finding,) = health_of(frame, **settings).findings()
    return finding


def test_sound_data_has_no_findings():
    health = health_of(prices())
    assert health.findings() == []
    row = health.by_symbol().iloc[1]
    assert (row.symbol, row.rows, row["last"], row.frequency) == ("B", 100, pd.Timestamp("2020-05-19"), 86_400e6)


@pytest.mark.parametrize(("ratio", "words"), [(4, "4-for-1"), (1.5, "3-for-2"), (0.1, "1-for-10")])
def test_a_split_is_found_and_its_fix_restores_the_prices(ratio, words):
    true = prices()
    quoted = true.copy()
    quoted.loc[100:139, ["Open", "High", "Low", "Close"]] *= ratio
    quoted.loc[100:139, "Volume"] /= ratio
    finding = only_finding(quoted)
    assert (finding.code, finding.symbol) == ("stock_split", "B")
    assert words in finding.message
    assert "line 142" in finding.message
    adjusted = health_of(quoted, **mended(finding.fixes[0]))
    assert np.allclose(adjusted.table.frame, true.iloc[:, 2:])
    assert adjusted.findings() == []


def test_a_spike_or_a_real_crash_is_no_split():
    spiked, crashed = prices(), prices()
    spiked.loc[40, "Close"] /= 2
    crashed.loc[40:99, "Close"] /= 2
    assert health_of(spiked).jumps == []
    assert health_of(crashed.assign(**{"Adj Close": crashed.Close * 0.9})).jumps == []


@pytest.mark.parametrize("code", [-999, -99.99, -200, -1, 9999, 0])
def test_a_missing_code_is_found_and_its_fix_blanks_it(code):
    frame = prices()
    frame.loc[[120, 150], "Close"] = code
    finding = only_finding(frame)
    assert (finding.code, finding.symbol, finding.column) == ("missing_code", "B", "Close")
    assert "line 122" in finding.message
    assert list(health_of(frame, **mended(finding.fixes[0])).by_symbol().missing) == [0, 2]


def test_ordinary_extremes_are_no_codes():
    frame = prices().assign(sign=[-1, 1] * 100, score=np.arange(200) % 100, change=np.arange(200) % 150 - 100.0)
    frame.loc[[3, 9], "Volume"] = 0
    assert health_of(frame).codes == []


def test_sealed_values_change_nothing():
    frame, sealed = prices(), np.r_[80:100, 180:200]
    spoilt = frame.copy()
    spoilt.loc[85:99, "Close"] /= 2
    spoilt.loc[[181, 182], "Open"] = -999
    spoilt.loc[190, "Low"] = np.inf
    assert len(health_of(spoilt).findings()) == 3
    assert health_of(spoilt, sealed).findings() == []
    assert health_of(spoilt, sealed).by_symbol().equals(health_of(frame, sealed).by_symbol())


def test_closures_are_no_gaps_but_a_symbols_own_absence_is():
    holidays = prices(pd.bdate_range("2020-01-01", periods=100).delete([20, 47]), "ABC")
    assert health_of(holidays).findings() == []
    finding = only_finding(holidays.drop(index=[108]))
    assert (finding.code, finding.symbol, "line 110" in finding.message) == ("gaps", "B", True)
    assert health_of(holidays, **mended(finding.fixes[0])).table.symbols == ("A", "C")


def test_gaps_in_hours():
    hours = pd.date_range("2020-01-06", periods=24 * 28, freq="h")
    session = hours[(hours.hour >= 9) & (hours.hour < 17) & (hours.day_of_week < 5)]
    assert list(health_of(prices(session, "A")).by_symbol().gaps) == [0]
    assert "lasts 4 hours" in only_finding(prices(hours.delete([50, 51, 52]), "A")).message


def test_constant_sparse_and_repeated():
    frame = prices()
    frame.loc[100:, "Close"] = 5
    frame.loc[:119, "Volume"] = np.nan
    health = health_of(pd.concat([frame, frame.tail(3)]))
    assert [(finding.code, finding.symbol) for finding in health.findings()] == [
        ("constant_symbol", "B"),
        ("sparse_column", "A"),
    ]
    assert health.by_symbol()[["constant", "missing", "repeated"]].to_numpy().tolist() == [[0, 100, 0], [1, 20, 3]]


@pytest.mark.parametrize("name", ["aapl_daily.csv", "energy_daily.csv", "crypto_hourly_2019.csv", "mtcars.csv"])
def test_real_data_raises_no_false_alarm(shared, name):
    table = table_of(shared / "data" / name, duplicates="last")
    health = Health(table, np.ones(len(table), bool), None, tuple(table.frame))
    assert (health.codes, health.jumps) == ([], [])


@pytest.mark.parametrize("holes", [0, 10])
def test_the_timeline_and_health_find_the_same_gaps_on_exchange_hours(holes):
    hours = pd.date_range("2020-01-06", periods=24 * 60, freq="h")
    session = hours[(hours.hour >= 9) & (hours.hour < 16) & (hours.day_of_week < 5)]
    health = health_of(prices(session.delete([28 * hole + 1 + hole % 5 for hole in range(holes)]), "A"))
    assert len(health.table.rows_after_gaps) == health.by_symbol().gaps[0] == holes


def test_ten_holes_at_the_same_hour_of_a_session_are_no_closure():
    hours = pd.date_range("2020-01-06", periods=24 * 60, freq="h")
    session = hours[(hours.hour >= 9) & (hours.hour < 16) & (hours.day_of_week < 5)]
    assert len(health_of(prices(session.delete(np.arange(10) * 28 + 3), "A")).table.rows_after_gaps) == 10

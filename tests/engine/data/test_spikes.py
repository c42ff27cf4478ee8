import numpy as np
import pandas as pd
import pytest

from engine.data.health.checks import health_findings
from engine.data.health.spikes import find_spikes
from tests.building import table_of as built
from tests.building import walks
from tests.reading import mended, reading_of, table_of


def findings_of(frame, sealed=(), **settings):
    content = frame.to_csv(index=False)
    table = table_of(content, **settings)
    visible = ~np.isin(np.arange(len(table)), sealed)
    return health_findings(table, visible, reading_of(content, **settings).settings, list(table.frame))


def spikes_in(values, freq="D"):
    table = built(pd.DataFrame({"time": pd.date_range("2015-01-01", periods=len(values), freq=freq), "y": values}))
    return list(find_spikes(table, "y", np.ones(len(table), bool)))


@pytest.mark.parametrize("slip", [10, 0.1, 1.5, 1e6])
def test_a_slip_is_named_by_its_line_and_its_fix_blanks_only_that_cell(slip):
    frame = walks(symbols=3, rows=600)
    frame.loc[1500, "price"] *= slip
    (finding,) = findings_of(frame)
    assert (finding.code, finding.severity, finding.symbol, finding.column) == ("spike", "warning", "S02", "price")
    assert "line 1502" in finding.message
    fix = mended(finding.fixes[0])
    assert np.argwhere(table_of(frame.to_csv(index=False), **fix).frame.isna()).tolist() == [[1500, 0]]
    assert findings_of(frame, **fix) == []


def test_no_sealed_value_is_read():
    frame = walks(rows=300)
    frame.loc[[249, 280], "price"] *= 10
    assert findings_of(frame, sealed=range(250, 300)) == []


def test_slips_close_together_and_in_signed_columns_are_found():
    values = walks(rows=500).price.to_numpy().copy()
    values[[100, 110]] *= 10
    assert spikes_in(values) == [100, 110]
    signed = np.random.default_rng(0).normal(size=500)
    signed[40] = -300
    assert spikes_in(signed) == [40]


def test_crashes_holidays_promotions_and_heavy_tails_are_no_spikes():
    draws, day = np.random.default_rng(0), np.arange(1500)
    calm = 100 + draws.normal(size=1500)
    assert spikes_in(calm * np.where(day < 700, 1, 0.4)) == []
    assert spikes_in(calm * np.where(day % 364 == 330, 8, 1)) == []
    assert spikes_in(calm * np.where(day % 45 == 7, 8, 1)) == []
    assert spikes_in(draws.poisson(0.3, 1500).astype(float)) == []
    assert spikes_in(draws.lognormal(0, 2, 1500)) == []
    assert sum(bool(spikes_in(100 * np.exp(0.02 * draws.standard_t(3, 1500).cumsum()))) for _ in range(20)) == 0


@pytest.mark.parametrize(
    "name", ["aapl_daily.csv", "energy_daily.csv", "us_macro_monthly.csv", "retail_monthly.csv.gz"]
)
def test_real_crashes_and_peaks_are_not_named(shared, name):
    table = table_of(shared / "data" / name)
    assert not any(len(find_spikes(table, column, np.ones(len(table), bool))) for column in table.frame)


def test_a_crash_is_no_stock_split_in_an_adjusted_close_or_on_a_day_of_panic():
    frame = walks(rows=200, freq="D")[["time", "price"]]
    frame.loc[100:, "price"] /= 2
    volumes = np.where(frame.index < 100, 1000, 2000) + frame.index
    assert findings_of(frame.rename(columns={"price": "Adj Close"})) == []
    quoted = frame.rename(columns={"price": "Close"}).assign(Volume=volumes)
    assert [finding.code for finding in findings_of(quoted)] == ["stock_split"]
    quoted.loc[100, "Volume"] = 11_000
    assert "stock_split" not in [finding.code for finding in findings_of(quoted)]


def test_one_huge_value_in_a_plain_table_is_named():
    frame = pd.DataFrame({"a": np.r_[1e300, np.arange(50) / 7], "y": np.arange(51) % 5})
    (finding,) = findings_of(frame)
    assert "1e+300" in finding.message and "line 2" in finding.message
    assert findings_of(frame, **mended(finding.fixes[0])) == []


def test_categories_that_differ_in_case_or_spacing_are_named_and_merged():
    frame = pd.DataFrame(
        {"city": ["New York"] * 3 + ["new york", "New  York", "Oslo", "OSLO"], "y": [1, 5, 2, 8, 3, 3, 7]}
    )
    (finding,) = findings_of(frame, sealed=[6])
    assert "lines 5 and 6" in finding.message and "OSLO" not in finding.message
    merged = table_of(frame.to_csv(index=False), **mended(finding.fixes[0]))
    assert list(merged.frame.city.cat.categories) == ["New York", "OSLO", "Oslo"]

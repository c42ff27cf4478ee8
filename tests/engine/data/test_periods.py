import numpy as np
import pandas as pd
import pytest

from engine.core.progress import Progress
from engine.data.build import build_table
from engine.data.health.checks import Health
from engine.workflow.loaded import Loaded
from tests.reading import mended, messages_of, reading_of, refusal_of, table_of

KEYS = {"time": "Date", "guess": False}


def orders(first="2022-01-01", last="2022-12-31", rows=3000, seed=0):
    draws, days = np.random.default_rng(seed), pd.date_range(first, last)
    return pd.DataFrame(
        {
            "Row ID": np.arange(rows),
            "Date": np.r_[days, draws.choice(days, rows - len(days))],
            "Shop": draws.choice(["big", "small", "rare"], rows, p=[0.8, 0.19, 0.01]),
            "Sales": draws.integers(1, 99, rows),
        }
    ).sample(frac=1, random_state=seed)


def summed(frame, every, **settings):
    return table_of(frame.to_csv(index=False), duplicates="sum", every=every, **KEYS | settings)


def dates(table):
    return list(table.time.astype("M8[us]").astype("M8[D]").astype(str))


@pytest.mark.parametrize(("every", "rule"), [(None, "D"), ("1d", "D"), ("1w", "W"), ("1mo", "M"), ("3mo", "Q")])
def test_sums_equal_those_of_pandas_with_zeros_for_empty_periods(every, rule):
    frame = orders("2024-01-01", "2024-06-30", 1000)
    table = summed(frame, every, symbol="Shop")
    assert list(table.frame) == ["Sales"]
    for symbol, shop in enumerate(table.symbols):
        own = frame[frame.Shop == shop]
        sums = own.groupby(own.Date.dt.to_period(rule)).Sales.sum()
        sums = sums.reindex(pd.period_range(sums.index[0], "2024-06-30", freq=rule), fill_value=0)
        rows = slice(*table.bounds[symbol : symbol + 2])
        assert list(table.frame.Sales[rows]) == list(sums)
        assert list(table.time[rows]) == list(sums.index.start_time.as_unit("us").asi8)


@pytest.mark.parametrize(
    ("first", "last", "every", "kept"),
    [
        ("2022-01-05", "2022-06-15", "1w", ("2022-01-10", "2022-06-06")),
        ("2022-01-03", "2022-06-18", "1w", ("2022-01-03", "2022-06-06")),
        ("2022-01-02", "2022-06-29", "1mo", ("2022-02-01", "2022-05-01")),
        ("2022-01-01", "2022-02-28", "1mo", ("2022-01-01", "2022-02-01")),
    ],
)
def test_a_partial_period_is_left_out(first, last, every, kept):
    days = dates(summed(orders(first, last), every))
    assert (days[0], days[-1]) == kept


def test_a_shop_that_closes_on_sundays_has_a_whole_week_on_saturday():
    frame = orders("2022-01-03", "2022-06-18")
    assert dates(summed(frame[frame.Date.dt.day_of_week < 6], "1w"))[-1] == "2022-06-13"


def test_a_day_that_was_exported_at_noon_is_partial():
    times = pd.date_range("2022-01-01", "2022-01-20 12:00", freq="h")
    table = summed(pd.DataFrame({"Date": times, "Sales": 1}), "1d")
    assert list(table.frame.Sales) == [24] * 19
    assert "from 2022-01-20" in messages_of(table)


def test_identical_lines_all_count_and_unknown_amounts_are_not_zero():
    table = table_of("Date,x\n2020-01-31,2\n2020-01-31,2\n2020-02-29,\n2020-04-30,1\n", duplicates="sum")
    assert dates(table) == ["2020-01-31", "2020-02-29", "2020-03-31", "2020-04-30"]
    np.testing.assert_equal(table.frame.x.to_numpy(), [4, np.nan, 0, 1])


def test_lines_without_an_amount_are_counted():
    assert summed(orders().drop(columns="Sales"), "1mo").frame["count"].sum() == 3000


def test_the_last_of_a_period_is_its_latest_whatever_the_order_of_the_file():
    frame = pd.DataFrame({"Date": pd.date_range("2022-01-03", periods=21), "x": range(21)})[::-1]
    assert list(table_of(frame.to_csv(index=False), every="1w", duplicates="last").frame.x) == [6, 13, 20]


@pytest.mark.parametrize(("every", "cause"), [("1s", "past the limit"), ("10y", "one whole period")])
def test_an_unsuitable_period_is_refused(every, cause):
    error = refusal_of(orders().to_csv(index=False), duplicates="sum", every=every, **KEYS)
    assert (error.key, cause in str(error)) == ("data.every", True)


@pytest.mark.parametrize("asked", [True, None])
def test_dated_cases_keep_every_row_and_offer_sums(asked):
    frame = orders().drop(columns="Row ID")
    reading = reading_of(frame.to_csv(index=False), **KEYS)
    table = build_table(reading, dated_cases=asked)
    assert (len(table), table.dated_cases, table.spacing) == (3000, True, 86_400e6)
    assert list(table.frame.Sales) == list(frame.sort_values("Date", kind="stable").Sales)
    health = Health(table, np.ones(3000, bool), reading.settings, tuple(table.frame))
    assert (health.findings(), list(health.by_symbol().rows)) == ([], [3000])
    by_month = mended(table.findings[-1].fixes[-1])
    assert (by_month["duplicates"], by_month["every"]) == ("sum", "1mo")


def test_the_window_can_go_from_cases_to_sums_and_back():
    reading = reading_of(orders().to_csv(index=False), **KEYS)
    loaded, sums = Loaded(reading), reading.settings.model_copy(update={"duplicates": "sum"})
    cases = loaded.table(reading.settings, Progress(), True)
    assert loaded.table(sums, Progress()).frame.Sales.sum() == cases.frame.Sales.sum()
    assert loaded.table(reading.settings, Progress(), True).frame.equals(cases.frame)


def test_a_year_month_and_day_that_many_rows_share_are_the_time():
    frame = orders()
    parts = frame.assign(year=frame.Date.dt.year, month=frame.Date.dt.month, day=frame.Date.dt.day).drop(columns="Date")
    assert list(reading_of(parts.to_csv(index=False)).time) == list(frame.Date.astype("M8[us]").astype(np.int64))


def test_a_birth_date_is_not_the_time():
    people = "Date of Birth,visit,x\n" + "".join(f"19{50 + n}-03-14,2020-01-{n + 1:02},{n}\n" for n in range(20))
    assert reading_of(people).settings.time == "visit"
    assert reading_of("dob,x\n1950-03-14,1\n1961-05-20,2\n1972-07-30,5\n").time is None


@pytest.mark.parametrize(
    ("header", "averaged"),
    [
        ("Quantity,UnitPrice,Discount,Sales", ["UnitPrice", "Discount"]),
        ("qty,price,total_price,discount_amount", ["price"]),
        ("price,freight,tax_rate,Margin %", ["tax_rate", "Margin %"]),
        ("Open,Close,Volume,open_tickets", ["Open", "Close"]),
    ],
)
def test_rates_and_unit_prices_are_averaged(header, averaged):
    values = np.random.default_rng(0).integers(1, 99, (40, 4)).astype(float)
    frame = pd.DataFrame(values, columns=header.split(",")).mask(values < 9)
    days = pd.Series(pd.date_range("2024-01-01", periods=11).delete(5).repeat(4), name="Date")
    table, by_day = summed(frame.assign(Date=days), None), frame.groupby(days)
    expected = by_day.sum().asfreq("D", fill_value=0).assign(**by_day.mean()[averaged])
    np.testing.assert_allclose(table.frame, expected)


def test_percent_signs_mean_a_rate_until_the_user_says_otherwise():
    text = "Date,Margin\n2024-01-01,10%\n2024-01-01,20%\n2024-01-02,30%\n"
    table = table_of(text, duplicates="sum")
    assert table.frame.to_dict("list") == {"Margin": [15, 30], "count": [2, 1]}
    assert table_of(text, duplicates="sum", **mended(table.findings[-1].fixes[0])).frame.Margin.tolist() == [30, 30]

from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reading import mended, messages_of, reading_of, refusal_of, times_of


def column(cells, name="Date"):
    return f"{name}\tx\n" + "".join(f"{cell}\t{index}.5\n" for index, cell in enumerate(cells))


DAYS = [
    "2018-03-28", "2018/3/28", "2018.03.28", "20180328", "28/03/2018", "3/28/2018", "28.03.2018", "28. 3. 2018",
    "28-03-18", "3/28/18", "28 Mar 2018", "28-Mar-18", "28MAR2018", "Mar 28, 2018", "March 28th, 2018",
    "Wednesday, March 28, 2018", "Wed 28 Mar 18", "2018-Mar-28", "28. März 2018", "28 mars 2018",
    "28 de marzo de 2018", "28 марта 2018 г.", "2018年3月28日", "2018. 3. 28.", "2018년 03월 28일",
    "43187", "1522195200",
    "1522195200000", "1522195200000000", "1522195200000000000", "1522195200.0", "28032018", "2018-03-28 00:00",
    "2018-03-28T00:00:00Z", "2018-03-28 00:00:00-04:00", "3/28/2018 12:00:00 AM", "'2018-03-28", "20180328.0",
    "2018/03/28(水)", "107/03/28", "28.03.2018 - 03.04.2018",
]  # fmt: skip
MOMENTS = [
    "2018-03-28 14:05", "2018-03-28T14:05:00.000", "2018-03-28T14:05:00Z", "2018-03-28T16:05:00+02:00",
    "2018-03-28 10:05:00 -0400", "2018-03-28 19:35:00+05:30", "2018-03-28 14:05:00 UTC", "28/03/2018 14:05",
    "3/28/2018 2:05 PM", "Mar 28, 2018, 2:05:00\u202fPM", "28.03.2018 16:05:00.000 GMT+0200", "20180328 140500",
    "20180328140500", "201803281405", "20180328T140500Z", "20180328  14:05:00", "2018.03.28 14:05",
    "28MAR2018:14:05:00",
    "Wed Mar 28 14:05:00 +0000 2018", "Wed, 28 Mar 2018 14:05:00 GMT", "14:05 28/03/2018", "28/03/2018 14.05.00",
    "28/03/2018 14h05", "43187.586805556", "28.03.2018 14:05 - 28.03.2018 14:20", "2018-03-28 14:05:00.000000000",
    "20180328 14:05:00 US/Eastern", "2018-03-28_14:05:00", "20180328 140500000", "2018/3/28 下午 2:05:00",
]  # fmt: skip
PERIODS = [
    "2018-04", "2018/4", "04/2018", "201804", "2018M04", "2018-M04", "Apr 2018", "Apr-18", "2018 APR", "April 2018",
    "2018年4月", "2018Q2", "2018-Q2", "Q2 2018", "2Q18", "2018 T2", "2018:04", "2018.04", "2018.25", "2018.2917",
    "2018MM04",
]  # fmt: skip


@pytest.mark.parametrize(
    ("cell", "time"),
    [(cell, "2018-03-28") for cell in DAYS]
    + [(cell, "2018-03-28T14:05:00") for cell in MOMENTS]
    + [(cell, "2018-04-01") for cell in PERIODS]
    + [("2018-W13", "2018-03-26"), ("2018-03-27 24:00", "2018-03-28"), ("2018-03-28 02-PM", "2018-03-28T14:00:00")],
)
def test_spellings(cell, time):
    assert times_of(reading_of(column([cell]))) == [time]


@given(
    st.dates(date(1950, 1, 1), date(2020, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%y%m%d", "%Y%m%d", "%b %d, %Y"]),
    st.booleans(),
)
def test_any_run_of_days_reads_back(start, pattern, newest_first):
    days = [start + timedelta(step) for step in range(70)][:: -1 if newest_first else 1]
    assert times_of(reading_of(column(day.strftime(pattern) for day in days))) == list(map(str, days))


def test_one_order_for_the_whole_column():
    assert times_of(reading_of(column(["28/03/18", "08/03/18"]))) == ["2018-03-28", "2018-03-08"]


def test_even_spacing_settles_the_order():
    months = pd.date_range("2019-01-01", periods=20, freq="MS")
    for pattern in ("%d/%m/%Y", "%m/%d/%Y"):
        assert times_of(reading_of(column(months.strftime(pattern)))) == list(months.strftime("%Y-%m-%d"))


@pytest.mark.parametrize("cells", [["01/02/2020", "01/03/2020", "01/04/2020", "01/05/2020"], ["03/02/2020"]])
def test_an_unsettled_order_is_asked(cells):
    error = refusal_of(column(cells))
    assert error.key == "data.date_order"
    assert "--date-order" in str(error)
    day_first, month_first = (times_of(reading_of(column(cells), **mended(fix)))[0] for fix in error.fixes)
    assert day_first == str(datetime.strptime(cells[0], "%d/%m/%Y").date())
    assert month_first == str(datetime.strptime(cells[0], "%m/%d/%Y").date())


@pytest.mark.parametrize("year", ["2020", "20"])
def test_mixed_orders_are_refused(year):
    cells = [f"{day}/{year}" for day in ("01/02", "13/01", "14/01", "01/15")]
    assert "mixes" in str(refusal_of(column(cells)))


def test_offsets_give_one_axis():
    for zones in (("-05:00", "-04:00"), (" EST", " EDT")):
        cells = [f"2019-03-08 16:00:00{zones[0]}", f"2019-03-11 16:00:00{zones[1]}"]
        assert times_of(reading_of(column(cells))) == ["2019-03-08T21:00:00", "2019-03-11T20:00:00"]
    assert times_of(reading_of(column(cells), offsets="local"))[1] == "2019-03-11T16:00:00"


def test_a_date_is_not_a_number_where_points_mark_thousands():
    reading = reading_of("Datum;Kurs\n01.02.2020;1.234,5\n13.02.2020;1.235\n")
    assert (times_of(reading), list(reading.frame.Kurs)) == (["2020-02-01", "2020-02-13"], [1234.5, 1235])


def test_epochs_before_1970_and_in_mixed_units():
    assert times_of(reading_of(column([-315619200000, 0, 1577836800000]))) == ["1960-01-01", "1970-01-01", "2020-01-01"]
    assert times_of(reading_of(column([1577836800, 1577923200000]))) == ["2020-01-01", "2020-01-02"]


def test_two_digit_years_stay_together():
    cells = [f"Jan-{year % 100:02}" for year in range(1930, 2010, 5)]
    assert times_of(reading_of(column(cells)))[::15] == ["1930-01-01", "2005-01-01"]
    assert times_of(reading_of(column(cells), century_start=1830))[0] == "1830-01-01"


@pytest.mark.parametrize(
    ("content", "times"),
    [
        ("Date,Time,x\n2020-01-13,09:30,1\n2020-01-13,9:31 PM,2", ["2020-01-13T09:30:00", "2020-01-13T21:31:00"]),
        ("Time,Date,x\n09:30,2020-01-13,1\n09:31,2020-01-13,2", ["2020-01-13T09:30:00", "2020-01-13T09:31:00"]),
        ("2020.01.13,09:30,1.5\n2020.01.13,09:31,2.5", ["2020-01-13T09:30:00", "2020-01-13T09:31:00"]),
        ("<DATE>,<TIME>,x\n20200113,000000,1\n20200113,100500,2", ["2020-01-13", "2020-01-13T10:05:00"]),
        ("Date,Time,x\n20200113,930,1\n20200113,1000,2", ["2020-01-13T09:30:00", "2020-01-13T10:00:00"]),
        ("Date,Hour,x\n2020-01-13,23,1\n2020-01-13,24,2", ["2020-01-13T23:00:00", "2020-01-14"]),
        ("Date,Hour,x\n2020-01-13 05:00,5,1\n2020-01-13 06:00,6,2", ["2020-01-13T05:00:00", "2020-01-13T06:00:00"]),
        ("Date,Month,Sunrise,x\n2020-01-13,1,07:30,1\n2020-01-14,1,07:29,2", ["2020-01-13", "2020-01-14"]),
        ("Year,Month,x\n2019,12,1\n2020,1,2", ["2019-12-01", "2020-01-01"]),
        ("Monat;Jahr;x\nDezember;2019;1\nJanuar;2020;2", ["2019-12-01", "2020-01-01"]),
        ("Year,Month,x\n2019,Nov,1\n,Dec,2\n2020,Jan,3", ["2019-11-01", "2019-12-01", "2020-01-01"]),
        ("Year,Period,x\n2019,M12,1\n2020,M01,2", ["2019-12-01", "2020-01-01"]),
        ("year,quarter,x\n2019,4,1\n2020,1,2", ["2019-10-01", "2020-01-01"]),
        ("year,week,x\n2020,1,1\n2021,1,2", ["2019-12-30", "2021-01-04"]),
        ("YEAR,DOY,x\n2020,60,1\n2020,61,2", ["2020-02-29", "2020-03-01"]),
        ("No,year,month,day,hour,x\n1,2010,1,2,0,1\n2,2010,1,2,1,2", ["2010-01-02", "2010-01-02T01:00:00"]),
        (";;x\n2019;Dezember;1,5\n2020;Januar;2,5", ["2019-12-01", "2020-01-01"]),
        ("Date;Hours;x\n2020-01-13;00 - 01;1\n2020-01-13;01 - 02;2", ["2020-01-13", "2020-01-13T01:00:00"]),
        ("Year,x\n2011-12,1\n2012-13,2", ["2011-01-01", "2012-01-01"]),
        ("Period,x\n2019,1\n2019 Q1,1\n2019 JAN,1\n2019 FEB,2", ["2019-01-01", "2019-02-01"]),
        ("3512345678,1.5,1577836800000\n3512345679,2.5,1577923200000", ["2020-01-01", "2020-01-02"]),
        ("Year,x\n1999,1.5\n2000,2.5", ["1999-01-01", "2000-01-01"]),
        ("Date,x\n1871.09,1\n1871.1,2", ["1871-09-01", "1871-10-01"]),
        ("opened,closed,x\n2020-01-13,2020-02-13,1\n2020-01-14,2020-02-14,2", ["2020-01-13", "2020-01-14"]),
        ("As of,Day,x\n2021-01-01,2020-01-13,1\n2021-01-01,2020-01-14,2", ["2020-01-13", "2020-01-14"]),
    ],
)
def test_time_columns(content, times):
    assert times_of(reading_of(content)) == times
    assert times_of(reading_of(content, guess=False, time="time")) == times


@pytest.mark.parametrize(
    "content",
    [
        "model,year,mpg\n" + "".join(f"car{n},{2001 + n % 3},{n}.5\n" for n in range(30)),
        "id,x\n1234567890,1.5\n1234567891,2.5\n",
        "salary,x\n43000,1.5\n44000,2.5\n",
        "sales,x\n1999,1.5\n2000,2.5\n",
        "lead_time,x\n43000,1.5\n12000,2.5\n50000,2\n",
        "age group,x\n10-19,1\n20-29,2\n",
    ],
)
def test_numbers_that_only_resemble_times(content):
    assert reading_of(content).time is None


def test_a_study_without_a_time_is_a_plain_table():
    reading = reading_of(column(["2020-01-13", "2020-01-14"]), guess=False)
    assert (reading.time, list(reading.frame)) == (None, ["Date", "x"])


def test_a_few_impossible_times_are_named_and_many_are_refused():
    good = [f"2020-01-{day}" for day in range(10, 30)]
    reading = reading_of(column([*good[:5], "2020-02-30", *good[5:]]))
    assert len(reading.time) == 20
    assert "line 7 ('2020-02-30')" in messages_of(reading)
    assert refusal_of(column(["2020-13-45"] * 6 + good)).key == "data.bad_lines"


def test_a_pattern_reads_the_rest():
    assert "plain table" in messages_of(reading_of(column(["day 60 of 2020", "day 61 of 2020"])))
    assert refusal_of(column(["day 60 of 2020"]), time="Date").key == "data.time"
    reading = reading_of(column(["day 60 of 2020"]), time="date", time_format="day %j of %Y")
    assert times_of(reading) == ["2020-02-29"]


@pytest.mark.parametrize("cells", [["28/02/2563", "29/02/2563"], ["2563-02-28", "2563-02-29"]])
def test_buddhist_years_are_converted_with_their_leap_days(cells):
    reading = reading_of(column(cells))
    assert times_of(reading) == ["2020-02-28", "2020-02-29"]
    assert "2563 is 2020" in messages_of(reading)


def test_far_years_of_the_common_era_are_kept():
    assert times_of(reading_of(column(["2020-01-13", "2563-01-13"]))) == ["2020-01-13", "2563-01-13"]
    assert times_of(reading_of(column(["13/01/2563"]), time_format="%d/%m/%Y")) == ["2563-01-13"]


def test_kw_is_a_quarter_only_where_it_stops_at_four_each_year():
    quarters = reading_of(column(["2018KW03", "2018KW04", "2018JJ00", "2019KW01"]))
    assert times_of(quarters) == ["2018-07-01", "2018-10-01", "2019-01-01"]
    assert times_of(reading_of(column(["2018KW52", "2019KW01"]))) == ["2018-12-24", "2018-12-31"]


def test_a_first_column_of_unknown_periods_is_named():
    assert "--time-format" in messages_of(reading_of(column(["2018ZZ01", "2018ZZ02"], "Tijdvak")))


@pytest.mark.parametrize("converted", ["%Y-%d-%m", "%m/%d/%Y"])
def test_days_and_months_that_a_spreadsheet_swapped_are_put_back(converted):
    days = pd.bdate_range("2021-01-04", periods=60)
    reading = reading_of(column(day.strftime(converted if day.day <= 12 else "%d/%m/%Y") for day in days))
    assert times_of(reading) == list(days.strftime("%Y-%m-%d"))
    assert "swapped back" in messages_of(reading)


def test_sound_dates_are_not_swapped_whatever_their_order():
    days = pd.Series(pd.bdate_range("2021-01-04", periods=60))
    mixed = [day.strftime("%Y-%m-%d" if day.day <= 12 else "%d/%m/%Y") for day in days]
    assert times_of(reading_of(column(mixed))) == list(days.dt.strftime("%Y-%m-%d"))
    days = days.sample(frac=1, random_state=0)
    assert times_of(reading_of(column(days.dt.strftime("%d/%m/%Y")))) == list(days.dt.strftime("%Y-%m-%d"))


@pytest.mark.parametrize("pattern", ["%d-%b", "%b %d"])
def test_days_without_a_year_are_refused(pattern):
    assert "no year" in str(refusal_of(column(pd.date_range("2020-12-01", periods=60).strftime(pattern))))


def test_months_with_short_years_are_not_taken_for_days():
    assert times_of(reading_of(column(["Mar-18", "Mar-19", "Mar-20"])))[-1] == "2020-03-01"
    assert times_of(reading_of(column(["18-Nov", "18-Dec", "19-Jan"])))[-1] == "2019-01-01"


def test_epochs_that_a_spreadsheet_rounded_are_refused():
    assert "digits are lost" in str(refusal_of(column(["1.60946E+12", "1.60955E+12", "1.60963E+12"])))


@pytest.mark.parametrize("spelling", ["{}/01/2020\u00a015:30", "{}/01/2020 3:30:00 p.\u00a0m."])
def test_a_no_break_space_in_a_time_is_a_space(spelling):
    content = "Date;Close\n" + "".join(f"{spelling.format(day)};1.5\n" for day in (13, 14, 15))
    assert times_of(reading_of(content)) == [f"2020-01-{day}T15:30:00" for day in (13, 14, 15)]


def test_a_stray_decimal_among_dates_in_digits_costs_only_its_row():
    dates = [str(20200101 + day) for day in range(25)]
    reading = reading_of("Date,Close\n" + "".join(f"{date},1.5\n" for date in [*dates[:9], "12.5", *dates[9:]]))
    assert len(reading.time) == 25
    assert "line 11 ('12.5')" in messages_of(reading)

import pytest

from tests.reading import mended, messages_of, reading_of, refusal_of, rows_of, table_of

DAYS = ["2020-01-13", "2020-01-14", "2020-01-15"]


def panel(header, labels):
    return f"date,{header},x\n" + "".join(f"{day},{label},{len(label)}.5\n" for day in DAYS for label in labels)


def wide(header, cells="10.5,20.5"):
    return header + "\n" + "".join(f"{day},{cells}\n" for day in DAYS)


@pytest.mark.parametrize(
    ("header", "labels", "symbols"),
    [
        ("ticker", ["NA", "NULL", "0700", "nan", "TRUE", "1E5"], ("0700", "1E5", "NA", "NULL", "TRUE", "nan")),
        ("code", ["'0005", '"=""0700"""'], ("0005", "0700")),
        ("ticker", ["600519.0", "1.10"], ("1.10", "600519.0")),
        ("store", ["1", "2"], ("1", "2")),
        ("what", [" b", "a "], ("a", "b")),
        ("name,ticker", ["Acme,A", "Bolt,B"], ("A", "B")),
        ("base,quote", ["BTC,USD", "BTC,EUR", "ETH,USD"], ("BTC / EUR", "BTC / USD", "ETH / USD")),
        ("store,item", ["1,1", "1,2", "2,1", "2,2"], ("1 / 1", "1 / 2", "2 / 1", "2 / 2")),
        ("symbol", ["A"], ("A",)),
        ("weather", ["rain"], ("",)),
    ],
)
def test_the_symbol_is_found_and_kept_as_text(header, labels, symbols):
    assert table_of(panel(header, labels)).symbols == symbols


def test_a_study_names_columns_as_the_file_or_the_command_does():
    for time, symbol in (("date", "Ticker"), (" DATE", "ticker"), ("time", "symbol")):
        assert table_of(panel("Ticker", "AB"), guess=False, time=time, symbol=symbol).symbols == ("A", "B")
    error = refusal_of(panel("Ticker", "AB"), guess=False, time="date", symbol="Tikker")
    assert (error.key, "Did you mean 'Ticker'" in str(error)) == ("data.symbol", True)


def test_merged_symbol_cells_are_filled_down():
    content = "ticker,date,x\n" + "".join(f"{symbol * (day == DAYS[0])},{day},1\n" for symbol in "AB" for day in DAYS)
    assert list(reading_of(content).symbol) == list("AAABBB")


def test_a_blank_symbol_is_named():
    assert "lines 3, 5 and 7" in messages_of(reading_of(panel("ticker", ["A", ""])))


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("Date,AAPL,BRK.B", "10.5,20.5", {"value": 10.5}),
        ("Price,Close,Close,Open,Open\nTicker,AAPL,BRK.B,AAPL,BRK.B\nDate,,,,", "1,2,3,4", {"Close": 1, "Open": 3}),
        (",AAPL,,BRK.B,\nDate,Close,Open,Close,Open", "1,3,2,4", {"Close": 1, "Open": 3}),
        (",Close,Close,Open,Open\n,AAPL,BRK.B,AAPL,BRK.B\nDate,,,,", "1,2,3,4", {"Close": 1, "Open": 3}),
        ("Price,Close,Close\nTicker,AAPL,BRK.B\nDate,,", "1,2", {"Close": 1}),
        ("Date,AAPL_Close,AAPL_Open,BRK.B_Close,BRK.B_Open", "1,3,2,4", {"Close": 1, "Open": 3}),
    ],
)
def test_a_column_for_each_symbol(header, cells, first):
    content = wide(header, cells)
    saved = reading_of(content).settings.model_dump(exclude={"path"})
    for settings in ({}, {"guess": False, "time": "Date", "symbol": "symbol"}, {"guess": False, **saved}):
        table = table_of(content, **settings)
        assert (table.symbols, len(table), dict(table.frame.iloc[0])) == (("AAPL", "BRK.B"), 6, first)


def test_a_study_that_asks_for_symbols_gets_them_whatever_their_names():
    assert table_of(wide("Date,Oil,Gas"), guess=False, time="Date", symbol="symbol").symbols == ("Gas", "Oil")
    assert refusal_of(wide("Date,Open,Close"), guess=False, time="Date", symbol="symbol").key == "data.symbol"


def test_an_accent_is_the_same_however_it_is_stored():
    assert table_of(panel("ticker", ["é"]) + "2020-01-16,e\u0301,1\n").symbols == ("é",)


def test_a_study_without_a_symbol_keeps_the_columns():
    assert list(table_of(wide("Date,AAPL,MSFT"), guess=False, time="Date").frame) == ["AAPL", "MSFT"]


@pytest.mark.parametrize("content", [wide("DATE,OPEN,CLOSE"), wide("Date,Oil,Gas"), wide("Date,SMB,HML", "-1.5,2")])
def test_columns_that_are_not_symbols_stay(content):
    assert reading_of(content).symbol is None
    assert len(table_of(content, shape="symbol_columns").symbols) == 2


@pytest.mark.parametrize(
    ("names", "second"),
    [("2018,2019,2020", "2019-01-01"), ("X2018,X2019,X2020", "2019-01-01"), ("2020,2019,2018", "2019-01-01"),
     ("2018 [YR2018],2019 [YR2019],2020 [YR2020]", "2019-01-01"), ("2019Q1,2019Q2,2019Q3", "2019-04-01"),
     ("1/22/20,1/23/20,1/24/20", "2020-01-23")],
)  # fmt: skip
def test_a_column_for_each_time(names, second):
    content = f"Country,{names}\nChad,1.5,2.5,..\nPeru,4.5,5.5,6.5\n"
    for settings in ({}, {"guess": False, "time": "Year", "symbol": "Country"}):
        rows = rows_of(reading_of(content, **settings))
        assert (len(rows), rows[2:4]) == (6, [(second, "Chad", 2.5), (second, "Peru", 5.5)])
    keep = next(finding for finding in reading_of(content).findings if finding.code == "reshaped").fixes[0]
    assert len(reading_of(content, guess=False, **mended(keep)).frame) == 2


def test_months_across_lose_their_yearly_total():
    months = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
    cells = ",".join(map(str, range(1, 13)))
    reading = reading_of(f"Year,{months},Annual\n2019,{cells},78\n2020,{cells},78\n")
    assert sorted(rows_of(reading))[11:13] == [("2019-12-01", 12), ("2020-01-01", 1)]
    assert "'Annual'" in messages_of(reading)


@pytest.mark.parametrize("header", ["Date,A,,Date,B", "A,,,B,\nDate,Last,,Date,Last"])
def test_symbols_side_by_side_keep_their_own_dates(header):
    content = f"{header}\n{DAYS[0]},1.5,,{DAYS[1]},3.5\n{DAYS[1]},2.5,,{DAYS[2]},4.5\n"
    reading = reading_of(content)
    assert rows_of(reading) == [(DAYS[0], "A", 1.5), (DAYS[1], "A", 2.5), (DAYS[1], "B", 3.5), (DAYS[2], "B", 4.5)]
    assert rows_of(reading_of(content, guess=False, **reading.settings.model_dump(exclude={"path"}))) == rows_of(
        reading
    )


def test_a_respelt_symbol_is_named_and_can_be_merged():
    content = panel("ticker", "AB") + "2020-01-16,b,1\n"
    (finding,) = reading_of(content).findings
    assert "'b' like 'B', at line 8" in finding.message
    assert table_of(content, **mended(finding.fixes[0])).symbols == ("A", "B")

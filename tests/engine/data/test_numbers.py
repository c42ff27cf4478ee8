import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reading import mended, messages_of, reading_of, refusal_of, rows_of


def column(cells, separator="\t"):
    return f"name{separator}x\n" + "".join(f'r{index}{separator}"{cell}"\n' for index, cell in enumerate(cells))


def values(cells, separator="\t", **settings):
    return [row[1] for row in rows_of(reading_of(column(cells, separator), **settings))]


@pytest.mark.parametrize(
    ("cell", "number"),
    {
        "1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5, "1\u00a0234.5": 1234.5, "1\u202f234,5": 1234.5,
        "1'234.5": 1234.5, "12,34,567.5": 1234567.5, "1.234.567": 1234567, "1,234,567": 1234567, "0,123": 0.123,
        "$1,234.50": 1234.5, "-$5.25": -5.25, "$-5.25": -5.25, "$ 5.25": 5.25, "5,25 €": 5.25, "R$ 5,25": 5.25,
        "USD 5.25": 5.25, "5.25 CHF": 5.25, "Rs. 5.25": 5.25, "5,25 zł": 5.25, "£.5": 0.5, "(5.25)": -5.25,
        "($1,234.50)": -1234.5, "$(5.25)": -5.25, "5.25-": -5.25, "−5.25": -5.25, "+5.25": 5.25, "1.5%": 1.5,
        "-1,5 %": -1.5, "(1.5%)": -1.5, "%1,5": 1.5, "44.97K": 44970, "10,90M": 10_900_000, "$1.1B": 1_100_000_000,
        "2.3bn": 2.3e9, "1,5 Mio.": 1_500_000, "1.5万": 15000, "2.20E+12": 2.2e12, "1,5E-3": 0.0015, "-1.5e-3": -0.0015,
        "1.5 p": 1.5, "1.5*": 1.5, "1.5(r)": 1.5, "１２.５": 12.5, "-inf": -math.inf, "Infinity": math.inf,
        "5.25 KRW": 5.25, "5.25 TL": 5.25, "5,25 Kč": 5.25, "5.": 5,
    }.items(),
)  # fmt: skip
def test_spellings(cell, number):
    assert values([cell, "7"]) == [number, 7]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20), st.booleans())
def test_numbers_read_back_to_the_last_bit(numbers, german):
    swap = str.maketrans(",.", ".,") if german else {}
    assert values(f"{number:,}".translate(swap) for number in [*numbers, 0.5]) == [*numbers, 0.5]


@pytest.mark.parametrize(
    "cell", ["", " ", "NA", "n/a", "NaN", "null", "None", ".", "..", "-", "—", "?", ":", "#N/A", "#DIV/0!"]
)
def test_spellings_of_missing(cell):
    for other in ("1.5", "1,5"):
        reading = reading_of(column([other, cell, "2"]))
        assert [row[1] for row in rows_of(reading)] == [1.5, None, 2]
        assert not reading.findings


def test_other_columns_settle_a_doubtful_one():
    assert rows_of(reading_of("a;b\n100.923;1,5\n101.982;2,5\n"))[0] == (100923, 1.5)
    assert rows_of(reading_of("a;b\n100.923;1.5\n101.982;2.5\n"))[0] == (100.923, 1.5)
    assert rows_of(reading_of("a;b\n100,923;1234567\n101,982;7654321\n"))[0] == (100.923, 1234567)
    assert values(["987", "1.234", "2.500", "12.000"], ";") == [987, 1234, 2500, 12000]


def test_one_late_cell_settles_a_column():
    assert values(["1,234"] * 1000 + ["1,5"] + ["1,234"] * 1001, ";")[0] == 1.234


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_unsettled_mark_is_asked(cell):
    error = refusal_of(column([cell, cell], ";"))
    assert error.key == "data.decimal"
    assert "line 2" in str(error)
    assert [values([cell, cell], ";", **mended(fix))[0] for fix in error.fixes] == [1.234, 1234]


def test_commas_in_a_comma_separated_file_mark_thousands_and_say_so():
    assert values(["1,234", "2,345"], ",") == [1234, 2345]
    assert "thousands" in messages_of(reading_of(column(["1,234", "2,345"], ",")))


def test_stray_text_is_named_and_can_stay_text():
    cells = ["1.5", "about 2", "3.5", "4.5", "5.5", "6.5"]
    (finding,) = reading_of(column(cells)).findings
    assert finding.severity == "warning"
    assert "'about 2', at line 3" in finding.message
    assert values(cells)[:3] == [1.5, None, 3.5]
    assert values(cells, **mended(finding.fixes[0])) == cells


@pytest.mark.parametrize(
    "cells",
    [["0", "1", "2", "3+"] * 5, ["00501", "10001"], ["1m", "5m"], ["A12", "B7"], ["1.2.3", "2.0.1"], ["None", "Some"],
     ["NA", "EU", "AS"], ["12 kg", "3 kg"]],
)  # fmt: skip
def test_labels_stay_text(cells):
    assert values(cells) == cells


def test_a_missing_category():
    assert values(["male", "NA", "female", ""]) == ["male", None, "female", None]


def test_types_and_codes_can_be_set():
    assert values(["0700", "0005"], types={"X": "number"}) == [700, 5]
    assert list(reading_of(column(["1"]), types={"name": "skip", "gone": "text"}).frame) == ["x"]
    assert values(["-999", "5"], missing_codes={"x": [-999]}) == [None, 5]


def test_dates_with_points_speak_for_a_decimal_comma():
    assert list(reading_of("Datum;Kurs\n13.01.2021;1,200\n14.01.2021;1,203\n").frame.Kurs) == [1.2, 1.203]
    assert refusal_of('Datum,Kurs\n13.01.2021,"1,200"\n14.01.2021,"1,203"\n').key == "data.decimal"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["0.05", "6%", "0.07"], [0.05, 0.06, 0.07]), (["5%", "0.06", "7%"], [5, 6, 7]), (["5%", "6", "0"], [5, 6, 0])],
)
def test_percentages_and_fractions_in_one_column_get_one_scale(cells, expected):
    assert values(cells, ",") == pytest.approx(expected)


def test_long_codes_keep_their_digits_and_large_amounts_stay_numbers():
    content = "id,amount\n" + "".join(f"{9007199254740993 + row},{10 ** (9 + row) + 1}\n" for row in range(10))
    reading = reading_of(content)
    assert list(reading.frame["id"]) == [str(9007199254740993 + row) for row in range(10)]
    (finding,) = (finding for finding in reading.findings if finding.code == "long_numbers")
    assert reading.frame["amount"].dtype == float
    assert reading_of(content, **mended(finding.fixes[0])).frame["amount"].iloc[-1] == str(10**18 + 1)

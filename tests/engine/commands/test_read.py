import pytest

from main import main
from tests.reading import saved

MESSY = """Kurse
Datum;Kürzel;Schluss;time
02.01.2020;NA;1.234,5;a
01.01.2020;NA;-999;=1+1
01.01.2020;0700;0,1;c
02.01.2020;NA;2;d
"""


@pytest.fixture
def printed(capfd):
    def run(content, *flags):
        status = main(["read", str(saved(content)), *flags])
        return status, *capfd.readouterr()

    return run


def test_prints_the_table_sorted_and_keeps_repeats(printed):
    status, table, notes = printed(MESSY.encode("cp1252"), "--date-order", "day_first", "--missing", "-999")
    assert status == 0
    assert table.splitlines() == [
        "time,symbol,Schluss,time_2",
        "2020-01-01,0700,0.1,c",
        "2020-01-01,NA,,'=1+1",
        "2020-01-02,NA,1234.5,a",
        "2020-01-02,NA,2,d",
    ]
    assert all(words in notes for words in ("semicolon", "symbol = 'Kürzel'", "line 1 'Kurse'", "1 in 'Schluss'"))


def test_what_it_prints_reads_back_the_same(printed):
    table = printed(MESSY, "--date-order", "day_first")[1]
    assert printed(table)[1] == table


def test_an_open_question_exits_2_and_names_the_option(printed):
    status, table, message = printed(MESSY)
    assert (status, table) == (2, "")
    assert "`data.date_order` (--date-order)" in message


def test_a_bad_option_names_its_key(printed):
    status, _, message = printed(MESSY, "--encoding", "klingon")
    assert (status, "data.encoding" in message) == (2, True)


def test_a_plain_table_with_chosen_types(printed):
    assert (
        printed("Date,a,b\n2020-01-13,1.50,2\n", "--plain", "--text", "a", "--skip", "b")[1]
        == "Date,a\n2020-01-13,1.50\n"
    )

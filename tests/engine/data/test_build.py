from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.data.build import build_table, in_file_order
from tests.reading import mended, messages_of, reading_of, refusal_of, rows_of, table_of

REPEATED = "time,symbol,x\n2020-01-14,B,1\n2020-01-13,B,2\n2020-01-13,A,3\n2020-01-14,B,5\n2020-01-13,A,3\n"
ROWS = st.lists(st.tuples(st.sampled_from("ABC"), st.integers(13, 17), st.integers(0, 3)), min_size=2, max_size=25)


@given(ROWS, st.sampled_from(["first", "last", "mean"]))
def test_sorting_and_merging_agree_with_pandas(rows, choice):
    frame = pd.DataFrame([(symbol, f"2020-01-{day}", x / 4) for symbol, day, x in rows], columns=["s", "t", "x"])
    table = table_of(frame.to_csv(index=False), time="t", symbol="s", duplicates=choice)
    expected = frame.groupby(["s", "t"]).x.agg(choice).reset_index()
    assert list(np.array(table.symbols)[table.symbol_of_row]) == list(expected.s)
    assert list(table.time.astype("M8[us]").astype("M8[D]").astype(str)) == list(expected.t)
    assert list(table.frame.x) == list(expected.x)
    assert list(frame.t[table.row_numbers - 1]) == list(expected.t)
    assert len(table.merged_rows) == len(frame) - len(table)


def test_differing_repeats_stop_with_their_lines_and_fixes():
    error = refusal_of(REPEATED)
    assert error.key == "data.duplicates"
    assert "1 symbol-time is repeated with different values: B at 2020-01-14 (lines 2 and 5)" in str(error)
    table = table_of(REPEATED, **mended(next(fix for fix in error.fixes if "last" in fix.label)))
    assert list(table.frame.x) == [3, 2, 5]
    assert "Merged 1 row with an identical earlier row: line 6" in messages_of(table)
    assert "The last of each was kept" in messages_of(table)


def test_a_forgotten_symbol_is_offered():
    content = "date,kind,x\n" + "".join(f"2020-01-{day},{kind},{day}\n" for day in (13, 14) for kind in "ab")
    assert refusal_of(content, guess=False, time="date").fixes[0].changes == {"data.symbol": "kind"}


def test_rows_in_order_are_not_copied():
    reading = reading_of("date,x\n2020-01-13,1.5\n2020-01-14,2.5\n")
    assert np.shares_memory(build_table(reading).frame.x.to_numpy(), reading.frame.x.to_numpy())


def test_symbols_can_be_left_out():
    assert table_of(REPEATED, drop_symbols=["B"]).symbols == ("A",)
    assert refusal_of(REPEATED, drop_symbols=["A", "B"]).key == "data.drop_symbols"


def test_columns_are_found_whatever_their_case_and_spacing():
    table = table_of("Adj Close,x,X\n1,2,3\n")
    assert [table.column_name(name) for name in ("adj_close", " ADJ  CLOSE", "X")] == ["Adj Close", "Adj Close", "X"]
    with pytest.raises(UserError, match="Did you mean 'Adj Close'"):
        table.column_name("Adj Clse")


def test_building_reports_progress_and_stops():
    reading, shares = reading_of(REPEATED, duplicates="last"), []
    build_table(reading, Progress(lambda share, _: shares.append(share)))
    assert 0 == shares[0] < shares[1] < shares[-1] < 1
    progress = Progress(lambda *_: progress.stop())
    with pytest.raises(Stopped):
        build_table(reading, progress)


@given(st.permutations(range(12)), st.booleans(), st.booleans())
def test_a_table_goes_back_to_its_reading(order, timed, named):
    rows = (f"2020-01-{13 + at},{'BAC'[at % 3]},{at}.5,{'' if at == 4 else 'xy'[at % 2]}\n" for at in order)
    roles = {"time": "day" if timed else None, "symbol": "name" if named else None}
    reading = reading_of("day,name,price,kind\n" + "".join(rows), guess=False, **roles)
    back = in_file_order(build_table(reading), replace(reading, frame=None, time=None, places=None))
    assert rows_of(back) == rows_of(reading)
    assert back.frame.equals(reading.frame)
    assert np.array_equal(back.places.lines, reading.places.lines)

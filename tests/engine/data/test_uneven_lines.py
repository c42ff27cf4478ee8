"""Blocks that are mended for Arrow must read as they do line by line, through the csv module."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.findings import UserError
from engine.data.files.parser import Parser
from tests.reading import messages_of, reading_of, rows_of

FLAWS = ["none"] * 6 + ["short", "blank", "note", "trailing", "remark", "word", "header", "long"]


def written(flaws, separator, quote, end, aligned):
    names = ["date", "name", "open", "close", "remark"]
    rows = [names]
    for day, flaw in enumerate(["none"] * 60 + flaws + ["none"]):
        name = f'"A{separator}B"' if quote else "AB"
        row = [str(np.datetime64("2020-01-01") + np.timedelta64(day, "D")), name, f"{day}.5", f"{day + 1}.25"]
        rows.append(
            {
                "none": row, "short": row[:3], "blank": [], "note": ["closed"], "trailing": [*row, "", ""],
                "remark": [*row, "split"], "word": [*row[:3], "halted"], "header": names, "long": [*row, "a", "b"],
            }[flaw]
        )  # fmt: skip
    pad = (lambda cell: cell.rjust(12)) if aligned and separator == " " else str
    return "".join(separator.join(map(pad, row)) + end for row in rows)


def understood(content, separator):
    try:
        reading = reading_of(content, separator=separator, header_line=1)
    except UserError as error:
        return str(error)
    return rows_of(reading), reading.places.lines.tolist(), messages_of(reading)


@settings(max_examples=80, deadline=None)
@given(
    st.lists(st.sampled_from(FLAWS), max_size=12),
    st.sampled_from(",;\t "),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_uneven_lines_read_as_they_do_one_by_one(flaws, separator, quote, end, aligned):
    content = written(flaws, separator, quote, end, aligned)
    with patch.object(Parser, "_at_once", return_value=None):
        expected = understood(content, separator)
    assert understood(content, separator) == expected


@pytest.mark.parametrize("separator", [",", " "])
def test_short_and_aligned_lines_need_no_reading_one_by_one(separator):
    content = written(["short", "remark", "blank", "word"], separator, False, "\r\n", aligned=True)
    with patch("engine.data.files.body.Chunk.of", side_effect=AssertionError):
        rows, _, messages = understood(content, separator)
    assert rows[60][-3:] == (60.5, None, None)
    assert rows[61][-3:] == (61.5, 62.25, "split")
    assert "Cells are lacking at line 62." in messages


def test_a_blank_in_aligned_text_keeps_the_later_cells_in_their_columns():
    content = (
        "Date        Open  Close  Volume\n"
        "2020-01-13  10.5   11.5    1000\n"
        "2020-01-14         12.5     200\n"
        "2020-01-15  12.5           3000\n"
        "2020-01-16  13.5   14.5    4000\n"
        "2020-01-17  14.5   15.5    5000\n"
        "2020-01-20  15.5   16.5\n"
    )
    rows = rows_of(reading_of(content))
    assert [row[1:] for row in (*rows[1:3], rows[-1])] == [(None, 12.5, 200), (12.5, None, 3000), (15.5, 16.5, None)]


@pytest.mark.parametrize("index", [False, True])
def test_a_printed_frame_with_times_of_day_reads_as_its_csv(index):
    frame = pd.DataFrame(
        {"Date": pd.date_range("2020-01-13 09:30", periods=30, freq="h"), "Close": np.arange(30) + 0.5}
    )
    printed = reading_of(frame.assign(Volume=7).to_string(index=index))
    assert np.array_equal(printed.time, reading_of(frame.to_csv(index=False)).time)
    assert printed.frame["Close"].equals(frame["Close"])


@pytest.mark.parametrize("clock", ["", "T14:30:00"])
def test_spaces_separate_where_commas_are_decimal(clock):
    content = "Date Close Ret\n" + "".join(f"2020-01-{day}{clock} {day}0,5 0,{day}\n" for day in range(13, 20))
    assert rows_of(reading_of(content))[0] == (f"2020-01-13{clock}", 130.5, 0.13)

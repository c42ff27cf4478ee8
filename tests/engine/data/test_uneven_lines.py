"""Blocks that are mended for Arrow must read as they do line by line, through the csv module."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.files.parser import Parser
from engine.findings import UserError
from tests.reading import messages_of, reading_of, rows_of

FLAWS = ["none"] * 6 + ["short", "blank", "note", "trailing", "remark", "word", "header", "long"]


def written(flaws, separator, quote, end, aligned):
    names = ["date", "name", "open", "close", "remark"]
    rows = [names]
    for day, flaw in enumerate(["none"] * 60 + flaws + ["none"]):
        name = f'"A{separator}B"' if quote else "AB"
        row = [str(np.datetime64("2020-01-01") + day), name, f"{day}.5", f"{day + 1}.25"]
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
    with patch("engine.data.files.body.Piece.of", side_effect=AssertionError):
        rows, _, messages = understood(content, separator)
    assert rows[60][-3:] == (60.5, None, None)
    assert rows[61][-3:] == (61.5, 62.25, "split")
    assert "Cells are lacking at line 62." in messages

"""Reads text as a file, for the tests of reading."""

import numpy as np
import pytest

from engine.core.files import home
from engine.core.findings import UserError
from engine.data.build import build_table
from engine.data.reader import read
from engine.study.data import DataSettings


def saved(content, name="table.csv"):
    path = home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def reading_of(content, guess=True, **settings):
    path = saved(content) if isinstance(content, str | bytes) else content
    return read(DataSettings(path=str(path), **settings), guess_roles=guess)


def table_of(content, **settings):
    return build_table(reading_of(content, **settings))


def refusal_of(content, **settings):
    with pytest.raises(UserError) as caught:
        table_of(content, **settings)
    return caught.value


def mended(fix):
    """A fix as keyword arguments for the functions above."""
    return {key.removeprefix("data."): value for key, value in fix.changes.items() if value is not None}


def times_of(reading):
    return [str(time).removesuffix(".000000").removesuffix("T00:00:00") for time in reading.time.astype("M8[us]")]


def rows_of(reading):
    """Each row as a tuple of its time, its symbol and its cells, with None for missing."""
    columns = [] if reading.time is None else [times_of(reading)]
    columns += [] if reading.symbol is None else [list(reading.symbol)]
    columns += [[None if cell != cell else cell for cell in values] for _, values in reading.frame.items()]
    return list(zip(*columns, strict=True))


def messages_of(reading):
    return "\n".join(finding.message for finding in reading.findings)


def assert_same(table, other):
    assert table.symbols == other.symbols
    assert np.array_equal(table.bounds, other.bounds)
    assert np.array_equal(table.times, other.times)
    assert table.frame.equals(other.frame)

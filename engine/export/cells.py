"""Columns for the exported tables, and text that a spreadsheet will not take for a formula."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.arrays import Floats, Ints

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def inert(text: str) -> str:
    """A leading apostrophe keeps `=A1` text. `-1` needs none, and stays a number."""
    starts_like_formula = text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{text}" if starts_like_formula and not _NUMBER.fullmatch(text) else text


def named(codes: Ints, names: Sequence[str]) -> pa.Array:
    """Text is always a dictionary, so that a writer checks each name once however many rows bear it."""
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), pa.array(names, pa.string()))


def repeated(name: str, rows: int) -> pa.Array:
    return named(np.zeros(rows, dtype=np.int64), [name])


def texts(values: Sequence[str]) -> pa.Array:
    return pa.array(values, pa.string()).dictionary_encode()


def numbers(values: Floats) -> pa.Array:
    """What is undefined is an empty cell."""
    return pa.array(values, pa.float64(), mask=~np.isfinite(values))


def times(micros: Ints, unit: str) -> pa.Array:
    """For a plan's `time_unit`. Months and years are written as whole dates; a plain table has no times."""
    if not unit:
        return pa.nulls(len(micros))
    moments = np.asarray(micros).view("M8[us]")
    return pa.array(moments.astype(f"M8[{unit if unit in ('s', 'us') else 'D'}]"))


def outcomes(values: Floats, classes: Sequence[str]) -> pa.Array:
    """Numbers, or classes by name."""
    return named(values.astype(np.int64), classes) if classes else numbers(values)


def probability_title(name: str) -> str:
    """With the class spelled as in the cells."""
    return f"p_{inert(name)}"


def probability_columns(probabilities: Floats | None, classes: Sequence[str]) -> dict[str, pa.Array]:
    if probabilities is None:
        return {}
    return {probability_title(name): numbers(probabilities[:, code]) for code, name in enumerate(classes)}


def from_frame(frame: pd.DataFrame, time_unit: str = "") -> pa.Table:
    def column(values: pd.Series) -> pa.Array:
        if values.dtype.kind == "f":
            return numbers(values.to_numpy())
        if values.dtype.kind == "M":
            return times(values.to_numpy("M8[us]").view(np.int64), time_unit)
        if values.dtype.kind == "O":
            codes, names = values.factorize()
            return named(np.where(codes < 0, len(names), codes), [*map(str, names), ""])
        return pa.array(values.to_numpy())

    return pa.table({name: column(values) for name, values in frame.items()})

"""Columns for the exported tables, and text that a spreadsheet will not take for a formula."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.arrays import Floats, Ints
from engine.core.lengths import STEP_UNITS

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def inert(text: str) -> str:
    """Returns text that a spreadsheet will not run: `=A1` gains a leading apostrophe, and `-1` stays a number."""
    starts_like_formula = text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{text}" if starts_like_formula and not _NUMBER.fullmatch(text) else text


def named(codes: Ints, names: Sequence[str]) -> pa.Array:
    """Returns a column of `names[code]`, dictionary-encoded so that a writer checks each name only once."""
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), pa.array(names, pa.string()))


def repeated(name: str, rows: int) -> pa.Array:
    """Returns a text column that has `name` in every row."""
    return named(np.zeros(rows, dtype=np.int64), [name])


def texts(values: Sequence[str]) -> pa.Array:
    """Returns a dictionary-encoded text column."""
    return pa.array(values, pa.string()).dictionary_encode()


def numbers(values: Floats) -> pa.Array:
    """Returns a column of numbers, in which NaN and infinity are empty cells."""
    return pa.array(values, pa.float64(), mask=~np.isfinite(values))


def times(micros: Ints, unit: str) -> pa.Array:
    """Returns a column of times in a plan's `time_unit`. Months and years are dates; with no unit it is empty."""
    if not unit:
        return pa.nulls(len(micros))
    if unit in STEP_UNITS:
        return pa.array(np.asarray(micros) / STEP_UNITS[unit])
    moments = np.asarray(micros).view("M8[us]")
    return pa.array(moments.astype(f"M8[{unit if unit in ('s', 'us') else 'D'}]"))


def outcomes(values: Floats, classes: Sequence[str]) -> pa.Array:
    """Returns a column of labels or predictions: class names if there are `classes`, else numbers."""
    return named(values.astype(np.int64), classes) if classes else numbers(values)


def probability_title(name: str) -> str:
    """Returns the title of a class's probability column, with the class spelled as in the cells."""
    return f"p_{inert(name)}"


def probability_columns(probabilities: Floats | None, classes: Sequence[str]) -> dict[str, pa.Array]:
    """Returns a column for each class, by title, from rows × classes. A regression has none."""
    if probabilities is None:
        return {}
    return {probability_title(classes[code]): numbers(probabilities[:, code]) for code in column_order(classes)}


def column_order(classes: Sequence[str]) -> list[int]:
    """Returns the classes' positions in sorted order, so that the class of interest does not move any column."""
    are_numbers = all(map(_NUMBER.fullmatch, classes))
    return sorted(range(len(classes)), key=lambda code: (float(classes[code]) if are_numbers else 0, classes[code]))


def from_frame(frame: pd.DataFrame, time_unit: str = "") -> pa.Table:
    """Converts a DataFrame to a table of these kinds of column, with its times in `time_unit`."""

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

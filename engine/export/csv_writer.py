"""Writes a table as CSV, piece by piece, at full precision."""

import codecs
import csv
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

from engine.core.threads import in_parallel
from engine.export.cells import inert

_SPECIAL = b',"\r\n'
_MAY_START_FORMULA = np.isin(np.arange(256), list(b" =+-@\t\r"))


def write_pieces(pieces: Iterable[pa.Table], path: Path, bom: bool = False) -> None:
    """Writes tables with the same columns, one after another, as one CSV file in UTF-8.

    With `bom` it starts with a byte order mark, without which Excel garbles accents.
    """
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8 * bom)
        write_stream(pieces, file)


def write_stream(pieces: Iterable[pa.Table], file: BinaryIO) -> None:
    """Writes the pieces as CSV to an open file. The first piece gives the header, and may have no rows."""
    for number, (piece, lines) in enumerate(in_parallel(_lines, pieces)):
        if not number:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(map(inert, piece.column_names))
            file.write(header.getvalue().encode())
        file.write(lines)


def _lines(piece: pa.Table) -> pa.Buffer:
    """Returns a piece's CSV lines. Arrow formats numbers without the GIL, so pieces can be formatted in parallel."""
    columns = [pa.concat_arrays(column.chunks or [pa.array([], column.type)]) for column in piece.columns]
    texts = [bytes(_texts(column).buffers()[2] or b"") for column in columns if _is_text(column)]
    quoting = "needed" if any(special in text for text in texts for special in _SPECIAL) else "none"
    options = WriteOptions(include_header=False, batch_size=8192, quoting_style=quoting)
    lines = pa.BufferOutputStream()
    write_csv(pa.table([_written(column) for column in columns], piece.column_names), lines, options)
    return lines.getvalue()


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type) or column.type in (pa.string(), pa.large_string()))


def _texts(column: pa.Array) -> pa.Array:
    """Gives a column's texts with 32-bit offsets, which `_inert_column` reads. Those from pandas have 64 bits."""
    return (column.dictionary if pa.types.is_dictionary(column.type) else column).cast(pa.string())


def _written(column: pa.Array) -> pa.Array:
    if _is_text(column):
        texts = _inert_column(_texts(column))
        return texts.take(column.indices) if pa.types.is_dictionary(column.type) else texts
    if pa.types.is_timestamp(column.type):
        # Arrow would put a space, not ISO's T, before the time of day.
        distinct = column.dictionary_encode()
        return pa.array(np.datetime_as_string(distinct.dictionary.to_numpy()).tolist(), pa.string()).take(
            distinct.indices
        )
    return column


def _inert_column(texts: pa.Array) -> pa.Array:
    """Applies `inert` to each cell. Most columns are passed at once, by their cells' first letters or as numbers."""
    starts = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset : texts.offset + len(texts)]
    first = np.frombuffer(texts.buffers()[2] or b"\0", np.uint8).take(starts, mode="clip")
    if not (suspect := _MAY_START_FORMULA[first]).any():
        return texts
    suspects = texts.filter(suspect)
    with suppress(pa.ArrowInvalid):
        if pc.all(pc.is_finite(suspects.cast(pa.float64()))).as_py():
            return texts
    guarded = pa.array([text and inert(text) for text in suspects.to_pylist()], pa.string())
    return pc.replace_with_mask(texts, suspect, guarded)

"""Writes a table as CSV, piece by piece, at full precision."""

import codecs
import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow.csv import WriteOptions, write_csv

from engine.core.threads import in_parallel
from engine.export.cells import inert

_SPECIAL = frozenset(',"\r\n')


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
    columns = [column.combine_chunks() for column in piece.columns]
    names = (name for column in columns if _is_text(column) for name in column.dictionary.to_pylist())
    quoting = "none" if _SPECIAL.isdisjoint("".join(names)) else "needed"
    options = WriteOptions(include_header=False, batch_size=8192, quoting_style=quoting)
    lines = pa.BufferOutputStream()
    write_csv(pa.table([_written(column) for column in columns], piece.column_names), lines, options)
    return lines.getvalue()


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type))


def _written(column: pa.Array) -> pa.Array:
    if _is_text(column):
        return pa.array([inert(name) for name in column.dictionary.to_pylist()], pa.string()).take(column.indices)
    if pa.types.is_timestamp(column.type):
        # Arrow would put a space, not ISO's T, before the time of day.
        distinct = column.dictionary_encode()
        return pa.array(np.datetime_as_string(distinct.dictionary.to_numpy()).tolist(), pa.string()).take(
            distinct.indices
        )
    return column

"""Parquet and Feather files, whose columns come typed."""

import json
import re
from collections.abc import Callable
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather, parquet

from engine.core.findings import UserError
from engine.data.base import words
from engine.data.base.cells import Cells
from engine.data.base.limits import check_size
from engine.data.base.notes import PREVIEW_LINES, Notes, listed
from engine.data.base.places import Places
from engine.data.files.grid import Grid, make_grid
from engine.data.files.sources import Format

_CELLS_A_BATCH = 4_000_000
_YEARS = range(1500, 2200)


def read_columnar(data: IO[bytes], format: Format, notes: Notes, report_share: Callable[[float], None]) -> Grid:
    """Reads a `parquet` or `feather` file into a grid. Raises UserError."""
    try:
        table = _parquet(data, report_share) if format == "parquet" else feather.read_table(data)
        return arrow_grid(_with_known_zones(_with_pandas_index(table), notes), notes)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"This {format.capitalize()} file is damaged or cut short: {error}", "data.path") from error


def arrow_grid(table: pa.Table, notes: Notes) -> Grid:
    """Returns a grid of the table's columns, without those that hold lists, records or bytes."""
    check_size(len(table), table.num_columns, "The table")
    if not len(table):
        raise UserError("The file has no data rows.")
    usable = [index for index, field in enumerate(table.schema) if _is_usable(field)]
    if others := [repr(field.name) for field in table.schema if not _is_flat(field.type)]:
        notes.warn("dropped_columns", f"Left out {listed(others)}: lists, records and raw bytes are not read.")
    if not usable:
        raise UserError("The file has no column of numbers, text or dates.")
    columns = [Cells(tuple(map(_simplified, filter(len, table.column(index).chunks)))) for index in usable]
    written = table.column_names
    names = [re.sub(r"^__index_level_\d+__$", "", written[index]).strip() for index in usable]
    shown = [cells.chunks[0][:PREVIEW_LINES].cast(pa.string()).fill_null("").to_pylist() for cells in columns[:50]]
    notes.preview.lines = ["\t".join(row)[:1000] for row in (names[:50], *zip(*shown, strict=False))]
    series = _series(names)
    names = [" ".join(series[index]).strip() if index in series else name for index, name in enumerate(names)]
    series = {index: pair for index, pair in series.items() if all(pair)}
    return make_grid(names, columns, Places(np.arange(1, len(table) + 1), noun="row"), series, notes)


def _parquet(data: IO[bytes], report_share: Callable[[float], None]) -> pa.Table:
    file = parquet.ParquetFile(data, pre_buffer=False)
    rows, width = file.metadata.num_rows, file.metadata.num_columns
    check_size(rows, width, "The table")
    batches, done = [], 0
    for batch in file.iter_batches(_CELLS_A_BATCH // max(width, 1), use_threads=False):
        batches.append(batch)
        report_share((done := done + len(batch)) / rows)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _with_pandas_index(table: pa.Table) -> pa.Table:
    """Turns periods into their starts, and restores an index of years, which pandas saves as a mere range."""
    for index, field in enumerate(table.schema):
        if frequency := _period_frequency(field):
            chunks = [getattr(chunk, "storage", chunk) for chunk in table.column(index).chunks]
            ordinals = pa.chunked_array(chunks, pa.int64()).fill_null(pd.NaT.value).to_numpy()
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).start_time
            table = table.set_column(index, field.name, pa.array(starts))
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and (index["name"] or (index["start"] in _YEARS and index["stop"] in _YEARS)):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == len(table):
                table = table.add_column(0, str(index["name"] or ""), pa.array(np.array(values)))
    return table


def _with_known_zones(table: pa.Table, notes: Notes) -> pa.Table:
    for index, field in enumerate(table.schema):
        if written := getattr(field.type, "tz", None):
            # pandas writes a dateutil zone with that library's prefix, and sometimes the path of its file.
            kind = pa.timestamp(field.type.unit, re.sub(r"^dateutil/(.*zoneinfo/)?", "", written))
            try:
                pc.local_timestamp(pa.scalar(0, kind))
            except pa.ArrowInvalid:
                notes.warn("unknown_zone", f"The time zone {written!r} of {field.name!r} is unknown, so UTC is used.")
                kind = pa.timestamp(field.type.unit, "UTC")
            table = table.set_column(index, field.name, table.column(index).cast(kind))
    return table


def _period_frequency(field: pa.Field) -> str | None:
    """Arrow knows the type of pandas' periods only once pandas has written some, and else keeps it as metadata."""
    if isinstance(field.type, pa.BaseExtensionType):
        return str(field.type.freq) if field.type.extension_name == "pandas.period" else None
    metadata = field.metadata or {}
    is_period = metadata.get(b"ARROW:extension:name") == b"pandas.period"
    return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"]) if is_period else None


def _is_flat(kind: pa.DataType) -> bool:
    return not (isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind) or "binary" in str(kind))


def _is_usable(field: pa.Field) -> bool:
    saved_row_number = field.name.startswith("__index_level_") and pa.types.is_integer(field.type)
    return _is_flat(field.type) and not saved_row_number


def _simplified(chunk: pa.Array) -> pa.Array:
    """As numbers, moments or plain text."""
    kind = chunk.type
    if pa.types.is_dictionary(kind):
        return _simplified(chunk.dictionary_decode())
    if pa.types.is_decimal(kind):
        return chunk.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return chunk.cast(pa.float64())
    typed = pa.types.is_integer(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind)
    return chunk if typed else chunk.cast(pa.string())


def _series(names: list[str]) -> dict[int, tuple[str, str]]:
    """pandas saves a header of two rows as names such as `('Close', 'AAPL')`."""
    found = {index: re.fullmatch(r"\('(.*)', '(.*)'\)", name) for index, name in enumerate(names)}
    pairs = {index: (match[1], match[2]) for index, match in found.items() if match}
    fields = [sum(words.has_word(pair[level], words.FIELDS) for pair in pairs.values()) for level in (0, 1)]
    return {index: (pair[1], pair[0]) if fields[0] > fields[1] else pair for index, pair in pairs.items()}

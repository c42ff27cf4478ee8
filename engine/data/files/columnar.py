"""Parquet and Feather files, whose columns come typed."""

import re
from collections.abc import Callable
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet

from engine.core.findings import UserError
from engine.data import words
from engine.data.cells import Cells
from engine.data.files.grid import Grid, make_grid
from engine.data.files.sources import Format
from engine.data.limits import check_size
from engine.data.notes import PREVIEW_LINES, Notes, listed
from engine.data.places import Places

_CELLS_A_BATCH = 4_000_000


def read_columnar(data: IO[bytes], format: Format, notes: Notes, report_share: Callable[[float], None]) -> Grid:
    try:
        table = _parquet(data, report_share) if format == "parquet" else feather.read_table(data)
        check_size(len(table), table.num_columns, "The table")
        if not len(table):
            raise UserError("The file has no data rows.")
        usable = [index for index, field in enumerate(table.schema) if _is_usable(field)]
        if others := [repr(field.name) for field in table.schema if not _is_flat(field.type)]:
            notes.warn("dropped_columns", f"Left out {listed(others)}: lists, records and raw bytes are not read.")
        columns = [Cells(tuple(map(_simplified, filter(len, table.column(index).chunks)))) for index in usable]
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"This {format.capitalize()} file is damaged or cut short: {error}", "data.path") from error
    names = [re.sub(r"^__index_level_\d+__$", "", table.column_names[index]).strip() for index in usable]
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


def _is_flat(kind: pa.DataType) -> bool:
    opaque = isinstance(kind, pa.BaseExtensionType) and kind.extension_name != "pandas.period"
    return not (opaque or pa.types.is_nested(kind) or "binary" in str(kind))


def _is_usable(field: pa.Field) -> bool:
    saved_row_number = field.name.startswith("__index_level_") and pa.types.is_integer(field.type)
    return _is_flat(field.type) and not saved_row_number


def _simplified(chunk: pa.Array) -> pa.Array:
    """As numbers, moments or plain text."""
    kind = chunk.type
    if isinstance(kind, pa.BaseExtensionType):
        return pa.array(chunk.to_pandas().dt.start_time)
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

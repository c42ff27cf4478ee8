"""Blocks of delimited text as pieces of a table: Arrow reads the regular ones, and the csv module what is left."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from engine.core.findings import UserError
from engine.core.threads import in_parallel
from engine.data.base import words
from engine.data.base.names import column_label, folded
from engine.data.files.body import Chunk
from engine.data.files.header import TableLayout
from engine.data.files.layout import Row
from engine.data.files.mending import padded, single_spaced
from engine.data.files.text import count, lines_of, rows_of
from engine.data.values.numbers import MISSING, is_plain, marks_of
from engine.study.data import DataSettings

_SMALL_BLOCK = 2**14
_ROWS_JUDGED = 40
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())} | {"NaN"})
_ISO_TYPES = {r"\d{4}-\d\d-\d\d": pa.date32(), r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d": pa.timestamp("s")}


class Parser:
    def __init__(self, layout: TableLayout, separator: str, settings: DataSettings) -> None:
        self._layout, self._separator, self._settings = layout, separator, settings
        texts = [name for name, kind in settings.types.items() if kind == "text"]
        self._labels = {folded(name) for name in (settings.symbol or "symbol", *(settings.symbol_parts or ()), *texts)}
        self._types = {str(column): self._type_of(column) for column in range(len(layout.pattern.kinds))}

    def _type_of(self, column: int) -> pa.DataType:
        """A column whose spelling leaves no doubt is converted as it is read, which saves keeping its text."""
        name = "".join(self._layout.names[column : column + 1]) or column_label(column)
        cells = [cell for row in self._layout.data[:_ROWS_JUDGED] if (cell := row.cell(column)).lower() not in MISSING]
        if not cells or self._labels & {folded(name), "*"} or words.has_word(name, words.SYMBOL):
            return pa.string()
        dated = column == self._layout.pattern.date_column and not self._settings.time_format
        if dated and not any(map(words.names_time, self._layout.names[:column])):
            fitting = (kind for form, kind in _ISO_TYPES.items() if all(re.fullmatch(form, cell) for cell in cells))
            return next(fitting, pa.string())
        if all(map(is_plain, cells)) and any("." in cell and marks_of(cell) == ["."] for cell in cells):
            return pa.float64()
        counts = all(map(str.isdigit, cells)) and words.has_word(name, words.FIELDS)
        return pa.int64() if counts else pa.string()

    def pieces(self, blocks: Iterable[bytes], line: int) -> Iterator[Chunk]:
        for block, piece in in_parallel(self._at_once, blocks):
            yield from self._parse(block, piece, line)
            line += count(block, "\n") if piece is None else len(piece.lines)

    def _parse(self, block: bytes, piece: Chunk | None, line: int) -> Iterator[Chunk]:
        if piece:
            yield piece.moved(line)
        elif cut := _middle(block):
            first, second = block[:cut], block[cut:]
            yield from self._parse(first, self._at_once(first), line)
            yield from self._parse(second, self._at_once(second), line + count(first, "\n"))
        else:
            rows = [row for row in rows_of(lines_of(block), line, self._separator) if row.cells]
            if b'"' in block:
                self._check_quotes(rows)
            yield Chunk.of(rows, self._layout)

    def _at_once(self, block: bytes) -> Chunk | None:
        """With lines counted from 0. None unless every line is one row, with nothing beyond the table's columns."""
        width, quoted = len(self._layout.names), b'"' in block
        if width < len(self._types) or (quoted and f'{self._separator} "'.encode() in block):
            return None
        if self._separator == " ":
            aligned, block = block, single_spaced(block)
            if block.startswith(b"# ") or b"\n# " in block or (quoted and block != aligned):
                return None
        short = np.arange(0)
        if not (columns := self._columns(block, self._types)):
            if not (even := padded(block, self._separator, len(self._types))):
                return None
            block, cells = even
            short = np.flatnonzero(cells < self._layout.cells_needed)
            texts = {str(column): pa.string() for column in range(max(cells.max(), len(self._types)))}
            if (cells != len(self._types)).any():
                columns = self._columns(block, texts | self._types)
            columns = columns or self._columns(block, texts)
        if not columns or any(column.null_count < len(column) for column in columns[width:]):
            return None
        rows = len(columns[0])
        return Chunk(columns[:width] + [pa.nulls(rows, pa.string())] * (width - len(columns)), np.arange(rows), short)

    def _columns(self, block: bytes, types: dict[str, pa.DataType]) -> list[pa.Array]:
        """Empty unless every line is one row, with a cell of each type."""
        quoted = b'"' in block
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(block) + 1),
                arrow_csv.ParseOptions(
                    delimiter=self._separator, quote_char='"' if quoted else False, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(column_types=types, null_values=_NULLS),
            )
        except pa.ArrowInvalid:
            return []
        return [] if quoted and len(table) != count(block, "\n") else [_one_chunk(column) for column in table.columns]

    def _check_quotes(self, rows: list[Row]) -> None:
        pattern = self._layout.pattern
        for row in rows:
            inside = [line for cell in row.cells for line in cell.split("\n")[1:4]]
            hidden = rows_of(inside, row.line, self._separator) if inside else ()
            if any(pattern.role(inner) == "data" and len(inner.cells) >= max(len(pattern.used), 2) for inner in hidden):
                problem = f"Line {row.line} opens a quotation mark that it does not close, which hides later rows."
                raise UserError(f"{problem} Mend that line.", "data.path")


def _one_chunk(column: pa.ChunkedArray) -> pa.Array:
    """With null for an empty text."""
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if cells.type != pa.string():
        return cells
    empty = pc.equal(cells, "")
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def _middle(block: bytes) -> int:
    """A line start near the middle and outside quotes, or 0 if the block is small or has none."""
    cut = len(block) // 2
    quotes = block.count(b'"', 0, cut)
    while len(block) > _SMALL_BLOCK and 0 < (end := block.find(b"\n", cut) + 1) < len(block):
        quotes += block.count(b'"', cut, end)
        if quotes % 2 == 0:
            return end
        cut = end
    return 0

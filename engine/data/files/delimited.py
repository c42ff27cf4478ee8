"""Delimited text, a block at a time: Arrow reads the regular blocks, and the csv module what is left."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from engine.data import limits, words
from engine.data.names import folded
from engine.data.files.body import Piece, gather
from engine.data.files.grid import Grid, make_grid
from engine.data.files.header import Layout, find_layout
from engine.data.files.layout import Row, first_rows
from engine.data.files.sources import Stream
from engine.data.limits import check_limit
from engine.data.notes import GLIMPSE_LINES, Notes, ask
from engine.data.places import Places
from engine.data.settings import SEPARATOR_NAMES, DataSettings
from engine.data.values.numbers import MISSING, is_plain, marks_of
from engine.data.words import has_word
from engine.findings import UserError

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)", "utf-8-sig": "Unicode (UTF-8 with a mark)", "utf-16": "Unicode (UTF-16)",
    "utf-16-le": "Unicode (UTF-16 LE)", "utf-16-be": "Unicode (UTF-16 BE)", "cp1252": "Western European",
    "cp1250": "Central European", "cp1251": "Cyrillic", "cp1254": "Turkish", "gb18030": "Chinese",
    "cp932": "Japanese", "cp949": "Korean",
}  # fmt: skip

_BLOCK = 2**22
_SMALL_BLOCK = 2**14
_LINES_IN_A_CELL = 1000
_SNIFFED_LINES = 120
_CONVINCING = 1.25
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())} | {"NaN"})

csv.field_size_limit(limits.LINE_CHARACTERS)


def read_delimited(stream: Stream, notes: Notes, progress: Callable[[float], None]) -> Grid:
    encoding = notes.guesses["encoding"] = notes.settings.encoding or _detect_encoding(stream)
    try:
        blocks = _blocks(io.TextIOWrapper(stream.data, encoding), lambda: progress(stream.share_read()))
        head = next(blocks, "").lstrip("\ufeff")
        notes.glimpse.lines = [line.rstrip("\n")[:1000] for line in islice(_lines(head), GLIMPSE_LINES)]
        _refuse_markup(head)
        head, line = _from_line(head, blocks, 1, notes.settings.header_line or 1)
        separator = notes.guesses["separator"] = notes.settings.separator or _guess_separator(head)
        layout = find_layout(first_rows(_rows(_lines(head), line, separator)), notes)
        head, line = _from_line(head, blocks, line, layout.data[0].line)
        pieces = _Parser(layout, separator, notes.settings).pieces(chain([head], blocks), line)
        columns, lines = gather(pieces, layout, notes)
    except UnicodeError as error:
        others = {f"{ENCODINGS[name]} ({name})": name for name in ("utf-8", "cp1252", "utf-16") if name != encoding}
        raise ask(f"The file is not all {encoding} text.", "encoding", others) from error
    return make_grid(layout.names, columns, Places(lines), layout.series, notes)


def _detect_encoding(stream: Stream) -> str:
    head = stream.data.read(_BLOCK)
    stream.data.seek(0)
    # Lines of plain ASCII read alike in every candidate, and would drown the few that tell them apart.
    telling = b"\n".join(line for line in head.split(b"\n") if not line.isascii() or b"\0" in line)
    if not telling:
        return "utf-8"
    import chardet

    encoding = chardet.detect(telling, include_encodings=ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise UserError(
            "This is a binary file, not a table. Foldwise reads delimited text, Excel, Parquet and Feather."
        )
    return encoding


def _refuse_markup(head: str) -> None:
    for start, what in ((r"<(!doctype|html|\?xml|table|head|meta)", "a web page or XML"), (r'[\[\s]*\{\s*"|\[\s*\[', "JSON"),
                        (r"%PDF", "a PDF")):  # fmt: skip
        if re.match(rf"(?i)\s*(?:{start})", head[:1000]):
            raise UserError(f"This file is {what}, not a table. Save the table as CSV or as an Excel workbook.")


def _blocks(text: TextIO, report: Callable[[], None]) -> Iterator[str]:
    """Whole lines, never ending inside a quoted cell."""
    while block := text.read(_BLOCK):
        report()
        rest = [text.readline(limits.LINE_CHARACTERS + 1)]
        check_limit(len(rest[0]), limits.LINE_CHARACTERS, "A line of the file", "characters")
        quotes = block.count('"') + rest[0].count('"') if '"' in block or '"' in rest[0] else 0
        while quotes % 2 and rest[-1] and len(rest) < _LINES_IN_A_CELL:
            rest.append(text.readline(limits.LINE_CHARACTERS))
            quotes += rest[-1].count('"')
        yield "".join([block, *rest]).rstrip("\x1a\0")


def _lines(block: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", block))


def _from_line(block: str, later: Iterator[str], line: int, wanted: int) -> tuple[str, int]:
    """The text from the wanted line to the end of its block, given a block that starts at `line`."""
    while block and line < wanted:
        *passed, block = block.split("\n", wanted - line)
        line += len(passed)
        if line < wanted or not block:
            block = next(later, "")
    return block, line


def _rows(lines: Iterable[str], first_line: int, separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(f"Line {line} cannot be read: {error}.", "data.path") from error


def _guess_separator(head: str) -> str:
    """The one that cuts the most lines into equally many cells, and the most cells into values."""
    if declared := re.match(r'"?sep=([ -~\t])"?\W*\n', head):
        return declared[1]
    lines = list(islice((line for line in _lines(head[: _BLOCK // 16]) if line.strip()), 10 * _SNIFFED_LINES))
    lines = ([line for line in lines if line[0] != "#"] or lines)[:_SNIFFED_LINES]

    def score(separator: str) -> float:
        rows = list(_rows(lines, 1, separator))
        width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
        usual = [row for row in rows if len(row.cells) == width]
        values = sum(row.values for row in usual) / max(1, sum(len(row.filled) for row in usual))
        split = sum(len(row.cells) > 1 for row in rows)
        return (
            (count + split) / (2 * len(lines))
            + values
            - 0.3 * (width == 1)
            - (separator == " ") * (0.2 if values else 1)
        )

    text = "".join(lines)
    present = [separator for separator in SEPARATOR_NAMES.values() if separator in text]
    absent = [separator for separator in ",;" if separator not in present]
    best = max([separator for separator in present if separator != " "] + absent[:1], key=score)
    # Spaces also stand inside times, names and numbers, so they separate only where nothing else does well.
    return " " if " " in present and score(best) < min(_CONVINCING, score(" ")) else best


class _Parser:
    def __init__(self, layout: Layout, separator: str, settings: DataSettings) -> None:
        self._layout, self._separator = layout, separator
        self._names = [str(column) for column in range(len(layout.pattern.kinds))]
        texts = [name for name, kind in settings.types.items() if kind == "text"]
        labels = {folded(name) for name in (settings.symbol or "symbol", *(settings.symbol_parts or ()), *texts)}
        self._types = {
            name: pa.float64() if self._holds_floats(int(name), labels) else pa.string() for name in self._names
        }

    def _holds_floats(self, column: int, labels: set[str]) -> bool:
        """Such a column is converted as it is read, which saves keeping its text."""
        name = "".join(self._layout.names[column : column + 1]) or f"column_{column + 1}"
        if folded(name) in labels or has_word(name, words.SYMBOL):
            return False
        cells = [cell for row in self._layout.data[:40] if (cell := row.cell(column)).lower() not in MISSING]
        return all(map(is_plain, cells)) and any("." in cell and marks_of(cell) == ["."] for cell in cells)

    def pieces(self, blocks: Iterable[str], line: int) -> Iterator[Piece]:
        for block in blocks:
            yield from self._parse(block, line)
            line += block.count("\n")

    def _parse(self, block: str, line: int) -> Iterator[Piece]:
        if piece := self._regular(block, line):
            yield piece
        elif cut := _middle(block):
            yield from self._parse(block[:cut], line)
            yield from self._parse(block[cut:], line + block.count("\n", 0, cut))
        else:
            rows = [row for row in _rows(_lines(block), line, self._separator) if row.cells]
            if '"' in block:
                self._check_quotes(rows)
            yield Piece.of(rows, self._layout)

    def _regular(self, block: str, line: int) -> Piece | None:
        """None unless every line is one row with the usual number of cells."""
        width = len(self._layout.names)
        spaced = self._separator == " " and ("  " in block or "\t" in block or "\n " in block or block[:1] == " ")
        if spaced or width < len(self._names) or ('"' in block and f'{self._separator} "' in block):
            return None
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block.encode()),
                arrow_csv.ReadOptions(column_names=self._names, use_threads=False, block_size=4 * len(block) + 1),
                arrow_csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=self._types, null_values=_NULLS, check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != block.count("\n") + (not block.endswith("\n")):
            return None
        columns = [_without_empty_texts(column.combine_chunks()) for column in table.columns]
        columns += [pa.nulls(len(table), pa.string())] * (width - len(columns))
        return Piece(columns, np.arange(line, line + len(table)))

    def _check_quotes(self, rows: list[Row]) -> None:
        least = max(len(self._layout.pattern.used) - 1, 1)
        for row in rows:
            for cell in row.cells:
                swallowed = cell.split("\n")[1:]
                if any(self._layout.pattern.role(inner) == "data" and len(inner.cells) > least
                       for inner in _rows(swallowed[:3], 0, self._separator)):  # fmt: skip
                    problem = f"Line {row.line} opens a quotation mark that it does not close, which hides later rows."
                    raise UserError(f"{problem} Mend that line.", "data.path")


def _without_empty_texts(cells: pa.Array) -> pa.Array:
    if cells.type != pa.string():
        return cells
    empty = pc.equal(cells, "")
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def _middle(block: str) -> int:
    """A line start near the middle and outside quotes, or 0 if the block is small or has none."""
    cut = len(block) // 2
    quotes = block.count('"', 0, cut)
    while len(block) > _SMALL_BLOCK and 0 < (end := block.find("\n", cut) + 1) < len(block):
        quotes += block.count('"', cut, end)
        if quotes % 2 == 0:
            return end
        cut = end
    return 0

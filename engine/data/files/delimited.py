"""Delimited text under any extension."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

import pyarrow as pa

from engine.core.findings import counted
from engine.core.threads import in_parallel
from engine.data.base.limits import check_size
from engine.data.base.notes import PREVIEW_LINES, Notes, ask, quoted
from engine.data.base.places import Places
from engine.data.files.body import gather
from engine.data.files.grid import Grid, make_grid
from engine.data.files.header import find_layout
from engine.data.files.layout import first_rows
from engine.data.files.mending import with_blanks_marked
from engine.data.files.parser import Parser
from engine.data.files.sources import Stream
from engine.data.files.text import (
    ENCODINGS,
    blocks_of,
    count,
    detect_encoding,
    from_line,
    lines_of,
    refuse_markup,
    rows_of,
)
from engine.study.data import SEPARATOR_NAMES

_SNIFFED_LINES = 80
_SNIFFED_BYTES = 2**17
_HEAD_BLOCKS = 2
"""Two, since the last line of even a small file may come as a block of its own."""
_WRAPPED = re.compile(rb'^"((?:[^"\n]|"")*+)";*(?=\r?$)', re.MULTILINE)
_CONVINCING = 1.25


def read_delimited(stream: Stream, notes: Notes, report_share: Callable[[float], None]) -> Grid:
    encoding = notes.guesses["encoding"] = notes.settings.encoding or detect_encoding(stream.data)
    try:
        with pa.transcoding_input_stream(pa.PythonFile(stream.data, "r"), encoding, "utf-8") as text:
            return _read_blocks(blocks_of(text, lambda: report_share(stream.share_read())), stream, notes)
    except UnicodeError as error:
        others = {f"{ENCODINGS[name]} ({name})": name for name in ("utf-8", "cp1252", "utf-16") if name != encoding}
        raise ask(f"The file is not all {encoding} text.", "encoding", others) from error


def _read_blocks(blocks: Iterator[bytes], stream: Stream, notes: Notes) -> Grid:
    head = b"".join(islice(blocks, _HEAD_BLOCKS)).removeprefix(codecs.BOM_UTF8)
    notes.preview.lines = [line.rstrip("\n")[:1000] for line in islice(lines_of(head), PREVIEW_LINES)]
    refuse_markup(head)
    likely_lines = count(head, "\n") / stream.share_read() if head else 0
    if _is_wrapped(head):
        head, blocks = _unwrapped(head), map(_unwrapped, blocks)
    head, line = from_line(head, blocks, 1, notes.settings.header_line or 1)
    separator = notes.guesses["separator"] = notes.settings.separator or _guess_separator(head)
    layout = find_layout(first_rows(rows_of(lines_of(head), line, separator)), notes)
    if separator == " " and layout.header and len(layout.names) > max(len(row.cells) for row in layout.data):
        written = next(islice(lines_of(head), layout.header.line - line, None))
        layout = replace(layout, names=_spaced_names(written, layout.header.line, len(layout.pattern.kinds)))
    # Half, since later lines may be longer: only what is surely too large is refused unread.
    check_size(int(likely_lines / 2), len(layout.names), "The table")
    head, line = from_line(head, blocks, line, layout.data[0].line)
    blocks = chain([head], blocks)
    if separator == " ":
        blocks = (block for _, block in in_parallel(partial(with_blanks_marked, width=len(layout.names)), blocks))
    pieces = Parser(layout, separator, notes.settings).pieces(blocks, line)
    columns, lines = gather(pieces, layout, notes)
    return make_grid(layout.names, columns, Places(lines), layout.series, notes)


def _spaced_names(header: str, line: int, width: int) -> list[str]:
    """For a header with more words than there are columns: there, only a wider gap ends a name."""
    names = re.split(r"\s{2,}|\t", header.strip("# \t\n"))
    if len(names) != width:
        problem = (
            f"The header at line {line}, {quoted(header.strip())}, has more words than the table's "
            f"{counted(width, 'column')}. Put any name that holds a space in quotes, or read the file without a header."
        )
        raise ask(problem, "header_line", {"Read it without a header": 0})
    return names


def _guess_separator(head: bytes) -> str:
    """The one that cuts the most lines into equally many cells, and the most cells into values."""
    if declared := re.match(rb'"?sep=([ -~\t])"?\W*\n', head[:100]):
        return declared[1].decode()
    lines = list(
        islice(
            (line for line in lines_of(head[: head.find(b"\n", _SNIFFED_BYTES) + 1 or None]) if line.strip()),
            10 * _SNIFFED_LINES,
        )
    )
    lines = [line for line in lines if line[0] != "#"] or lines
    # Spread out, so that a long preamble cannot outvote the table.
    lines = lines[:: len(lines) // _SNIFFED_LINES + 1]
    if not lines:
        return ","

    @cache
    def shares(separator: str) -> tuple[float, float]:
        """Of lines that are cut alike, and of their cells that are values."""
        rows = list(rows_of(lines, 1, separator))
        width, most = Counter(len(row.cells) for row in rows).most_common(1)[0]
        usual = [row for row in rows if len(row.cells) == width]
        alike = (most + sum(len(row.cells) > 1 for row in rows)) / (2 * len(lines)) - 0.3 * (width == 1)
        return alike, sum(row.values for row in usual) / max(1, sum(len(row.filled) for row in usual))

    text = "".join(lines)
    present = [separator for separator in SEPARATOR_NAMES.values() if separator in text and separator != " "]
    absent = [separator for separator in ",;" if separator not in present]
    best = max(present + absent[:1], key=lambda separator: sum(shares(separator)))
    if best == "," and " " in text and _has_only_decimal_commas(lines):
        return " "
    # Spaces also stand inside times, names and numbers, so they separate only where nothing else does well.
    if " " not in text or sum(shares(best)) > _CONVINCING or (best != "," and min(shares(best)) > 0.1):
        return best
    return " " if shares(" ")[1] and sum(shares(" ")) - 0.2 > sum(shares(best)) else best


def _has_only_decimal_commas(lines: list[str]) -> bool:
    """Whether spaces cut the lines into values, under a header of as many words and no comma."""
    rows = list(rows_of(lines, 1, " "))
    commas = [row for row in rows if "," in "".join(row.cells)]
    numbers = all(
        kind == "number" for row in commas for cell, kind in zip(row.cells, row.kinds, strict=True) if "," in cell
    )
    headed = bool(commas) and any(not row.values and len(row.cells) == len(commas[0].cells) > 1 for row in rows)
    return numbers and headed


def _is_wrapped(head: bytes) -> bool:
    """Whether a spreadsheet of another locale took each line for one cell, and saved it in quotes."""
    lines = [line.encode() for line in islice(lines_of(head), 20)]
    if len(lines) < 2 or not all(map(_WRAPPED.match, lines[1:])):
        return False
    widths = {len(row.cells) for row in rows_of((_unwrapped(line).decode() for line in lines), 1, ",")}
    return len(widths) == 1 and min(widths) > 1


def _unwrapped(block: bytes) -> bytes:
    return re.sub(_WRAPPED, lambda line: line[1].replace(b'""', b'"'), block)

"""From bytes to blocks of whole lines, and from lines to rows."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO

import chardet
import numpy as np

from engine.core.findings import UserError
from engine.data.base import limits
from engine.data.base.limits import check_limit
from engine.data.files.layout import Row

_GUESSED_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)", "utf-8-sig": "Unicode (UTF-8 with a mark)", "utf-16": "Unicode (UTF-16)",
    "utf-16-le": "Unicode (UTF-16 LE)", "utf-16-be": "Unicode (UTF-16 BE)", "cp1252": "Western European",
    "cp1250": "Central European", "cp1251": "Cyrillic", "cp1254": "Turkish", "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese", "cp932": "Japanese", "cp949": "Korean",
}  # fmt: skip
ENCODINGS = _GUESSED_ENCODINGS | {
    "cp1253": "Greek", "cp1255": "Hebrew", "cp1256": "Arabic", "cp874": "Thai", "cp1257": "Baltic",
    "cp1258": "Vietnamese",
}  # fmt: skip

_BLOCK = 2**21
_SNIFFED_BYTES = 2**23
_LINES_IN_A_CELL = 1000
_TELLING_LINES = 300
_NOT_TABLES = {
    "a web page or XML": r"<(!doctype|html|\?xml|table|head|meta)",
    "JSON that is not in UTF-8": r'[\[\s]*\{\s*"|\[\s*\[',
    "a PDF": "%PDF",
}

csv.field_size_limit(limits.LINE_CHARACTERS)


def detect_encoding(data: IO[bytes]) -> str:
    # Rows of figures read alike in every encoding, and would drown the few lines that do not.
    def telling(text: bytes) -> bool:
        return not text.isascii() or 0 in text

    lines = filter(telling, io.BytesIO(head) if telling(head := data.read(_SNIFFED_BYTES)) else ())
    sample = b"".join(islice(lines, _TELLING_LINES))
    encoding = chardet.detect(sample, include_encodings=_GUESSED_ENCODINGS, compat_names=False)["encoding"]
    data.seek(0)
    if encoding is None:
        raise UserError(
            "This is a binary file, not a table. Foldwise reads delimited text, Excel, Parquet, Feather, JSON, Stata "
            "and ARFF."
        )
    return encoding


def refuse_markup(head: bytes) -> None:
    for what, start in _NOT_TABLES.items():
        if re.match(rf"(?i)\s*(?:{start})", head[:200].decode(errors="replace")):
            raise UserError(f"This file is {what}, not a table. Save the table as CSV or as an Excel workbook.")


def blocks_of(text: IO[bytes], report: Callable[[], None]) -> Iterator[bytes]:
    """Yields blocks of whole UTF-8 lines, which end in LF or CRLF and never inside a quoted cell."""
    rest = b""
    while more := text.read(_BLOCK):
        report()
        block = _without_lone_returns(rest + more)
        cut = _last_line_end(block)
        rest = block[cut:]
        check_limit(len(rest), limits.LINE_CHARACTERS, "A line of the file", "characters")
        if cut:
            yield block[:cut]
    if rest := rest.rstrip(b"\x1a\0\r"):
        yield rest + b"\n"


def _without_lone_returns(block: bytes) -> bytes:
    """Universal newlines would slow a Windows file by a quarter. A CR at the very end may yet get its LF."""
    if b"\r" not in block:
        return block
    codes = np.frombuffer(block, np.uint8)
    lone = (codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))
    return np.where(np.append(lone, False), np.uint8(ord("\n")), codes).tobytes() if lone.any() else block


def count(block: bytes, character: str) -> int:
    """Counts a character, several times quicker than `bytes.count` and letting other threads run."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _last_line_end(block: bytes) -> int:
    last = cut = block.rfind(b"\n") + 1
    quotes = count(block, '"') - block.count(b'"', cut) if b'"' in block else 0
    for _ in range(_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return cut
        cut, later = block.rfind(b"\n", 0, cut - 1) + 1, cut
        quotes -= block.count(b'"', cut, later)
    # The odd mark is a stray one, as in 5" nail.
    return last


def lines_of(block: bytes) -> Iterator[str]:
    return (line.rstrip(b"\r\n").decode() + "\n" for line in io.BytesIO(block))


def from_line(block: bytes, later: Iterator[bytes], line: int, wanted: int) -> tuple[bytes, int]:
    """The text from the wanted line to the end of its block, given a block that starts at `line`."""
    while block and line < wanted:
        *passed, block = block.split(b"\n", wanted - line)
        line += len(passed)
        block = block or next(later, b"")
    return block, line


def rows_of(lines: Iterable[str], first_line: int, separator: str) -> Iterator[Row]:
    if separator == " ":
        # The sign of a comment is no cell of its own.
        lines = (re.sub(r"^# +(\S+)", r'"# \1"', line.replace("\t", " ").strip(" \n")) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(f"Line {line} cannot be read: {error}.", "data.path") from error

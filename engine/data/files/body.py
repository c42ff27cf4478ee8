"""The rows under the header, without the blank lines, repeated headers, notes and later tables among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Bools, Ints
from engine.core.findings import UserError, counted
from engine.data.base import words
from engine.data.base.cells import Cells, flags, matches
from engine.data.base.limits import check_size
from engine.data.base.notes import Notes, ask, fix, quoted
from engine.data.base.places import Places
from engine.data.files.header import TableLayout, tell_skipped
from engine.data.files.layout import Row
from engine.data.values.kinds import VALUES, cell_kind
from engine.data.values.shapes import shapes_of

_FOOT_ROWS = 100


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive rows."""

    columns: list[pa.Array]
    lines: Ints
    short: Ints
    """The lines that lack cells."""
    long: dict[int, Row] = field(default_factory=dict)
    """Rows with more cells than there are columns, by line."""

    @staticmethod
    def of(rows: list[Row], layout: TableLayout) -> "Chunk":
        width = len(layout.names)
        columns = [pa.array([row.cell(column) or None for row in rows], pa.string()) for column in range(width)]
        lines, cells = np.array([(row.line, len(row.cells)) for row in rows], np.int64).reshape(-1, 2).T
        long = {row.line: row for row in rows if "".join(row.cells[width:]).strip(",;")}
        return Chunk(columns, lines, lines[cells < layout.cells_needed], long)

    def moved(self, lines: int) -> "Chunk":
        """For a piece without long rows."""
        return Chunk(self.columns, self.lines + lines, self.short + lines)

    def kept(self, keep: Bools) -> "Chunk":
        if keep.all():
            return self
        return replace(self, columns=[column.filter(keep) for column in self.columns], lines=self.lines[keep])

    def rows(self, indices: Ints) -> list[Row]:
        columns = [column.take(indices).cast(pa.string()).fill_null("").to_pylist() for column in self.columns]
        found = zip(self.lines[indices].tolist(), zip(*columns, strict=True), strict=True)
        return [self.long.get(line) or Row(line, [cell.strip() for cell in cells]) for line, cells in found]


def gather(pieces: Iterable[Chunk], layout: TableLayout, notes: Notes) -> tuple[list[Cells], Ints]:
    """Joins the chunks. Returns the table's columns, and the line of each row."""
    sifter = _Sifter(layout, notes)
    kept: list[Chunk] = []
    rows = 0
    for piece in pieces:
        if len((piece := sifter.sift(piece)).lines):
            kept.append(piece)
        check_size(rows := rows + len(piece.lines), len(layout.names), "The table")
        if sifter.ended:
            break
    if notes.settings.last_line is None:
        kept = _without_foot(kept, layout, notes)
    if not kept:
        raise UserError("The file has no data rows under its header.")
    lacking = [piece.short[np.isin(piece.short, piece.lines)] for piece in kept]
    if len(short := np.setdiff1d(np.concatenate(lacking), sifter.asides)):
        notes.warn("short_lines", f"Cells are lacking at {_lines(short)}. The last columns are missing there.")
    kept = _without_long_rows(kept, layout, notes)
    if sifter.repeats:
        notes.tell("repeated_header", f"Skipped the header where it comes again, at {_lines(sifter.repeats)}.")
    columns = [Cells(tuple(piece.columns[index] for piece in kept)) for index in range(len(layout.names))]
    return columns, np.concatenate([piece.lines for piece in kept])


def _lines(lines: Ints | list[int]) -> str:
    return Places(np.array(lines)).name(np.arange(len(lines)))


class _Sifter:
    """Looks closely only at rows that have no value in the one column that should always have one."""

    def __init__(self, layout: TableLayout, notes: Notes) -> None:
        self.ended = False
        self.repeats: list[int] = []
        self.asides: list[int] = []
        """The lines of titles and notes among the rows."""
        self._layout, self._notes = layout, notes
        self._previous_line = layout.data[0].line - 1
        self._title_line = 0
        pattern = layout.pattern
        typed = [column for column in pattern.typed if column < len(layout.names)]
        fullest = max(typed, key=lambda column: sum(bool(row.cell(column)) for row in layout.data), default=0)
        self._probe = pattern.date_column if pattern.date_column in typed else fullest

    def sift(self, piece: Chunk) -> Chunk:
        last_line = self._notes.settings.last_line
        if last_line and len(piece.lines) and piece.lines[-1] >= last_line:
            piece, self.ended = piece.kept(piece.lines <= last_line), True
        odd = ~self._holds_value(piece.columns[self._probe or 0])
        keep = np.ones(len(odd), bool)
        if odd.any():
            keep[odd] = np.any([_filled(column.filter(odd)) for column in piece.columns], axis=0)
            piece, odd, keep = piece.kept(keep), odd[keep], keep[keep]
            indices = np.flatnonzero(odd)
            for index, row in zip(indices, piece.rows(indices), strict=True):
                previous = piece.lines[index - 1] if index else self._previous_line
                if self._starts_table(row, previous):
                    keep[index:], self.ended = False, True
                    break
                keep[index] = row.line not in self.repeats[-1:]
                if len(piece.short) and self._layout.pattern.role(row) != "data":
                    self.asides.append(row.line)
        self._previous_line = piece.lines[-1] if len(piece.lines) else self._previous_line
        return piece.kept(keep)

    def _holds_value(self, cells: pa.Array) -> Bools:
        if cells.type != pa.string() or not self._layout.pattern.typed:
            return _filled(cells)
        codes, shapes = shapes_of(cells)
        return np.array([cell_kind(shape.strip()) in VALUES for shape in shapes], bool)[codes]

    def _starts_table(self, row: Row, previous: int) -> bool:
        pattern, header = self._layout.pattern, self._layout.header
        fits, labels = pattern.tally(row)
        titled = previous == self._title_line
        may_end = self._notes.settings.last_line is None
        if header and row.filled == header.filled and not (titled and may_end):
            self.repeats.append(row.line)
            return False
        if len(row.filled) == 1 and not fits:
            self._title_line = row.line
            return False
        set_apart = titled or previous < row.line - 1 or any(map(words.names_time, row.cells[:1]))
        names = labels >= min(2, len(pattern.typed)) and labels > fits and len(set(row.filled)) == len(row.filled)
        if not (may_end and pattern.typed and set_apart and names):
            return False
        self._notes.warn(
            "second_table",
            f"The table ends before line {row.line}, {quoted(', '.join(row.filled))}, where notes or another table "
            "begin. Nothing from there on was read.",
            fix("Read that table instead", header_line=row.line, header_rows=None, types={}),
            fix("Read on to the end", last_line=0),
        )
        return True


def _filled(cells: pa.Array) -> Bools:
    if cells.type == pa.string():
        return matches(cells, r"[^\s,;]")
    return flags(pc.is_valid(cells)) if cells.null_count else np.ones(len(cells), bool)


def _without_foot(pieces: list[Chunk], layout: TableLayout, notes: Notes) -> list[Chunk]:
    foot: list[Row] = []
    while pieces and len(foot) < _FOOT_ROWS:
        size = len(pieces[-1].lines)
        *before, row = pieces[-1].rows(np.arange(max(size - 2, 0), size))
        if not _is_foot(row, bool(before) and before[0].line < row.line - 1, layout):
            break
        foot.insert(0, row)
        last = pieces.pop()
        if size > 1:
            pieces.append(replace(last, columns=[column[:-1] for column in last.columns], lines=last.lines[:-1]))
    tell_skipped(foot, "of notes or totals at the end", notes)
    return pieces


def _is_foot(row: Row, after_gap: bool, layout: TableLayout) -> bool:
    pattern = layout.pattern
    fits, labels = pattern.tally(row)
    if not pattern.typed or not row.filled or (pattern.date_column is not None and pattern.role(row) == "data"):
        return False
    if words.only_words(row.filled[0], words.TOTALS) or row.filled[0].endswith(":"):
        return True
    return not fits and (after_gap or len(row.filled) == 1 or (labels > 0 and len(row.filled) != len(pattern.used)))


def _without_long_rows(pieces: list[Chunk], layout: TableLayout, notes: Notes) -> list[Chunk]:
    width = len(layout.names)
    long = [
        row
        for piece in pieces
        if piece.long
        for line in piece.lines[np.isin(piece.lines, list(piece.long))].tolist()
        if layout.pattern.role(row := piece.long[line]) == "data" or len(row.filled) > width
    ]
    if not long:
        return pieces
    where = _lines([row.line for row in long])
    problem = (
        f"There are more cells than the table's {counted(width, 'column')} at {where}: "
        f"{quoted(', '.join(long[0].cells), 70)}. A number or a text may hold the separator without quotes."
    )
    if len(long) == sum(len(piece.lines) for piece in pieces):
        advice = "If instead the header lacks a name, add it or read the file without a header."
        raise ask(f"{problem} {advice}", "header_line", {"Read it without a header": 0})
    if notes.settings.bad_lines == "stop":
        raise ask(problem, "bad_lines", {"Leave those lines out": "skip"})
    notes.warn("dropped_rows", f"Left out {counted(len(long), 'row')} with too many cells: {where}.")
    return [piece.kept(~np.isin(piece.lines, [row.line for row in long])) for piece in pieces]

"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from engine.core.findings import UserError
from engine.data.base import limits
from engine.data.base.limits import check_limit
from engine.data.base.names import find_name
from engine.data.base.notes import PREVIEW_LINES, Notes, listed
from engine.data.base.places import Places
from engine.data.files.body import Chunk, gather
from engine.data.files.grid import Grid, make_grid
from engine.data.files.header import TableLayout, find_layout
from engine.data.files.layout import Row, first_rows

_CELLS_A_PIECE = 50_000


def read_workbook(data: IO[bytes], notes: Notes, report_share: Callable[[float], None]) -> Grid:
    if zipfile.is_zipfile(data):
        with zipfile.ZipFile(data) as parts:
            unpacked = sum(part.file_size for part in parts.infolist())
        check_limit(unpacked, limits.WORKBOOK_BYTES, "Unpacked, the workbook", "bytes")
    data.seek(0)
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(data), notes, report_share)
    except PasswordError as error:
        raise UserError("The workbook has a password. Save a copy without one.", "data.path") from error
    except CalamineError as error:
        raise UserError(f"This is not a workbook that can be read: {error}.") from error
    notes.preview.lines = ["\t".join(row.cells)[:1000] for row in islice(_rows(sheet, 1), PREVIEW_LINES)]
    layout = find_layout(first_rows(_rows(sheet, notes.settings.header_line or 1)), notes)
    columns, lines = gather(_pieces(sheet, layout, report_share), layout, notes)
    return make_grid(layout.names, columns, Places(lines, noun="row"), layout.series, notes)


def _choose_sheet(book: CalamineWorkbook, notes: Notes, report_share: Callable[[float], None]) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    notes.preview.sheets = [sheet.name for sheet in sheets]
    if notes.settings.sheet is not None:
        names = [find_name(notes.settings.sheet, notes.preview.sheets, "data.sheet", "sheet")]
    else:
        names = [sheet.name for sheet in sheets if sheet.visible == sheet.visible.Visible] or notes.preview.sheets
    if not names:
        raise UserError("The workbook has no sheet of cells.")

    def values_in(sheet: CalamineSheet) -> float:
        report_share(0)
        sample = first_rows(_rows(sheet, 1))
        return sum(row.values + 0.01 for row in sample) * sheet.total_height / sample[-1].line if sample else 0

    chosen = max((book.get_sheet_by_name(name, load_merged_cells=False) for name in names), key=values_in)
    notes.guesses["sheet"] = chosen.name
    if others := [repr(name) for name in names if name != chosen.name]:
        notes.tell("sheet", f"Read the sheet {chosen.name!r}, which has the most values, and not {listed(others)}.")
    return chosen


def _rows(sheet: CalamineSheet, first_line: int) -> Iterator[Row]:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for line, cells in islice(enumerate(sheet.iter_rows(), 1), first_line - 1, None):
        yield Row(line, margin + [_text(cell) for cell in cells])


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a true number such as 1.234 from ever being taken for thousands.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).strip()


def _pieces(sheet: CalamineSheet, layout: TableLayout, report_share: Callable[[float], None]) -> Iterator[Chunk]:
    rows = _rows(sheet, layout.data[0].line)
    while some := list(islice(rows, _CELLS_A_PIECE // len(layout.names) + 1)):
        report_share(some[-1].line / (sheet.total_height + 1))
        yield Chunk.of(some, layout)

"""A run's tables as one Excel workbook."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from engine.core.files import replacing
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.export.cells import from_frame, texts
from engine.export.diagnostics import diagnostic_tables
from engine.export.files import run_tables
from engine.export.folder import check_targets
from engine.export.tables import Pieces
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.tables import fold_table
from engine.splits.describe import describe_plan
from engine.splits.planner import FINAL_FOLD
from engine.workflow.diagnostics import Diagnostics

SHEET_ROWS = 2**20 - 1
"""Excel's limit, less the header."""
SHEET_COLUMNS = 2**14
_ROW_SHEETS = ("predictions", "trading")
_ROWS_BETWEEN_REPORTS = 500
_WIDTHS = (12, 100)


def write_workbook(
    evaluation: Evaluation,
    path: Path,
    holdout: Results | None = None,
    progress: Progress | None = None,
    predictions: bool = True,
    diagnostics: Diagnostics | None = None,
) -> list[str]:
    """Writes a run's tables as an Excel workbook, and returns a sentence for each one left out as too large.

    Without `predictions` it leaves out the sheets that have a line for each predicted row, which take most of the time.
    With `diagnostics` it adds the decisions, lift, segments, drift and coefficients that apply.
    """
    check_targets([path], evaluation.results.study.data)
    progress = progress or Progress()
    metric = evaluation.scores.metric_or_skill(evaluation.results.study.metric)
    streams = run_tables(evaluation, holdout) | (diagnostic_tables(diagnostics) if diagnostics else {})
    folds = iter([from_frame(fold_table(evaluation.scores, metric))])
    streams = {"leaderboard": streams.pop("leaderboard"), "folds": folds, **streams}
    if not predictions:
        streams = {name: pieces for name, pieces in streams.items() if name not in _ROW_SHEETS}
    gathered = {name.capitalize().replace("_", " "): _gathered(pieces, progress) for name, pieces in streams.items()}
    omitted = [
        f"The {name} table is too large for an Excel sheet, and is left out. The CSV files have all of it."
        for name, table in gathered.items()
        if table is None
    ]
    left_out = omitted + ["The line for each prediction was not asked for. The CSV files have them."] * (
        not predictions
    )
    sheets = {"Summary": _summary(evaluation, metric, left_out)} | {
        name: table for name, table in gathered.items() if table is not None
    }
    write_sheets(sheets, path, progress)
    return omitted


def write_sheets(sheets: dict[str, pa.Table], path: Path, progress: Progress) -> None:
    """Writes tables as the sheets of a workbook. Raises UserError for one that is too large."""
    if any(len(table) > SHEET_ROWS or table.num_columns > SHEET_COLUMNS for table in sheets.values()):
        raise UserError(f"An Excel sheet holds only {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns. Save it as CSV.")
    sheets = {name: pa.table([*map(_typed, table.columns)], table.column_names) for name, table in sheets.items()}
    total, done = sum(map(len, sheets.values())), 0
    with replacing(path) as draft, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(draft, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        try:
            for name, table in sheets.items():
                sheet = _Sheet(book, name, table)
                for start in range(0, len(table), _ROWS_BETWEEN_REPORTS):
                    progress.report((done + start) / total, "Writing the workbook")
                    sheet.write(start, table.slice(start, _ROWS_BETWEEN_REPORTS))
                done += len(table)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for worksheet in book.worksheets():
                with suppress(OSError):
                    worksheet.row_data_fh.close()


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A file's own cells become numbers only where none would lose a leading zero or a digit."""
    if not pa.types.is_string(column.type):
        return column
    plain = pc.match_substring_regex(column, r"^-?(0|[1-9]\d{0,14})(\.\d+)?$")
    return column.cast(pa.float64()) if pc.all(plain).as_py() else column.dictionary_encode()


def _gathered(pieces: Pieces, progress: Progress) -> pa.Table | None:
    kept, rows = [], 0
    for piece in pieces:
        progress.check()
        kept.append(piece)
        rows += len(piece)
        if rows > SHEET_ROWS or piece.num_columns > SHEET_COLUMNS:
            return None
    return pa.concat_tables(kept)


def _summary(evaluation: Evaluation, metric: str, omitted: list[str]) -> pa.Table:
    results = evaluation.results
    lines = [
        (
            "Verdict",
            evaluation.verdict.headline if evaluation.verdict else "The run was stopped, so it has no verdict.",
        ),
        *(("Leak", finding.message) for finding in results.findings if finding.severity == "leak"),
        ("Split", describe_plan(results.study, results.plan)),
        ("Metric", metric),
        ("Data", Path(results.study.data.path).name),
        ("Data hash", results.info.data_hash),
        ("Run at", results.info.started),
        *(("Left out", sentence) for sentence in omitted),
    ]
    return pa.table(dict(zip(("item", "value"), map(texts, zip(*lines, strict=True)), strict=True)))


class _Sheet:
    def __init__(self, book: Any, name: str, table: pa.Table) -> None:
        self._sheet = sheet = book.add_worksheet(name)
        self._writers: list[Callable[[int, int, Any], object]] = []
        heading = book.add_format({"bold": True, "bottom": 1})
        for column, field in enumerate(table.schema):
            style: dict[str, object] = {}
            width = len(field.name) + 4
            if field.name == "fold" and name != "Forecast":
                self._writers.append(self._write_fold)
            elif pa.types.is_dictionary(field.type):
                self._writers.append(self._write_text)
                width = max([width, *(len(text) + 2 for text in table[column][:200].to_pylist() if text)])
                style = {"text_wrap": width > _WIDTHS[1], "valign": "top"}
            elif pa.types.is_temporal(field.type):
                self._writers.append(self._write_time)
                style = {"num_format": "yyyy-mm-dd" + " hh:mm:ss" * pa.types.is_timestamp(field.type)}
                width = len(str(style["num_format"])) + 2
            else:
                self._writers.append(sheet.write_boolean if pa.types.is_boolean(field.type) else sheet.write_number)
            sheet.set_column(column, column, min(max(width, _WIDTHS[0]), _WIDTHS[1]), book.add_format(style))
            sheet.write_string(0, column, field.name, heading)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)

    def write(self, start: int, rows: pa.Table) -> None:
        for row, values in enumerate(zip(*(column.to_pylist() for column in rows.columns), strict=True), start + 1):
            for column, value in enumerate(values):
                if value is not None and value != "":
                    self._writers[column](row, column, value)

    def _write_text(self, row: int, column: int, text: str) -> None:
        if text.startswith("<r>"):
            # The library would take this for its own rich text, and write it as markup.
            self._sheet.write_rich_string(row, column, "<", "r", text[2:])
        else:
            self._sheet.write_string(row, column, text)

    def _write_fold(self, row: int, column: int, fold: int | str) -> None:
        self._sheet.write(row, column, fold if fold == FINAL_FOLD else int(fold))

    def _write_time(self, row: int, column: int, time: date) -> None:
        if time.year > 1900:
            self._sheet.write_datetime(row, column, time)
        else:
            self._sheet.write_string(row, column, time.isoformat())  # Excel's calendar starts in 1900

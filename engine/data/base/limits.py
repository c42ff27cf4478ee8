"""The most that will be read. docs/files.md states the same figures."""

from engine.core.findings import UserError

FILE_BYTES = 20 * 10**9
UNPACKED_BYTES = 20 * 10**9
WORKBOOK_BYTES = 2 * 10**9
WHOLE_FILE_BYTES = 10**9
LINE_CHARACTERS = 10**7
FILES = 50_000
COLUMNS = 20_000
ROWS = 200 * 10**6
CELLS = 2 * 10**9


def check_limit(amount: float, limit: int, subject: str, unit: str) -> None:
    if amount > limit:
        stated = f"{limit // 10**9} GB" if unit == "bytes" else f"{limit:,} {unit}"
        raise UserError(f"{subject} is past the limit of {stated}.", "data.path")


def check_size(rows: int, columns: int, subject: str) -> None:
    check_limit(columns, COLUMNS, subject, "columns")
    check_limit(rows, ROWS, subject, "rows")
    check_limit(rows * columns, CELLS, subject, "cells")

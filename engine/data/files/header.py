"""Which rows name the columns, and the names that they give."""

import re
from dataclasses import dataclass

from engine.core.findings import UserError, counted
from engine.data.base import limits, words
from engine.data.base.limits import check_limit
from engine.data.base.notes import Notes, ask, listed, quoted
from engine.data.base.words import has_word, names_time, only_words
from engine.data.files.layout import Pattern, Row, RowKind, find_roles, table_start

SeriesHeader = dict[str, tuple[str, str]]
"""For columns that each hold one field of one symbol: the symbol and the field, by column name."""


@dataclass(frozen=True, eq=False)
class TableLayout:
    pattern: Pattern
    names: list[str]
    """One for each column; empty where it has none."""
    header: Row | None
    series: dict[int, tuple[str, str]]
    data: list[Row]
    """The sample's rows from the first data row on."""

    @property
    def cells_needed(self) -> int:
        """A row may leave out the columns at the end that are usually empty."""
        return max((column + 1 for column in self.pattern.used if column < len(self.names)), default=0)


def find_layout(sample: list[Row], notes: Notes) -> TableLayout:
    """Finds the header and the data in a file's first rows, which start at the header line if one is set."""
    given = notes.settings.header_line
    if not sample:
        if given:
            raise ask(f"The file has nothing from line {given} on.", "header_line", {"Guess the header": None})
        raise UserError("The file is empty.")
    check_limit(max(len(row.cells) for row in sample), limits.COLUMNS, "The table", "columns")
    pattern = Pattern.of(sample[1:] if given and len(sample) > 1 else sample)
    roles = find_roles(sample, pattern)
    best = None if given == 0 else 0 if given else _best_header(sample, roles, pattern)
    first, count = (0, 0) if best is None else _extent(sample, roles, pattern, best, notes.settings.header_rows)
    start = _data_start(roles, first + count)
    if start >= len(sample):
        raise UserError(f"The file has no data rows under its header, {quoted(', '.join(sample[first].filled))}.")
    header, data = sample[first : first + count], sample[start:]
    notes.guesses["header_line"] = header[0].line if header else 0
    if header:
        notes.guesses["header_rows"] = count
    notes.preview.first_data_line = data[0].line
    width = max([len(pattern.kinds), *(len(row.cells) for row in header)])
    series = _series(header[0], header[1], pattern, width) if count == 2 else {}
    names = _names(header, series, width)
    beside = sample[max(first - 1, 0) : first] if _just_above(sample, first) else []
    spare = _borrow_names(names, beside if header else [], sample[first + count : start], pattern)
    tell_skipped(sample[:first] if header else sample[:start], "above the table", notes)
    tell_skipped(spare if header else [], "between the header and the data", notes)
    if header and len(header[-1].cells) <= max(pattern.used, default=-1):
        names = _fit_short_header(names, header[-1], data, pattern, notes)
    return TableLayout(pattern, names, header[-1] if header else None, series, data)


def _just_above(sample: list[Row], index: int) -> bool:
    return index > 0 and sample[index - 1].line == sample[index].line - 1 and len(sample[index - 1].filled) > 1


def _best_header(sample: list[Row], roles: list[RowKind], pattern: Pattern) -> int | None:
    if not pattern.typed:
        return next((index for index, row in enumerate(sample) if 2 * len(row.filled) > len(pattern.used)), 0)
    above = range(table_start(sample, roles, pattern))
    scores = {
        index: score + 0.2 * (roles[index] == "heading")
        for index in above
        if (roles[index] == "heading" or pattern.tally(sample[index])[1])
        and (score := _header_score(sample[index], pattern)) is not None
    }
    if not scores:
        return None
    # Details above a table come in pairs, and so can pass for a header only where it has two columns.
    best = max(scores if len(pattern.used) > 2 else reversed(scores), key=lambda index: scores[index])
    return next(index for index in scores if sample[index].cells == sample[best].cells)


def _header_score(row: Row, pattern: Pattern) -> float | None:
    cells = [row.cell(column) for column in pattern.used]
    corner_only = len(cells) > 1 and not cells[0] and all(cells[1:])
    filled = sum(map(bool, cells))
    if not corner_only and 2 * filled <= len(cells):
        return None
    if row.is_comment and len(row.filled) != len(cells):
        return None
    distinct = (len(set(cells) - {""}) + corner_only) / len(cells)
    time_cell = row.cell(pattern.used[0] if pattern.date_column is None else pattern.date_column)
    named = [cell for cell in cells if cell and not names_time(cell)]
    units = sum(cell[0] in "([" or cell in "%$€£" or only_words(cell, words.UNITS) for cell in named)
    return (
        distinct * (1.5 if names_time(time_cell) and len(time_cell) < 25 else 1.1 if corner_only else 1)
        - 0.7 * units / max(len(named), 1)
        - 0.6 * cells[0].endswith(":")
        - 0.7 * (pattern.date_column is not None and "date" in row.kinds)
        - 0.05 * any(map(str.isdigit, "".join(cells)))
        - 0.1 * (row.is_comment or len(row.filled) != len(cells) - corner_only)
    )


def _extent(sample: list[Row], roles: list[RowKind], pattern: Pattern, best: int, rows: int | None) -> tuple[int, int]:
    """The header's first row and how many it has."""
    if rows:
        return best, rows
    width = len(pattern.kinds)
    for first in (best, best - 1):
        pair = sample[max(first, 0) : first + 2]
        if len(pair) == 2 and "data" not in roles[first : first + 2] and _series(pair[0], pair[1], pattern, width):
            return first, 2
    repeats = len(set(sample[best].filled)) < len(sample[best].filled)
    spans = _just_above(sample, best) or (best > 0 and len(sample[best - 1].cells) == len(sample[best].cells))
    return (best - 1, 2) if repeats and spans and any(sample[best - 1].cells[1:]) else (best, 1)


def _data_start(roles: list[RowKind], after: int) -> int:
    if "data" not in roles[after:]:
        return after
    first = roles.index("data", after)
    return max((index + 1 for index in range(after, first) if roles[index] == "heading"), default=after)


def _spanning(row: Row, width: int) -> list[str]:
    """A merged cell is saved as its text followed by empty cells."""
    cells = [row.cell(0)]
    for column in range(1, width):
        cells.append(row.cell(column) or cells[-1])
    return cells


def _series(upper: Row, lower: Row, pattern: Pattern, width: int) -> dict[int, tuple[str, str]]:
    """The symbol and field of each column, if the two rows cross symbols with fields."""
    columns = [column for column in range(1, width) if lower.cell(column) and column != pattern.date_column]
    above = _spanning(upper, width)
    levels = [[above[column] for column in columns], [lower.cells[column] for column in columns]]
    sizes = [len(set(level)) for level in levels]
    labelled = [pattern.date_column == 0 and only_words(row.cell(0), words.SYMBOL) for row in (upper, lower)]
    distinct = len(set(zip(*levels, strict=True))) == len(columns) and all(levels[0])
    crossed = distinct and len(columns) >= 0.75 * sizes[0] * sizes[1]
    if not columns or not crossed or (min(sizes) < 2 and not any(labelled)):
        return {}
    fields = [sum(has_word(cell, words.FIELDS) for cell in level) for level in levels]
    if min(fields) == len(columns):
        return {}
    symbols_below = labelled[1] if any(labelled) else fields[0] > fields[1]
    return dict(zip(columns, zip(*(levels[::-1] if symbols_below else levels), strict=True), strict=True))


def _names(header: list[Row], series: dict[int, tuple[str, str]], width: int) -> list[str]:
    if not header:
        return [""] * width
    rows = [*(_spanning(row, width) for row in header[:-1]), [header[-1].cell(column) for column in range(width)]]
    one_symbol = len({symbol for symbol, _ in series.values()}) == 1
    names = []
    for column, parts in enumerate(zip(*rows, strict=True)):
        if column in series:
            parts = series[column][one_symbol:]
        elif series or not parts[-1]:
            own = [row.cell(column) for row in header if row.cell(column)]
            parts = tuple(part for part in own if not series or names_time(part))[-1:]
        name = " ".join(dict.fromkeys(filter(None, parts)))
        names.append(re.sub(r"\s*\n\s*", " ", name) if name.strip(",; ") else "")
    names[0] = re.sub(r"^#\s*(?=[^\W\d])(?!of )", "", names[0])
    return names


def _borrow_names(names: list[str], above: list[Row], below: list[Row], pattern: Pattern) -> list[Row]:
    """Names the time column from a row beside the header, where only that has it. Returns the unused rows below."""
    column = pattern.used[0] if pattern.date_column is None else pattern.date_column
    for row in (*above, *below):
        name = row.cell(column)
        alone = row in below and row.filled == [name]
        if names_time(name) and len(name) < 25 and not names_time(names[column]) and (alone or not names[column]):
            names[column] = name
            return [other for other in below if other is not row or not alone]
    return below


def _fit_short_header(names: list[str], header: Row, data: list[Row], pattern: Pattern, notes: Notes) -> list[str]:
    """The rows have more cells than the header: row names, or cells that the separator has cut in two."""
    named, date = len(header.cells), pattern.date_column
    if notes.guesses.get("separator") == " " and date is not None and pattern.kinds[date + 1 : date + 2] == ["clock"]:
        # The space between a date and its time of day has cut one column in two.
        at = date + 1 - (named == len(pattern.kinds) - 2)
        names, named = [*names[:at], "", *names[at:-1]], named + 1
    if named == len(pattern.kinds) - 1 and _has_row_names(names[0], data, pattern, notes):
        notes.tell("row_names", "The header is one name short, so the first column was taken to be unnamed.")
        return ["", *names[:-1]]
    return names[:named]


def tell_skipped(rows: list[Row], where: str, notes: Notes) -> None:
    if rows:
        lines = listed([f"line {row.line} {quoted(', '.join(row.filled), 40)}" for row in rows[:3]], len(rows), 3)
        notes.tell("skipped_lines", f"Skipped {counted(len(rows), 'line')} {where}: {lines}.")


def _has_row_names(first_name: str, data: list[Row], pattern: Pattern, notes: Notes) -> bool:
    firsts = [row.cells[0] for row in data]
    if firsts == [str(number + 1) for number in range(len(firsts))]:
        return True
    if len(set(firsts)) < len(firsts):
        return False
    if names_time(first_name):
        return pattern.date_column == 1
    whole = all(map(str.isdigit, firsts)) and notes.guesses.get("separator") != ","
    return (whole or pattern.kinds[0] != "number") and not has_word(first_name, words.SYMBOL | words.SERIES)

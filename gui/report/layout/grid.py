"""Sets a table: column widths, and one strip for each row."""

from collections.abc import Iterator, Sequence

from gui.core.theme import LIGHT
from gui.report.layout import styles
from gui.report.layout.blocks import Cell, TableBlock
from gui.report.layout.marks import FilledBox, Mark, Strip, Words
from gui.report.layout.styles import Style, TextRuler

_SIDE = 7
_ABOVE = 2.5
_NARROWEST_WORDS = 136
_MOST_SLACK = 44
_MOST_LINES = 30
_ROWS_KEPT_TOGETHER = 12


def table_strips(table: TableBlock, ruler: TextRuler, width: float) -> list[Strip]:
    rows = [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in table.rows]
    header = [Cell(text, LIGHT.muted, bold=True) for text in table.header]
    ranges = [
        _width_range(title, [row[at] for row in rows], at in table.words, ruler)
        for at, title in enumerate(table.header)
    ]
    least, wanted = map(list, zip(*ranges, strict=True))
    strips = []
    for columns in _parts(least, width) if rows else ():
        widths = _widths([least[at] for at in columns], [wanted[at] for at in columns], width)
        on_left = [at in table.words for at in columns]
        top = _row([header[at] for at in columns], widths, on_left, ruler, is_header=True)
        body = [_row([row[at] for at in columns], widths, on_left, ruler) for row in rows]
        top.space_above, top.keep_with_next = 8, True
        for at, strip in enumerate(body):
            strip.header = top
            strip.keep_with_next = at < len(body) - 1 and (
                len(body) <= _ROWS_KEPT_TOGETHER or at < 2 or at > len(body) - 4
            )
        strips += [top, *body]
    return strips


def _width_range(title: str, cells: list[Cell], wraps: bool, ruler: TextRuler) -> tuple[float, float]:
    """The least that a column can do with, and the width at which nothing in it wraps."""
    texts = {(cell.text, cell.bold) for cell in cells}
    body = max((ruler.width(text, Style(styles.CELL.size, bold)) for text, bold in texts), default=0)
    heading = ruler.width(title, styles.HEADER)
    word = max([heading / 3, *(ruler.width(word, styles.HEADER) for word in title.split())])
    least = max(min(word, _NARROWEST_WORDS), min(body, _NARROWEST_WORDS) if wraps else body)
    return least + 2 * _SIDE + 1, max(body, heading) + 2 * _SIDE + 1


def _parts(least: list[float], width: float) -> Iterator[list[int]]:
    columns = [0]
    for at in range(1, len(least)):
        if len(columns) > 1 and sum(least[each] for each in columns) + least[at] > width:
            yield columns
            columns = [0]
        columns.append(at)
    yield columns


def _widths(least: list[float], wanted: list[float], width: float) -> list[float]:
    """Room goes first to words that would wrap. A narrow table is not stretched until its rows are hard to follow."""
    share = min(1.0, (width - sum(least)) / max(sum(wanted) - sum(least), 1))
    widths = [low + (high - low) * share for low, high in zip(least, wanted, strict=True)]
    return [each + min((width - sum(widths)) / len(widths), _MOST_SLACK) for each in widths]


def _row(
    cells: Sequence[Cell], widths: list[float], on_left: list[bool], ruler: TextRuler, is_header: bool = False
) -> Strip:
    base = styles.HEADER if is_header else styles.CELL
    own_styles = [Style(base.size, cell.bold, cell.colour) for cell in cells]
    texts = [
        _at_most(ruler.lines(cell.text, style, width - 2 * _SIDE), 4 if is_header else _MOST_LINES)
        for cell, style, width in zip(cells, own_styles, widths, strict=True)
    ]
    depth = max(map(len, texts))
    height = depth * base.line_height + 2 * _ABOVE
    marks: list[Mark] = []
    left = 0.0
    for cell, style, lines, width, words in zip(cells, own_styles, texts, widths, on_left, strict=True):
        if cell.fill:
            marks.append(FilledBox(left, 0, width, height, cell.fill))
        for number, line in enumerate(lines, depth - len(lines) if is_header else 0):
            x = left + (_SIDE if words else width - _SIDE - ruler.width(line, style))
            marks.append(Words(x, _ABOVE + number * base.line_height, line, style))
        left += width
    marks.append(FilledBox(0, height - 0.7, left, 0.7, LIGHT.muted if is_header else LIGHT.grid))
    return Strip(height, marks)


def _at_most(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], "…"]

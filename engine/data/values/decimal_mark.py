"""Whether 1,234 and 1.234 have decimals or thousands."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.arrays import Ints
from engine.data.base.cells import Cells, matches
from engine.data.base.notes import Notes, ask, fix, quoted
from engine.data.base.places import Places
from engine.data.values.numbers import OTHER_MARK, Numbers, marks_of, settled_mark
from engine.data.values.shapes import shapes_of
from engine.study.data import DecimalMark

_NAMES = {".": "point", ",": "comma"}
_MARKED = re.compile(r"\d[.,]|[.,]\d")
_FEW_SLIPS = 0.02
_MOST_LONE = 0.3
_FAR_LARGER = 30


class _Evidence(NamedTuple):
    mark: DecimalMark | None = None
    """What the cells that can be read only one way say."""
    doubtful_row: int | None = None
    """A cell that can be read both ways, unless `mark` rests on enough others to decide it."""


def choose_marks(columns: dict[str, Cells], places: Places, notes: Notes) -> dict[str, DecimalMark]:
    """Returns each column's decimal mark, decided by its own cells, else by the settings, else by the others."""
    evidence = {name: _evidence(cells) for name, cells in columns.items()}
    own = {name: mark for name, (mark, row) in evidence.items() if mark and row is None}
    doubtful = {name: row for name, (_, row) in evidence.items() if row is not None}
    votes = Counter(own.values() or (mark for mark, _ in evidence.values() if mark)).most_common()
    usual = notes.settings.decimal
    if usual is None and doubtful and len(votes) != 1:
        usual = _weigh(columns, doubtful, places, notes)
    usual = usual or (votes[0][0] if votes else None)
    if usual:
        notes.guesses["decimal"] = usual
    return {name: own.get(name) or (usual if usual and name in doubtful else ".") for name in columns}


def _evidence(cells: Cells) -> _Evidence:
    if any(pa.types.is_floating(chunk.type) and chunk.null_count < len(chunk) for chunk in cells.chunks):
        typed = all(chunk.type != pa.string() for chunk in cells.chunks)
        return _Evidence("." if typed else settled_mark(cells.sample) or ".")
    marked = [marks for cell in cells.sample if _MARKED.search(cell) and (marks := marks_of(cell))]
    if 2 * sum(len(marks) == 1 for marks in marked) > len(marked):
        return _Evidence(settled_mark(cells.sample))
    return _count_marks(cells) if cells.holds_any(b".,") else _Evidence()


def _count_marks(cells: Cells) -> _Evidence:
    votes: Counter[DecimalMark] = Counter()
    telling, doubtful, row, start = "", 0, None, 0
    for chunk in cells.text().chunks:
        codes, shapes = shapes_of(chunk)
        for index, (shape, count) in enumerate(zip(shapes, np.bincount(codes), strict=True)):
            marks = marks_of(shape) if _MARKED.search(shape) else []
            if len(marks) == 1:
                votes[marks[0]] += count
                telling += shape
            elif marks:
                doubtful += count
                row = start + int((codes == index).argmax()) if row is None else row
        if (leading_zero := matches(chunk, r"^\D*0[.,]\d{3}")).any():
            votes.update(dict.fromkeys(marks_of(cell := chunk[int(leading_zero.argmax())].as_py()), leading_zero.sum()))
            telling += cell
        start += len(chunk)
    if not votes:
        return _Evidence(None, row)
    mark, count = votes.most_common(1)[0]
    if row is None or (count > _FEW_SLIPS * doubtful and (count > 1 or doubtful == 1)):
        return _Evidence(mark)
    # A slip or two must not make thousands of all the other cells. 1.65 says nothing of the comma in 1,659.
    return _Evidence(mark if _mark_in(cells.at(row)) in telling else None, row)


def _mark_in(cell: str) -> DecimalMark:
    return "." if re.search(r"\d\.\d", cell) else ","


def lone_thousands(cells: Cells, parsed: Numbers, mark: DecimalMark) -> Ints:
    """The rows of cells such as 1.105 among 1,08 and 1,11, which count as thousands but hardly are."""
    grouped = rf"^\D*\d{{1,3}}\{OTHER_MARK[mark]}\d{{3}}\D*$"
    if not any(re.match(grouped, shape) for shape in parsed.shapes):
        return np.arange(0)
    sizes = np.abs(parsed.values)
    large = sizes >= 1000
    rest = np.nanmax(sizes, where=~large, initial=0)
    if large.mean() > _MOST_LONE or not 0 < _FAR_LARGER * rest < sizes.min(where=large, initial=np.inf):
        return np.arange(0)
    return np.flatnonzero(large)[matches(cells.kept(large).text(), grouped)]


def _weigh(columns: dict[str, Cells], doubtful: dict[str, int], places: Places, notes: Notes) -> DecimalMark:
    name, row = next(iter(doubtful.items()))
    example = columns[name].at(row)
    seen = _mark_in(example)
    samples = [columns[column].sample for column in doubtful]
    # Decimals that are cut short would also leave one or two digits; thousands leave only small whole numbers.
    marked = sum(seen in cell for sample in samples for cell in sample)
    unmarked = (cell for sample in samples for cell in sample if not _MARKED.search(cell))
    bare = [cell for cell in unmarked if marks_of(cell) and cell.strip("0")]
    if bare and marked >= 3 and all(sum(map(str.isdigit, cell)) <= 3 for cell in bare):
        return OTHER_MARK[seen]
    ungrouped = any(re.fullmatch(r"-?\d{5,9}", cell) for cells in columns.values() for cell in cells.sample)
    separator = notes.guesses.get("separator")
    dotted_dates = any(re.search(r"\b\d\d\.\d\d\.\d{4}\b", line) for line in notes.preview.lines[-3:])
    if seen == "." and (ungrouped or (separator != ";" and not dotted_dates)):
        return "."
    if seen == "," and separator != "," and (ungrouped or dotted_dates):
        return ","
    where = f"{quoted(example)} in {name!r}, at {places.name(np.array(row))},"
    if seen == "," and ((separator == "," and not dotted_dates) or re.search("[$£]", example)):
        message = (
            f"Commas as in {where} were read as marking thousands. Set `data.decimal` (--decimal) if they are not."
        )
        notes.tell("decimal_mark", message, fix("Read them as decimal commas", decimal=","), column=name)
        return "."
    answers = {f"Decimal {_NAMES[seen]}": seen, f"The {_NAMES[seen]} marks thousands": OTHER_MARK[seen]}
    raise ask(f"{where} is ambiguous: its {_NAMES[seen]} could mark decimals or thousands.", "decimal", answers)

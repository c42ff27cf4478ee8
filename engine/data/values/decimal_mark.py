"""Whether 1,234 and 1.234 have decimals or thousands."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from engine.data.cells import Cells, matches
from engine.data.notes import Notes, ask, fix, quoted
from engine.data.places import Places
from engine.data.settings import Mark
from engine.data.values.numbers import OTHER_MARK, marks_of, settled_mark
from engine.data.values.shapes import shapes_of

_NAMES = {".": "point", ",": "comma"}


def choose_marks(columns: dict[str, Cells], places: Places, notes: Notes) -> dict[str, Mark]:
    """A column's own cells decide where they can; then the settings; then the rest of the file."""
    own: dict[str, Mark] = {}
    doubtful: dict[str, int] = {}
    for name, cells in columns.items():
        mark, row = _evidence(cells)
        if mark:
            own[name] = mark
        elif row is not None:
            doubtful[name] = row
    votes = Counter(own.values()).most_common()
    usual = notes.settings.decimal
    if usual is None and doubtful and len(votes) != 1:
        usual = _weigh(columns, doubtful, places, notes)
    usual = usual or (votes[0][0] if votes else None)
    if usual:
        notes.guesses["decimal"] = usual
    return {name: own.get(name) or (usual if usual and name in doubtful else ".") for name in columns}


def _evidence(cells: Cells) -> tuple[Mark | None, int | None]:
    """The mark that the column settles, or else a row whose cell can be read both ways."""
    if any(pa.types.is_floating(chunk.type) and chunk.null_count < len(chunk) for chunk in cells.chunks):
        typed = all(chunk.type != pa.string() for chunk in cells.chunks)
        return (".", None) if typed else (settled_mark(cells.sample) or ".", None)
    if mark := settled_mark(cells.sample):
        return mark, None
    if not cells.holds_any(b".,"):
        return None, None
    votes: Counter[Mark] = Counter()
    doubtful, start = None, 0
    for chunk in cells.text().chunks:
        codes, shapes = shapes_of(chunk)
        for index, (shape, count) in enumerate(zip(shapes, np.bincount(codes), strict=True)):
            marks = marks_of(shape) if re.search(r"1[.,]|[.,]1", shape) else []
            if len(marks) == 1:
                votes[marks[0]] += count
            elif marks and doubtful is None:
                doubtful = start + int((codes == index).argmax())
        if (leading_zero := matches(chunk, r"^\D*0[.,]\d{3}")).any():
            votes.update(marks_of(chunk[int(leading_zero.argmax())].as_py()))
        start += len(chunk)
    return (votes.most_common(1)[0][0], None) if votes else (None, doubtful)


def _weigh(columns: dict[str, Cells], doubtful: dict[str, int], places: Places, notes: Notes) -> Mark:
    name, row = next(iter(doubtful.items()))
    example = columns[name].at(row)
    seen: Mark = "." if re.search(r"\d\.\d", example) else ","
    samples = [columns[column].sample for column in doubtful]
    # Decimals that are cut short would also leave one or two digits; thousands leave only small whole numbers.
    marked = sum(seen in cell for sample in samples for cell in sample)
    bare = [cell for sample in samples for cell in sample if seen not in cell and marks_of(cell) and cell.strip("0")]
    if bare and marked >= 3 and all(sum(map(str.isdigit, cell)) <= 3 for cell in bare):
        return OTHER_MARK[seen]
    ungrouped = any(re.fullmatch(r"-?\d{5,9}", cell) for cells in columns.values() for cell in cells.sample)
    separator = notes.guesses.get("separator")
    dotted_dates = any(re.search(r"\b\d\d\.\d\d\.\d{4}\b", line) for line in notes.glimpse.lines[-3:])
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

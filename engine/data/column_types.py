"""Giving each column its type: numbers, or text as categories."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Bools, Floats
from engine.core.findings import Fix, counted
from engine.data.base.cells import Cells, matches
from engine.data.base.names import match_name
from engine.data.base.notes import Notes, fix, listed, quoted
from engine.data.files.grid import Grid
from engine.data.values.decimal_mark import choose_marks, lone_thousands
from engine.data.values.kinds import cell_kind
from engine.data.values.numbers import Numbers, decorations, is_missing, parse_numbers
from engine.study.data import ColumnType, DecimalMark

_MOST_STRAYS = 0.2
_FEW_LEVELS = 12
_EXACT_BELOW, _EXACT_DIGITS = 2**53, 15
_FRACTIONS = (20, 500)
"""Numbers without a percent sign are fractions if those with one are about 100 times as large."""


def type_columns(grid: Grid, notes: Notes, report_share: Callable[[float], None]) -> pd.DataFrame:
    """Empties the grid into a frame whose columns are numbers or categories."""
    names = list(grid.columns)
    given = {match_name(name, grid.columns): kind for name, kind in notes.settings.types.items()}
    codes = {match_name(name, grid.columns): values for name, values in notes.settings.missing_codes.items()}
    numeric = [
        name for name in names if given.get(name, "number" if _may_be_numbers(grid.columns[name]) else "") == "number"
    ]
    marks = choose_marks({name: grid.columns[name] for name in numeric}, grid.places, notes)
    typer = _Typer(grid, notes, {name: kind for name, kind in given.items() if name})
    columns: dict[str, Floats | pd.Categorical] = {}
    for index, name in enumerate(names):
        report_share(index / len(names))
        cells = grid.columns.pop(name)
        if given.get(name) == "skip":
            continue
        values = typer.numbers(name, cells, marks[name]) if name in marks else None
        if values is not None and (own := (*codes.get(name, ()), *notes.settings.missing_codes.get("*", ()))):
            typer.blank_codes(name, values, own)
        columns[name] = typer.text(name, cells) if values is None else values
        if len(cells) > 10**6:
            del cells
            pa.default_memory_pool().release_unused()
    typer.summarise()
    found = {name: "number" if isinstance(values, np.ndarray) else "text" for name, values in columns.items()}
    notes.guesses["types"] = {name: found.get(name, "skip") for name in names}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(grid.places)), copy=False)


def _may_be_numbers(cells: Cells) -> bool:
    if cells.are_numbers:
        return True
    filled = [cell for cell in cells.sample if cell_kind(cell) != "missing"]
    if sum(cell_kind(cell) == "number" for cell in filled) < _MOST_STRAYS * len(filled):
        return False
    padded_codes = all(map(str.isdigit, filled)) and any(len(cell) > 2 and cell[0] == "0" for cell in filled)
    labels = bool(filled) and all(re.fullmatch(r"\d\d?[mMBKT]", cell) for cell in filled) and len(set(filled)) < 8
    # As numbers, these would lose their last digits. Amounts so large vary more in length.
    lengths = sorted(len(cell) for cell in filled) if all(map(str.isdigit, filled)) else []
    long_codes = bool(lengths) and lengths[len(lengths) // 10] >= lengths[-1] - 1 and lengths[-1] > _EXACT_DIGITS
    return not (padded_codes or labels or long_codes)


def categorical(codes: np.ndarray, texts: pa.Array, missing: Bools | None = None) -> pd.Categorical:
    """Returns `texts[codes]` with sorted categories, leaving out those that are unused or marked as `missing`."""
    used = np.zeros(len(texts), bool)
    used[codes] = True
    kept = texts.filter(used if missing is None else used & ~missing).unique()
    categories = kept.take(pc.sort_indices(kept))
    places = pc.index_in(texts, categories).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(places.take(codes), pd.Index(categories.to_pandas()), validate=False)


class _Typer:
    def __init__(self, grid: Grid, notes: Notes, given: dict[str, ColumnType]) -> None:
        self._places, self._notes, self._given = grid.places, notes, given
        self._done: dict[str, list[str]] = {}

    def _retype(self, name: str, kind: ColumnType) -> Fix:
        return fix(f"Read as {'text' if kind == 'text' else 'numbers'}", types=self._given | {name: kind})

    def numbers(self, name: str, cells: Cells, mark: DecimalMark) -> Floats | None:
        """Returns the column as numbers, or None if it turns out to be text."""
        parsed = parse_numbers(cells, mark)
        if parsed.strays.any():
            rows, strays = np.flatnonzero(parsed.strays), cells.kept(parsed.strays).text().unique()
            examples = listed([quoted(text.strip(), 30) for text in strays[:3].to_pylist()], len(strays), 3)
            count, where = counted(len(rows), "cell"), self._places.name(rows)
            found = f"{name!r} has {count} of text among its numbers: {examples}, at {where}."
            if name not in self._given and not _are_slips(parsed, len(strays)):
                self._notes.tell(
                    "read_as_text", f"{found} The column was read as text.", self._retype(name, "number"), column=name
                )
                return None
            self._notes.warn(
                "stray_text", f"{found} That text was read as missing.", self._retype(name, "text"), column=name
            )
        self._note_odd_marks(name, cells, parsed, mark)
        self._note_long_numbers(name, cells, parsed.values)
        for done in decorations(parsed.shapes):
            self._done.setdefault(done, []).append(repr(name))
        if cells.holds_any(b"%"):
            self._notes.percentages.add(name)
            self._one_scale(name, parsed.values, matches(cells.text(), "%"))
        return parsed.values

    def _note_odd_marks(self, name: str, cells: Cells, parsed: Numbers, mark: DecimalMark) -> None:
        if len(rows := parsed.other_mark):
            problem = f"{name!r} mixes decimal points and commas"
        elif len(rows := lone_thousands(cells, parsed, mark)):
            problem = f"In {name!r}, a few numbers are far larger than the rest, and may have the wrong decimal mark"
        else:
            return
        example = f"{quoted(cells.at(rows[0]))} was read as {parsed.values[rows[0]]:.15g}"
        self._notes.warn("mixed_marks", f"{problem}, at {self._places.name(rows)}: {example}.", column=name)

    def _note_long_numbers(self, name: str, cells: Cells, values: Floats) -> None:
        if cells.are_numbers or not any(
            len(cell) > _EXACT_DIGITS and cell.lstrip("-").isdigit() for cell in cells.sample
        ):
            return
        if len(rows := np.flatnonzero(np.abs(values) >= _EXACT_BELOW)):
            message = (
                f"{name!r} has whole numbers too long to keep their last digits, such as {cells.at(rows[0])}, at "
                f"{self._places.name(rows)}. If they are codes, read them as text."
            )
            self._notes.tell("long_numbers", message, self._retype(name, "text"), column=name)

    def _one_scale(self, name: str, values: Floats, signed: Bools) -> None:
        """A spreadsheet's percent cell holds 0.05 where typed text says 5%. The fewer take the others' scale."""
        sized = np.isfinite(values) & (values != 0)
        percents, bare = sized & signed, sized & ~signed
        if not (percents.any() and bare.any()):
            return
        if not _FRACTIONS[0] < np.median(np.abs(values[percents])) / np.median(np.abs(values[bare])) < _FRACTIONS[1]:
            return
        rows, done = (bare, "multiplied") if bare.sum() < percents.sum() else (percents, "divided")
        values[rows] = values[rows] * 100 if rows is bare else values[rows] / 100
        where = self._places.name(np.flatnonzero(rows))
        message = f"{name!r} mixes percentages, such as 5%, with fractions, such as 0.05. To match the rest, it was"
        self._notes.warn("mixed_scales", f"{message} {done} by 100 at {where}.", column=name)

    def blank_codes(self, name: str, values: Floats, codes: tuple[float, ...]) -> None:
        coded = np.isin(values, codes)
        values[coded] = np.nan
        self._done.setdefault(f"{listed([f'{code:.15g}' for code in codes])} was read as missing", []).append(
            repr(name)
        )

    def text(self, name: str, cells: Cells) -> pd.Categorical:
        codes, texts = cells.coded
        # `None` is an answer like any other, and NA is a code where the rest are codes too.
        missing = is_missing(texts) & ~matches(texts, "(?i)^none$")
        is_code = matches(texts, "^[A-Z0-9]{2,5}$")
        if (is_code & ~missing).sum() > (~is_code & ~missing).sum():
            missing &= ~is_code
        if spellings := [repr(text) for text in texts.filter(missing).to_pylist() if text]:
            self._done.setdefault(f"{listed(spellings)} was read as missing", []).append(repr(name))
        if renamed := self._notes.settings.rename_categories.get(name):
            texts = pa.array([renamed.get(text, text) for text in texts.to_pylist()])
        return categorical(codes, texts, missing)

    def summarise(self) -> None:
        for done, names in self._done.items():
            self._notes.tell("converted", f"In {listed(names)}, {done}.")


def _are_slips(parsed: Numbers, distinct_strays: int) -> bool:
    """Whether the text stands in for numbers, rather than being levels such as 1, 2 and 3+."""
    strays, numbers = int(parsed.strays.sum()), parsed.values[~np.isnan(parsed.values)]
    share = strays / (strays + len(numbers))
    if len(pd.unique(numbers[:10_000])) <= _FEW_LEVELS and not (numbers[np.isfinite(numbers)] % 1).any():
        return share <= _MOST_STRAYS and (strays == 1 or share < 0.01)
    return share <= _MOST_STRAYS or strays == 1 or (distinct_strays <= 3 and share <= 1 - _MOST_STRAYS)

"""Numbers as people write them. Every one goes through a correctly rounded parser, so no spelling changes a bit."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Bools, Floats, Ints, offsets
from engine.core.threads import in_parallel
from engine.data.base.cells import Cells, flags
from engine.data.base.words import CURRENCIES
from engine.data.values.shapes import Packed, shape_of
from engine.study.data import DecimalMark

_SPELLINGS_OF_MISSING = (
    r"na n/a n.a. n.a n/d n.d. nd nc n/e k.a. s/d н/д nan -nan nat null none missing <na> \n (na) (null) . .. ... … - "
    r"-- --- – — ? : * #n/a #na #nv #н/д #n/d #div/0! #value! #num! #ref! #name? #null! #wert! #valor! #valeur!"
)
MISSING = frozenset({*_SPELLINGS_OF_MISSING.split(), "", "#n/a n/a", "not available", "no data"})

_SPACES = " \u00a0\u202f\u2009"
_GROUPERS = _SPACES + "'’"
_MINUS = "-−–"
_SIGNS = "$€£¥￥₹₽₩₺₪₫฿₿Ł₴₦₱¢元円원"
_MONEY_WORDS = sorted({*CURRENCIES, "Rs", "Rp", "RM", "kr", "Fr", "zł", "Kč", "Ft", "lei", "TL", "руб"})
_SCALES = {
    3: ("K", "k", "Tsd", "тыс"), 4: ("万",), 6: ("M", "m", "MM", "mn", "Mn", "Mio", "mln", "млн", "million"),
    8: ("亿", "億"), 9: ("B", "bn", "Bn", "Mrd", "Md", "млрд", "billion"), 12: ("T", "tn", "trillion"),
}  # fmt: skip
_POWERS = {word: power for power, words in _SCALES.items() for word in words}
_GAP = f"[{_SPACES}]*"
_MONEY = rf"(?:[A-Z]{{0,2}}[{_SIGNS}]|(?:{'|'.join(_MONEY_WORDS)})\.?)"
_SIGN = f"[{_MINUS}+(]?{_GAP}"
# A lone m after a space is metres, not millions.
_SCALE = rf"(?:m|{_GAP}(?:{'|'.join(word for word in _POWERS if word != 'm')})\.?)"
_FOOTNOTE = rf"(?:{_GAP}[*†¹²³]+| [bdepru]{{1,3}}|{_GAP}[(\[][A-Za-z][)\]])"
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")
_LONGEST = 80
_EXACT_DIGITS = 15
_PLAIN = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))


MISSING_SHAPES = frozenset(map(shape_of, MISSING))


def _grammar(mark: str, grouped: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{grouped}|(?:[{_GROUPERS}][0-9]{{3}})+)"
    digits = rf"(?={mark}?[0-9])(?P<whole>{whole})?(?:{mark}(?P<fraction>[0-9]*))?"
    size = rf"(?:[eE](?P<exponent>[-+]?[0-9]{{1,4}})|(?P<scale>{_SCALE}))?"
    before = rf"(?P<before>{_SIGN}(?:(?:{_MONEY}|%){_GAP}{_SIGN})?)"
    after = rf"{_GAP}(?P<after>[)\-])?(?:{_GAP}(?:%|{_MONEY})\)?)?{_FOOTNOTE}?"
    return re.compile(rf"{before}(?:{digits}{size}|(?P<infinite>(?i:inf|infinity|∞))){after}")


_GRAMMARS: dict[DecimalMark, re.Pattern[str]] = {
    ".": _grammar(r"\.", r"(?:,[0-9]{2})*(?:,[0-9]{3})+"),
    ",": _grammar(",", r"(?:\.[0-9]{3})+"),
}
OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_MISSING_SET = pa.array(sorted(MISSING))


def _match(cell: str, mark: DecimalMark) -> re.Match[str] | None:
    cell = cell.strip().removeprefix("'")
    if len(cell) > _LONGEST:
        return None
    return _GRAMMARS[mark].fullmatch(cell if cell.isascii() else cell.translate(_WIDE_DIGITS))


def marks_of(cell: str) -> list[DecimalMark]:
    """Returns the decimal marks under which a cell of this shape is a number."""
    return [mark for mark in _GRAMMARS if _match(cell, mark)]


def is_plain(cell: str) -> bool:
    return _PLAIN.fullmatch(cell) is not None


def settled_mark(cells: Iterable[str]) -> DecimalMark | None:
    """Returns the decimal mark of most unambiguous cells, or None if there are none."""
    votes = [marks[0] for cell in cells if ("." in cell or "," in cell) and len(marks := marks_of(cell)) == 1]
    return max(_GRAMMARS, key=votes.count) if votes else None


def is_missing(texts: pa.Array | pa.ChunkedArray) -> Bools:
    """Tells which of these trimmed texts spell a missing value."""
    return flags(pc.is_in(pc.utf8_lower(texts.fill_null("")), _MISSING_SET))


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats
    strays: Bools
    """Cells that are neither a number nor a spelling of missing. Their value is NaN."""
    shapes: Collection[str] = ()
    """Of the cells, unless all are plain numbers."""
    other_mark: Ints = field(default_factory=lambda: np.arange(0))
    """The rows that were read with the other decimal mark."""


def parse_numbers(cells: Cells, mark: DecimalMark) -> Numbers:
    values, strays = np.empty(len(cells)), np.zeros(len(cells), bool)
    swap = _SWAPPED_MARKS if mark == "," else None
    plain = cells.are_numbers or all(is_plain(cell.encode().translate(swap).decode()) for cell in cells.sample)
    parse = partial(_parse_chunk, mark=mark, plain=plain)
    start, shapes, other_mark = 0, set[str](), [np.arange(0)]
    written = any(chunk.type == pa.string() for chunk in cells.chunks)
    for chunk, parsed in (
        in_parallel(parse, cells.chunks) if written else ((each, parse(each)) for each in cells.chunks)
    ):
        other_mark.append(parsed.other_mark + start)
        rows = slice(start, start := start + len(chunk))
        values[rows] = parsed.values
        shapes.update(parsed.shapes)
        if parsed.strays.any():
            strays[rows] = parsed.strays
    return Numbers(values, strays, shapes, np.concatenate(other_mark))


def _parse_chunk(chunk: pa.Array, mark: DecimalMark, plain: bool) -> Numbers:
    if plain or pa.types.is_floating(chunk.type) or pa.types.is_integer(chunk.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            commas = mark == "," and chunk.type == pa.string()
            pointed = Packed.of(chunk.fill_null("nan")).translated(_SWAPPED_MARKS).texts() if commas else chunk
            return Numbers(np.asarray(pointed.cast(pa.float64(), safe=False)), np.zeros(len(chunk), bool))
    texts = chunk.cast(pa.string())
    parsed = _parse_written(texts, mark)
    if not len(rows := np.flatnonzero(parsed.strays)):
        return parsed
    other = _parse_written(texts.take(rows), OTHER_MARK[mark])
    if 2 * np.count_nonzero(~other.strays) > len(texts):
        # These come from a file that was saved in another locale, and so do the cells that can be read both ways.
        other = _parse_written(texts, OTHER_MARK[mark])
        rows = np.arange(len(texts))
    rows, values = rows[~other.strays], other.values[~other.strays]
    changed = rows[parsed.strays[rows] | (np.abs(parsed.values[rows] - values) > 0)]
    parsed.values[rows], parsed.strays[rows] = values, False
    return replace(parsed, other_mark=changed)


class _Recipe(NamedTuple):
    """How to make a number of a shape's digits: as a whole number, times `sign` times ten to the `power`."""

    digits: int
    sign: int = 0
    """0 where the digits alone are not enough."""
    power: int = 0
    least: int = 0
    """Grouped digits never start with a zero."""
    missing: bool = False
    is_number: bool = True


def _sign_and_power(found: re.Match[str]) -> tuple[int, int]:
    negative = found["after"] == "-" or not set(found["before"]).isdisjoint(_MINUS + "(")
    scale = _POWERS[found["scale"].strip(_SPACES + ".")] if found["scale"] else int(found["exponent"] or 0)
    return -1 if negative else 1, scale - len(found["fraction"] or "")


@lru_cache(maxsize=8192)
def _recipe(shape: str, mark: DecimalMark) -> _Recipe:
    digits, found = shape.count("1"), _match(shape, mark)
    if not found or found["exponent"] or found["infinite"] or shape != shape.translate(_WIDE_DIGITS):
        missing = re.sub(r"^: [a-z]+$", ":", shape.strip().lower()) in MISSING_SHAPES
        return _Recipe(digits, missing=missing, is_number=bool(found))
    least = 0 if (found["whole"] or "1").isdigit() else 10 ** min(digits - 1, _EXACT_DIGITS)
    return _Recipe(digits, *_sign_and_power(found), least)


def _read_one(cell: str, mark: DecimalMark) -> float:
    if not (found := _match(cell, mark)):
        return np.nan
    sign, power = _sign_and_power(found)
    digits = re.sub(r"\D", "", found["whole"] or "") + (found["fraction"] or "")
    return sign * float("inf" if found["infinite"] else f"{digits}e{power}")


def _parse_written(texts: pa.Array, mark: DecimalMark) -> Numbers:
    packed = Packed.of(texts)
    codes, shapes = packed.shapes()
    recipes = np.array([_recipe(shape, mark) for shape in shapes], np.int64).reshape(-1, len(_Recipe._fields))
    counts, signs, powers, least, missing, is_number = recipes.T
    only_digits = np.frombuffer(packed.data.tobytes().translate(None, _NOT_DIGITS), np.uint8)
    digits, usual = Packed(offsets(counts.take(codes)), only_digits).texts(), (signs != 0).take(codes)
    digits, kinds = (digits, codes) if signs.all() else (digits.filter(usual), codes[usual])
    if counts[signs != 0].max(initial=0) <= _EXACT_DIGITS:
        # Both operands are exact, so the one operation rounds as a parser would.
        whole = digits.cast(pa.int64()).to_numpy()
        values = whole * (signs * 10.0 ** np.maximum(powers, 0)).take(kinds)
        values /= (10.0 ** np.maximum(-powers, 0)).take(kinds)
    else:
        whole = digits.cast(pa.float64()).to_numpy() if least.any() else np.inf
        exponents = pa.array([f"e{power}" for power in powers]).take(kinds)
        values = pc.binary_join_element_wise(digits, exponents, "").cast(pa.float64()).to_numpy() * signs.take(kinds)
    if least.any():
        values[whole < least.take(kinds)] = np.nan
    if signs.all():
        return Numbers(values, np.isnan(values), shapes)
    found, values = values, np.full(len(codes), np.nan)
    values[usual] = found
    if (others := ((signs == 0) & (is_number == 1)).take(codes)).any():
        values[others] = [_read_one(cell, mark) for cell in texts.filter(others).to_pylist()]
    return Numbers(values, (missing == 0).take(codes) & np.isnan(values), shapes)


def decorations(shapes: Iterable[str]) -> list[str]:
    """What was done to read these numbers, in words."""
    text = "\n".join(cell for cell in map(str.strip, shapes) if not is_plain(cell) and marks_of(cell))
    done = {
        "%": "percent signs were removed, so 5% is 5",
        _MONEY: "currency signs were removed",
        rf"[0-9]{_SCALE}(?!\w)": "suffixes such as K, M and B were multiplied out",
        r"\([^)\n]*[0-9]": "brackets mean a negative number",
        rf"(?m)[0-9]{_FOOTNOTE}$": "footnote marks were removed",
    }
    return [words for pattern, words in done.items() if text and re.search(pattern, text)]

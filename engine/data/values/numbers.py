"""Numbers as people write them. Every one goes through a correctly rounded parser, so no spelling changes a bit."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Bools, Floats
from engine.data.cells import Cells, flags, matches
from engine.data.settings import Mark
from engine.data.words import CURRENCIES

MISSING = frozenset(
    r"na n/a n.a. n.a n/d n.d. nd nc n/e k.a. s/d н/д nan -nan nat null none missing <na> \n (na) (null) . .. ... … - "
    r"-- --- – — ? : * #n/a #na #nv #н/д #n/d #div/0! #value! #num! #ref! #name? #null! #wert! #valor! #valeur!".split()
) | {"", "#n/a n/a", "not available", "no data"}

_SPACES = " \u00a0\u202f\u2009"
_GROUPERS = _SPACES + "'’"
_MINUS = "-−–"
_SIGNS = "$€£¥￥₹₽₩₺₪₫฿₿Ł₴₦₱¢元円원"
_MONEY_WORDS = sorted({*CURRENCIES, "Rs", "Rp", "RM", "kr", "Fr", "zł", "Kč", "Ft", "lei", "TL", "руб"})
_SCALES = {
    3: ("K", "k", "Tsd", "тыс"), 4: ("万",), 6: ("M", "m", "MM", "mn", "Mn", "Mio", "mln", "млн", "million"),
    8: ("亿", "億"), 9: ("B", "bn", "Bn", "Mrd", "Md", "млрд", "billion"), 12: ("T", "tn", "trillion"),
}  # fmt: skip
_SCALE_WORDS = [word for words in _SCALES.values() for word in words]
_GAP = f"[{_SPACES}]*"
_MONEY = rf"(?:[A-Z]{{0,2}}[{_SIGNS}]|(?:{'|'.join(_MONEY_WORDS)})\.?)"
_SIGN = f"[{_MINUS}+(]?{_GAP}"
# A lone m after a space is metres, not millions.
_SCALE = rf"(?:m|{_GAP}(?:{'|'.join(word for word in _SCALE_WORDS if word != 'm')})\.?)"
_FOOTNOTE = rf"(?:{_GAP}[*†¹²³]+| [bdepru]{{1,3}}|{_GAP}[(\[][A-Za-z][)\]])"
_INFINITY = r"(?i:[-+]?(?:inf|infinity|∞))"
_AROUND = "".join({*"".join(_MONEY_WORDS + _SCALE_WORDS), *map(chr, range(ord("A"), ord("z") + 1))})
_AROUND += _SIGNS + _SPACES + _MINUS + "+()%*†¹²³"
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")


def _grammar(mark: str, grouped: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouped}|(?:[{_GROUPERS}][0-9]{{3}})+))"
    digits = rf"(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+|{_SCALE})?"
    before = rf"{_SIGN}(?:(?:{_MONEY}|%){_GAP}{_SIGN})?"
    after = rf"{_GAP}[)\-]?(?:{_GAP}(?:%|{_MONEY})\)?)?{_FOOTNOTE}?"
    return rf"^(?:{before}{digits}{after}|{_INFINITY})$"


GRAMMARS: dict[Mark, str] = {
    ".": _grammar(r"\.", r"(?:,[0-9]{2})*(?:,[0-9]{3})+"),
    ",": _grammar(",", r"(?:\.[0-9]{3})+"),
}
OTHER_MARK: dict[Mark, Mark] = {".": ",", ",": "."}
_COMPILED = {mark: re.compile(grammar) for mark, grammar in GRAMMARS.items()}
_MISSING_SET = pa.array(sorted(MISSING))
_LONGEST = 80


def marks_of(cell: str) -> list[Mark]:
    """The decimal marks under which a cell is a number."""
    cell = cell if cell.isascii() else cell.translate(_WIDE_DIGITS)
    return [mark for mark, grammar in _COMPILED.items() if len(cell) <= _LONGEST and grammar.match(cell)]


def is_plain(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?", cell))


def settled_mark(cells: Iterable[str]) -> Mark | None:
    """The mark that most of the cells which can be read only one way have."""
    votes = [marks[0] for cell in cells if ("." in cell or "," in cell) and len(marks := marks_of(cell)) == 1]
    return max(GRAMMARS, key=votes.count) if votes else None


def is_missing(texts: pa.Array | pa.ChunkedArray) -> Bools:
    """For trimmed texts."""
    return flags(pc.is_in(pc.utf8_lower(texts.fill_null("")), _MISSING_SET))


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats
    strays: Bools
    """Cells that are neither a number nor a spelling of missing. Their value is NaN."""


def parse_numbers(cells: Cells, mark: Mark) -> Numbers:
    values, strays = np.empty(len(cells)), np.zeros(len(cells), bool)
    plain = mark == "." and all(map(is_plain, cells.sample))
    start = 0
    for chunk in cells.chunks:
        rows = slice(start, start := start + len(chunk))
        if pa.types.is_floating(chunk.type) or pa.types.is_integer(chunk.type):
            values[rows] = _floats(chunk)
            continue
        if plain:
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                values[rows] = _floats(chunk)
                continue
        texts = chunk.cast(pa.string())
        values[rows], strays[rows] = _parse_written(texts, mark)
        # A chunk that the other mark suits better comes from a file that was saved in another locale.
        if strays[rows].any() and (other := _parse_written(texts, OTHER_MARK[mark]))[1].sum() < strays[rows].sum():
            values[rows], strays[rows] = other
    return Numbers(values, strays)


def _floats(chunk: pa.Array) -> Floats:
    return np.asarray(chunk.cast(pa.float64(), safe=False))


def _parse_written(texts: pa.Array, mark: Mark) -> tuple[Floats, Bools]:
    # Each step below costs a pass over the cells, so it is taken only if its characters occur at all.
    present = set(bytes(texts.buffers()[2] or b"").translate(None, b"0123456789").decode(errors="ignore"))
    if present & set(map(chr, _WIDE_DIGITS)):
        texts = pa.array([cell and cell.translate(_WIDE_DIGITS) for cell in texts.to_pylist()], pa.string())
        present |= set(".,-")
    if present & set(_SPACES + "\t\n'"):
        texts = pc.utf8_trim(texts, _SPACES + "\t\n'")
    valid = matches(texts, GRAMMARS[mark])
    strays = ~valid
    if strays.any():
        strays[~valid] = ~is_missing(texts.filter(~valid))
        texts = texts.filter(valid)
    values = np.full(len(valid), np.nan)
    values[valid] = _parse_valid(texts, mark, present)
    return values, strays


def _parse_valid(texts: pa.Array, mark: Mark, present: set[str]) -> Floats:
    if any(character.islower() for character in present):
        texts = pc.replace_substring_regex(texts, r"(\pL)\.", r"\1")
    digits = pc.utf8_trim(texts, "".join(present & set(_AROUND)))
    for grouper in present & {*_GROUPERS, "," if mark == "." else "."}:
        digits = pc.replace_substring(digits, grouper, "")
    if mark == ",":
        digits = pc.replace_substring(digits, ",", ".")
    if present & set("iI∞"):
        digits = pc.if_else(matches(texts, f"^{_INFINITY}$"), "inf", digits)
    exponents = np.zeros(len(texts), np.int8)
    for power, words in _SCALES.items():
        if used := [word for word in words if present.issuperset(word)]:
            exponents[matches(texts, rf"[0-9.,]{_GAP}(?:{'|'.join(used)})(?:$|\PL)")] = power
    if exponents.any():
        suffixes = pa.array(["", *(f"e{power}" for power in range(1, max(_SCALES) + 1))]).take(exponents)
        digits = pc.binary_join_element_wise(digits, suffixes, "")
    values = _floats(digits)
    if present & set(_MINUS + "("):
        return np.where(matches(texts, rf"^[^0-9]*[{_MINUS}(]|-[^0-9]*$"), -values, values)
    return values


def decorations(sample: list[str]) -> list[str]:
    """What was done to read these numbers, in words."""
    text = "\n".join(cell for cell in sample if not is_plain(cell) and marks_of(cell))
    done = {
        "%": "percent signs were removed, so 5% is 5",
        _MONEY: "currency signs were removed",
        rf"[0-9]{_SCALE}(?!\w)": "suffixes such as K, M and B were multiplied out",
        r"\([^)\n]*[0-9]": "brackets mean a negative number",
        rf"(?m)[0-9]{_FOOTNOTE}$": "footnote marks were removed",
    }
    return [words for pattern, words in done.items() if text and re.search(pattern, text)]

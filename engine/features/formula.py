"""A formula as a tree, what the tree alone tells, and how its parts are written. Equal parts are equal values."""

import keyword
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.core.lengths import Span
from engine.features.functions import FUNCTIONS, Function


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Call:
    name: str
    inputs: tuple["Formula", ...] = ()
    options: tuple[Span | str, ...] = ()
    """The lengths and symbols that follow the inputs."""

    @property
    def function(self) -> Function:
        return FUNCTIONS[self.name]


Formula = Column | Number | Call
_KEEP_THE_UNIT = "lag", "delayed", "fill_forward", "rolling_mean", "rolling_min", "rolling_max", "ewm", "seasonal_mean"


def parts(formula: Formula) -> Iterator[Formula]:
    """Yields the formula and every formula inside it."""
    yield formula
    if isinstance(formula, Call):
        for inner in formula.inputs:
            yield from parts(inner)


def columns_in(formula: Formula) -> list[str]:
    """Gives the names of the columns that a formula reads, each once."""
    return list(dict.fromkeys(part.name for part in parts(formula) if isinstance(part, Column)))


def crosses_symbols(formula: Formula) -> bool:
    """Whether a formula reads the rows of another symbol."""
    return any(isinstance(part, Call) and part.function.crosses_symbols for part in parts(formula))


def look_back(formula: Formula) -> Span:
    """Gives how far back a formula reads. Nested lengths are summed, and of two branches the longer counts."""
    if not isinstance(formula, Call):
        return Span()
    inner = [Span(), *map(look_back, formula.inputs)]
    longest = Span(max(s.bars for s in inner), max(s.months for s in inner), max(s.micros for s in inner))
    return sum((span * formula.function.reach for span in formula.options if isinstance(span, Span)), longest)


def levels_in(formula: Formula, target: Formula | None) -> int | None:
    """Gives 1 for a value of the target, 0 for a difference between two, and None for a formula in another unit."""
    if formula == target:
        return 1
    if not isinstance(formula, Call) or not formula.inputs:
        return None
    first, *others = (levels_in(inner, target) for inner in formula.inputs)
    if first is None or None in others:
        return None
    if formula.name in ("+", "-"):
        return first + (others[0] or 0) * (1 if formula.name == "+" else -1)
    return first if formula.name in _KEEP_THE_UNIT else 0 if formula.name in ("diff", "rolling_std") else None


def column_text(name: str) -> str:
    """Gives the text by which a formula names a column."""
    plain = name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)
    return name if plain else f"col({name!r})"


def bars_text(bars: int) -> str:
    """Writes a number of bars as a length: `1 bar`, `5 bars`."""
    return f"{bars} bar{'s' * (bars != 1)}"


def call_text(function: Function, arguments: Sequence[str]) -> str:
    """Writes a call as text. `arguments` are formulas, lengths or symbols, as the function's parameters are."""
    texts = [
        argument if parameter.kind == "values" else repr(argument)
        for parameter, argument in zip(function.parameters, arguments, strict=True)
    ]
    if function.name.isidentifier():
        return f"{function.name}({', '.join(texts)})"
    return f" {function.name} ".join(f"({text})" if _has_bare_sign(text) else text for text in texts)


def _has_bare_sign(text: str) -> bool:
    depth = 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if not depth and letter in "+-*/<>=":
            return True
    return False

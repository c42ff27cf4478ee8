"""What a single cell looks like."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from engine.data.values.numbers import MISSING_SHAPES, marks_of
from engine.data.values.shapes import shape_of
from engine.data.values.times import looks_like_time

CellKind = Literal["missing", "number", "date", "clock", "text"]
VALUES: tuple[CellKind, ...] = ("number", "date", "clock")

_CLOCK = r"11?[:h]11(?::11(?:[.,]1+)?)?(?:\s?[A-Za-z.]{1,4})?(?: ?[-+–] ?11:?11(?::11)?)?"
_LONGEST = 80


@lru_cache(maxsize=8192)
def cell_kind(cell: str) -> CellKind:
    """Returns what a trimmed cell looks like: a number, a date, a time of day, text or a missing value."""
    return "text" if len(cell) > _LONGEST else _kind_of_shape(shape_of(cell))


@lru_cache(maxsize=8192)
def _kind_of_shape(shape: str) -> CellKind:
    if shape.lower() in MISSING_SHAPES:
        return "missing"
    if marks_of(shape):
        return "number"
    if "1" not in shape:
        return "text"
    if re.fullmatch(_CLOCK, shape):
        return "clock"
    return "date" if looks_like_time(shape) else "text"


def usual_kind(kinds: Iterable[CellKind]) -> CellKind:
    counts = Counter(kind for kind in kinds if kind != "missing")
    return counts.most_common(1)[0][0] if counts else "missing"


def kind_of_sample(sample: Iterable[str]) -> CellKind:
    return usual_kind(map(cell_kind, sample))

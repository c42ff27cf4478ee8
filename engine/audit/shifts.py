"""Finding that a series is another column, or a return of it, moved along in time.

Only the signs of changes are compared, so rescaling and logs make no difference, and a shared trend is no match.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.audit.sample import AuditSample
from engine.core.arrays import Floats
from engine.core.evidence import scatter
from engine.core.findings import Evidence
from engine.features.formula import bars_text

Form = Literal["value", "return", "change", "sum", "direction", "odd mean", "even mean"]
PAIRS = 160
"""How many rows a search needs."""
MOST_COLUMNS = 60
"""How many of a table's columns are searched."""
_LEAST_PAIRS = 40
_LEAST_TURNS = 20
_SHARP = 0.2
"""The share of rows in which a shift must differ from the one before it, for an imperfect match to count."""
_MOST_MISMATCH = 0.04
"""Gaps in the rows and rounding spoil a few comparisons even of a true copy."""


@dataclass(frozen=True)
class ShiftedColumn:
    column: str
    form: Form
    bars: int
    """Negative for the past."""
    agreement: float
    evidence: Evidence

    @property
    def words(self) -> str:
        """Such as `the return of 'Close' over the next 5 bars`."""
        length = bars_text(abs(self.bars))
        if self.form == "value":
            return repr(self.column) + f" {length} {'later' if self.bars > 0 else 'earlier'}" * bool(self.bars)
        if self.form.endswith("mean"):
            return f"the centred mean of {self.column!r} over {2 * self.bars + 1 + (self.form == 'even mean')} bars"
        stretch = f"{'next' if self.bars > 0 else 'last'} {length.removeprefix('1 ')}"
        return f"the {self.form} of {self.column!r} over the {stretch}"


class ShiftSearch:
    """Each column's values, returns and sums at every shift up to `reach`, to compare series with."""

    def __init__(self, sample: AuditSample, columns: Sequence[str], reach: int) -> None:
        self._sample = sample
        self._reach = max(min(reach, sample.length // 2), 1)
        self._bars = np.arange(-self._reach, self._reach + 1)
        self._rows = sample.moved(np.arange(-self._reach - 1, self._reach + 1))
        self._signs = {
            (column, form): _Signs(_up_or_not(now) if form == "direction" else np.sign(now - before))
            for column in columns
            for form, before, now in self._forms(column)
        }

    def find(self, series: Floats, allowed_bars: int = 0) -> ShiftedColumn | None:
        """Returns the shift that a series matches, or None. Its two columns are its values a row earlier, and now.

        One beyond `allowed_bars` is given only if none within them comes close.
        """
        changes, sides = _Signs(np.sign(np.diff(series))), _Signs(_two_sides(series[:, 1:]))
        mismatch = [
            signs.mismatch(sides if form == "direction" else changes) for (_, form), signs in self._signs.items()
        ]
        return self._best(np.array(mismatch), series, allowed_bars) if mismatch else None

    def _forms(self, column: str) -> Iterator[tuple[Form, Floats, Floats]]:
        """Each form at every shift, as seen from the row before and from the row itself."""
        values, middle = self._sample.read(column, self._rows), self._reach
        before, now, way = values[:, :-1], values[:, 1:], np.sign(self._bars)
        moves = [(side - side[:, middle, None]) * way for side in (before, now)]
        yield "value", before, now
        if (values <= 0).mean() < 0.01:
            bases = (np.where(way < 0, side, side[:, middle, None]) for side in (before, now))
            earlier, later = (move / np.where(base > 0, base, np.nan) for move, base in zip(moves, bases, strict=True))
            yield "return", earlier, later
        else:
            yield "sum", self._sums(before), self._sums(now)
        yield "change", moves[0], moves[1]
        yield "direction", moves[0], moves[1]
        # A centred mean rises when the value that enters its window is above the one that leaves it.
        entering, leaving = np.where(way > 0, now, np.nan), before[:, ::-1]
        yield "odd mean", leaving, entering
        yield "even mean", np.c_[leaving[:, 1:], np.full(len(now), np.nan)], entering

    def _sums(self, values: Floats) -> Floats:
        earlier = np.cumsum(values[:, self._reach : 0 : -1], axis=1)[:, ::-1]
        return np.column_stack([earlier, np.zeros(len(values)), np.cumsum(values[:, self._reach + 1 :], axis=1)])

    def _is_beyond_chance(self, column: str, form: Form, position: int, mismatch: float) -> bool:
        """Smooth series turn seldom, and some shift of one will always turn about when another does."""
        signs = self._signs[column, form].signs
        own = signs[:, position]
        if np.count_nonzero(np.diff(own[own != 0])) < _LEAST_TURNS:
            return False
        if form.endswith("mean"):
            return mismatch == 0
        beside = signs[:, position - 1] * own
        return form == "direction" or mismatch == 0 or bool((beside < 0).sum() >= _SHARP * np.count_nonzero(beside))

    def _best(self, mismatch: Floats, series: Floats, allowed_bars: int) -> ShiftedColumn | None:
        allowed = np.where(self._bars <= allowed_bars, mismatch, 1)
        if allowed.min() <= 2 * mismatch.min() + _MOST_MISMATCH:
            mismatch = allowed
        if mismatch.min() > _MOST_MISMATCH:
            return None
        tied = np.argwhere(mismatch == mismatch.min())
        key, position = tied[np.abs(self._bars[tied[:, 1]]).argmin()]
        column, form = list(self._signs)[key]
        if not self._is_beyond_chance(column, form, int(position), float(mismatch.min())):
            return None
        before, now = next((before, now) for name, before, now in self._forms(column) if name == form)
        bars = int(self._bars[position])
        if form.endswith("mean"):
            moves = (now - before)[:, position], np.diff(series)[:, 0]
            evidence = scatter("Value entering minus value leaving", "Change of the column", *moves)
        else:
            evidence = scatter(
                f"{form.capitalize()} of {column}, {bars_text(bars)} on", "Column", now[:, position], series[:, 1]
            )
        return ShiftedColumn(column, form, bars, 1 - float(mismatch.min()), evidence)


class _Signs:
    """Columns of -1, 0, 1 or unknown."""

    def __init__(self, signs: Floats) -> None:
        self.known = (~np.isnan(signs)).astype(np.float32)
        self.signs = np.nan_to_num(signs.astype(np.float32))
        self.moving = np.abs(self.signs)

    def mismatch(self, one: "_Signs") -> Floats:
        """For each column, the share of rows that disagree with a single column (or agree, if those are fewer)."""
        both_move = one.moving.T @ self.moving
        either_moves = one.moving.T @ self.known + one.known.T @ self.moving - both_move
        agreeing = (both_move + np.abs(one.signs.T @ self.signs)) / 2
        # A series that nearly always rises agrees with any other that does.
        rarer_sign = (both_move - np.abs(one.signs.T @ self.moving)) / 2
        telling = (both_move >= _LEAST_PAIRS) & (rarer_sign >= 0.15 * both_move)
        mismatch: Floats = np.where(telling, 1 - agreeing / np.maximum(either_moves, 1), 1)[0].astype(float)
        return mismatch


def _up_or_not(moves: Floats) -> Floats:
    return np.where(moves == 0, -1, np.sign(moves))


def _two_sides(values: Floats) -> Floats:
    """-1 and 1 for a series with two values, else unknown."""
    distinct = np.unique(values[~np.isnan(values)])
    return np.sign(values - distinct.mean()) if len(distinct) == 2 else np.full(values.shape, np.nan)

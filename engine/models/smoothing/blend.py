"""Forecasts for a long series: its seasons, plus a least-squares blend of a few exponential means.

It starts from no change, and takes in a term only on strong evidence, so it leaves a random walk alone. The weights are
renewed at fixed ages of the series, from the outcomes known by then.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.models.smoothing.terms import SLOW_TERMS, STEADY_TERMS, Terms
from engine.models.smoothing.turns import follow_turns

_FIRST_F, _FURTHER_F = 14.0, 6.0
"""The F statistics that admit a series' first term, and each further one."""
_EARLY_CYCLES = 4
_WARM_UP, _GROWTH, _LONGEST_BLOCK = 10, 1.2, 2**15
_LARGEST_CHANGE, _LARGEST_OUTCOME = 4.0, 12.0
"""In typical steps. Beyond these a row counts for less, so that one slipped value teaches nothing."""


def blended(
    values: Floats, seasons: Sequence[float], periods: Sequence[int], ahead: Ints, start: int
) -> tuple[Floats, Ints]:
    """Returns forecasts from every origin from `start` on, and the age at which each series first showed a season.

    `values` is series × time, and `ahead` and the forecasts are horizons × series × time. Each series starts with a
    known value; later ones may be NaN. The `seasons` are removed where they show, shortest first, and what they have
    missed lately is followed at each place of the `periods`. A series with no new season gets its length as the age.
    """
    length, forecasts = values.shape[1], np.zeros((*ahead.shape[:2], values.shape[1] - start))
    # Where every series shows a new season early and must start again, the rest need not be worked through twice.
    early = start + int(_EARLY_CYCLES * max(seasons, default=length))
    if 4 * early > length or (terms := Terms(values[:, :early], seasons, periods, start)).valid_until.max() == early:
        terms = Terms(values, seasons, periods, start)
    _forecast(terms, ahead[..., : terms.values.shape[1]], start, forecasts[..., : terms.values.shape[1] - start])
    ends = np.column_stack([terms.valid_until, terms.replaced])
    del terms
    # Weights that were learned with a season left in would count it twice, so its series starts again.
    for age, replaced in np.unique(ends[ends[:, 0] < length], axis=0).tolist():
        own = (ends == (age, replaced)).all(axis=1)
        forecasts[:, own, age - start :] = blended(values[own], seasons[replaced:], periods, ahead[:, own], age)[0]
    return forecasts, ends[:, 0]


def _forecast(terms: Terms, ahead: Ints, start: int, forecasts: Floats) -> None:
    """Fills in the `forecasts`, which begin at the origin `start`, as far as the terms are valid."""
    one_ahead = np.zeros(terms.values.shape)
    one_step = _Regression(terms, np.ones((1, 1), np.int64))
    regressions = [one_step if (steps == 1).all() else _Regression(terms, steps) for steps in ahead]
    for block in _blocks(start, int(terms.valid_until.max())):
        # Errors of longer horizons overlap, so the evidence for a term is taken from one step ahead.
        admitted = _admitted(one_step.products, one_step.rows)
        shared = terms.of(block)
        made = {each: each.advance(block, shared, admitted) for each in dict.fromkeys([one_step, *regressions])}
        one_ahead[:, block] = made[one_step]
        if block.start >= start:
            forecasts[..., block.start - start : block.stop - start] = [made[each] for each in regressions]
    follow_turns(forecasts, one_ahead, terms, ahead, [each.base for each in regressions])


def _blocks(start: int, stop: int) -> Iterator[slice]:
    yield from (slice(first, min(first + _LONGEST_BLOCK, start)) for first in range(0, start, _LONGEST_BLOCK))
    while start < stop:
        yield slice(start, start := min(int(start * _GROWTH), start + _LONGEST_BLOCK, stop))


class _Regression:
    """For one horizon: the weighted sums of products of the terms and the outcome, over the outcomes known so far."""

    def __init__(self, terms: Terms, ahead: Ints) -> None:
        self._terms, self._ahead = terms, np.broadcast_to(ahead, terms.values.shape)
        self.base, self._own = terms.looking(ahead)
        series, size = len(terms.values), terms.count + len(self._own) + 1
        self.products, self.rows = np.zeros((series, size, size)), np.zeros(series)
        self._waiting, self._due = np.zeros((series, size, 0)), np.zeros((series, 0), np.int64)

    def advance(self, block: slice, shared: list[Floats], admitted: Bools) -> Floats:
        """Returns the block's forecasts, made with the weights from before it, and then learns from it."""
        terms, base, step = self._terms, self.base[:, block], self._terms.step[:, block]
        due, last = np.arange(block.start, block.stop) + self._ahead[:, block], terms.values.shape[1] - 1
        outcome = np.take_along_axis(terms.values, np.minimum(due, last), axis=1) - base
        lines = np.stack([*shared, *(term[:, block] for term in self._own), outcome], axis=1)
        forecasts = base + (_weights(self.products, admitted)[:, None] @ lines[:, :-1])[:, 0]
        counts = terms.known[:, block] & ~np.isnan(outcome) & (step > 0) & (due > _WARM_UP + self._ahead[:, block])
        largest = _LARGEST_OUTCOME * step * np.sqrt(self._ahead[:, block])
        lines[:, -1] = np.where(counts, outcome.clip(-largest, largest), 0.0)
        lines /= np.where(counts, np.maximum(step, np.abs(terms.changes[:, block]) / _LARGEST_CHANGE), np.inf)[:, None]
        self._learn(lines, np.where(counts, due, 0), block.stop)
        return np.asarray(forecasts)

    def _learn(self, lines: Floats, due: Ints, now: int) -> None:
        """Lines whose outcome is not known before `now` wait for a later block. Those due at 0 do not count."""
        waiting, later = [], []
        for own, own_due in ((self._waiting, self._due), (lines, due)):
            early = own_due >= now
            columns = np.flatnonzero(early.any(axis=0))
            waiting.append(np.where(early[:, None, columns], own[..., columns], 0.0))
            later.append(own_due[:, columns] * early[:, columns])
            own[..., columns] -= waiting[-1]
            self.products += own @ own.swapaxes(1, 2)
            self.rows += ((own_due > 0) & ~early).sum(axis=1)
        self._waiting, self._due = np.concatenate(waiting, axis=2), np.concatenate(later, axis=1)


def _admitted(products: Floats, rows: Floats) -> Bools:
    """Forward selection for each series: the term that explains most comes next, while it passes its F test."""
    left, series = products.copy(), np.arange(len(products))
    admitted = np.zeros((len(products), products.shape[1] - 1), dtype=bool)
    negligible = 1e-9 * np.einsum("ijj->ij", products)
    for turn in range(admitted.shape[1]):
        sizes = np.einsum("ijj->ij", left)
        gains = np.square(left[:, -1, :-1]) / np.where(sizes > negligible, sizes, np.inf)[:, :-1]
        least = np.where((np.arange(gains.shape[1]) < SLOW_TERMS) | (turn == 0), _FIRST_F, _FURTHER_F)
        gains *= gains * (rows[:, None] - turn - 1) > least * np.maximum(sizes[:, -1:] - gains, negligible[:, -1:])
        best = gains.argmax(axis=1)
        passes = gains[series, best] > 0
        passes &= admitted.sum(axis=1) == turn
        if not passes.any():
            break
        admitted[series, best] |= passes
        line = left[series, best] / np.sqrt(np.where(passes, sizes[series, best], np.inf))[:, None]
        left -= line[:, :, None] * line[:, None]
    return admitted


def _weights(products: Floats, admitted: Bools) -> Floats:
    products = products.copy()
    sizes = np.einsum("ijj->ij", products)[:, :-1]
    # One row's worth of doubt keeps a move that has always been tiny from getting a huge weight.
    sizes[:, STEADY_TERMS:] += 1
    scale = 1 / np.sqrt(np.where(admitted & (sizes > 0), sizes, np.inf))
    gram = products[:, :-1, :-1] * scale[:, :, None] * scale[:, None] + 1e-10 * np.eye(admitted.shape[1])
    return np.asarray(np.linalg.solve(gram, (products[:, -1, :-1] * scale)[..., None])[..., 0] * scale)

"""Forecasts for a long series: its seasons, plus a least-squares blend of a few exponential means.

It starts from no change, and takes in a term only on strong evidence, so it leaves a random walk alone. The weights are
renewed at fixed ages of the series, from the outcomes known by then.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.models.smoothing.filters import carried_forward, exponential_mean, lagged, typical_step
from engine.models.smoothing.profiles import Profiles
from engine.models.smoothing.seasons import Season

_LEVEL_WEIGHTS = (0.008, 0.03, 0.1, 0.25, 0.5)
_SLOW_TERMS = 5
"""The first terms move so slowly that they fit chance trends, and always need the evidence of a first term."""
_FIRST_F, _FURTHER_F = 14.0, 6.0
"""The F statistics that admit a series' first term, and each further one."""
_WARM_UP, _GROWTH, _LONGEST_BLOCK = 10, 1.2, 2**15
_LARGEST_CHANGE, _LARGEST_OUTCOME = 4.0, 12.0
"""In typical steps. Beyond these a row counts for less, so that one slipped value teaches nothing."""


def blended(values: Floats, periods: Sequence[int], ahead: Ints, start: int) -> Floats:
    """Returns forecasts from every origin from `start` on, as horizons × series × time like `ahead`.

    `values` is series × time. Each series starts with a known value; later ones may be NaN.
    """
    terms = _Terms(values, periods)
    one_step = _Regression(terms, np.ones((1, 1), np.int64))
    regressions = [one_step if (steps == 1).all() else _Regression(terms, steps) for steps in ahead]
    forecasts = np.empty((*ahead.shape[:2], values.shape[1] - start))
    profiles = Profiles(values, periods, terms.step) if len(terms.seasons) > 1 else None
    for block in _blocks(start, values.shape[1]):
        # Errors of longer horizons overlap, so the evidence for a term is taken from one step ahead.
        admitted = _admitted(one_step.products, one_step.rows)
        shared = terms.of(block)
        made = {each: each.advance(block, shared, admitted) for each in dict.fromkeys([one_step, *regressions])}
        if block.start >= start:
            forecasts[..., block.start - start : block.stop - start] = [made[each] for each in regressions]
        if profiles:
            profiles.compare(block, made[one_step])
    if profiles:
        profiles.replace(forecasts, ahead)
    return forecasts


def _blocks(start: int, stop: int) -> Iterator[slice]:
    yield slice(0, start)
    while start < stop:
        yield slice(start, start := min(int(start * _GROWTH), start + _LONGEST_BLOCK, stop))


class _Terms:
    """The series without its seasons, and the moves from its present value that a forecast may blend."""

    def __init__(self, values: Floats, periods: Sequence[int]) -> None:
        self.values, self.known, self.seasons = values, ~np.isnan(values), []
        self.adjusted = carried_forward(values)
        self.step = typical_step(self.adjusted)
        for period in (period for period in periods if period < values.shape[1]):
            self.seasons.append(Season(self.adjusted, self.known, self.step, period))
            self.adjusted = carried_forward(np.where(self.known, self.adjusted - self.seasons[-1].current, np.nan))
            self.step = typical_step(self.adjusted)
        self._first = self.adjusted[:, :1]
        self._means, self._sum = np.zeros((len(_LEVEL_WEIGHTS), len(values))), np.zeros((len(values), 1))
        self.changes = np.diff(self.adjusted, axis=1, prepend=self._first)
        self._own = [self.changes, lagged(self.changes, 1), lagged(self.changes, 2)]
        self._own += [lagged(season.recent(np.ones(1, np.int64)), 1) for season in self.seasons]
        self.count = len(_LEVEL_WEIGHTS) + 3 + len(self._own)

    def of(self, block: slice) -> list[Floats]:
        """Returns the terms that all horizons share. Blocks must come in order."""
        now = self.adjusted[:, block] - self._first
        means = [exponential_mean(now, *pair) for pair in zip(_LEVEL_WEIGHTS, self._means, strict=True)]
        sums = now.cumsum(axis=1) + self._sum
        self._means, self._sum = np.array([mean[:, -1] for mean in means]), sums[:, -1:]
        to_means = [mean - now for mean in (sums / np.arange(block.start + 1, block.stop + 1), *means)]
        # A constant stands for a steady change, and the level for a steady growth.
        steady = [np.ones(now.shape), means[2] + self._first]
        return [*steady, *to_means, *(term[:, block] for term in self._own)]


class _Regression:
    """For one horizon: the weighted sums of products of the terms and the outcome, over the outcomes known so far."""

    def __init__(self, terms: _Terms, ahead: Ints) -> None:
        self._terms, self._ahead = terms, np.broadcast_to(ahead, terms.values.shape)
        self._base = terms.adjusted + sum(season.pattern(ahead) for season in terms.seasons)
        self._recent = [season.recent(ahead) for season in terms.seasons]
        series, size = len(terms.values), terms.count + len(self._recent) + 1
        self.products, self.rows = np.zeros((series, size, size)), np.zeros(series)
        self._waiting, self._due = np.zeros((series, size, 0)), np.zeros((series, 0), np.int64)

    def advance(self, block: slice, shared: list[Floats], admitted: Bools) -> Floats:
        """Returns the block's forecasts, made with the weights from before it, and then learns from it."""
        terms, base, step = self._terms, self._base[:, block], self._terms.step[:, block]
        due, last = np.arange(block.start, block.stop) + self._ahead[:, block], terms.values.shape[1] - 1
        outcome = np.take_along_axis(terms.values, np.minimum(due, last), axis=1) - base
        lines = np.stack([*shared, *(recent[:, block] for recent in self._recent), outcome], axis=1)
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
        least = np.where((np.arange(gains.shape[1]) < _SLOW_TERMS) | (turn == 0), _FIRST_F, _FURTHER_F)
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
    sizes = np.einsum("ijj->ij", products)[:, :-1]
    scale = 1 / np.sqrt(np.where(admitted & (sizes > 0), sizes, np.inf))
    gram = products[:, :-1, :-1] * scale[:, :, None] * scale[:, None] + 1e-10 * np.eye(admitted.shape[1])
    return np.asarray(np.linalg.solve(gram, (products[:, -1, :-1] * scale)[..., None])[..., 0] * scale)

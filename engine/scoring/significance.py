"""How sure a mean over test rows is. The kind of split decides what counts as one observation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.results.results import Results
from engine.scoring.cosines import slowest_cosines
from engine.scoring.dated_cases import are_separate_cases

LEVEL = 0.05
FEWEST_HORIZONS = 10
_FEWEST_OF_THE_LONGEST = 4
"""Of several horizons. It leaves two degrees of freedom, for which the t-test allows."""
FEWEST_ROWS, FEWEST_GROUPS = 30, 10
ROUNDING = 1e-9

Unit = Literal["time", "fold", "group", "row"]


@dataclass(frozen=True, eq=False)
class Estimate:
    """A mean, and terms whose squares sum to its variance. Both are linear, so estimates can be subtracted."""

    mean: float
    terms: Floats
    freedom: int

    def minus(self, other: Estimate, times: float = 1.0) -> Estimate:
        return Estimate(self.mean - times * other.mean, self.terms - times * other.terms, self.freedom)

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.terms))

    def p_above_zero(self, size: float = 0.0) -> float:
        """One-sided. A difference that is only rounding, next to `size`, is no evidence of anything."""
        from scipy.special import stdtr

        if max(abs(self.mean), self.error) <= ROUNDING * size:
            return 1.0
        return float(stdtr(self.freedom, -self.mean / self.error)) if self.error else float(self.mean <= 0)

    def quantile(self, share: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, share))


def p_lower(loss: Estimate, than: Estimate) -> float:
    return than.minus(loss).p_above_zero(than.mean)


def p_higher(loss: Estimate, than: Estimate) -> float:
    """Losing was not the question, so its p-value is doubled."""
    return min(1.0, 2 * p_lower(than, loss))


def independent_stretches(ticks: int, horizon: int) -> int:
    """How many nearly independent pieces of evidence a series of losses holds about its mean."""
    return max(1, min(int(0.4 * ticks ** (2 / 3) + ROUNDING), ticks // (2 * max(horizon, 1))))


def cosine_estimate(series: Floats, horizon: int) -> Estimate:
    """The slowest cosine waves of a series measure its mean's variance, however its neighbours are correlated."""
    ticks = len(series)
    waves = independent_stretches(ticks, horizon)
    return Estimate(float(series.mean()), slowest_cosines(series, waves) / np.sqrt(waves * ticks), waves)


def paired_estimate(values: Floats, overlap: float = 0.0) -> Estimate:
    """A t-test. `overlap`, test rows over training rows, is Nadeau and Bengio's allowance for shared training rows."""
    freedom = max(len(values) - 1, 1)
    mean = float(values.mean())
    return Estimate(mean, (values - mean) * np.sqrt((1 / len(values) + overlap) / freedom), freedom)


def share_interval(part: Estimate, whole: Estimate) -> tuple[float, float]:
    """Fieller's 90% interval for part / whole, as distances from that ratio. Each end is a one-sided 5% test."""
    rest = part.minus(whole, part.mean / whole.mean)
    reach = (part.quantile(1 - LEVEL) / whole.mean) ** 2
    firmness = 1 - reach * whole.error**2
    if firmness < 0.25:
        # The whole is itself so unsure that Fieller's interval runs away: take it as given.
        half = float(np.sqrt(reach) * part.error)
        return -half, half
    lean = reach * float(rest.terms @ whole.terms)
    half = float(np.sqrt(lean**2 + firmness * reach * rest.error**2))
    return (-lean - half) / firmness, (-lean + half) / firmness


def holm(p_values: Floats) -> Floats:
    """Corrected for their number. Undefined ones stay so, and do not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected


class Observations:
    """The test rows of some cells, gathered into observations: times, folds, groups or rows."""

    def __init__(self, results: Results, cells: Bools, horizon: int | None = None) -> None:
        import pandas as pd

        plan, tested = results.plan, results.tested
        chosen = np.flatnonzero(cells & (plan.test_rows > 0))
        first, stop = (chosen[0], chosen[-1] + 1) if len(chosen) else (0, 0)
        sizes = plan.test_rows[first:stop]
        self._span = slice(tested.bounds[first], tested.bounds[stop])
        self._kept = slice(None) if len(chosen) == np.count_nonzero(sizes) else np.repeat(cells[first:stop], sizes)
        self.horizon = max(1, results.info.horizon_ticks if horizon is None else horizon)
        self._overlap = 0.0
        self._weights: Floats | None = None
        self.unit: Unit
        by_time = plan.timed
        if are_separate_cases(results):
            # A long wait only delays such outcomes. With few dates, the cases are judged as a plain table's are.
            longest = len(pd.unique(self._own(tested.time))) // FEWEST_HORIZONS
            by_time, self.horizon = longest > 0, max(1, min(self.horizon, longest))
        self._shortest = max(1, results.horizons[0].info.horizon_ticks) if results.horizons else self.horizon
        if by_time:
            self.unit, keys = "time", self._own(tested.time)
            self._weights = _once_each(self._own(tested.row))
        elif len(np.unique(chosen % plan.folds)) > 1:
            self.unit, keys = "fold", np.repeat(chosen % plan.folds, plan.test_rows[chosen])
            self._overlap = plan.test_rows[chosen].sum() / plan.train_rows[chosen].sum()
        elif tested.group is not None:
            self.unit, keys = "group", self._own(tested.group)
        else:
            self.unit, keys = "row", self._own(tested.row)
        self._observation, distinct = pd.factorize(keys, sort=True)
        self._sizes = np.bincount(self._observation, self._weights)
        self.count = len(distinct)

    @property
    def needed(self) -> int:
        """The fewest observations that can support a verdict."""
        times = max(FEWEST_HORIZONS * self._shortest, _FEWEST_OF_THE_LONGEST * self.horizon)
        return {"time": times, "fold": 2, "group": FEWEST_GROUPS}.get(self.unit, FEWEST_ROWS)

    @property
    def enough(self) -> bool:
        return self.count >= self.needed

    def series(self, by_entry: Floats) -> Floats:
        """The mean in each observation, of values given for every entry of `Results.tested`."""
        own = by_entry[self._span][self._kept]
        return np.bincount(self._observation, own if self._weights is None else own * self._weights) / self._sizes

    def estimate(self, by_entry: Floats) -> Estimate:
        return self.estimate_of(self.series(by_entry))

    def by_rows(self, series: Floats) -> Estimate:
        """Of the mean over rows, as scores are, where observations differ in size."""
        return self.estimate_of(series * (self._sizes / self._sizes.mean()))

    def estimate_of(self, series: Floats) -> Estimate:
        return cosine_estimate(series, self.horizon) if self.unit == "time" else paired_estimate(series, self._overlap)

    def _own(self, by_entry: Ints) -> Ints:
        return by_entry[self._span][self._kept]


def _once_each(rows: Ints) -> Floats | None:
    """Weights that make a row count once however many folds test it, or None where none is tested twice."""
    if (rows[1:] > rows[:-1]).all():
        return None
    rows = rows - rows.min()
    return np.asarray(1 / np.bincount(rows)[rows])

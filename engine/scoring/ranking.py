"""How well a model, or a feature, ranks the symbols of a panel against each other at each test time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, group_sums, offsets, ratio
from engine.features.labelled import LabelledData
from engine.features.questions import question_of
from engine.results.results import Results
from engine.scoring.metrics import compute_scores
from engine.scoring.predictions import Actuals, Predictions
from engine.scoring.scores import Scores
from engine.scoring.significance import LEVEL, cosine_estimate

FEWEST_SYMBOLS = 3
_QUANTILES = 5
_MOST_FEATURES = 50


def can_rank(results: Results) -> bool:
    """Whether several symbols have a number, or one of two classes, at the same times."""
    return results.plan.timed and len(results.plan.symbols) >= FEWEST_SYMBOLS and len(results.classes) in (0, 2)


def shows_ranking(results: Results) -> bool:
    """Whether the window and the report show how the symbols are ranked, which only makes sense for prices."""
    return can_rank(results) and question_of(results.study) == "price"


@dataclass(frozen=True)
class Mean:
    """A mean over time, with its 90% interval."""

    value: float
    low: float
    high: float


class CrossSections:
    """The test rows gathered by time. A row that several folds test counts once, as the last of them predicted it."""

    def __init__(self, scores: Scores) -> None:
        results, tested = scores.results, scores.results.tested
        entries = np.flatnonzero(np.repeat(scores.common, results.plan.test_rows))
        if (np.diff(tested.row[entries]) <= 0).any():
            entries = entries[::-1][np.unique(tested.row[entries][::-1], return_index=True)[1]]
        self._results, self._entries = results, entries[np.argsort(tested.time[entries], kind="stable")]
        self._times = tested.time[self._entries]
        self._outcomes = self._as_return(tested.actual)

    def of_model(self, name: str) -> "Ranking":
        model = self._results.model(name)
        values = model.predicted if model.probabilities is None else model.probabilities[:, 1]
        return self._ranking(self._as_return(values))

    def of_feature(self, values: Floats) -> "Ranking":
        """Takes a feature's value in every row of the table, and reads those that were tested."""
        return self._ranking(values[self._results.tested.row[self._entries]])

    def _as_return(self, values: Floats) -> Floats:
        """Levels of different symbols cannot be compared, but their changes can."""
        present = self._results.tested.reference_value[self._entries]
        if self._results.classes or not present.any():
            return values[self._entries]
        return values[self._entries] / np.where(present > 0, present, np.nan) - 1

    def _ranking(self, values: Floats) -> "Ranking":
        known = ~np.isnan(values + self._outcomes)
        times = self._times[known]
        starts = np.flatnonzero(np.diff(times, prepend=times[:1] - 1))
        actuals = Actuals(self._outcomes[known], np.zeros(0), offsets(np.diff(starts, append=len(times))), 0)
        return Ranking(times[starts], Predictions(actuals, values[known], None), self._results.info.horizon_ticks)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays have an entry for each time, and NaN where too few symbols differ to be ranked."""

    time: Ints
    _predictions: Predictions
    _horizon: int

    @cached_property
    def ic(self) -> Floats:
        """The information coefficient: Spearman's correlation, across symbols, of the values with the outcomes."""
        enough = self._predictions.actuals.rows >= FEWEST_SYMBOLS
        return np.where(enough, compute_scores(["rank_correlation"], self._predictions)["rank_correlation"], np.nan)

    def rolling_ic(self, window: int) -> Floats:
        """The mean of `ic` over the last `window` times, where at least half of them have one."""
        return np.asarray(pd.Series(self.ic).rolling(window, min_periods=-(-window // 2)).mean())

    @cached_property
    def by_quantile(self) -> Floats:
        """Times × quantiles, lowest values first: the mean outcome there, less that of all symbols.

        Symbols that tie across a cut share its places, so that a tree's few distinct values leave no quantile empty.
        """
        actuals = self._predictions.actuals
        sizes = actuals.rows[actuals.rows >= FEWEST_SYMBOLS]
        count = min(_QUANTILES, int(np.median(sizes))) if len(sizes) else _QUANTILES
        means = np.vstack([_quantile_means(part, count) for part in self._predictions.in_parts()])
        unranked = np.isnan(self.ic) | (actuals.rows < count)
        return np.where(unranked[:, None], np.nan, means)

    @property
    def top_minus_bottom(self) -> Floats:
        return self.by_quantile[:, -1] - self.by_quantile[:, 0]

    @property
    def cumulative_spread(self) -> Floats:
        """The running sum of top minus bottom. Horizons overlap, so each time counts for its share of one."""
        return np.nancumsum(self.top_minus_bottom) / max(self._horizon, 1)

    def mean(self, by_time: Floats) -> Mean:
        """The mean of one of these arrays. Its interval allows for correlation in time, as the verdict's does."""
        known = by_time[~np.isnan(by_time)]
        if len(known) < 2:
            return Mean(float(known[0]) if len(known) else np.nan, np.nan, np.nan)
        estimate = cosine_estimate(known, self._horizon)
        margin = estimate.quantile(1 - LEVEL) * estimate.error
        return Mean(estimate.mean, estimate.mean - margin, estimate.mean + margin)


def _quantile_means(predictions: Predictions, count: int) -> Floats:
    actuals = predictions.actuals
    start = actuals.bounds[actuals.cell]
    tie = start + predictions.ranks.astype(np.int64) - 1
    shared = np.bincount(tie, actuals.actual - actuals.spread(actuals.mean)) / np.bincount(tie).clip(1)
    excess = shared[np.sort(tie)]
    position = (np.arange(len(tie)) - start) * count / actuals.spread(np.maximum(actuals.rows - 1.0, 1))
    quantile = np.ceil(position).clip(1) - 1
    members = (quantile == each for each in range(count))
    means = [ratio(group_sums(excess * own, actuals.bounds), group_sums(own, actuals.bounds)) for own in members]
    return np.column_stack(means)


def feature_ics(scores: Scores, labelled: LabelledData) -> dict[str, Mean]:
    """Gives the own mean rank IC on the test rows of each of the first numeric features, strongest first."""
    sections, means = CrossSections(scores), {}
    for position, name in enumerate(labelled.feature_names[:_MOST_FEATURES]):
        ranking = sections.of_feature(labelled.features[:, position])
        if position not in labelled.categories and np.isfinite((mean := ranking.mean(ranking.ic)).value):
            means[name] = mean
    return dict(sorted(means.items(), key=lambda item: -abs(item[1].value)))


def rank_ics(scores: Scores, names: list[str]) -> list[float]:
    """Each model's mean rank IC, over any horizons. It is undefined for baselines, and where nothing can be ranked."""
    if scores.results.horizons and can_rank(scores.results):
        each = (scores.results.at_horizon(at) for at in range(len(scores.results.horizons)))
        return list(np.mean([rank_ics(Scores(run), names) for run in each], axis=0))
    sections = CrossSections(scores) if can_rank(scores.results) else None
    rankings = (sections.of_model(name) if sections and name in scores.ranked else None for name in names)
    return [ranking.mean(ranking.ic).value if ranking else np.nan for ranking in rankings]

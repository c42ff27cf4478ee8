"""From the probabilities of two classes to decisions: the threshold, its mistakes and their cost, lift and gains."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, ratio
from engine.features.questions import question_of
from engine.results.results import Results
from engine.scoring.curves import predicted_entries
from engine.scoring.scores import Scores, score
from engine.study.decision import DecisionSettings

DECILES = 10
_CANDIDATES = 200


def can_decide(results: Results) -> bool:
    """Whether the results are of cases with two classes. The second is the class of interest."""
    return len(results.classes) == 2 and question_of(results.study) == "cases"


@dataclass(frozen=True)
class Rule:
    """Flag a row as `positive` where that class's probability is above `threshold`."""

    positive: str
    threshold: float

    def decide(self, probabilities: Floats, classes: tuple[str, ...]) -> Floats:
        """Takes rows × two classes, and gives each row's decision as a position in `classes`, or NaN for a blank."""
        code = classes.index(self.positive)
        given = probabilities[:, code]
        return np.where(np.isnan(given), np.nan, np.where(given > self.threshold, code, 1 - code))


def rule_for(results: Results, model: str, settings: DecisionSettings) -> Rule | None:
    """Gives the rule for rows beyond validation, from its `results`. Gives None unless `can_decide`."""
    return ranked_cases(score(results), model).decided(settings).rule if can_decide(results) else None


def ranked_cases(scores: Scores, model: str) -> RankedCases:
    """Gives a model's test rows in the cells that its other scores rest on."""
    return RankedCases(scores.results, model, scores.counted_cells(model))


@dataclass(frozen=True, eq=False)
class Decisions:
    """What a rule did on the test rows."""

    rule: Rule
    settings: DecisionSettings
    counts: Ints
    """Actual classes in rows and decisions in columns, with the class of interest second."""

    @property
    def is_tuned(self) -> bool:
        return self.settings.threshold is None and self.settings.tune

    @property
    def precision(self) -> float:
        return float(ratio(self.counts[1, 1], self.counts[:, 1].sum()))

    @property
    def recall(self) -> float:
        return float(ratio(self.counts[1, 1], self.counts[1].sum()))

    @property
    def cost(self) -> float:
        return float(self.counts[0, 1] * self.settings.false_alarm_cost + self.counts[1, 0] * self.settings.miss_cost)

    @property
    def blanket_costs(self) -> tuple[float, float]:
        """The costs with no model: of flagging no row, and of flagging every row."""
        others, members = self.counts.sum(axis=1).tolist()
        return members * self.settings.miss_cost, others * self.settings.false_alarm_cost

    @property
    def gain(self) -> float:
        """What the rule saves over the cheaper of `blanket_costs`."""
        return min(self.blanket_costs) - self.cost


class RankedCases:
    """One model's test rows, sorted once by their probability, so that each threshold needs only a search.

    A row that several folds test counts once, with its first prediction.
    """

    def __init__(self, results: Results, model: str, cells: Bools) -> None:
        tested, probabilities = results.tested, results.model(model).probabilities
        assert probabilities is not None
        entries = predicted_entries(results, model, cells)
        entries = entries[np.unique(tested.row[entries], return_index=True)[1]]
        entries = entries[np.argsort(probabilities[entries, 1])]
        self.classes, self.rows, self._timed = results.classes, len(entries), results.plan.timed
        self._probability: Floats = probabilities[entries, 1]
        self._is_member: Bools = tested.actual[entries] == 1
        self._fold: Ints = results.fold_of_cell[tested.cell[entries]]
        self._by_class = self._probability[~self._is_member], self._probability[self._is_member]
        self.members = len(self._by_class[1])

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.members < self.rows

    def thresholds(self, count: int) -> Floats:
        """Gives about so many ascending thresholds for a curve: at even steps of rank, and of probability."""
        by_rank = self._probability[np.linspace(0, self.rows - 1, count // 2).astype(np.int64)]
        return np.union1d(by_rank, np.linspace(0, self._probability[-1], count // 2))

    def flagged(self, thresholds: Floats) -> Ints:
        """Gives 2 × thresholds: the false alarms, and the members of the class that are found."""
        return np.array([len(own) - np.searchsorted(own, thresholds, "right") for own in self._by_class])

    def gains(self, thresholds: Floats, settings: DecisionSettings) -> Floats:
        """Gives `Decisions.gain` at each threshold."""
        false_alarms, found = self.flagged(thresholds)
        missing_all, flagging_all = (
            settings.miss_cost * self.members,
            settings.false_alarm_cost * len(self._by_class[0]),
        )
        saved = found * settings.miss_cost - false_alarms * settings.false_alarm_cost
        return np.asarray(saved + min(flagging_all - missing_all, 0.0), dtype=np.float64)

    def decided(self, settings: DecisionSettings) -> Decisions:
        """Applies the settings. A tuned threshold is never counted on the rows that chose it."""
        if settings.threshold is None and settings.tune and self.rows:
            threshold, flagged = self._tuned(settings)
        else:
            threshold = settings.break_even if settings.threshold is None else settings.threshold
            flagged = self.flagged(np.array([threshold]))[:, 0]
        counts = np.column_stack([np.array([len(own) for own in self._by_class]) - flagged, flagged])
        return Decisions(Rule(self.classes[1], threshold), settings, counts)

    def _tuned(self, settings: DecisionSettings) -> tuple[float, Ints]:
        """Gives the cheapest threshold on all rows, and what is flagged when each fold takes that of the others.

        On dated cases the others are the earlier folds. A fold with none takes the break-even threshold.
        """
        candidates, flagged = self._flagged_by_fold
        weights = np.array([settings.false_alarm_cost, -settings.miss_cost])
        costs, total = np.einsum("fck,c->fk", flagged, weights), np.zeros(2, dtype=np.int64)
        nearest = np.argsort(np.abs(candidates - settings.break_even), kind="stable")

        def cheapest(folds: Bools) -> int:
            return int(nearest[costs[folds].sum(axis=0)[nearest].argmin()])

        folds = np.arange(len(flagged))
        for fold in folds:
            if (others := folds < fold if self._timed else folds != fold).any():
                total += flagged[fold, :, cheapest(others)]
            else:
                own = slice(np.searchsorted(self._probability, settings.break_even, "right"), None)
                total += np.bincount(self._is_member[own][self._fold[own] == self._fold.min()], minlength=2)
        return float(candidates[cheapest(folds >= 0)]), total

    @cached_property
    def _flagged_by_fold(self) -> tuple[Floats, Ints]:
        """Thresholds at even steps of log-odds, and folds × 2 × thresholds as in `flagged`."""
        candidates = np.r_[0, 1 / (1 + np.exp(-np.linspace(-10, 10, 2 * _CANDIDATES + 1))), 1]
        fold, folds = pd.factorize(self._fold, sort=True)
        exceeded, width = np.searchsorted(candidates, self._probability), len(candidates) + 1
        counts = np.bincount((fold * 2 + self._is_member) * width + exceeded, minlength=len(folds) * 2 * width)
        return candidates, counts.reshape(len(folds), 2, width)[..., :0:-1].cumsum(axis=2)[..., ::-1]

    @cached_property
    def steps(self) -> tuple[Floats, Floats]:
        """From no row flagged to all, one distinct probability at a time: the rows flagged, and the members found."""
        flagged = np.r_[0, np.flatnonzero(np.diff(self._probability[::-1])) + 1, self.rows]
        return flagged.astype(np.float64), np.r_[0.0, np.cumsum(self._is_member[::-1])][flagged]

    @cached_property
    def _roc(self) -> tuple[Floats, Floats]:
        flagged, found = self.steps
        return ratio(flagged - found, np.array(self.rows - self.members)), ratio(found, np.array(self.members))

    @cached_property
    def gini(self) -> float:
        """Twice the area under the ROC curve, less 1."""
        return float(2 * np.trapezoid(self._roc[1], self._roc[0]) - 1)

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov–Smirnov statistic: the widest gap between the two classes' distributions of probability."""
        return float(np.abs(self._roc[1] - self._roc[0]).max())

    @cached_property
    def average_precision(self) -> float:
        flagged, found = self.steps
        return float(np.diff(self._roc[1]) @ ratio(found[1:], flagged[1:]))

    @cached_property
    def deciles(self) -> pd.DataFrame:
        """A line for each tenth of the rows, likeliest first. Rows that tie across an edge are shared in proportion."""
        edges = np.linspace(0, self.rows, DECILES + 1).round()
        found, rows = np.interp(edges, *self.steps), np.diff(edges)
        expected = np.r_[0.0, np.cumsum(self._probability[::-1])][edges.astype(np.int64)]
        rate = ratio(np.diff(found), rows)
        return pd.DataFrame(
            {
                "decile": np.arange(1, DECILES + 1),
                "rows": rows.astype(np.int64),
                "predicted": ratio(np.diff(expected), rows),
                "actual": rate,
                "lift": ratio(rate * self.rows, np.array(self.members)),
                "found": ratio(found[1:], np.array(self.members)),
            }
        )

"""Signs of target leakage that prove nothing: a near copy of the label, or a value that only one outcome has."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from engine.audit.leakage import Leakage
from engine.audit.measures import auc, correlation, mean_ranks
from engine.audit.sample import AuditSample
from engine.core.arrays import Bools, Floats, Ints
from engine.core.evidence import bars, scatter
from engine.features.labelled import LabelledData

_LEAST_ROWS, _LEAST_IN_CLASS = 40, 10
_NEAR_NUMBER, _NEAR_CLASS, _NEAR_AUC = 0.95, 0.75, 0.99
"""A near copy's R² with a number, its Brier skill on classes, and its AUC on each pair of classes."""
_LEAST_RATIO, _LEAST_COVERAGE = 50, 0.1
"""A one-sided value is so many times as common in one class as in the rest, and marks this share of the class."""
_MOST_OF_A_CLASS = 0.5
_LEAST_GROUPS, _TOO_CLOSE = 20, 0.4
_LEAST_G = 30
"""The likelihood-ratio statistic of a one-sided value, before the correction for the number of features."""


class LabelAssociations:
    """Tests inputs against the label of the same row. In a series, `lag` is how many rows back a label is known."""

    def __init__(self, labelled: LabelledData, sample: AuditSample, lag: int) -> None:
        self._labelled, self._labels = labelled, labelled.labels[sample.rows]
        self._name = f"the label {labelled.target_column!r}" if labelled.present is None else "the label"
        self._least_g = _LEAST_G + 2 * np.log(max(len(labelled.feature_names), 1))
        earlier = np.full(len(sample), np.nan)
        if lag:
            earlier = sample.read(labelled.labels, sample.moved(np.array([-lag])))[:, 0]
        if labelled.is_level and labelled.present is not None:
            self._labels, earlier = self._labels - labelled.present[sample.rows], earlier * np.nan
        self._ranks = mean_ranks(self._labels)
        self._codes, self._classes, self._by_median = self._as_classes(self._labels)
        self._was = np.where(np.isnan(earlier), -1, self._as_classes(earlier)[0])
        # What the last known label leaves unexplained. A feature must do far better than that.
        self._left = 1 - self._r_squared(earlier, bool(labelled.classes))

    def near_copy(self, values: Floats, is_text: bool) -> Leakage | None:
        """Returns the evidence if the input alone gives nearly every label."""
        classes = len(self._labelled.classes)
        known = ~np.isnan(values)
        if known.sum() < max(_LEAST_ROWS, len(values) / 10):
            return None
        discrete = is_text or len(np.unique(values[known])) <= (2 * classes or 20)
        if classes and not discrete:
            score = _least_auc(values[known], self._codes[known])
            strong, left, words = score >= _NEAR_AUC, 4 * (1 - score), f"AUC {score:.3f}"
        else:
            score = self._r_squared(values, discrete)
            strong, left, words = score >= (_NEAR_CLASS if classes else _NEAR_NUMBER), 1 - score, f"R² {score:.0%}"
        if not strong or left > self._left / 3:
            return None
        evidence = scatter("Feature", "Label", values, self._labels)
        if classes and discrete:
            evidence = bars("", "Share of rows classed right", self._accuracies(values[known], self._codes[known]))
        return Leakage(f"is nearly a copy of {self._name} ({words})", evidence, proven=False)

    def group_mean(self, values: Floats) -> Leakage | None:
        """Returns the evidence if the input is its group's mean label, the row's own included: a target encoding.

        An honest estimate misses the mean of the rows that share it by their sampling error. This one does not.
        """
        known = ~np.isnan(values)
        distinct, groups, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
        shared, labels = sizes > 1, self._labels[known]
        if shared.sum() < _LEAST_GROUPS or len(self._labelled.classes) > 2:
            return None
        means = np.bincount(groups, labels) / sizes
        # Groups count alike, as in `misses`. One large and noisy group would otherwise make all others look too close.
        noise = (np.bincount(groups, np.square(labels - means[groups]))[shared] / (sizes[shared] - 1)).mean()
        misses = min((sizes * np.square(means - side))[shared].mean() for side in (distinct, 1 - distinct))
        if not misses < _TOO_CLOSE * noise:
            return None
        claim = f"behaves like a group's mean of {self._name} that includes each row's own (a target encoding)"
        return Leakage(claim, scatter("Feature", "Mean label of its rows", distinct[shared], means[shared]), False)

    def one_sided(self, values: Floats, names: tuple[str, ...] | None) -> Leakage | None:
        """Returns the evidence if a blank, a zero or a category, or its absence, marks rows of one class only.

        `names` are the input's categories, if it is text.
        """
        best, found = self._least_g, None
        # Among many categories and many classes, some pair goes together innocently, as a region and a species do.
        least = _MOST_OF_A_CLASS if len(self._classes) > 2 and len(names or ()) > 2 else _LEAST_COVERAGE
        for is_so, is_not, marked in _marks(values, names, blanks_only=self._by_median):
            for code in np.flatnonzero(np.bincount(self._codes) >= _LEAST_IN_CLASS):
                # A class that persists is judged on the rows at which it may begin.
                fresh = self._was != code
                counts = np.bincount(2 * (self._codes[fresh] == code) + marked[fresh], minlength=4).reshape(2, 2)
                for words, table in ((is_so, counts), (is_not, counts[:, ::-1])):
                    if (g := _one_sidedness(table, least)) > best:
                        best, found = g, (words, self._classes[code], table[:, 1] / table.sum(axis=1))
        if found is None:
            return None
        words, outcome, (outside, inside) = found
        claim = (
            f"{words} almost only where {self._name} is {outcome}: in {inside:.0%} of those rows, and "
            f"{outside:.1%} of the others"
        )
        evidence = bars("", "Share of rows", {f"Label {outcome}": inside, "Other rows": outside})
        return Leakage(claim, evidence, proven=False)

    def _as_classes(self, labels: Floats) -> tuple[Ints, tuple[str, ...], bool]:
        """A number has two classes: zero and not zero if it is often zero, and otherwise its halves."""
        if self._labelled.classes:
            return np.nan_to_num(labels).astype(np.int64), tuple(map(repr, self._labelled.classes)), False
        if (self._labels == 0).mean() >= 0.2:
            return (labels != 0).astype(np.int64), ("zero", "not zero"), False
        return (labels > np.median(self._labels)).astype(np.int64), ("low", "high"), True

    def _r_squared(self, values: Floats, discrete: bool) -> float:
        """Of the label, or of its ranks if that is higher. For classes, the Brier skill."""
        known = ~np.isnan(values)
        if known.sum() < _LEAST_ROWS:
            return 0.0
        values, labels, ranks = values[known], self._labels[known], self._ranks[known]
        if not discrete:
            return max(correlation(values, labels) ** 2, correlation(mean_ranks(values), ranks) ** 2)
        groups = np.unique(values, return_inverse=True)[1]
        if self._labelled.classes:
            return _explained(groups, [labels == code for code in np.unique(labels)])
        return max(_explained(groups, [labels]), _explained(groups, [ranks]))

    @staticmethod
    def _accuracies(values: Floats, codes: Ints) -> dict[str, float]:
        groups = np.unique(values, return_inverse=True)[1]
        width = codes.max() + 1
        counts = np.bincount(groups * width + codes, minlength=(groups.max() + 1) * width).reshape(-1, width)
        return {"This feature": counts.max(1).sum() / len(codes), "Commonest class": counts.sum(0).max() / len(codes)}


def _marks(values: Floats, names: tuple[str, ...] | None, blanks_only: bool) -> Iterator[tuple[str, str, Bools]]:
    """The ways in which a column may record that something happened, each with its words and its opposite's."""
    blank = np.isnan(values)
    if blank.any():
        yield "is blank", "is filled", blank
    if blanks_only or blank.all():
        return
    distinct, counts = np.unique(values[~blank], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    if len(distinct) == 2:
        # Named by the rarer value, which is the one that records an event.
        order = order[::-1]
    elif names is None and len(distinct) > 2:
        # The commonest value counts if it stands for "none": zero, or a placeholder among measurements.
        common = distinct[order[0]] <= 0 or counts[order[0]] > 10 * counts[order[1]]
        order = order[: int(common and counts[order[0]] >= 0.1 * len(values))]
    for value in distinct[order[: 1 if len(distinct) == 2 and not blank.any() else 8]]:
        text = repr(names[int(value)]) if names else f"{value:g}"
        yield f"is {text}", f"is not {text}", values == value


def _one_sidedness(counts: Ints, least_coverage: float) -> float:
    """Takes (other classes, the class) × (unmarked, marked), and gives the G statistic if the mark is one-sided."""
    (others, misses), (rest, hits) = counts.tolist()
    coverage = hits / max(hits + rest, 1)
    if hits < max(misses, _LEAST_IN_CLASS) or coverage < least_coverage:
        return 0.0
    if coverage * (others + misses) < _LEAST_RATIO * (misses + 0.5):
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(2 * xlogy(counts, counts / expected).sum())


def _explained(groups: Ints, outcomes: list[Floats] | list[Bools]) -> float:
    """The leave-one-out R² of the groups' means, so that a column of many rare values explains nothing."""
    sizes = np.bincount(groups)[groups]
    left = total = 0.0
    for outcome in outcomes:
        centred = outcome - outcome.mean()
        others = (np.bincount(groups, centred)[groups] - centred) / np.maximum(sizes - 1, 1)
        left, total = left + np.square(centred - others).sum(), total + np.square(centred).sum()
    return float(1 - left / total) if total else 0.0


def _least_auc(values: Floats, codes: Ints) -> float:
    """The lowest AUC between two classes that are neighbours on the input's scale."""
    common = np.flatnonzero(np.bincount(codes) >= _LEAST_IN_CLASS)
    members = sorted((values[codes == code] for code in common), key=np.median)
    areas = [
        auc(mean_ranks(np.r_[low, high]), np.arange(len(low) + len(high)) >= len(low))
        for low, high in pairwise(members)
    ]
    return float(min(areas, default=0.5))

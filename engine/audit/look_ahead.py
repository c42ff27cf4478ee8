"""Look-ahead and target leakage in features.

No formula can look forward, so such a leak always comes in through a column of the file.
"""

from collections.abc import Iterator

import numpy as np

from engine.audit.copies import is_copy, separation
from engine.audit.inputs import ColumnRead, ModelInput, model_inputs
from engine.audit.leakage import Leakage, leak_finding, question_finding
from engine.audit.partial_correlation import SeriesResiduals
from engine.audit.references import ReferenceSeries
from engine.core.evidence import scatter
from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.data.roles import sounds_later

_NOW, _PAIR = np.array([0]), np.array([-1, 0])
_ASK_FROM, _ASK_OF_PREDICTIONS = 0.6, 0.9
"""The strength of a partial correlation from which the audit asks about a feature, or a column of predictions."""
_ASK_OF_DRIVERS = 0.8
"""The partial R² from which it asks where a quantity owes little to its past, and so much to its honest causes."""
_PROOF_FOR_PREDICTIONS = 0.95
_MANY_CATEGORIES = 20
_ASK_FROM_AUC, _PROOF_AUC = 0.97, 0.9995


def look_ahead_findings(references: ReferenceSeries, progress: Progress) -> Iterator[Finding]:
    """Yields a leak for each feature that holds the label or a later value, and a question where a column may."""
    labelled, study, tests, named = references.labelled, references.study, _Tests(references), set[str]()
    questions: dict[str, tuple[ModelInput, Leakage]] = {}
    for item in model_inputs(labelled, study):
        progress.check()
        if (item.features and named.issuperset(item.features)) or not (found := tests.examine(item)):
            continue
        if found.proven:
            fresh = [name for name in item.features if name not in named] or [""]
            yield from (leak_finding(labelled, study, item, feature, found) for feature in fresh)
            named.update(item.features)
        elif not (questions.keys() | references.declared) & set(item.blamed(labelled)):
            questions[item.blamed(labelled)[0]] = item, found
    for item, found in questions.values():
        if item.model or not named.issuperset(item.features):
            yield question_finding(labelled, study, item, found)


class _Tests:
    def __init__(self, references: ReferenceSeries) -> None:
        self._references, self._study = references, references.study
        self._labelled, self._sample, self._table = references.labelled, references.sample, references.labelled.table
        self._labels = self._labelled.labels[self._sample.rows]

    def examine(self, item: ModelInput) -> Leakage | None:
        """Returns the first proof of leakage in the input, or else the first sign of it."""
        sign = None
        for found in filter(None, self._results(item)):
            if found.proven:
                return found
            sign = sign or found
        return sign

    def _results(self, item: ModelInput) -> Iterator[Leakage | None]:
        references, target = self._references, self._references.own_column
        if item.columns == (target,) and references.as_is:
            yield self._reads_the_label(item)
            return
        if references.declared.intersection(item.columns) and not item.model:
            return
        if item.columns == (target,):
            yield self._is_a_later_value(item) if sounds_later(target) else None
            return
        if not references.proxy:
            yield self._copies_the_label(item)
        if self._table.time is not None and isinstance(item.source, ColumnRead):
            yield references.aggregates.find(item.source)
        if self._table.is_series:
            yield None if item.model else self._is_a_later_value(item)
            yield from (self._correlates(item, series) for series in references.series)
            yield None if item.model else self._separates(item)
        if not references.proxy:
            yield self._is_associated(item)

    def _is_associated(self, item: ModelInput) -> Leakage | None:
        references, names = self._references, item.categories(self._labelled)
        values = item.values(self._labelled, references.wide_sample, _NOW)[:, 0]
        # Numbers that are forecast trend and repeat together: their test is the partial correlation.
        comparable = self._labelled.classes or not references.horizon
        if names and len(names) > _MANY_CATEGORIES and getattr(self._study.split, "group", None) is False:
            return None  # The same subjects will be predicted again, so knowing who they are is no leak.
        tests = references.associations
        found = (tests.near_copy(values, names is not None) if comparable else None) or tests.one_sided(values, names)
        found = found or (None if names else tests.group_mean(values))
        return None if found is None or self._is_periodic(item, references.target, 1) else found

    def _reads_the_label(self, item: ModelInput) -> Leakage | None:
        if not isinstance(item.source, ColumnRead):
            return None
        rows = self._sample.rows
        read = item.source.rows_read(self._table, rows)
        early = (read == rows) | ((read >= 0) & (self._labelled.label_end[read] > self._table.times[rows]))
        if not early.any():
            return None
        values = self._sample.read(self._labelled.labels, read)
        evidence = scatter("Label as the feature reads it", "Label", values, self._labels)
        wait = f"before it is known: the horizon is {self._study.target.horizon}, and the lag is shorter"
        claim = f"reads the label {wait}" if item.source.lags else "is the label itself"
        return Leakage(claim, evidence, declarable=False)

    def _copies_the_label(self, item: ModelInput) -> Leakage | None:
        values = item.values(self._labelled, self._sample, _NOW)[:, 0]
        if not is_copy(self._sample, values, self._labels, bool(self._labelled.classes)):
            return None
        if self._is_periodic(item, self._references.target, 1):
            return None
        claim = f"is a copy of the label: it matches it, up to a change of scale, in all {len(values):,} rows examined"
        return Leakage(claim, scatter("Feature", "Label", values, self._labels))

    def _is_a_later_value(self, item: ModelInput) -> Leakage | None:
        references, column = self._references, item.columns[0]
        if not isinstance(item.source, ColumnRead) or column in references.market.values():
            return None
        # Of two columns that are shifts of each other, only the names can tell which one is out of step.
        search = references.all_shifts if sounds_later(column) else references.market_shifts
        shift = search.find(item.values(self._labelled, references.pairs, _PAIR))
        if shift is None or shift.bars <= 0 or self._is_periodic(item, references.target, 1):
            return None
        claim = f"is {shift.words}: the two agree in {shift.agreement:.0%} of the rows compared"
        return Leakage(claim, shift.evidence, bars=shift.bars)

    def _correlates(self, item: ModelInput, source: SeriesResiduals) -> Leakage | None:
        seen = source.partial_correlation(item.values(self._labelled, self._sample, _PAIR))
        if seen is None or seen.strength < (_ASK_OF_PREDICTIONS if item.model else _ASK_FROM):
            return None
        if source.is_fresh_quantity and seen.r_squared < _ASK_OF_DRIVERS:
            return None
        if self._is_periodic(item, source, seen.r_squared):
            return None
        proven = seen.proven and (not item.model or seen.r_squared >= _PROOF_FOR_PREDICTIONS)
        return Leakage(seen.claim, seen.evidence, proven, seen.bars)

    def _separates(self, item: ModelInput) -> Leakage | None:
        if not (self._labelled.classes and self._labelled.present is None and self._references.horizon):
            return None
        values = item.values(self._labelled, self._sample, _NOW)[:, 0]
        earlier = self._sample.read(self._labelled.labels, self._sample.moved(_NOW - self._references.horizon))[:, 0]
        area = separation(values, self._labels, earlier)
        if area < _ASK_FROM_AUC or self._is_periodic(item, self._references.target, 1):
            return None
        claim = f"alone separates the coming classes (AUC {area:.2f}), though their past says nothing of them"
        return Leakage(
            claim, scatter("Feature", "Class", values, self._labels), area >= _PROOF_AUC, self._references.horizon
        )

    def _is_periodic(self, item: ModelInput, source: SeriesResiduals | None, r_squared: float) -> bool:
        if source is None:
            return False
        history = item.values_at(self._labelled, self._sample, self._sample.stretch)
        return len(history) > 1 and source.is_periodic(history, r_squared)

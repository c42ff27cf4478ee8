"""Look-ahead and target leakage in features.

No formula can look forward, so such a leak always comes in through a column of the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.audit.copies import PROOF_OF_SEPARATION, is_copy, separation
from engine.audit.inputs import ColumnRead, ModelInput, model_inputs
from engine.audit.partial_correlation import SeriesResiduals
from engine.audit.references import ReferenceSeries
from engine.core.evidence import scatter
from engine.core.findings import Evidence, Finding, Fix
from engine.core.progress import Progress
from engine.data.names import match_name
from engine.data.roles import sounds_later
from engine.features.build import publication_delays, removal
from engine.features.formula import bars_text
from engine.features.labelled import LabelledData
from engine.study.study import Study

_NOW, _PAIR = np.array([0]), np.array([-1, 0])
_WARN_FROM = 0.6
"""The part of a proof that is worth a warning."""
_PROOF_FOR_PREDICTIONS = 0.95


@dataclass(frozen=True)
class _LookAhead:
    claim: str
    """Follows the input's name in a sentence."""
    evidence: Evidence
    proven: bool = True
    bars: int = 0
    """The delay that would make it honest, if one is known."""
    declarable: bool = True


def look_ahead_findings(references: ReferenceSeries, study: Study, progress: Progress) -> Iterator[Finding]:
    """Yields a finding for each feature or column of predictions that holds the label or a later value."""
    labelled, tests, named = references.labelled, _Tests(references, study), set[str]()
    doubts: dict[str, Finding] = {}
    for item in model_inputs(labelled, study):
        progress.check()
        if item.features and named.issuperset(item.features):
            continue
        if found := tests.examine(item):
            for feature in [name for name in item.features if name not in named] or [""]:
                finding = _finding(labelled, study, item, feature, found)
                if found.proven:
                    named.add(feature)
                    yield finding
                else:
                    doubts.setdefault(feature, finding)
    yield from (finding for feature, finding in doubts.items() if feature not in named)


def declared_columns(labelled: LabelledData, study: Study) -> dict[str, str | None]:
    """Maps each name declared known in advance to its column in the table, or to None if there is none."""
    return {name: match_name(name, labelled.table.frame.columns) for name in study.audit.known_in_advance}


class _Tests:
    def __init__(self, references: ReferenceSeries, study: Study) -> None:
        self._references, self._study = references, study
        self._labelled, self._sample, self._table = references.labelled, references.sample, references.labelled.table
        self._declared = set(declared_columns(self._labelled, study).values())
        self._labels = self._labelled.labels[self._sample.rows]

    def examine(self, item: ModelInput) -> _LookAhead | None:
        target = self._labelled.target_column
        if item.columns == (target,):
            if self._references.as_is:
                return self._reads_the_label(item)
            return self._is_a_later_value(item) if sounds_later(target) and target not in self._declared else None
        if self._declared.intersection(item.columns) and not item.model:
            return None
        if not self._references.proxy and (copy := self._copies_the_label(item)):
            return copy
        if self._table.time is None:
            return None
        results = [found for source in self._references.series if (found := self._correlates(item, source))]
        if not item.model:
            results = [*filter(None, [self._is_a_later_value(item), *results, self._separates(item)])]
        return max(results, key=lambda found: found.proven, default=None)

    def _reads_the_label(self, item: ModelInput) -> _LookAhead | None:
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
        return _LookAhead(claim, evidence, declarable=False)

    def _copies_the_label(self, item: ModelInput) -> _LookAhead | None:
        values = item.values(self._labelled, self._sample, _NOW)[:, 0]
        if not is_copy(self._sample, values, self._labels, bool(self._labelled.classes)):
            return None
        if self._is_periodic(item, self._references.target, 1):
            return None
        claim = f"is a copy of the label: it matches it, up to a change of scale, in all {len(values):,} rows examined"
        return _LookAhead(claim, scatter("Feature", "Label", values, self._labels))

    def _is_a_later_value(self, item: ModelInput) -> _LookAhead | None:
        references, column = self._references, item.columns[0]
        if not isinstance(item.source, ColumnRead) or column in references.market.values():
            return None
        # Of two columns that are shifts of each other, only the names can tell which one is out of step.
        search = references.all_shifts if sounds_later(column) else references.market_shifts
        shift = search.find(item.values(self._labelled, references.pairs, _PAIR))
        if shift is None or shift.bars <= 0 or self._is_periodic(item, references.target, 1):
            return None
        claim = f"is {shift.words}: the two agree in {shift.agreement:.0%} of the rows compared"
        return _LookAhead(claim, shift.evidence, bars=shift.bars)

    def _correlates(self, item: ModelInput, source: SeriesResiduals) -> _LookAhead | None:
        seen = source.partial_correlation(item.values(self._labelled, self._sample, _PAIR))
        if seen is None or seen.strength < _WARN_FROM or (item.model and seen.r_squared < _PROOF_FOR_PREDICTIONS):
            return None
        if self._is_periodic(item, source, seen.r_squared):
            return None
        claim = f"foretells {seen.words}: it shares {seen.r_squared:.0%} of what the past leaves unexplained"
        return _LookAhead(claim, seen.evidence, seen.strength >= 1, seen.bars)

    def _separates(self, item: ModelInput) -> _LookAhead | None:
        if not (self._labelled.classes and self._labelled.present is None and self._references.horizon):
            return None
        values = item.values(self._labelled, self._sample, _NOW)[:, 0]
        earlier = self._sample.read(self._labelled.labels, self._sample.moved(_NOW - self._references.horizon))[:, 0]
        area = separation(values, self._labels, earlier)
        if area < PROOF_OF_SEPARATION or self._is_periodic(item, self._references.target, 1):
            return None
        claim = f"alone separates the coming classes (AUC {area:.2f}), though their past says nothing of them"
        return _LookAhead(claim, scatter("Feature", "Class", values, self._labels), bars=self._references.horizon)

    def _is_periodic(self, item: ModelInput, source: SeriesResiduals | None, r_squared: float) -> bool:
        history = item.values_at(self._labelled, self._sample, self._sample.stretch)
        return source is not None and len(history) > 1 and source.is_periodic(history, r_squared)


def _finding(labelled: LabelledData, study: Study, item: ModelInput, feature: str, found: _LookAhead) -> Finding:
    columns = [name for name in item.columns if name != labelled.target_column] or list(item.columns)
    listed = " and ".join(map(repr, columns))
    if item.model:
        position = [model.name for model in study.models].index(item.model)
        subject = f"Model {item.model!r} predicts with {listed}, which"
        fixes = [Fix(f"Remove {item.model}", {f"models.{position}": None})]
    else:
        plain = isinstance(item.source, int) or columns == [feature]
        subject = f"Feature {feature!r}" + ("" if plain else f" reads {listed}, which")
        fixes = [removal(*item.features)]
        delays = publication_delays(labelled.table, study)
        if found.bars and len(columns) == 1 and columns[0] not in delays:
            delay = bars_text(found.bars)
            fixes.append(Fix(f"Delay it by {delay}", {"preparation.delays": delays | {columns[0]: delay}}))
        if found.declarable:
            known = (*study.audit.known_in_advance, *columns)
            fixes.append(Fix("It is known in advance", {"audit.known_in_advance": known}))
    close = "" if found.proven else " That is not proof of a leak, but check when its values were really known."
    return Finding(
        "future_feature" if found.proven else "suspect_feature",
        "leak" if found.proven else "warning",
        f"{subject} {found.claim}.{close}",
        column=feature or columns[0],
        fixes=tuple(fixes),
        evidence=found.evidence,
    )

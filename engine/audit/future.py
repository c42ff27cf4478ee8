"""Features that carry the future.

No formula can look forward, so such a leak always comes in through a column of the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.audit.copies import PROOF_OF_SEPARATION, is_copy, separation
from engine.audit.partial_correlation import Surprises
from engine.audit.sources import LeakSources
from engine.audit.suspects import ColumnRead, Suspect, suspects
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
_SUSPICIOUS = 0.6
"""The part of a proof that is worth a warning."""
_PLAINLY_THE_LABEL = 0.95


@dataclass(frozen=True)
class _Case:
    claim: str
    """Follows the suspect's name in a sentence."""
    evidence: Evidence
    proven: bool = True
    bars: int = 0
    """The delay that would make it honest, if one is known."""
    excusable: bool = True


def future_findings(sources: LeakSources, study: Study, progress: Progress) -> Iterator[Finding]:
    labelled, examiner, named = sources.labelled, _Examiner(sources, study), set[str]()
    doubts: dict[str, Finding] = {}
    for suspect in suspects(labelled, study):
        progress.check()
        if suspect.features and named.issuperset(suspect.features):
            continue
        if case := examiner.examine(suspect):
            for feature in [name for name in suspect.features if name not in named] or [""]:
                finding = _finding(labelled, study, suspect, feature, case)
                if case.proven:
                    named.add(feature)
                    yield finding
                else:
                    doubts.setdefault(feature, finding)
    yield from (finding for feature, finding in doubts.items() if feature not in named)


def declared_columns(labelled: LabelledData, study: Study) -> dict[str, str | None]:
    """Each name declared known in advance, as the table spells it if it has it."""
    return {name: match_name(name, labelled.table.frame.columns) for name in study.audit.known_in_advance}


class _Examiner:
    def __init__(self, sources: LeakSources, study: Study) -> None:
        self._sources, self._study = sources, study
        self._labelled, self._sample, self._table = sources.labelled, sources.sample, sources.labelled.table
        self._declared = set(declared_columns(self._labelled, study).values())
        self._labels = self._labelled.labels[self._sample.rows]

    def examine(self, suspect: Suspect) -> _Case | None:
        target = self._labelled.target_column
        if suspect.columns == (target,):
            if self._sources.as_is:
                return self._reads_the_label(suspect)
            return self._is_a_later_value(suspect) if sounds_later(target) and target not in self._declared else None
        if self._declared.intersection(suspect.columns) and not suspect.model:
            return None
        if not self._sources.stand_in and (copy := self._copies_the_label(suspect)):
            return copy
        if self._table.time is None:
            return None
        cases = [case for source in self._sources.series if (case := self._foresees(suspect, source))]
        if not suspect.model:
            cases = [*filter(None, [self._is_a_later_value(suspect), *cases, self._separates(suspect)])]
        return max(cases, key=lambda case: case.proven, default=None)

    def _reads_the_label(self, suspect: Suspect) -> _Case | None:
        if not isinstance(suspect.source, ColumnRead):
            return None
        rows = self._sample.rows
        read = suspect.source.rows_read(self._table, rows)
        early = (read == rows) | ((read >= 0) & (self._labelled.label_end[read] > self._table.times[rows]))
        if not early.any():
            return None
        values = self._sample.read(self._labelled.labels, read)
        evidence = scatter("Label as the feature reads it", "Label", values, self._labels)
        wait = f"before it is known: the horizon is {self._study.target.horizon}, and the lag is shorter"
        claim = f"reads the label {wait}" if suspect.source.lags else "is the label itself"
        return _Case(claim, evidence, excusable=False)

    def _copies_the_label(self, suspect: Suspect) -> _Case | None:
        values = suspect.values(self._labelled, self._sample, _NOW)[:, 0]
        if not is_copy(self._sample, values, self._labels, bool(self._labelled.classes)):
            return None
        if self._is_cyclic(suspect, self._sources.target, 1):
            return None
        claim = f"is a copy of the label: it matches it, up to a change of scale, in all {len(values):,} rows examined"
        return _Case(claim, scatter("Feature", "Label", values, self._labels))

    def _is_a_later_value(self, suspect: Suspect) -> _Case | None:
        sources, column = self._sources, suspect.columns[0]
        if not isinstance(suspect.source, ColumnRead) or column in sources.market.values():
            return None
        # Of two columns that are shifts of each other, only the names can tell which one is out of step.
        search = sources.all_shifts if sounds_later(column) else sources.market_shifts
        shift = search.find(suspect.values(self._labelled, sources.pairs, _PAIR))
        if shift is None or shift.bars <= 0 or self._is_cyclic(suspect, sources.target, 1):
            return None
        claim = f"is {shift.words}: the two agree in {shift.agreement:.0%} of the rows compared"
        return _Case(claim, shift.evidence, bars=shift.bars)

    def _foresees(self, suspect: Suspect, source: Surprises) -> _Case | None:
        seen = source.foreseen_by(suspect.values(self._labelled, self._sample, _PAIR))
        if seen is None or seen.strength < _SUSPICIOUS or (suspect.model and seen.share < _PLAINLY_THE_LABEL):
            return None
        if self._is_cyclic(suspect, source, seen.share):
            return None
        claim = f"foretells {seen.words}: it shares {seen.share:.0%} of what the past leaves unexplained"
        return _Case(claim, seen.evidence, seen.strength >= 1, seen.bars)

    def _separates(self, suspect: Suspect) -> _Case | None:
        if not (self._labelled.classes and self._labelled.present is None and self._sources.horizon):
            return None
        values = suspect.values(self._labelled, self._sample, _NOW)[:, 0]
        earlier = self._sample.read(self._labelled.labels, self._sample.moved(_NOW - self._sources.horizon))[:, 0]
        area = separation(values, self._labels, earlier)
        if area < PROOF_OF_SEPARATION or self._is_cyclic(suspect, self._sources.target, 1):
            return None
        claim = (
            f"alone sorts the coming classes almost perfectly (AUC {area:.2f}), though their past says nothing of them"
        )
        return _Case(claim, scatter("Feature", "Class", values, self._labels), bars=self._sources.horizon)

    def _is_cyclic(self, suspect: Suspect, source: Surprises | None, share: float) -> bool:
        history = suspect.values_at(self._labelled, self._sample, self._sample.stretch)
        return source is not None and len(history) > 1 and source.echoes_the_past(history, share)


def _finding(labelled: LabelledData, study: Study, suspect: Suspect, feature: str, case: _Case) -> Finding:
    columns = [name for name in suspect.columns if name != labelled.target_column] or list(suspect.columns)
    listed = " and ".join(map(repr, columns))
    if suspect.model:
        position = [model.name for model in study.models].index(suspect.model)
        subject = f"Model {suspect.model!r} predicts with {listed}, which"
        fixes = [Fix(f"Remove {suspect.model}", {f"models.{position}": None})]
    else:
        plain = isinstance(suspect.source, int) or columns == [feature]
        subject = f"Feature {feature!r}" + ("" if plain else f" reads {listed}, which")
        fixes = [removal(*suspect.features)]
        delays = publication_delays(labelled.table, study)
        if case.bars and len(columns) == 1 and columns[0] not in delays:
            delay = bars_text(case.bars)
            fixes.append(Fix(f"Delay it by {delay}", {"preparation.delays": delays | {columns[0]: delay}}))
        if case.excusable:
            known = (*study.audit.known_in_advance, *columns)
            fixes.append(Fix("It is known in advance", {"audit.known_in_advance": known}))
    close = "" if case.proven else " That is not proof of a leak, but check when its values were really known."
    return Finding(
        "future_feature" if case.proven else "suspect_feature",
        "leak" if case.proven else "warning",
        f"{subject} {case.claim}.{close}",
        column=feature or columns[0],
        fixes=tuple(fixes),
        evidence=case.evidence,
    )

"""The leak audit, made on every run. It reads no sealed value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from engine.audit.intervals import interval_findings, overlap_chart, overlaps_by_fold
from engine.audit.label_reach import horizon_findings
from engine.audit.leakage import UNCONFIRMED
from engine.audit.look_ahead import look_ahead_findings
from engine.audit.optimism import overfit, undefined_skill
from engine.audit.predictions import prediction_findings
from engine.audit.references import ReferenceSeries
from engine.audit.repeats import repeat_findings
from engine.audit.reversed_column import reversed_columns
from engine.audit.sample import AuditSample
from engine.core.findings import Finding, Fix, counted
from engine.core.progress import Progress
from engine.data.base.names import match_name
from engine.data.roles import is_text
from engine.data.values.times import looks_like_time
from engine.features.labelled import settled
from engine.results.results import Results
from engine.scoring.scores import Scores, score
from engine.splits.prepared import PreparedStudy

_OUTSTANDING_SKILL = 0.25


def audited(prepared: PreparedStudy, results: Results, progress: Progress | None = None) -> Results:
    """Returns the results with the audit's findings added, and a chart for each leak that the plan reported."""
    known = list(results.findings)
    if results.leaky and (overlaps := overlaps_by_fold(prepared)).any():
        chart = overlap_chart(overlaps)
        known = [replace(finding, evidence=chart) if finding.severity == "leak" else finding for finding in known]
    return replace(results, findings=(*known, *audit(prepared, results, score(results), progress)))


def audit(prepared: PreparedStudy, results: Results, scores: Scores, progress: Progress | None = None) -> list[Finding]:
    """Returns the audit's findings on a complete run."""
    # The matrices are small, and on a busy machine threads that wait for each other take ten times as long.
    with threadpool_limits(1, "blas"):
        return _findings(prepared, results, scores, progress or Progress())


def _findings(prepared: PreparedStudy, results: Results, scores: Scores, progress: Progress) -> list[Finding]:
    labelled, study = prepared.labelled, prepared.study
    readable = settled(prepared.table, labelled.label_end, prepared.visible)
    references = ReferenceSeries(labelled, study, AuditSample.draw(prepared.table, readable, labelled.usable))
    findings = list(look_ahead_findings(references, progress))
    if not findings and (symbol := _outstanding_symbol(results, scores)) is not None:
        alone, name = references.on_rows(prepared.table.symbol_of_row == symbol), prepared.table.symbols[symbol]
        findings = [replace(found, symbol=name) for found in look_ahead_findings(alone, progress)]
    findings += horizon_findings(references)
    if not any(found.severity == "leak" for found in findings):
        asked = {found.column for found in findings}
        joint = prediction_findings(references, results, scores)
        findings += [found for found in joint if found.severity == "leak" or found.column not in asked]
    return [
        *reversed_columns(scores),
        *interval_findings(prepared),
        *findings,
        *repeat_findings(labelled, study, prepared.plan, readable),
        *overfit(study, scores),
        *undefined_skill(results, scores),
        *_ignored_dates(prepared, references.sample),
        *_declarations(prepared),
    ]


def audit_summary(findings: Sequence[Finding]) -> str:
    """Returns a sentence that counts the leaks or the warnings."""
    leaks, warnings = (sum(finding.severity == level for finding in findings) for level in ("leak", "warning"))
    if leaks:
        return f"{counted(leaks, 'leak')} found."
    if questions := sum(finding.code == UNCONFIRMED for finding in findings):
        return f"{counted(questions, 'question')} to answer. Until then, no win is confirmed."
    return "No leak found." + f" {counted(warnings, 'warning')} to look at." * bool(warnings)


def _outstanding_symbol(results: Results, scores: Scores) -> int | None:
    """A leak in a few symbols is lost in a sample of many, but it shows in their scores."""
    if not scores.is_panel or not scores.ranked or not results.complete:
        return None
    skills = np.nan_to_num(np.fmax.reduce([scores.by_symbol(name, "skill") for name in scores.ranked]))
    return int(skills.argmax()) if skills.max() > np.median(skills).clip(0) + _OUTSTANDING_SKILL else None


def _ignored_dates(prepared: PreparedStudy, sample: AuditSample) -> Iterator[Finding]:
    table = prepared.table
    for column in table.frame.columns if table.time is None else ():
        if is_text(table, column):
            cells = table.frame[column].iloc[sample.rows].dropna()
            if all(map(looks_like_time, cells.iloc[:: len(cells) // 50 + 1])) and cells.nunique() > 2:
                changes: dict[str, object] = {"data.time": column, "split": None, "holdout": None}
                repeats = len(table.symbols) == 1 and not cells.is_unique
                changes |= {"question": "cases"} if repeats or prepared.study.question else {"target.horizon": "1 bar"}
                yield Finding(
                    "time_ignored",
                    "warning",
                    f"{column!r} holds dates, but the table is treated as having no time, so models train on rows "
                    "later than their tests. If the rows follow each other in time, the scores may be too good.",
                    column=column,
                    fixes=(Fix(f"Use {column} as the time", changes),),
                )
                return


def _declarations(prepared: PreparedStudy) -> Iterator[Finding]:
    declared = {name: match_name(name, prepared.table.frame.columns) for name in prepared.study.audit.known_in_advance}
    for name, column in declared.items():
        others = tuple(other for other in declared if other != name)
        fixes = (Fix("Withdraw the declaration", {"audit.known_in_advance": others}),)
        if column is None:
            message = f"{name!r} is declared known in advance, but the table has no such column."
        else:
            message = f"{column!r} is declared known in advance, so the audit takes it on trust."
        yield Finding("known_in_advance", "info" if column else "warning", message, column=column or name, fixes=fixes)

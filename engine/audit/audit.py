"""The leak audit, made on every run. It reads no sealed value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from engine.arrays import Bools
from engine.audit.future import declared_columns, future_findings
from engine.audit.horizon import horizon_findings
from engine.audit.intervals import interval_findings, overlap_chart, overlaps_by_fold
from engine.audit.optimism import overfit, too_good, undefined_skill
from engine.audit.repeats import repeat_findings
from engine.audit.sample import Sample
from engine.audit.sources import Sources
from engine.data.values.times import looks_like_time
from engine.features.columns import is_text
from engine.features.problem import settled
from engine.findings import Finding, Fix, counted
from engine.results import Results
from engine.scoring.scores import Scores, score
from engine.setup import Setup
from engine.watch import Watch

_OUTSTANDING_SKILL = 0.25


def audited(setup: Setup, results: Results, watch: Watch | None = None) -> Results:
    """The results with the audit's findings added, and with evidence for the faults that the plan names itself."""
    known = list(results.findings)
    if results.leaky and (overlaps := overlaps_by_fold(setup)).any():
        chart = overlap_chart(overlaps)
        known = [replace(finding, evidence=chart) if finding.severity == "leak" else finding for finding in known]
    return replace(results, findings=(*known, *audit(setup, results, score(results), watch)))


def audit(setup: Setup, results: Results, scores: Scores, watch: Watch | None = None) -> list[Finding]:
    # The matrices are small, and on a busy machine threads that wait for each other take ten times as long.
    with threadpool_limits(1, "blas"):
        return _findings(setup, results, scores, watch or Watch())


def _findings(setup: Setup, results: Results, scores: Scores, watch: Watch) -> list[Finding]:
    problem, study = setup.problem, setup.study
    readable = settled(setup.table, problem.known_at, setup.visible)
    sources = _sources(setup, readable, problem.usable)
    findings = list(future_findings(sources, study, watch))
    if not findings and (symbol := _outstanding_symbol(results, scores)) is not None:
        alone = _sources(setup, readable, problem.usable & (setup.table.symbol_of_row == symbol))
        findings = [
            replace(found, symbol=setup.table.symbols[symbol]) for found in future_findings(alone, study, watch)
        ]
    return [
        *interval_findings(setup),
        *findings,
        *horizon_findings(problem, study, sources.sample, sources.label_shift),
        *repeat_findings(problem, study, setup.plan, readable),
        *too_good(results, scores, sources),
        *overfit(study, scores),
        *undefined_skill(results, scores),
        *_ignored_dates(setup, sources.sample),
        *_declarations(setup),
    ]


def audit_summary(findings: Sequence[Finding]) -> str:
    leaks, warnings = (sum(finding.severity == level for finding in findings) for level in ("leak", "warning"))
    if leaks:
        return f"{counted(leaks, 'leak')} found. No score of this run can be trusted until that is mended."
    return "No leak found." + f" {counted(warnings, 'warning')} to look at." * bool(warnings)


def _sources(setup: Setup, readable: Bools, wanted: Bools) -> Sources:
    return Sources(setup.problem, Sample.draw(setup.table, readable, wanted), setup.study.target.kind == "as_is")


def _outstanding_symbol(results: Results, scores: Scores) -> int | None:
    """A leak in a few symbols is lost in a sample of many, but it shows in their scores."""
    if not scores.is_panel or not scores.ranked or not results.complete:
        return None
    skills = np.nan_to_num(np.fmax.reduce([scores.by_symbol(name, "skill") for name in scores.ranked]))
    return int(skills.argmax()) if skills.max() > np.median(skills).clip(0) + _OUTSTANDING_SKILL else None


def _ignored_dates(setup: Setup, sample: Sample) -> Iterator[Finding]:
    table = setup.table
    for column in table.frame.columns if table.time is None else ():
        if is_text(table, column):
            cells = table.frame[column].iloc[sample.thinned(50).rows].dropna()
            if cells.nunique() > 2 and all(map(looks_like_time, cells)):
                changes = {"data.time": column, "target.horizon": "1 bar", "split": None, "holdout": None}
                yield Finding(
                    "time_ignored",
                    "warning",
                    f"{column!r} holds dates, but the table is treated as having no time, so models train on rows "
                    "later than their tests. If the rows follow each other in time, the scores may be too good.",
                    column=column,
                    fixes=(Fix(f"Use {column} as the time", changes),),
                )
                return


def _declarations(setup: Setup) -> Iterator[Finding]:
    declared = declared_columns(setup.problem, setup.study)
    for name, column in declared.items():
        others = tuple(other for other in declared if other != name)
        fixes = (Fix("Withdraw the declaration", {"audit.known_in_advance": others}),)
        if column is None:
            message = f"{name!r} is declared known in advance, but the table has no such column."
        else:
            message = f"{column!r} is declared known in advance, so the audit did not examine it for future values."
        yield Finding("known_in_advance", "info" if column else "warning", message, column=column or name, fixes=fixes)

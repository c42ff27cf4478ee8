"""The findings of the run, with only the first few of each kind."""

from collections import Counter
from collections.abc import Iterator

from engine.core.findings import Finding
from engine.export.subject import Subject
from engine.results.notes import in_brief
from engine.study.titles import without_keys
from gui.charts.evidence import evidence_figure
from gui.report.layout.blocks import Block, Cell, Paragraph, TableBlock
from gui.report.sections.parts import SEVERITIES, figures

_MOST_OF_A_KIND = 4
_MOST_CHARTS = 3
_MEANINGS = {
    "leak": "A leak is proof that a test saw what would not have been known, and voids every verdict.",
    "warning": "A warning is a reason for care.",
}
_ABOUT_ROWS = {"rows_lost", "undefined_values", "missing_outcomes", "flat_moves", "symbol_too_short", "fold_skipped"}


def blocks(subject: Subject) -> Iterator[Block]:
    of_data = [] if "data" in subject.study.report.omit else about_data(subject)
    told = [each for each in (*of_data, *subject.holdout_status.findings) if each.severity == "info"]
    brief = in_brief(subject.findings, subject.study, subject.plan, subject.results.series_names)
    found = [each for each in brief if each not in told]
    if not found:
        return
    meanings = [text for severity, text in _MEANINGS.items() if any(each.severity == severity for each in found)]
    yield Paragraph(" ".join(meanings), introduces=True)
    yield findings_table(found)
    evidenced = [(each, each.evidence) for each in subject.findings if each.evidence and each.severity == "leak"]
    # Page one has the first.
    for finding, evidence in evidenced[1:_MOST_CHARTS]:
        yield from figures(evidence_figure(evidence, "Evidence of a leak"), caption=finding.message)


def about_data(subject: Subject) -> list[Finding]:
    """Returns the findings on what was guessed, merged or dropped."""
    codes = _ABOUT_ROWS | {finding.code for finding in (subject.table.findings if subject.table else ())}
    return [finding for finding in subject.findings if finding.code in codes]


def findings_table(findings: list[Finding]) -> TableBlock:
    totals, seen = Counter((each.severity, each.code) for each in findings), Counter[tuple[str, str]]()
    rows: list[list[str | Cell]] = []
    for finding in findings:
        kind = finding.severity, finding.code
        seen[kind] += 1
        text = without_keys(finding.message)
        if seen[kind] > _MOST_OF_A_KIND:
            text = f"And {totals[kind] - _MOST_OF_A_KIND:,} more of this kind, which findings.csv lists."
        if seen[kind] <= _MOST_OF_A_KIND + 1:
            rows.append([SEVERITIES[finding.severity], text])
    return TableBlock(["Kind", "Finding"], rows, words=(0, 1))

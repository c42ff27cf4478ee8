"""What a command prints of a run, and the files that it leaves."""

import argparse
import math
import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import partial

from engine.export.files import write_results
from engine.export.tables import all_findings
from engine.findings import Finding, counted
from engine.pipeline import Outcome
from engine.results import Results
from engine.scoring.tables import leaderboard
from engine.setup import Setup
from engine.splits.describe import describe_plan
from engine.watch import Watch

_FINDINGS_SHOWN = 8


def present(
    arguments: argparse.Namespace, setup: Setup, outcome: Outcome, holdout: Results | None, watch: Watch
) -> None:
    """Writes the files to `--out`, with the report if `--pdf` asks, then prints the leaderboard and the verdict."""
    report = partial(arguments.write_pdf, setup, outcome, holdout, watch) if arguments.pdf else None
    names = write_results(outcome, arguments.out, holdout, watch, report)
    watch.report(1, "")
    results = outcome.results
    paragraphs = [
        wrapped(describe_plan(results.study, results.plan)),
        "\n".join(_leaderboard_lines(outcome)),
        wrapped(outcome.scores.left_out),
        wrapped(f"Verdict: {verdict.headline} {verdict.variants_note}") if (verdict := outcome.verdict) else "",
        "\n".join(_finding_lines(all_findings(results, holdout))),
        wrapped(f"Wrote {', '.join(names)} to {arguments.out}"),
    ]
    print("\n\n".join(filter(None, paragraphs)))


def wrapped(text: str, indent: str = "") -> str:
    """Wrapped on a terminal only: in a pipe, a sentence stays on one line."""
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else len(text) + 1
    return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _leaderboard_lines(outcome: Outcome) -> Iterator[str]:
    metric = outcome.scores.metric_or_skill(outcome.results.study.metric)
    lines = [["Model", "Skill", f"{outcome.scores.title(metric)}: fold mean", "SD", "p", "Verdict"]]
    for row in leaderboard(outcome, metric).itertuples():
        style = "+.2%" if metric == "skill" else ".4g"
        figures = ((row.skill, "+.2%"), (row.mean, style), (row.sd, style.lstrip("+")), (row.p_value, ".3f"))
        shown = [format(value, style) if math.isfinite(value) else "-" for value, style in figures]
        shown[-1] = "<0.001" if row.p_value < 0.001 else shown[-1]
        call = "(failed)" if row.model in outcome.scores.apart else row.verdict
        lines.append([row.model, *shown, "(baseline)" if row.is_baseline else call])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for model, *figures_shown, verdict in lines:
        yield "  ".join([model.ljust(widths[0]), *map(str.rjust, figures_shown, widths[1:]), verdict])


def _finding_lines(findings: list[Finding]) -> Iterator[str]:
    main = [finding for finding in findings if finding.severity != "info"][:_FINDINGS_SHOWN]
    for finding in main:
        yield wrapped(f"{finding.severity.capitalize()} ({finding.code}): {finding.message}", "  ")
    if rest := len(findings) - len(main):
        yield f"findings.csv has {counted(rest, 'more finding' if main else 'note')}."

"""What a command prints of a run, and the files that it leaves."""

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import partial

from engine.core.findings import Finding, counted
from engine.core.progress import Progress
from engine.export.files import write_results
from engine.export.tables import all_findings
from engine.results.question import asked, rows_left_out
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.leaderboard import leaderboard_text
from engine.scoring.verdict_words import TITLES
from engine.splits.describe import describe_plan
from engine.splits.prepared import PreparedStudy
from engine.workflow.diagnostics import Diagnostics
from engine.workflow.trading import trading_text

_FINDINGS_SHOWN = 8


def present(
    arguments: argparse.Namespace,
    prepared: PreparedStudy,
    evaluation: Evaluation,
    holdout: Results | None,
    progress: Progress,
) -> None:
    """Writes the files to `--out`, with the report if `--pdf` asks, then prints the leaderboard and the verdict."""
    report = partial(arguments.write_pdf, prepared, evaluation, holdout, progress) if arguments.pdf else None
    diagnostics = Diagnostics(evaluation, prepared.table, holdout.info.pick if holdout else "")
    names = write_results(evaluation, arguments.out, holdout, progress, report, diagnostics=diagnostics)
    progress.report(1, "")
    results = evaluation.results
    paragraphs = [
        wrapped(f"{asked(results)} {rows_left_out(results)}".strip()),
        wrapped(describe_plan(results.study, results.plan)),
        "\n".join(_leaderboard_lines(evaluation)),
        wrapped(evaluation.scores.left_out),
        wrapped(f"Verdict: {verdict.headline} {verdict.size} {verdict.variants_note}")
        if (verdict := evaluation.verdict)
        else "",
        "\n".join(map(wrapped, diagnostics.sentences())),
        wrapped(trading_text(results, holdout)),
        "\n".join(_finding_lines(all_findings(results, holdout))),
        wrapped(f"Wrote {', '.join(names)} to {arguments.out}"),
    ]
    print("\n\n".join(filter(None, paragraphs)))


def wrapped(text: str, indent: str = "") -> str:
    """Wrapped on a terminal only: in a pipe, a sentence stays on one line."""
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else len(text) + 1
    return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _leaderboard_lines(evaluation: Evaluation) -> Iterator[str]:
    text = leaderboard_text(evaluation, evaluation.scores.metric_or_skill(evaluation.results.study.metric))
    # The terminal names a verdict as leaderboard.csv does, for scripts to read.
    text["Verdict"] = text["Verdict"].replace({title: code for code, title in TITLES.items()})
    lines = [list(text.columns), *text.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join([*map(str.ljust, line[:2], widths), *map(str.rjust, line[2:], widths[2:])])


def _finding_lines(findings: list[Finding]) -> Iterator[str]:
    main = [finding for finding in findings if finding.severity != "info"][:_FINDINGS_SHOWN]
    for finding in main:
        yield wrapped(f"{finding.severity.capitalize()} ({finding.code}): {finding.message}", "  ")
    if rest := len(findings) - len(main):
        yield f"findings.csv has {counted(rest, 'more finding' if main else 'note')}."

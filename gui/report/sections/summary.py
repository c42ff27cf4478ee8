"""Page one, which stands alone: the question, the answer and its size, what to do next, and one chart."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from engine.core.findings import counted
from engine.export.subject import Subject
from engine.results.question import asked, rows_left_out
from engine.scoring.leaderboard import leaderboard_notes, leaderboard_text
from engine.scoring.verdict_words import TITLES
from engine.splits.describe import describe_method
from engine.splits.plan import Role
from engine.study.titles import without_keys
from engine.workflow.advice import next_step
from gui.charts.figures.wording import lesser_baselines
from gui.core.theme import LIGHT
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Callout, Cell, Facts, Heading, Paragraph, TableBlock
from gui.report.sections import charts, diagnostics, trading
from gui.report.sections.parts import VERDICT_COLOURS, name_cell, shortened

_MOST_NAMED = 3
_LONGEST_FINDING = 320
_SHORT_NOTES = 300
_KNOWN_AHEAD = "The scores hold only if these values are known just as accurately in real use."
_P_VALUE = "p is the chance of so large a gain by luck alone."


def blocks(subject: Subject) -> Iterator[Block]:
    study, verdict = subject.study, subject.evaluation.verdict
    started = datetime.fromisoformat(subject.results.info.started)
    yield Paragraph(subject.title, styles.TITLE if len(subject.title) < 60 else styles.SECTION)
    yield Paragraph(f"{Path(study.data.path).name} · run on {started:%Y-%m-%d at %H:%M} · Foldwise", styles.MUTED)
    yield Paragraph(asked(subject.results), styles.QUESTION)
    if verdict:
        label = f"Verdict: {TITLES[verdict.verdict].lower()}"
        answer, rest = verdict.answer_and_rest
        yield Callout(label, answer, VERDICT_COLOURS[verdict.verdict], styles.LEAD)
        if detail := f"{shortened(rest, 2 * _LONGEST_FINDING)} {verdict.size * (not subject.results.leaky)}".strip():
            yield Paragraph(detail)
    else:
        yield Callout("No verdict", "The run was stopped, so these scores are partial.", LIGHT.warning, styles.LEAD)
    yield from trading.against_holding(subject)
    yield from diagnostics.decision_in_brief(subject)
    if advice := next_step(subject.evaluation, subject.holdout is not None):
        yield Callout("What to do next", advice.sentence, LIGHT.accent)
    yield from _leaks(subject)
    yield from _holdout(subject)
    yield _facts(subject)
    yield from charts.telling_chart(subject)
    # The leaderboard comes last, so that a long one takes nothing else with it to page two.
    yield _leaderboard(subject)
    yield Paragraph(f"{_P_VALUE} {leaderboard_notes(subject.evaluation, subject.metric)}", styles.SMALL)
    if len(notes := study.report.notes.strip()) > _SHORT_NOTES:
        yield from (Heading("Notes"), Paragraph(notes))


def _facts(subject: Subject) -> Facts:
    verdict, notes = subject.evaluation.verdict, subject.study.report.notes.strip()
    trusted = [finding.message for finding in subject.findings if finding.code == "known_in_advance"]
    is_clear = not (subject.results.leaky or subject.results.unconfirmed)
    held, ahead = subject.holdout_status, ", ".join(subject.study.preparation.known_ahead)
    tested = f"{describe_method(subject.study, subject.plan)}. {rows_left_out(subject.results)}"
    return Facts(
        [
            ("Tested by", tested.strip()),
            ("Final test", "" if _holdout(subject) else f"{held.title}. {_holdout_text(subject)}"),
            ("Known ahead", f"{ahead}. {_KNOWN_AHEAD}" * bool(ahead)),
            ("Variants tried", verdict.variants_note if verdict and verdict.variants > len(verdict.models) else ""),
            ("Leaks", "The audit found none." if verdict and is_clear else ""),
            ("Taken on trust", _first_few(trusted)),
            ("Warnings", _warnings(subject)),
            ("Notes", notes if len(notes) <= _SHORT_NOTES else ""),
        ]
    )


def _leaks(subject: Subject) -> Iterator[Block]:
    headline = subject.evaluation.verdict.headline if subject.evaluation.verdict else ""
    leaks = [each.message for each in subject.findings if each.severity == "leak" and each.message not in headline]
    if leaks:
        yield Callout(counted(len(leaks), "more leak" if headline else "leak"), _first_few(leaks), LIGHT.bad)


def _holdout(subject: Subject) -> list[Block]:
    """A box for a holdout that is opened or in doubt. Any other gets only a line among the facts."""
    held = subject.holdout_status
    in_doubt = held.state == "damaged" or any(finding.severity != "info" for finding in held.findings)
    colour = LIGHT.warning if in_doubt else LIGHT.roles[Role.HOLDOUT]
    return [Callout(held.title, _holdout_text(subject), colour)] if in_doubt or subject.opened else []


def _holdout_text(subject: Subject) -> str:
    held = subject.holdout_status
    lines = [held.detail, *(each.message for each in held.findings if each.message not in held.detail)]
    return " ".join([subject.opened.headline, *lines] if subject.opened else lines)


def _leaderboard(subject: Subject) -> TableBlock:
    text, verdict, rows = leaderboard_text(subject.evaluation, subject.metric), subject.evaluation.verdict, []
    if subject.metric == "skill":
        text = text.drop(columns=text.filter(like="fold mean").columns)
    for name, call, *shown in text[~text.index.isin(lesser_baselines(subject.scores))].itertuples(index=False):
        is_baseline = name in subject.scores.baselines
        colour = VERDICT_COLOURS[verdict.models[name].verdict] if verdict and not is_baseline else LIGHT.muted
        figures_shown = (Cell(each, LIGHT.muted if is_baseline else LIGHT.text) for each in shown)
        rows.append([name_cell(name, is_baseline), Cell(call, colour, bold=not is_baseline), *figures_shown])
    return TableBlock(list(text.columns), rows, words=(0, 1))


def _warnings(subject: Subject) -> str:
    told = {finding.message for finding in subject.holdout_status.findings}
    return _first_few(
        [each.message for each in subject.findings if each.severity == "warning" and each.message not in told]
    )


def _first_few(messages: list[str]) -> str:
    rest = [f"And {len(messages) - _MOST_NAMED:,} more, among the findings."] if len(messages) > _MOST_NAMED else []
    return "\n".join(
        [*(shortened(without_keys(message), _LONGEST_FINDING) for message in messages[:_MOST_NAMED]), *rest]
    )

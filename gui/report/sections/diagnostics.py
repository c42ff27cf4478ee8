"""Decisions and lift, and the segments, drift and coefficients of a model."""

from collections.abc import Iterator

from engine.core.number_text import format_number, share_text
from engine.explain.drift import drift_sentence, overall_shifts
from engine.export.subject import Subject
from engine.scoring import decision_words as words
from engine.scoring.decisions import Decisions
from engine.scoring.segments import breakdown_sentence, weakest
from gui.charts.figures.decisions import decision_figures, lift_figures
from gui.charts.figures.diagnostics import PSI_NOTE, coefficients_figure, drift_figure, named_segments, segments_figure
from gui.report.layout.blocks import Block, Facts, Paragraph, TableBlock
from gui.report.sections.parts import figures

_MOST_ROWS = 12


def decision_in_brief(subject: Subject) -> Iterator[Block]:
    """Yields, for page one, whom the model would have flagged and what that would have saved."""
    model, results = subject.diagnostics.model or "", subject.results
    if not (results.leaky or "decisions" in subject.study.report.omit) and model in subject.diagnostics.ranked:
        yield Paragraph(_outcome(model, subject.diagnostics.ranked[model].decided(subject.study.decision)))


def _outcome(model: str, decisions: Decisions) -> str:
    return f"{words.outcome_sentence(model, decisions)} {words.gain_sentence(decisions)}"


def decision_blocks(subject: Subject) -> Iterator[Block]:
    scores, model, settings = subject.scores.shown, subject.diagnostics.model or "", subject.study.decision
    if not (ranked := subject.diagnostics.ranked.get(model)):
        return
    decisions = ranked.decided(settings)
    yield Facts(
        [
            ("Class of interest", decisions.rule.positive),
            (
                "Costs",
                f"{format_number(settings.miss_cost)} a miss, {format_number(settings.false_alarm_cost)} a false alarm",
            ),
            ("Threshold", f"{share_text(decisions.rule.threshold)}. {words.origin_sentence(decisions)}"),
        ]
    )
    yield Paragraph(_outcome(model, decisions), introduces=True)
    confusion, gain, precision = decision_figures(scores, model, ranked, decisions)
    yield from figures(confusion)
    yield from figures(gain, precision)
    yield from figures(*lift_figures(scores, model, ranked), caption=words.ranking_sentence(model, ranked))
    rows = [
        [str(decile), f"{rows:,}", share_text(predicted), share_text(actual), f"{lift:.2f}", share_text(found)]
        for decile, rows, predicted, actual, lift, found in ranked.deciles.itertuples(index=False)
        if rows
    ]
    yield TableBlock(["Decile", "Rows", "Predicted", "Actual", "Lift", "Found so far"], rows)


def stability_blocks(subject: Subject) -> Iterator[Block]:
    scores, found, model = subject.scores.shown, subject.diagnostics, subject.diagnostics.model or ""
    if found.segments is not None:
        lines = named_segments(subject.results, found.segments)
        yield Paragraph(breakdown_sentence(model, lines), introduces=True)
        yield from figures(segments_figure(scores, model, weakest(lines, _MOST_ROWS)))
    if found.shifts:
        yield Paragraph(drift_sentence(overall_shifts(subject.results, found.shifts)), introduces=True)
        yield from figures(drift_figure(scores, model, found.shifts, _MOST_ROWS), caption=PSI_NOTE)
    for name, own in found.coefficients.items():
        figure = coefficients_figure(scores, name, own, most=_MOST_ROWS)
        yield from figures(figure, caption="The largest coefficients. Trust one that keeps its sign in every fit.")

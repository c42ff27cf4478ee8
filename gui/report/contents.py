"""The report's sections in order, and putting them on pages. None of this needs the UI thread."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.core.progress import Progress
from engine.export.subject import Subject
from engine.study.report import Section
from gui.report.layout.blocks import Block, Heading, PageBreak
from gui.report.layout.pages import Report, lay_out
from gui.report.sections import (
    charts,
    data,
    diagnostics,
    findings,
    folds,
    forecasts,
    holdout,
    method,
    reproduce,
    summary,
    timeline,
    trading,
)

SECTIONS: dict[Section, tuple[str, Callable[[Subject], Iterator[Block]]]] = {
    "data": ("The data", data.blocks),
    "method": ("The method", method.blocks),
    "timeline": ("The timeline", timeline.blocks),
    "forecasts": ("Forecasts and horizons", forecasts.blocks),
    "folds": ("Scores in detail", folds.blocks),
    "charts": ("Charts", charts.blocks),
    "decisions": ("Decisions", diagnostics.decision_blocks),
    "stability": ("Segments and stability", diagnostics.stability_blocks),
    "trading": ("Trading", trading.blocks),
    "holdout": ("The holdout", holdout.blocks),
    "findings": ("Findings", findings.blocks),
    "reproduce": ("Appendix: reproducing this", reproduce.blocks),
}


def compose(subject: Subject, progress: Progress) -> Report:
    """Gives page one, then each section that has something to say and is not left out."""
    settings = subject.study.report
    blocks, present = [*summary.blocks(subject), PageBreak()], []
    for position, (name, (title, make)) in enumerate(SECTIONS.items()):
        progress.report(position / len(SECTIONS), "Preparing the report")
        if name not in settings.omit and (own := list(make(subject))):
            present.append(name)
            blocks += [Heading(title if name == "reproduce" else f"{len(present)}. {title}", is_section=True), *own]
    alert = "Leaky run: these scores cannot be trusted" if subject.results.leaky else ""
    alert = alert or "Unfinished run" * (not subject.results.complete)
    return replace(lay_out(blocks, subject.title, alert, settings.paper, progress), sections=tuple(present))

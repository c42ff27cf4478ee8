"""The report's sections in order, and putting them on pages. None of this needs the UI thread."""

from collections.abc import Callable, Iterator

from engine.core.progress import Progress
from engine.study.report import Section
from gui.report.blocks import Block, Heading, PageBreak
from gui.report.pages import Report, lay_out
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
from gui.report.subject import Subject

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
    settings = subject.study.report
    blocks, number = [*summary.blocks(subject), PageBreak()], 0
    for position, (name, (title, make)) in enumerate(SECTIONS.items()):
        progress.report(position / len(SECTIONS), "Preparing the report")
        if name not in settings.omit and (own := list(make(subject))):
            number += 1
            blocks += [Heading(title if name == "reproduce" else f"{number}. {title}", is_section=True), *own]
    alert = "Leaky run: these scores cannot be trusted" if subject.results.leaky else ""
    return lay_out(
        blocks, subject.title, alert or "Unfinished run" * (not subject.results.complete), settings.paper, progress
    )

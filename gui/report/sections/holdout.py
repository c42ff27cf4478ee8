"""The opened holdout, against what validation led one to expect."""

from collections.abc import Iterator

from engine.scoring.holdout import HINDSIGHT
from gui.charts.figures.wording import score_format
from gui.report import styles
from gui.report.blocks import Block, Heading, Paragraph, Table
from gui.report.sections.parts import name_cell
from gui.report.subject import Subject
from gui.widgets.numbers import format_number


def blocks(subject: Subject) -> Iterator[Block]:
    if not (summary := subject.opened):
        return
    as_skill = score_format("skill")
    yield Paragraph(f"{summary.headline} {summary.expectation}")
    yield Paragraph(subject.standing.detail)
    yield Heading("Each model, refitted on everything before the holdout")
    yield Paragraph(HINDSIGHT, styles.SMALL, introduces=True)
    rows = [
        [
            name_cell(line.model, line.role != "pick"),
            line.role,
            as_skill(line.validation),
            as_skill(line.holdout),
            format_number(line.score),
        ]
        for line in summary.table.itertuples()
    ]
    yield Table(["Model", "Role", "Skill in validation", "Skill on the holdout", summary.metric], rows, words=(0, 1))

"""The opened holdout, against what validation led one to expect."""

from collections.abc import Iterator
from functools import partial

from engine.core.number_text import format_number
from engine.export.subject import Subject
from engine.scoring.holdout import HINDSIGHT, HoldoutSummary
from engine.scoring.metrics import score_format
from engine.scoring.track_record import track_record
from gui.charts.base import Chart
from gui.charts.holdout import AgeingChart, ExpectationChart
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Figures, Heading, Paragraph, TableBlock
from gui.report.sections.parts import name_cell
from gui.report.sections.trading import holdout_blocks


def blocks(subject: Subject) -> Iterator[Block]:
    if not (summary := subject.opened):
        return
    as_skill = score_format("skill")
    yield Paragraph(f"{summary.headline} {summary.expectation}")
    yield Paragraph(subject.holdout_status.detail)
    if subject.holdout and (record := track_record(subject.evaluation, subject.holdout)):
        yield Paragraph(f"Track record: {record.headline} {record.detail}")
    yield Figures([partial(_chart, ExpectationChart, summary)], 175)
    yield Heading("Each model, refitted on everything before the holdout")
    yield Paragraph(HINDSIGHT, styles.SMALL, introduces=True)
    rows = [
        [
            name_cell(line.model, line.role != "pick"),
            line.role.capitalize(),
            as_skill(line.validation),
            as_skill(line.holdout),
            format_number(line.score),
        ]
        for line in summary.table.itertuples()
    ]
    yield TableBlock(
        ["Model", "Role", "Skill in validation", "Skill on the holdout", summary.metric], rows, words=(0, 1)
    )
    yield Figures([partial(_chart, AgeingChart, summary)])
    yield from holdout_blocks(subject)


def _chart(kind: type[ExpectationChart | AgeingChart], summary: HoldoutSummary) -> Chart:
    chart = kind(light=True)
    chart.show_summary(summary)
    return chart

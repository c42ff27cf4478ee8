"""Which rows played which role, for each symbol and each fold."""

from collections.abc import Iterator
from functools import partial

from engine.export.subject import Subject
from engine.features.questions import QUESTION_WORDS, question_of
from gui.charts.timeline.chart import Timeline
from gui.charts.timeline.frame import LEAST_LANE_HEIGHT
from gui.charts.timeline.gathering import is_shuffled_table
from gui.charts.timeline.lanes import Lanes, is_scattered
from gui.report.layout.blocks import Block, Figures, Paragraph
from gui.report.layout.marks import CHART_SCALE

_LANES_PER_CHART = 12
_MOST_FOLDS_APART = 15
_AROUND_LANES = 112


def blocks(subject: Subject) -> Iterator[Block]:
    plan = subject.plan
    if is_shuffled_table(plan):
        # Rows that were drawn at random have no places worth a chart.
        return
    yield Paragraph(
        f"Each bar is a stretch of rows, {'on the data’s own dates' if plan.timed else 'by their place in the file'}. "
        "A model learns from the training rows of a fold, and is scored on the test rows of that fold.",
        introduces=True,
    )
    if len(plan.symbols) == 1 or is_scattered(plan) or plan.paths > 1:
        title = " · ".join(filter(None, ("Fold by fold", plan.symbols[plan.fullest_symbol])))
        lanes = Lanes.of_symbol(plan, plan.fullest_symbol)
        yield Figures([partial(_timeline, title, lanes)], _height(min(len(lanes), _MOST_FOLDS_APART)))
        return
    lanes = Lanes.of_fold(plan).grouped()
    most = len(lanes) if subject.study.report.every_symbol else _LANES_PER_CHART
    series = QUESTION_WORDS[question_of(subject.study)].series
    caption = f"The commonest {most} of {len(lanes):,} patterns. regions.csv has every {series}." * (len(lanes) > most)
    for start in range(0, min(len(lanes), most), _LANES_PER_CHART):
        own = lanes[start : start + _LANES_PER_CHART]
        height = _height(max(len(own), 3) + max(min(plan.folds, _MOST_FOLDS_APART), len(own)))
        yield Figures([partial(_timeline, f"Fold by fold, then {series} by {series}", own)], height, caption)


def _height(lanes: int) -> float:
    return CHART_SCALE * (_AROUND_LANES + lanes * LEAST_LANE_HEIGHT * 1.25)


def _timeline(title: str, lanes: Lanes) -> Timeline:
    chart = Timeline(title, light=True)
    chart.show_lanes(lanes)
    return chart

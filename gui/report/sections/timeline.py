"""Which rows played which role, for each symbol and each fold."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gui.charts.timeline.chart import Timeline
from gui.charts.timeline.frame import LEAST_LANE_HEIGHT
from gui.charts.timeline.lanes import Lanes, is_scattered
from gui.report.blocks import Block, Figures, Paragraph
from gui.report.marks import CHART_SCALE
from gui.report.subject import Subject

_LANES_PER_CHART = 50
_MOST_FOLDS = 100
_AROUND_LANES = 112


def blocks(subject: Subject) -> Iterator[Block]:
    plan = subject.plan
    yield Paragraph(
        f"Each bar is a stretch of rows, {'on the data’s own dates' if plan.timed else 'by their place in the file'}. "
        "A model learns from the training rows of a fold, and is scored on the test rows of that fold.",
        introduces=True,
    )
    fullest = subject.fullest_symbol
    folds = np.linspace(0, plan.folds - 1, min(plan.folds, _MOST_FOLDS)).round().astype(np.int64)
    by_fold = Lanes(plan, np.full(len(folds), fullest), folds, of_one_symbol=True)
    sampled = f"{len(folds)} of the {plan.folds:,} folds, at even steps. regions.csv has them all."
    title = " · ".join(filter(None, ("Fold by fold", plan.symbols[fullest])))
    yield from _charts(title, by_fold, sampled * (len(folds) < plan.folds))
    if len(plan.symbols) > 1:
        symbols = subject.listed_symbols.tolist()
        sampled = (
            f"{len(symbols)} of the {len(plan.symbols):,} symbols, at even steps by name. regions.csv has them all."
        )
        title = "Symbol by symbol, " + ("in fold 1" if is_scattered(plan) else "with all folds over each other")
        yield from _charts(title, Lanes.of_fold(plan, symbols=symbols), sampled * (not subject.lists_every_symbol))


def _charts(title: str, lanes: Lanes, caption: str) -> Iterator[Block]:
    size = -(-len(lanes) // -(-len(lanes) // _LANES_PER_CHART))
    for start in range(0, len(lanes), size):
        own = lanes[start : start + size]
        lane_height = LEAST_LANE_HEIGHT * (1.4 if len(lanes) <= 12 else 1)
        height = CHART_SCALE * (_AROUND_LANES + len(own) * lane_height)
        yield Figures([partial(_timeline, title + " (continued)" * bool(start), own)], height, caption)


def _timeline(title: str, lanes: Lanes) -> Timeline:
    chart = Timeline(title, light=True)
    chart.show_lanes(lanes)
    return chart

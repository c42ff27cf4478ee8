"""What several sections use."""

from functools import partial

from engine.core.findings import Severity
from engine.study.titles import model_title
from gui.charts.base import Chart
from gui.charts.dots import DotChart, DotFigure
from gui.charts.figure import Figure
from gui.charts.heat_map import HeatFigure, HeatMap
from gui.charts.named_rows import ROW_HEIGHT, RowsFigure
from gui.charts.xy import XYChart, XYFigure
from gui.core.theme import LIGHT
from gui.report.layout.blocks import Cell, Figures
from gui.report.layout.marks import CHART_SCALE

MOST_CHART_ROWS = 40
VERDICT_COLOURS = {
    "beats_baseline": LIGHT.good,
    "unconfirmed": LIGHT.warning,
    "no_evidence": LIGHT.muted,
    "worse_than_baseline": LIGHT.bad,
    "too_little_data": LIGHT.warning,
    "leaky": LIGHT.bad,
}
SEVERITIES: dict[Severity, Cell] = {
    "leak": Cell("Leak", LIGHT.bad, bold=True),
    "warning": Cell("Warning", LIGHT.warning, bold=True),
    "info": Cell("Note", LIGHT.muted),
}
_AROUND_ROWS = 116
_PLOT_HEIGHT = 235


def figures(*shown: Figure, caption: str = "", height: float = _PLOT_HEIGHT) -> list[Figures]:
    """Side by side, less those that have nothing to draw or more rows than a page holds."""
    kept = [each for each in shown if not each.message and _rows(each) <= MOST_CHART_ROWS]
    heights = [
        CHART_SCALE * (_AROUND_ROWS + _rows(each) * ROW_HEIGHT + 24) if isinstance(each, RowsFigure) else height
        for each in kept
    ]
    return [Figures([partial(_chart, each) for each in kept], max(heights), caption)] if kept else []


def shaded(text: str, goodness: float) -> Cell:
    return Cell(text, fill=LIGHT.shade(0.7 * goodness).name())


def name_cell(name: str, is_baseline: bool) -> Cell:
    return Cell(model_title(name), LIGHT.muted if is_baseline else LIGHT.text, bold=not is_baseline)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def _rows(figure: Figure) -> int:
    return len(figure.rows) if isinstance(figure, RowsFigure) else 0


def _chart(figure: Figure) -> Chart:
    if isinstance(figure, DotFigure):
        return DotChart(figure, light=True)
    if isinstance(figure, HeatFigure):
        return HeatMap(figure, light=True)
    assert isinstance(figure, XYFigure)
    return XYChart(figure, light=True)

"""What trading on the predictions would have earned, and how much of that may be luck."""

from collections.abc import Iterator
from functools import partial

from engine.trading.curves import EquityCurves
from engine.trading.trades import unavailable
from engine.trading.view import COLUMNS, HOLD
from engine.workflow.trading import record_backtest
from gui.charts.base import Chart
from gui.charts.trading import DrawdownChart, EquityChart
from gui.report import styles
from gui.report.blocks import Block, Cell, Facts, Figures, Paragraph, TableBlock
from gui.report.sections.parts import name_cell
from gui.report.subject import Subject
from gui.tables.trading import figure_format, sharpe_text

_SHOWN = [name for name in COLUMNS if not name.startswith("sharpe_")]


def blocks(subject: Subject) -> Iterator[Block]:
    if subject.study.trading is None:
        return
    if reason := unavailable(subject.results):
        yield Paragraph(reason)
        return
    view = record_backtest(subject.results)
    table = view.table()
    yield Paragraph(view.headline, styles.HEADING, introduces=True)
    yield Facts([("Rule", view.settings_text), ("Assumptions", view.assumptions), ("Luck", " ".join(view.luck))])
    rows: list[list[str | Cell]] = [
        [
            name_cell(model, model == HOLD),
            *(sharpe_text(table, at) if name == "sharpe" else figure_format(name)(table[name][at]) for name in _SHOWN),
        ]
        for at, model in enumerate(table["model"])
    ]
    yield TableBlock(["Model", *(COLUMNS[name].title for name in _SHOWN)], rows)
    yield Paragraph("± is the Sharpe ratio’s 95% interval. The break-even cost is in basis points.", styles.SMALL)
    curves = view.curves(view.best)
    yield Figures([partial(_chart, EquityChart, curves)], 260, keep_with_next=True)
    yield Figures([partial(_chart, DrawdownChart, curves)], 180)


def _chart(kind: type[EquityChart | DrawdownChart], curves: EquityCurves) -> Chart:
    chart = kind(light=True)
    chart.show_curves(curves)
    return chart

"""What trading on the predictions would have earned beyond holding, in validation and on an opened holdout."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from engine.core.number_text import format_percent
from engine.export.subject import Subject
from engine.study.titles import model_words
from engine.trading.curves import EquityCurves
from engine.trading.trades import unavailable
from engine.trading.view import COLUMNS, HOLD
from engine.workflow.trading import holdout_backtest
from gui.charts.base import Chart
from gui.charts.trading import DrawdownChart, EquityChart
from gui.core.theme import LIGHT
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Callout, Cell, Facts, Figures, Heading, Paragraph, TableBlock
from gui.report.sections.parts import name_cell
from gui.tables.trading import YEAR_COLUMNS, figure_text

_GAIN = ("verdict", "net_return", "annual_return", "alpha", "beta", "p_value", "sharpe")
_RISK = [name for name in COLUMNS if name not in _GAIN and not name.startswith("sharpe_")]


def against_holding(subject: Subject) -> Iterator[Block]:
    """Yields, for page one, what trading would have earned against holding."""
    if not subject.results.leaky and (view := subject.backtest):
        colour = LIGHT.good if view.verdicts[view.best].verdict == "beats_holding" else LIGHT.muted
        # The model that the rest of the page is about need not be the one that trades best.
        models = dict.fromkeys(name for name in (view.best, subject.featured) if name in view.models)
        details = "\n".join(view.detail_of(name) for name in models if name)
        yield Callout("Against holding", f"{view.headline} {details}", colour)


def equity_chart(subject: Subject, height: float) -> list[Figures]:
    """Returns the best model's equity curve against holding, if it is traded."""
    view = subject.backtest
    return [Figures([partial(_chart, EquityChart, view.curves(view.best))], height)] if view else []


def blocks(subject: Subject) -> Iterator[Block]:
    """Yields the section on trading in validation, or nothing if trading is off."""
    if (view := subject.backtest) is None:
        if subject.study.trading:
            yield Paragraph(unavailable(subject.results))
        return
    table, curves = view.table(), view.curves(view.best)
    yield Paragraph(view.headline, styles.HEADING, introduces=True)
    yield Paragraph(view.detail)
    yield Facts([("Rule", view.settings_text), ("Assumptions", view.assumptions), ("Luck", " ".join(view.luck))])
    yield _table(table, _GAIN)
    yield _table(table, _RISK)
    yield Paragraph("± is a 95% interval. Alpha is a year’s, and the break-even cost is in basis points.", styles.SMALL)
    yield Figures([partial(_chart, EquityChart, curves)], 230, keep_with_next=True)
    yield Figures([partial(_chart, DrawdownChart, curves)], 150)
    if len(years := view.year_table(view.best)) > 1:
        yield Heading(f"Each year of {model_words(view.best)}")
        rows: list[list[str | Cell]] = [
            [str(year), *(format_percent(share, signed=True) for share in shares)]
            for year, *shares in years.itertuples(index=False)
        ]
        yield TableBlock([column.title for column in YEAR_COLUMNS.values()], rows)


def holdout_blocks(subject: Subject) -> Iterator[Block]:
    """Yields the opened holdout's trading, or nothing if there is none or the report leaves trading out."""
    if "trading" not in subject.study.report.omit and (view := holdout_backtest(subject.results, subject.holdout)):
        yield Heading("Trading on the holdout")
        yield Paragraph(f"{view.headline} {view.detail}", introduces=True)
        yield _table(view.table(), _GAIN)
        yield Figures([partial(_chart, EquityChart, view.curves(view.best))], 200)


def _table(table: pd.DataFrame, names: Sequence[str]) -> TableBlock:
    rows: list[list[str | Cell]] = [
        [name_cell(model, model == HOLD), *(figure_text(table, name, at) for name in names)]
        for at, model in enumerate(table["model"])
    ]
    titles = ["Model", *(COLUMNS[name].title for name in names)]
    return TableBlock(titles, rows, words=(0, 1) if "verdict" in names else (0,))


def _chart(kind: type[EquityChart | DrawdownChart], curves: EquityCurves) -> Chart:
    chart = kind(light=True)
    chart.show_curves(curves)
    return chart

"""A planner's pages: the forecasts with their fan, the scores by horizon, and the series that are forecast worst."""

from collections.abc import Iterator

from engine.core.number_text import format_number, share_text
from engine.export.subject import Subject
from engine.scoring import accuracy
from gui.charts.figures.forecasts import MEASURES_NOTE, charted_models, fan_figure, horizon_figures
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Heading, Paragraph, TableBlock
from gui.report.sections.parts import figures

_WORST = 10


def blocks(subject: Subject) -> Iterator[Block]:
    results, scores = subject.results, subject.scores
    model = subject.advised if accuracy.is_forecast(results) else None
    if model:
        yield Paragraph(accuracy.accuracy_sentence(scores, model), introduces=True)
        yield Paragraph(MEASURES_NOTE, styles.SMALL)
    if model and scores.is_panel:
        symbol = accuracy.largest_series(results)
        caption = "The largest series. Each forecast stands on the date that it is for."
        yield from figures(fan_figure(scores, model, symbol, accuracy.fan_of(results, model, symbol)), caption=caption)
    if results.horizons:
        charts = horizon_figures(scores, accuracy.horizon_table(scores, charted_models(scores), scores.best_baseline))
        yield from figures(*charts[:1], caption="The verdict is on all horizons together.")
        yield from figures(*charts[1:])
    if model and scores.is_panel:
        yield Heading("The series that are forecast worst")
        rows = [
            [line.name, share_text(line.wape), share_text(line.bias), format_number(line.seasonal_mase, 3)]
            for line in accuracy.series_table(scores, model).dropna(subset="wape").head(_WORST).itertuples()
        ]
        yield TableBlock(["Series", "WAPE", "Bias", "Seasonal MASE"], rows)

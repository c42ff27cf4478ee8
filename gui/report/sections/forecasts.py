"""A planner's pages: the forecasts with their fan, the scores by horizon, and the series that are forecast worst."""

from collections.abc import Iterator

from engine.core.number_text import format_number, share_text
from engine.scoring import accuracy
from engine.scoring.picks import suggested_pick
from gui.charts.figures.forecasts import charted_models, fan_figure, horizon_figures
from gui.report.blocks import Block, Heading, Paragraph, TableBlock
from gui.report.sections.parts import figures
from gui.report.subject import Subject

_WORST = 10


def blocks(subject: Subject) -> Iterator[Block]:
    results, scores, verdict = subject.results, subject.scores, subject.evaluation.verdict
    model = subject.featured if subject.holdout or not verdict else suggested_pick(subject.evaluation)
    if is_forecast := accuracy.is_forecast(results) and model is not None:
        assert model
        symbol = accuracy.largest_series(results)
        yield Paragraph(accuracy.accuracy_sentence(scores, model), introduces=True)
        caption = "The largest series. " * scores.is_panel + "Each forecast stands on the date that it is for."
        yield from figures(fan_figure(scores, model, symbol, accuracy.fan_of(results, model, symbol)), caption=caption)
    if results.horizons:
        charts = horizon_figures(scores, accuracy.horizon_table(scores, charted_models(scores)))
        yield from figures(*charts[:1], caption="The verdict is on all horizons together.")
        yield from figures(*charts[1:])
    if is_forecast and model and scores.is_panel:
        yield Heading("The series that are forecast worst")
        rows = [
            [line.name, share_text(line.wape), share_text(line.bias), format_number(line.seasonal_mase, 3)]
            for line in accuracy.series_table(scores, model).dropna(subset="wape").head(_WORST).itertuples()
        ]
        yield TableBlock(["Series", "WAPE", "Bias", "Seasonal MASE"], rows)

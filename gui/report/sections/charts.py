"""Charts that compare the models, then those of one model's predictions."""

from collections.abc import Iterator
from dataclasses import replace

from engine.export.subject import Subject
from engine.features.questions import horizon_words, question_of
from engine.scoring.accuracy import fan_of, is_forecast
from engine.scoring.curves import confusion_in_words
from engine.scoring.decisions import can_decide
from engine.scoring.examples import telling_series
from engine.scoring.horizons import by_horizon
from engine.scoring.ranking import shows_ranking
from engine.scoring.scores import Scores
from gui.charts.evidence import evidence_figure
from gui.charts.figure import Figure
from gui.charts.figures import predictions
from gui.charts.figures.decisions import lift_figures
from gui.charts.figures.forecasts import fan_figure
from gui.charts.figures.ranking import ranking_figures
from gui.charts.figures.scores import skill_figure, spread_figure, train_test_figure
from gui.charts.xy import XYFigure
from gui.report.layout.blocks import Block, Figures
from gui.report.sections import trading
from gui.report.sections.parts import figures

_MOST_CLASSES_WORDED = 4
_LOW_CHART, _FRONT_CHART = 210, 260


def telling_chart(subject: Subject) -> list[Figures]:
    """Returns the one chart for page one: the one that shows this question's answer best."""
    if (model := subject.advised) is None:
        return []
    if not subject.results.leaky and (traded := trading.equity_chart(subject, _FRONT_CHART)):
        return traded
    return figures(_telling_figure(subject, model), height=_FRONT_CHART)


def _telling_figure(subject: Subject, model: str) -> Figure:
    results, scores = subject.results, subject.scores.shown
    if evidence := next(
        (each.evidence for each in results.findings if each.evidence and each.severity == "leak"), None
    ):
        return evidence_figure(evidence, "Evidence of a leak")
    if is_forecast(results):
        why, symbol = next(iter(_telling_series(scores, model).items()))
        return _labelled(fan_figure(scores, model, symbol, fan_of(results, model, symbol)), why)
    if ranked := subject.diagnostics.ranked.get(model):
        return lift_figures(scores, model, ranked)[1]
    if question_of(subject.study) != "cases":
        return predictions.gain_figure(scores, subject.challenger or model)
    if not results.classes:
        return predictions.forecast_figures(scores, model)[0]
    is_small = len(results.classes) <= _MOST_CLASSES_WORDED
    return predictions.confusion_figure(scores, model) if is_small else skill_figure(subject.evaluation)


def _telling_series(scores: Scores, model: str) -> dict[str, int]:
    return telling_series(scores, model) if scores.is_panel else {"": 0}


def _labelled(figure: XYFigure, why: str) -> XYFigure:
    return replace(figure, title=figure.title + f" ({why.lower()})" * bool(why))


def _examples(subject: Subject, model: str) -> Iterator[Block]:
    """Predicted and actual values of a typical series, the best and the worst, or the only one and its residuals."""
    scores, results = next(by_horizon(subject.scores)).shown, subject.results
    shown = [
        _labelled(figure, why)
        for why, symbol in _telling_series(subject.scores.shown, model).items()
        for figure in predictions.forecast_figures(scores, model, symbol)[: 1 if scores.is_panel else 2]
    ]
    ahead = f"These are the predictions {horizon_words(scores.results.study, results.info.spacing)} ahead."
    for figure in shown:
        yield from figures(figure, height=_LOW_CHART, caption=ahead if results.horizons and figure is shown[-1] else "")


def blocks(subject: Subject) -> Iterator[Block]:
    scores, metric, model = subject.scores.shown, subject.metric, subject.featured
    yield from figures(spread_figure(scores, metric), caption="A result that rests on one fold is fragile.")
    yield from figures(
        train_test_figure(scores, metric),
        caption="A model that does far better on its training rows than on its tests has learned noise.",
    )
    if model is None:
        return
    if subject.challenger and subject.plan.timed and (question_of(subject.study) != "price" or subject.study.trading):
        yield from figures(
            predictions.gain_figure(scores, subject.challenger),
            caption="The line rises while the model does better than the baseline. Real skill climbs steadily.",
        )
    if shows_ranking(subject.results):
        sentence, over_time, by_quantile, _ = ranking_figures(next(by_horizon(scores)), model)
        yield from figures(over_time, by_quantile, caption=sentence)
    if classes := subject.results.classes:
        words = confusion_in_words(scores.confusion(model), classes)[:_MOST_CLASSES_WORDED]
        if not can_decide(subject.results) or "decisions" in subject.study.report.omit:
            yield from figures(predictions.confusion_figure(scores, model), caption=" ".join(words))
        yield from figures(*predictions.probability_figures(scores, model))
    elif scores.is_panel or subject.plan.timed:
        yield from _examples(subject, subject.advised or model)
    else:
        yield from figures(*predictions.forecast_figures(scores, model))

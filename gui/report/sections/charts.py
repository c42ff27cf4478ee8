"""Charts that compare the models, then those of one model's predictions."""

from collections.abc import Iterator
from dataclasses import replace

from engine.features.questions import question_of
from engine.scoring.curves import confusion_in_words
from engine.scoring.decisions import can_decide
from engine.scoring.examples import telling_series
from engine.scoring.horizons import by_horizon
from engine.scoring.ranking import can_rank
from gui.charts.figures import predictions
from gui.charts.figures.ranking import ranking_figures
from gui.charts.figures.scores import skill_figure, spread_figure, train_test_figure
from gui.charts.xy import XYFigure
from gui.report.blocks import Block, Figures
from gui.report.sections import trading
from gui.report.sections.parts import figures
from gui.report.subject import Subject

_MOST_CLASSES_WORDED = 4
_LOW_CHART = 200


def telling_chart(subject: Subject) -> list[Figures]:
    """Returns the one chart for page one: the one that shows this question's answer best."""
    model, question, verdict = subject.featured, question_of(subject.study), subject.evaluation.verdict
    if model is None:
        return []
    if traded := trading.equity_chart(subject, _LOW_CHART):
        return traded
    if question == "price":
        return figures(predictions.gain_figure(subject.scores.shown, model), height=_LOW_CHART)
    if question == "forecast" and not subject.results.classes:
        # Where no model wins, the advice is to use the baseline.
        advised = verdict.baseline if verdict and not subject.holdout and not verdict.models[model].wins else model
        return figures(_examples(subject, advised)[0], height=_LOW_CHART)
    return figures(skill_figure(subject.evaluation))


def _examples(subject: Subject, model: str) -> list[XYFigure]:
    """Predicted and actual values: of the one series, or of a typical one, the best and the worst."""
    scores = next(by_horizon(subject.scores)).shown
    chosen = telling_series(scores, model) if scores.is_panel else {"": 0}
    drawn = {why: predictions.forecast_figures(scores, model, symbol)[0] for why, symbol in chosen.items()}
    return [replace(figure, title=figure.title + f" ({why.lower()})" * bool(why)) for why, figure in drawn.items()]


def blocks(subject: Subject) -> Iterator[Block]:
    scores, metric, model = subject.scores.shown, subject.metric, subject.featured
    yield from figures(spread_figure(scores, metric), caption="A result that rests on one fold is fragile.")
    yield from figures(
        train_test_figure(scores, metric),
        caption="A model that does far better on its training rows than on its tests has learned noise.",
    )
    if model is None:
        return
    if subject.plan.timed and (question_of(subject.study) != "price" or subject.study.trading):
        yield from figures(
            predictions.gain_figure(scores, model),
            caption="The line rises while the model does better than the baseline. Real skill climbs steadily.",
        )
    if can_rank(subject.results) and question_of(subject.study) == "price":
        sentence, over_time, by_quantile, _ = ranking_figures(next(by_horizon(scores)), model)
        yield from figures(over_time, by_quantile, caption=sentence)
    if classes := subject.results.classes:
        words = confusion_in_words(scores.confusion(model), classes)[:_MOST_CLASSES_WORDED]
        if not can_decide(subject.results) or "decisions" in subject.study.report.omit:
            yield from figures(predictions.confusion_figure(scores, model), caption=" ".join(words))
        yield from figures(*predictions.probability_figures(scores, model))
    elif scores.is_panel:
        for figure in _examples(subject, model):
            yield from figures(figure, height=_LOW_CHART)
    elif subject.plan.timed:
        for figure in predictions.forecast_figures(next(by_horizon(scores)), model):
            yield from figures(figure)
    else:
        yield from figures(*predictions.forecast_figures(scores, model))

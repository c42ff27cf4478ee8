"""Charts that compare the models, then those of one model's predictions."""

from collections.abc import Iterator

from engine.features.questions import question_of
from engine.scoring.curves import confusion_in_words
from engine.scoring.ranking import can_rank
from gui.charts.figures import predictions
from gui.charts.figures.ranking import ranking_figures
from gui.charts.figures.scores import spread_figure, train_test_figure
from gui.report.blocks import Block
from gui.report.sections.parts import figures
from gui.report.subject import Subject

_MOST_CLASSES_WORDED = 4


def blocks(subject: Subject) -> Iterator[Block]:
    scores, metric, model = subject.scores, subject.metric, subject.featured
    yield from figures(spread_figure(scores, metric), caption="A result that rests on one fold is fragile.")
    yield from figures(
        train_test_figure(scores, metric),
        caption="A model that does far better on its training rows than on its tests has learned noise.",
    )
    if model is None:
        return
    if subject.plan.timed:
        yield from figures(
            predictions.gain_figure(scores, model),
            caption="The line rises while the model does better than the baseline. Real skill climbs steadily.",
        )
    if can_rank(subject.results) and question_of(subject.study) == "price":
        sentence, over_time, by_quantile, _ = ranking_figures(scores, model)
        yield from figures(over_time, by_quantile, caption=sentence)
    if classes := subject.results.classes:
        words = confusion_in_words(scores.confusion(model), classes)[:_MOST_CLASSES_WORDED]
        yield from figures(predictions.confusion_figure(scores, model), caption=" ".join(words))
        yield from figures(*predictions.probability_figures(scores, model))
    elif subject.plan.timed:
        for figure in predictions.forecast_figures(scores, model, subject.fullest_symbol):
            yield from figures(figure)
    else:
        yield from figures(*predictions.forecast_figures(scores, model, subject.fullest_symbol))

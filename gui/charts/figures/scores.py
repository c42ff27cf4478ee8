"""Figures that compare the models. `selected` is a model to highlight."""

import numpy as np

from engine.features.questions import QUESTION_WORDS, question_of
from engine.scoring.evaluation import Evaluation
from engine.scoring.gains import CHANCE, gain_title, gains, goodness, reach
from engine.scoring.metrics import SHARES, score_format
from engine.scoring.scores import Scores
from engine.scoring.tables import shown_folds, symbol_table, trouble
from engine.study.titles import model_title
from gui.charts.dots import DotFigure
from gui.charts.figures.wording import compared, ink_of, position, titled
from gui.charts.heat_map import HeatFigure
from gui.charts.timeline.painting import CellScores


def skill_figure(evaluation: Evaluation, selected: str | None = None) -> DotFigure:
    title = titled(evaluation.results, "Skill, and how sure it is")
    if evaluation.verdict is None:
        return DotFigure(title=title, message="Intervals need a finished run.")
    models = evaluation.verdict.models
    return DotFigure(
        title=title,
        rows=tuple(map(model_title, models)),
        models=tuple(models),
        selected_row=position(tuple(models), selected),
        inks=tuple(ink_of(evaluation.scores, name) for name in models),
        values=np.array([model.skill for model in models.values()]),
        value_title="Skill",
        spans=np.array([(model.low, model.high) for model in models.values()]),
        span_title="90% interval",
        x_title="Skill",
        percent=True,
        reference=0.0,
    )


def spread_figure(scores: Scores, metric: str, symbol: int | None = None, selected: str | None = None) -> DotFigure:
    names = compared(scores, metric)
    summaries = [scores.summary(name, metric, symbol=symbol) for name in names]
    return DotFigure(
        title=titled(scores.results, "Spread across folds", symbol),
        rows=tuple(map(model_title, names)),
        models=names,
        selected_row=position(names, selected),
        inks=tuple(ink_of(scores, name) for name in names),
        values=np.array([own.mean for own in summaries]),
        value_title="Mean",
        spans=np.array([(own.mean - own.sd, own.mean + own.sd) for own in summaries]),
        span_title="± sample deviation",
        others=np.array([scores.by_fold(name, metric, symbol=symbol) for name in names]),
        other_title="Folds",
        x_title=scores.title(metric, symbol),
        percent=metric in SHARES,
        reference=CHANCE.get(metric),
    )


def train_test_figure(scores: Scores, metric: str, symbol: int | None = None, selected: str | None = None) -> DotFigure:
    names, title = compared(scores, metric), titled(scores.results, "Train against test", symbol)
    if symbol is None:
        pairs = np.array([[scores.overall(name, metric, part) for part in ("train", "test")] for name in names])
    else:
        pairs = np.array(
            [[scores.by_symbol(name, metric, part)[symbol] for part in ("train", "test")] for name in names]
        )
    if np.isnan(pairs[:, 0]).all():
        return DotFigure(title=title, message="There are no training scores by this metric here. Try skill.")
    return DotFigure(
        title=title,
        rows=tuple(map(model_title, names)),
        models=names,
        selected_row=position(names, selected),
        inks=tuple(ink_of(scores, name) for name in names),
        values=pairs[:, 1],
        value_title="On test rows",
        spans=pairs,
        others=pairs[:, :1],
        other_title="On training rows",
        x_title=scores.title(metric, symbol),
        percent=metric in SHARES,
        reference=CHANCE.get(metric),
    )


def symbol_figure(scores: Scores, metric: str, symbol: int | None = None, selected: str | None = None) -> HeatFigure:
    """Symbols × models, with the symbols where some model gains most on top."""
    results, names = scores.results, compared(scores, metric)
    values = symbol_table(scores, metric, relative=True)[list(names)].to_numpy()
    gained = gains(metric, values, values[:, [names.index(scores.best_baseline)]])
    own = [name != scores.best_baseline for name in names]
    order = np.argsort(-np.fmax.reduce(gained[:, own], axis=1), kind="stable")
    write = score_format(metric)

    def text(row: int, column: int) -> str:
        if np.isfinite(value := values[order[row], column]):
            return write(value)
        cells = order[row] * results.plan.folds + shown_folds(results.plan)
        return trouble(results, results.model(names[column]), cells)[0] or "undefined"

    yardstick = "chance" if metric in CHANCE and metric != "skill" else "the baseline"
    return HeatFigure(
        title=titled(results, f"{scores.title(metric)} by {QUESTION_WORDS[question_of(results.study)].series}"),
        rows=tuple(results.series_titles[at] for at in order),
        symbols=tuple(results.plan.symbols[at] for at in order),
        selected_row=None if symbol is None else int(np.argmax(order == symbol)),
        columns=tuple(map(model_title, names)),
        models=names,
        selected_column=position(names, selected),
        goodness=goodness(gained, reach(gained[:, own]))[order],
        text=text,
        good_title=f"Better than {yardstick}",
        bad_title="Worse",
    )


def timeline_scores(scores: Scores, model: str, metric: str) -> CellScores:
    """What colours the timeline's tests."""
    gained = gains(metric, scores.cells(model, metric), scores.cells(scores.best_baseline, metric))
    name = f"{model_title(model)}: {gain_title(metric)}" + " (leaky)" * scores.results.leaky
    return CellScores(name, gained)

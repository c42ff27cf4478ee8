"""The scores by fold, by stress period and by symbol, and what tuning chose."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import counted
from engine.export.subject import SAMPLED_SYMBOLS, Subject
from engine.features.questions import QUESTION_WORDS, question_of, series_words
from engine.scoring.gains import gains, goodness, reach
from engine.scoring.metrics import METRICS, score_format
from engine.scoring.periods import period_cards
from engine.scoring.tables import symbol_table
from engine.scoring.tuning import TuningChoices
from engine.splits.plan import Skip
from engine.study.titles import model_title
from gui.charts.figures.wording import compared
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Cell, Facts, Heading, Paragraph, TableBlock
from gui.report.sections.parts import name_cell, shaded

_MOST_FOLDS = 300
_SHADING = (
    "Green is better than the best baseline, and orange worse. A dash is a score that is undefined or was not made."
)


def blocks(subject: Subject) -> Iterator[Block]:
    yield from _by_fold(subject)
    yield from _by_metric(subject)
    if subject.study.split.strategy == "periods":
        yield from _stress_periods(subject)
    if subject.scores.shown.is_panel:
        yield from _by_symbol(subject)
    if tuned := [model.name for model in subject.results.models if model.tuning_loss is not None]:
        yield Heading("What tuning chose")
        yield Facts([(model_title(name), TuningChoices.of(subject.results, name).in_words()) for name in tuned])


def _by_fold(subject: Subject) -> Iterator[Block]:
    scores, plan, metric = subject.scores.shown, subject.plan, subject.metric
    folds = plan.scored_folds[-_MOST_FOLDS:]
    titles, lines = _score_columns(subject, lambda name: scores.by_fold(name, metric)[folds])
    train, test = (
        np.where(plan.skip == Skip.NONE, rows, 0).reshape(-1, plan.folds).sum(axis=0)
        for rows in (plan.train_rows, plan.test_rows)
    )
    rows = [
        [str(fold + 1), plan.fold_labels[fold], f"{train[fold]:,}", f"{test[fold]:,}", *cells]
        for fold, cells in zip(folds, lines, strict=True)
    ]
    latest = f"These are the last {len(folds)} folds; scores.csv has all {len(plan.scored_folds):,}. "
    yield Heading(f"{scores.title(metric)} by fold")
    yield Paragraph(latest * (len(folds) < len(plan.scored_folds)) + _SHADING, styles.SMALL, introduces=True)
    tests = "Forecasts" if subject.results.horizons else "Test rows"
    yield TableBlock(["Fold", "Test" * plan.timed, "Training rows", tests, *titles], rows, words=(0, 1))


def _by_metric(subject: Subject) -> Iterator[Block]:
    scores = subject.scores.shown
    names = compared(scores, subject.metric)
    for name in names:
        scores.compute(name, scores.metrics)
    rows = []
    for metric in scores.metrics:
        values = [scores.summary(name, metric).mean for name in names]
        if np.isfinite(values).any():
            better = "higher" if METRICS[metric].higher_is_better else "lower"
            rows.append([scores.title(metric), better, *map(score_format(metric), values)])
    yield Heading("Every metric, as a mean over folds")
    yield TableBlock(["Metric", "Better is", *map(model_title, names)], rows, words=(0, 1))


def _stress_periods(subject: Subject) -> Iterator[Block]:
    metric = subject.metric
    for card in period_cards(subject.scores.shown, metric)[:_MOST_FOLDS]:
        later = " Its models also trained on later rows, which they could not have done at the time."
        size = f"{card.dates}, {counted(card.rows, 'test row')}. " if card.rows else ""
        yield Heading(f"Stress period: {card.name}")
        yield Paragraph(size + card.sentence + later * card.trains_on_later_rows)
        if card.rows and metric != "skill":
            rows: list[list[str | Cell]] = [
                [
                    name_cell(name, name in subject.scores.shown.baselines),
                    score_format("skill")(skill),
                    score_format(metric)(value),
                ]
                for name, skill, value in card.scores
            ]
            yield TableBlock(["Model", "Skill", subject.scores.shown.title(metric)], rows)


def _by_symbol(subject: Subject) -> Iterator[Block]:
    scores, metric, symbols = subject.scores.shown, subject.metric, subject.results.series_titles
    by_symbol = symbol_table(scores, metric, relative=True)
    titles, cells = _score_columns(subject, lambda name: by_symbol[name].to_numpy())
    series = QUESTION_WORDS[question_of(subject.study)].series

    def table(chosen: Ints) -> TableBlock:
        return TableBlock([series.capitalize(), *titles], [[symbols[at], *cells[at]] for at in chosen])

    yield Heading(f"{scores.title(metric)} by {series}")
    if (model := subject.challenger) is None:
        yield table(subject.listed_symbols)
        return
    skills = scores.by_symbol(model, "skill")
    scored = np.argsort(-skills, kind="stable")[: np.isfinite(skills).sum()]
    ahead = (
        f"{model_title(model)} is ahead of the best baseline on {(skills > 0).sum():,} of "
        f"{series_words(subject.study, len(scored))} that were scored."
    )
    luck = "Among so many, some are ahead by luck, so no single line here is evidence."
    yield Paragraph(f"{ahead} {luck}", introduces=True)
    if subject.lists_every_symbol:
        yield table(subject.listed_symbols)
        return
    half = min(SAMPLED_SYMBOLS, len(scored) + 1) // 2
    for end, chosen in (("best", scored[:half]), ("worst", scored[max(half, len(scored) - half) :])):
        yield Paragraph(f"Its {len(chosen)} {end}. scores.csv has all of them.", styles.SMALL, introduces=True)
        yield table(chosen)


def _score_columns(subject: Subject, of_model: Callable[[str], Floats]) -> tuple[list[str], list[list[Cell]]]:
    """Gives the titles of the models and the best baseline, and lines of their shaded scores."""
    scores, metric, write = subject.scores.shown, subject.metric, score_format(subject.metric)
    # Its skill over itself is always 0.
    names = [name for name in compared(scores, metric) if (metric, name) != ("skill", scores.best_baseline)]
    values = np.column_stack([of_model(name) for name in names])
    gained = gains(metric, values, of_model(scores.best_baseline)[:, None])
    return list(map(model_title, names)), [
        [shaded(write(value), shade) for value, shade in zip(*line, strict=True)]
        for line in zip(values.tolist(), goodness(gained, reach(gained)).tolist(), strict=True)
    ]

"""The scores by fold, by stress period and by symbol, and what tuning chose."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import counted
from engine.features.questions import QUESTION_WORDS, question_of, series_words
from engine.scoring.gains import gains, goodness, reach
from engine.scoring.metrics import METRICS, score_format
from engine.scoring.periods import period_cards
from engine.scoring.tables import symbol_table
from engine.scoring.tuning import TuningChoices
from engine.splits.plan import Skip
from engine.study.titles import model_title
from gui.charts.figures.wording import compared
from gui.report import styles
from gui.report.blocks import Block, Cell, Facts, Heading, Paragraph, TableBlock
from gui.report.sections.parts import name_cell, shaded
from gui.report.subject import SAMPLED_SYMBOLS, Subject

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
    names, folds = compared(scores, metric), plan.scored_folds[-_MOST_FOLDS:]
    values = np.column_stack([scores.by_fold(name, metric)[folds] for name in names])
    train, test = (
        np.where(plan.skip == Skip.NONE, rows, 0).reshape(-1, plan.folds).sum(axis=0)
        for rows in (plan.train_rows, plan.test_rows)
    )
    rows = [
        [str(fold + 1), plan.fold_labels[fold], f"{train[fold]:,}", f"{test[fold]:,}", *cells]
        for fold, cells in zip(folds, _score_cells(subject, names, values), strict=True)
    ]
    latest = f"These are the last {len(folds)} folds; scores.csv has all {len(plan.scored_folds):,}. "
    yield Heading(f"{scores.title(metric)} by fold")
    yield Paragraph(latest * (len(folds) < len(plan.scored_folds)) + _SHADING, styles.SMALL, introduces=True)
    yield TableBlock(
        ["Fold", "Test" * plan.timed, "Training rows", "Test rows", *map(model_title, names)], rows, words=(0, 1)
    )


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
    scores, metric, symbols = subject.scores.shown, subject.metric, subject.results.series_names or subject.plan.symbols
    names = compared(scores, metric)
    values = symbol_table(scores, metric, relative=True)[list(names)].to_numpy()
    series = QUESTION_WORDS[question_of(subject.study)].series
    cells, title = _score_cells(subject, names, values), f"{scores.title(metric)} by {series}"

    def table(chosen: Ints) -> TableBlock:
        return TableBlock([series.capitalize(), *map(model_title, names)], [[symbols[at], *cells[at]] for at in chosen])

    yield Heading(title)
    if (model := subject.featured) is None:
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


def _score_cells(subject: Subject, names: Sequence[str], values: Floats) -> list[list[Cell]]:
    """`values` has a column for each of the names, one of which is the best baseline."""
    write, baseline = score_format(subject.metric), values[:, [names.index(subject.scores.shown.best_baseline)]]
    gained = gains(subject.metric, values, baseline)
    shades = goodness(gained, reach(gained))
    return [
        [shaded(write(value), shade) for value, shade in zip(*line, strict=True)]
        for line in zip(values.tolist(), shades.tolist(), strict=True)
    ]

"""How the models fared in each stress period."""

from dataclasses import dataclass

import numpy as np

from engine.core.lengths import time_text
from engine.scoring.curves import chosen_cells
from engine.scoring.scores import Scores
from engine.splits.plan import Role, Skip
from engine.study.titles import model_title


@dataclass(frozen=True)
class PeriodCard:
    fold: int
    name: str
    dates: str
    """Its first and last test rows, or "" if it has none."""
    rows: int
    trains_on_later_rows: bool
    sentence: str
    scores: tuple[tuple[str, float, float], ...]
    """For each model, then the best baseline: its name, its skill and its score by the metric."""


def period_cards(scores: Scores, metric: str, symbol: int | None = None) -> list[PeriodCard]:
    plan, regions = scores.results.plan, scores.results.plan.regions
    names = [*scores.ranked, *scores.apart, scores.best_baseline]
    skills, values = (
        np.array([scores.by_fold(name, each, symbol=symbol) for name in names]) for each in ("skill", metric)
    )
    cards = []
    for fold, label in enumerate(plan.fold_labels):
        cells = np.flatnonzero(chosen_cells(scores.results, symbol, fold))
        fitted = cells[plan.skip[cells] == Skip.NONE]
        tests = (regions.role == Role.TEST) & (regions.fold == fold) & np.isin(regions.symbol, cells // plan.folds)
        ends = (regions.first[tests].min(), regions.last[tests].max()) if tests.any() else ()
        if len(fitted):
            sentence = _best_in_words(dict(zip(scores.ranked, skills[:, fold].tolist(), strict=False)))
        else:
            sentence = f"Not scored: {plan.skip_reason(int(cells[np.argmax(plan.test_rows[cells])]))}."
        cards.append(
            PeriodCard(
                fold,
                label,
                " to ".join(time_text(end, plan.time_unit) for end in ends),
                int(plan.test_rows[fitted].sum()),
                bool(plan.trains_on_later_rows[fold]),
                sentence,
                tuple(zip(names, skills[:, fold].tolist(), values[:, fold].tolist(), strict=True)),
            )
        )
    return cards


def _best_in_words(skills: dict[str, float]) -> str:
    defined = [name for name, skill in skills.items() if np.isfinite(skill)]
    if not defined:
        return "No model has a score here."
    best = max(defined, key=skills.__getitem__)
    if skills[best] <= 0:
        return "No model did better than the best baseline."
    return (
        f"{model_title(best)} did best, with {skills[best]:.1%} less loss than the best baseline. "
        "One period is not proof."
    )

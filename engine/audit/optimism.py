"""Scores that deserve a second look. They prove nothing, so they only warn."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.evidence import bars
from engine.findings import Finding, Fix
from engine.results import Results
from engine.scoring.scores import Scores
from engine.study import Study

_TOO_GOOD_FOR_PRICES, _TOO_GOOD = 0.15, 0.99
_LEAST_TEST_ROWS = 30
_OVERFIT_GAP = 0.3
_SIMPLER: dict[str, dict[str, float]] = {
    "tree": {"max_depth": 3, "min_samples_leaf": 20},
    "forest": {"max_depth": 3, "min_samples_leaf": 20},
    "extra_trees": {"max_depth": 3, "min_samples_leaf": 20},
    "boosting": {"max_depth": 2, "max_iter": 25},
    "knn": {"n_neighbors": 50},
    "ridge": {"alpha": 1000.0},
    "logistic": {"C": 0.01},
}


def too_good(results: Results, scores: Scores, forecasts_prices: Callable[[], bool]) -> Iterator[Finding]:
    skills = {name: skill for name in scores.ranked if np.isfinite(skill := scores.skill(name))}
    if not skills or len(results.tested.row) < _LEAST_TEST_ROWS:
        return
    name = max(skills, key=skills.__getitem__)
    if skills[name] > _TOO_GOOD:
        reason = "Hardly any error is left"
    elif skills[name] > _TOO_GOOD_FOR_PRICES and forecasts_prices():
        reason = "The target moves like a market price, where a few percent is already rare"
    else:
        return
    yield Finding(
        "too_good",
        "warning",
        f"{name!r} has a skill of {skills[name]:.1%}. {reason}, so check that every feature was known in time.",
        evidence=bars("", "Skill", skills),
    )


def overfit(study: Study, scores: Scores) -> Iterator[Finding]:
    for position, model in enumerate(study.models):
        if model.name not in scores.ranked:
            continue
        train, test = scores.overall(model.name, "skill", "train"), scores.skill(model.name)
        if train > _OVERFIT_GAP and train - test > _OVERFIT_GAP:
            simpler = {key: value for key, value in _SIMPLER.get(model.kind, {}).items() if key not in model.tune}
            fixes = [Fix(f"Remove {model.name}", {f"models.{position}": None})]
            if (params := model.params | simpler) != model.params:
                fixes.insert(0, Fix("Make it simpler", {f"models.{position}.params": params}))
            yield Finding(
                "overfit",
                "warning",
                f"{model.name!r} has a skill of {train:.0%} on its training rows and {test:.0%} on its tests: much of "
                "what it learns is noise.",
                fixes=tuple(fixes),
                evidence=bars("", "Skill", {"Train": train, "Test": test}),
            )

"""Scores that deserve a second look. They prove nothing, so they only warn."""

from collections.abc import Iterator

import numpy as np

from engine.core.evidence import bars
from engine.core.findings import Finding, Fix, counted
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.study.study import Study
from engine.study.titles import model_title, model_words

_OVERFIT_GAP = 0.3


def overfit(study: Study, scores: Scores) -> Iterator[Finding]:
    """Yields a warning for each model that scores far better in training than in its tests."""
    for position, model in enumerate(study.models):
        if model.name not in scores.ranked:
            continue
        train, test = scores.overall(model.name, "skill", "train"), scores.skill(model.name)
        if train > _OVERFIT_GAP and train - test > _OVERFIT_GAP:
            simpler = {key: value for key, value in model.traits.simpler.items() if key not in model.tune}
            fixes = [Fix(f"Remove {model_words(model.name)}", {f"models.{position}": None})]
            if (params := model.params | simpler) != model.params:
                fixes.insert(0, Fix("Make it simpler", {f"models.{position}.params": params}))
            yield Finding(
                "overfit",
                "warning",
                f"{model_title(model.name)} has a skill of {train:.0%} on its training rows and {test:.0%} on its "
                "tests: much of what it learns is noise (overfitting).",
                fixes=tuple(fixes),
                evidence=bars("", "Skill", {"Train": train, "Test": test}),
            )


def undefined_skill(results: Results, scores: Scores) -> Iterator[Finding]:
    """Yields a warning if a baseline makes no error in some test."""
    plan = results.plan
    undefined = np.flatnonzero(scores.common & np.isnan(scores.cells(scores.baselines[0], "skill")))
    if len(undefined):
        first = int(undefined[0])
        yield Finding(
            "undefined_skill",
            "warning",
            f"Skill is undefined in {counted(len(undefined), 'test')}, first in {plan.cell_name(first)}: a baseline "
            "makes no error there, as when the target is constant.",
            plan.symbols[first // plan.folds],
        )

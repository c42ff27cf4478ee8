"""Scores that deserve a second look. They prove nothing, so they only warn."""

from collections.abc import Iterator

import numpy as np

from engine.audit.references import ReferenceSeries
from engine.core.evidence import bars
from engine.core.findings import Finding, Fix, counted
from engine.features.build import removal
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.study.study import Study

_TOO_GOOD_FOR_PRICES, _TOO_GOOD = 0.15, 0.99
_LEAST_TEST_ROWS = 30
_OVERFIT_GAP = 0.3


def too_good(results: Results, scores: Scores, references: ReferenceSeries) -> Iterator[Finding]:
    """Yields a warning if the best skill is implausibly high."""
    skills = {name: skill for name in scores.ranked if np.isfinite(skill := scores.skill(name))}
    if not skills or len(results.tested.row) < _LEAST_TEST_ROWS:
        return
    name = max(skills, key=skills.__getitem__)
    if skills[name] > _TOO_GOOD:
        reason = "Hardly any error is left"
    elif skills[name] > _TOO_GOOD_FOR_PRICES and references.horizon and any(s.is_price for s in references.series):
        reason = "The target moves like a market price, where a few percent is already rare"
    else:
        return
    closest = _closest_feature(references)
    yield Finding(
        "too_good",
        "warning",
        f"{name!r} has a skill of {skills[name]:.1%}. {reason}, so check that every feature was known in time."
        + f" The one closest to the label is {closest!r}." * bool(closest),
        column=closest,
        fixes=(removal(closest),) * bool(closest),
        evidence=bars("", "Skill", skills),
    )


def overfit(study: Study, scores: Scores) -> Iterator[Finding]:
    """Yields a warning for each model that scores far better in training than in its tests."""
    for position, model in enumerate(study.models):
        if model.name not in scores.ranked:
            continue
        train, test = scores.overall(model.name, "skill", "train"), scores.skill(model.name)
        if train > _OVERFIT_GAP and train - test > _OVERFIT_GAP:
            simpler = {key: value for key, value in model.traits.simpler.items() if key not in model.tune}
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


def _closest_feature(references: ReferenceSeries) -> str:
    """The one whose value, or whose latest change, is most correlated with the label's move."""
    labelled, sample = references.labelled, references.sample
    if not labelled.feature_names:
        return ""
    outcome = labelled.labels[sample.rows]
    if labelled.is_level and labelled.present is not None:
        outcome = np.sign(outcome - labelled.present[sample.rows])
    before, now = (sample.read(labelled.features, rows) for rows in sample.moved(np.array([-1, 0])).T)
    views = np.column_stack([outcome, now, now - before])
    views = np.nan_to_num(views - sample.means(views))
    closeness = np.abs(views[:, 0] @ views[:, 1:]) / np.maximum(np.linalg.norm(views[:, 1:], axis=0), 1e-300)
    return labelled.feature_names[int(closeness.argmax()) % len(labelled.feature_names)]

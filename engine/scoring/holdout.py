"""An opened holdout against what validation led one to expect."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import hypot, isnan

import numpy as np
import pandas as pd

from engine.core.number_text import format_number, share_text
from engine.results.results import Results
from engine.scoring.decision_words import holdout_sentence
from engine.scoring.evaluation import Evaluation
from engine.scoring.model_verdict import ModelVerdict
from engine.scoring.picks import as_contender, validated
from engine.scoring.scores import score
from engine.scoring.significance import Observations
from engine.scoring.verdict import judge, judged_cells
from engine.scoring.verdict_words import p_text, shortfall, skill_text
from engine.study.titles import model_title, model_words

HINDSIGHT = "Only the pick’s score is a result. Choosing another model now would be choosing with hindsight."
_FROM_90_TO_95 = 1.2


@dataclass(frozen=True, eq=False)
class HoldoutSummary:
    pick: str
    headline: str
    expectation: str
    validation: ModelVerdict
    final: ModelVerdict
    """The pick in validation, and refitted on the holdout."""
    fold_skills: tuple[float, ...]
    """The pick's in each fold of validation."""
    table: pd.DataFrame
    """The pick first: `model`, `role` (pick, hindsight or baseline), the `validation` and `holdout` skills over
    the holdout's best baseline, and `score`, the holdout's `metric`."""
    metric: str
    ageing: pd.DataFrame
    """Skill on the holdout, with the study's models as the index and a column for each fold, `final` last."""
    positions: Mapping[str, int]
    """Each model's place in the study, which gives its colour."""


def holdout_summary(evaluation: Evaluation, holdout: Results) -> HoldoutSummary:
    """Compares an opened holdout with `evaluation`, the complete validation of the same study."""
    pick, plan = holdout.info.pick, holdout.plan
    # The audit looks at validation, and a leak that it found there is in the holdout's predictions too.
    holdout = as_contender(replace(holdout, findings=evaluation.results.findings), pick)
    scores, cells = score(holdout), holdout.fold_of_cell == plan.folds - 1
    validation, final, baseline = validated(evaluation, pick), ModelVerdict(pick, "no_evidence", 0.0), ""
    if pick not in scores.baselines:
        verdict = judge(holdout, scores, cells, only=pick)
        final, baseline = verdict.models[pick], model_words(verdict.baseline)
    if (contest := as_contender(evaluation.results, pick)) is not evaluation.results:
        evaluation = Evaluation(contest, score(contest))
    metric = scores.metric_or_skill(evaluation.results.study.metric)
    if metric == "skill":
        metric = "accuracy" if holdout.classes else "rmse"
    names = [pick, *(name for name in evaluation.scores.order("skill") if name != pick and name in scores.names)]
    models = [name for name in names if name not in scores.baselines]
    rival = max(
        (name for name in scores.baselines if name in names),
        key=lambda name: np.nan_to_num(scores.overall(name, "skill", cells=cells), nan=-np.inf).round(9),
    )
    before, after = evaluation.scores.against(rival), scores.against(rival)
    names = [name for name in names if name in (pick, rival, *evaluation.scores.shown.names)]
    table = pd.DataFrame(
        {
            "model": names,
            "role": ["pick" if name == pick else "hindsight" if name in models else "baseline" for name in names],
            "validation": [before.skill(name) for name in names],
            "holdout": [after.overall(name, "skill", cells=cells) for name in names],
            "score": [scores.overall(name, metric, cells=cells) for name in names],
        }
    )
    folds = plan.scored_folds
    ageing = pd.DataFrame(
        [scores.by_fold(name, "skill")[folds] for name in models],
        index=models,
        columns=[*(str(fold + 1) for fold in folds[:-1]), plan.fold_labels[-1]],
    )
    fold_skills = evaluation.scores.by_fold(pick, "skill")
    if baseline:
        headline = _headline(final, baseline, Observations(holdout, judged_cells(scores, cells)))
        other = ""
        if rival != (then := evaluation.scores.best_baseline):
            other = f" over {model_words(then)}, the best baseline then"
            other += f", or {share_text(before.skill(pick))} over {model_words(rival)}"
        expectation = _expectation(validation, final, other)
    else:
        found, expected = map(format_number, (table["score"][0], evaluation.scores.overall(pick, metric)))
        headline = f"On the holdout, {model_words(pick)} scores {found} ({scores.title(metric)})."
        expectation = f"Validation led one to expect {expected}."
    return HoldoutSummary(
        pick=pick,
        headline=headline,
        expectation=f"{expectation} {holdout_sentence(holdout)}".strip(),
        validation=validation,
        final=final,
        fold_skills=tuple(fold_skills[np.isfinite(fold_skills)].tolist()),
        table=table,
        metric=scores.title(metric),
        ageing=ageing,
        positions={name: position for position, name in enumerate(scores.names)},
    )


def _headline(final: ModelVerdict, baseline: str, sample: Observations) -> str:
    name = model_title(final.name)
    if isnan(final.skill):
        return f"{name} has no skill score on the holdout: its fits failed, or {baseline} makes no error there."
    skill = f"a skill of {skill_text(final)}"
    if final.verdict == "leaky":
        return f"{name} has {skill} on the holdout, which cannot be trusted while the study has a leak."
    if final.verdict == "too_little_data":
        found = f"On the holdout, {model_words(final.name)} has {skill} over {baseline}."
        return f"{found} The holdout is too small for a verdict: {shortfall(sample)}."
    if final.verdict == "unconfirmed":
        return f"{name} has {skill} on the holdout, which holds only if all its inputs were known at the time."
    does = {"beats_baseline": "beats", "no_evidence": "is not shown to beat", "worse_than_baseline": "does worse than"}
    baseline = "every baseline" if final.verdict == "no_evidence" and final.low > 0 else baseline
    decided = f" {final.decided_by.message}" if final.decided_by else ""
    evidence = "" if final.verdict == "worse_than_baseline" else f", {p_text(final.p_value)}"
    return (
        f"On the holdout, {model_words(final.name)} {does[final.verdict]} {baseline}, with {skill}{evidence}.{decided}"
    )


def _expectation(validation: ModelVerdict, final: ModelVerdict, against: str) -> str:
    if isnan(validation.skill):
        return "Validation gave no skill to compare it with."
    expected = f"Validation led one to expect {skill_text(validation)}{against}."
    if isnan(validation.low + final.low):
        return expected
    gap = final.skill - validation.skill
    lower, higher = (final, validation) if gap < 0 else (validation, final)
    if abs(gap) <= _FROM_90_TO_95 * hypot(lower.high - lower.skill, higher.skill - higher.low):
        return f"{expected} The holdout agrees with that, within chance."
    if gap > 0:
        return f"{expected} The holdout is better by {share_text(gap)}, more than chance explains: do not count on it."
    return (
        f"{expected} The holdout is worse by {share_text(-gap)}, more than chance explains: the pick was lucky in "
        "validation, or the data has changed."
    )

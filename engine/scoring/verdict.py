"""Whether each model beats the baselines, and how sure that is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Floats, ratio, spread_over
from engine.results.results import Results
from engine.scoring import verdict_words as words
from engine.scoring.pooled_mean import POOLED_MEAN, hurdles, scaled_loss
from engine.scoring.scores import Scores
from engine.scoring.significance import LEVEL, Estimate, Observations, holm, p_lower, share_interval

VerdictCode = Literal["beats_baseline", "no_evidence", "worse_than_baseline", "too_little_data", "leaky"]
POWER = 0.8


@dataclass(frozen=True)
class ModelVerdict:
    name: str
    verdict: VerdictCode
    skill: float
    low: float = np.nan
    high: float = np.nan
    """The 90% interval of the skill."""
    p_value: float = np.nan
    """Against the baseline that is hardest to beat, corrected for the number of models."""
    p_alone: float = np.nan
    """The same before correction."""
    gains_by_pooling: bool = False
    """Whether the hardest to beat was the mean of all symbols together."""


@dataclass(frozen=True)
class Verdict:
    verdict: VerdictCode
    """Of the run as a whole."""
    headline: str
    models: Mapping[str, ModelVerdict]
    """The study's models, most skilful first. Baselines have no verdict."""
    best: str | None
    """The most skilful model that beats the baselines, or else the most skilful."""
    baseline: str
    """The best one."""
    detectable: float
    """The smallest skill that this data would have shown four times in five."""
    method: str
    """The test, in a sentence."""
    variants: int
    variants_note: str
    """How many variants were tried on this data, and what that does to the evidence. Empty without a history."""


def judge(results: Results, scores: Scores, cells: Bools | None = None, only: str | None = None) -> Verdict:
    """For a complete run. `cells` and `only` narrow it to some cells and to a model that was named beforehand."""
    names = [only] if only else [name for name in scores.names if name not in scores.baselines]
    cells = judged_cells(scores, cells)
    sample = Observations(results, cells)
    tested = [name for name in names if scores.counted_cells(name)[cells].all() and name not in scores.apart]
    skills = {name: scores.overall(name, "skill", cells=cells) if name in tested else np.nan for name in names}
    names.sort(key=lambda name: np.nan_to_num(-skills[name], nan=np.inf))
    baseline = scores.best_baseline
    models = {name: ModelVerdict(name, "leaky" if results.leaky else "too_little_data", skills[name]) for name in names}
    detectable = np.nan
    if sample.enough and tested:
        losses, totals = {}, {}
        for name in set(tested).union(*(hurdles(scores, name) for name in tested)):
            series = sample.series(scaled_loss(scores, name))
            losses[name], totals[name] = sample.estimate_of(series), sample.by_rows(series)
        baseline = _best_baseline(scores, cells)
        models |= _judge_models(losses, totals, {name: skills[name] for name in tested}, scores, baseline)
        distinct = (name for name in names if name in tested and not same_forecast(losses[name], losses[baseline]))
        if leader := next(distinct, None):
            detectable = _detectable(scores, sample, losses, leader, baseline, len(tested))
    ranked = [models[name] for name in names if name in tested]
    best = next((model for model in ranked if model.verdict == "beats_baseline"), ranked[0] if ranked else None)
    variants = 0 if only else results.info.variants
    return Verdict(
        verdict=best.verdict if best else "leaky" if results.leaky else "too_little_data",
        headline=words.headline(results, sample, ranked, best, baseline, detectable, variants),
        models=models,
        best=best.name if best else None,
        baseline=baseline,
        detectable=detectable,
        method=words.method(sample, scores.is_panel, len(tested)),
        variants=variants,
        variants_note=words.variants_note(best, variants, len(names)),
    )


def judged_cells(scores: Scores, cells: Bools | None = None) -> Bools:
    return np.asarray(scores.common & np.isfinite(scores.scale) & (True if cells is None else cells))


def same_forecast(loss: Estimate, other: Estimate) -> bool:
    return p_lower(loss, other) == p_lower(other, loss) == 1


def better_and_worse(loss: Estimate, baselines: Sequence[Estimate], best: Estimate) -> tuple[float, float]:
    """The p-values of beating every baseline, and of losing to the best. Losing was not the question: it is doubled."""
    return max(p_lower(loss, baseline) for baseline in baselines), min(1.0, 2 * p_lower(best, loss))


def call_for(skill: float, high: float, p_better: float, p_worse: float, leaky: bool) -> VerdictCode:
    """The test weighs times alike and the skill weighs rows alike: a verdict needs both to point the same way."""
    if leaky:
        return "leaky"
    if np.isnan(p_better):
        return "too_little_data"
    if p_better <= LEVEL and skill > 0:
        return "beats_baseline"
    return "worse_than_baseline" if p_worse <= LEVEL and not high >= 0 else "no_evidence"


def _best_baseline(scores: Scores, cells: Bools) -> str:
    skills = [round(scores.overall(name, "skill", cells=cells), 9) for name in scores.baselines]
    return scores.best_baseline if np.isnan(skills).any() else scores.baselines[int(np.argmax(skills))]


def _judge_models(
    losses: Mapping[str, Estimate],
    totals: Mapping[str, Estimate],
    skills: Mapping[str, float],
    scores: Scores,
    baseline: str,
) -> dict[str, ModelVerdict]:
    rivals = {name: [losses[each] for each in hurdles(scores, name)] for name in skills}
    alone, worse = np.array([better_and_worse(losses[name], rivals[name], losses[baseline]) for name in skills]).T
    models = {}
    for (name, skill), p_alone, p_value, p_worse in zip(skills.items(), alone, holm(alone), holm(worse), strict=True):
        low = high = np.nan
        if not np.isnan(skill):
            below, above = share_interval(totals[baseline].minus(totals[name]), totals[baseline])
            low, high = skill + below, min(skill + above, 1.0)
        call = call_for(skill, high, p_value, p_worse, scores.results.leaky)
        pooling = POOLED_MEAN in hurdles(scores, name) and p_lower(losses[name], losses[POOLED_MEAN]) == p_alone
        models[name] = ModelVerdict(name, call, skill, low, high, float(p_value), float(p_alone), bool(pooling))
    return models


def _detectable(
    scores: Scores, sample: Observations, losses: Mapping[str, Estimate], model: str, baseline: str, models: int
) -> float:
    """The noise in a gain grows with how far a model strays from the baseline, and a real gain must stray that far.

    So the noise is measured for each unit of straying: a timid model's small error would promise too much.
    """
    results, best = scores.results, losses[baseline]
    scale = spread_over(scores.scale, results.tested.bounds)
    straying = sample.estimate(_squared_distance(results, model, baseline) / scale)
    noise = best.minus(losses[model]).minus(straying, -1.0)
    needed = (best.quantile(1 - LEVEL / models) + best.quantile(POWER)) * noise.error
    odds = float(ratio(np.array(needed**2), np.array(straying.mean * best.mean)))
    return odds / (1 + odds)


def _squared_distance(results: Results, model: str, other: str) -> Floats:
    first, second = results.model(model), results.model(other)
    if first.probabilities is None or second.probabilities is None:
        return np.square(first.predicted - second.predicted)
    # As in the Brier score, two classes count as one probability.
    return np.asarray(np.square(first.probabilities - second.probabilities)[:, int(len(results.classes) == 2) :].sum(1))

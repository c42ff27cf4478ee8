"""The verdict in sentences that someone who is no statistician can act on."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

from engine.core.findings import counted
from engine.core.number_text import share_text
from engine.results.results import Results
from engine.scoring.significance import LEVEL, Observations

if TYPE_CHECKING:
    from engine.scoring.verdict import ModelVerdict

TITLES = {
    "beats_baseline": "Beats the baseline",
    "no_evidence": "No evidence",
    "worse_than_baseline": "Worse than the baseline",
    "too_little_data": "Too little data",
    "leaky": "Leaky",
}
EXPLANATIONS = {
    "beats_baseline": "Its gain over every baseline is too large to put down to luck.",
    "no_evidence": "Luck could explain the difference from the baseline.",
    "worse_than_baseline": "Its loss against the best baseline is too large to put down to luck.",
    "too_little_data": "Too few of its predictions were tested to tell skill from luck.",
    "leaky": "The test saw something that would not have been known, so its scores mean nothing.",
}
_BASELINES = {
    "no_change": "‘no change’",
    "drift": "‘steady drift’",
    "train_mean": "‘the training mean’",
    "majority": "‘the commonest class’",
    "seasonal": "‘same as last season’",
}
_UNITS = {"time": "test time", "fold": "fold", "group": "test group", "row": "test row"}


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def baseline_text(name: str) -> str:
    return _BASELINES[name]


def skill_text(model: ModelVerdict) -> str:
    interval = "" if isnan(model.low) else f" (90% interval {share_text(model.low)} to {share_text(model.high)})"
    return share_text(model.skill) + interval


def shortfall(sample: Observations) -> str:
    horizon = f" at a horizon of {sample.horizon:,} bars" if sample.unit == "time" and sample.horizon > 1 else ""
    return f"{counted(sample.count, _UNITS[sample.unit])}, where a verdict{horizon} needs {sample.needed:,}"


def headline(
    results: Results,
    sample: Observations,
    ranked: Sequence[ModelVerdict],
    best: ModelVerdict | None,
    baseline: str,
    detectable: float,
    variants: int,
) -> str:
    if results.leaky:
        leak = next(finding for finding in results.findings if finding.severity == "leak")
        return f"These scores cannot be trusted until a leak is mended. {leak.message}"
    if best is None:
        return "No model made enough predictions to be judged."
    if not sample.enough:
        return f"There is too little data to tell skill from luck: {shortfall(sample)}."
    against = baseline_text(baseline)
    if isnan(best.skill):
        return f"No model can beat {against}, which makes no error on these rows."
    if best.verdict == "beats_baseline":
        others = sum(model.verdict == "beats_baseline" for model in ranked) - 1
        also = f" {counted(others, 'other model beats', 'other models beat')} it too." if others else ""
        doubt = f" After {variants:,} variants on this data, that could be luck." if _lost(best, variants) else ""
        return f"{best.name} beats {against}, with a skill of {skill_text(best)}.{also}{doubt}"
    alone = len(ranked) == 1
    if all(model.verdict == "worse_than_baseline" for model in ranked):
        opening = f"{best.name} does worse than {against}." if alone else f"No model beats {against}: all do worse."
    elif best.low > 0:
        doubt = "the mean of all symbols could do as well" if best.gains_by_pooling else "luck cannot be ruled out"
        opening = f"No model beats {against} for certain: {best.name} is {share_text(best.skill)} ahead, but {doubt}."
    else:
        opening = f"{best.name} does not beat {against}." if alone else f"No model beats {against}."
    if isnan(detectable):
        return opening
    return f"{opening} This data could have shown a gain of {share_text(detectable)} or more."


def method(sample: Observations, is_panel: bool, models: int) -> str:
    count = counted(sample.count, _UNITS[sample.unit])
    test = {
        "time": f"Losses are compared at {count}{', averaged over symbols' * is_panel}, allowing for overlap in time",
        "fold": f"Losses are compared over {count}, allowing for shared training rows (Nadeau–Bengio)",
    }.get(sample.unit, f"Losses are compared on {count} with a paired t-test")
    correction = f", and p-values are corrected for {models:,} models (Holm)" if models > 1 else ""
    return f"{test}. A model must beat every baseline at the {LEVEL:.0%} level{correction}."


def variants_note(best: ModelVerdict | None, variants: int, models: int) -> str:
    if not variants:
        return ""
    tried = f"{counted(variants, 'variant has', 'variants have')} been tried on this data"
    if variants <= models:
        return f"{tried}, all in this run, so the p-values already allow for {'it' if variants == 1 else 'them'}."
    if best is None or best.verdict != "beats_baseline":
        return (
            f"{tried} over all runs. The more you try, the likelier a lucky win: a model now needs an uncorrected "
            f"p-value below {LEVEL / variants:.2g} to stand out."
        )
    corrected = p_text(min(1.0, best.p_alone * variants))
    allowing = f"{tried} over all runs. Allowing for them all, {best.name}"
    if _lost(best, variants):
        return f"{allowing} could be luck ({corrected}): let the holdout decide."
    return f"{allowing} still beats the baselines ({corrected})."


def _lost(best: ModelVerdict, variants: int) -> bool:
    return best.p_alone * variants > LEVEL

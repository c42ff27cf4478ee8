"""The verdict in sentences that someone who is no statistician can act on."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan

from engine.core.findings import Finding, counted
from engine.core.number_text import share_text
from engine.features.questions import question_of
from engine.results.results import Results
from engine.scoring.changes import CHANCE_DRIFT
from engine.scoring.hurdles import BEST_OF_EACH, POOLED_MEAN
from engine.scoring.influence import Influence
from engine.scoring.model_verdict import ModelVerdict
from engine.scoring.significance import LEVEL, Observations
from engine.study.titles import model_title, model_words

TITLES = {
    "beats_baseline": "Beats the baseline",
    "unconfirmed": "Unconfirmed",
    "no_evidence": "No evidence",
    "worse_than_baseline": "Worse than the baseline",
    "too_little_data": "Too little data",
    "leaky": "Leaky",
}
EXPLANATIONS = {
    "beats_baseline": "Its gain over every baseline is too large to put down to luck.",
    "unconfirmed": "It wins only if a column was really known at the time, which the data cannot tell.",
    "no_evidence": "Luck could explain the difference from the baseline.",
    "worse_than_baseline": "Its loss against the best baseline is too large to put down to luck.",
    "too_little_data": "Too few of its predictions were tested to tell skill from luck.",
    "leaky": "The test saw something that would not have been known, so its scores mean nothing.",
}
_MOST_NAMED = 3
_DOUBTS = {
    POOLED_MEAN: "simply predicting the average of all series could do as well",
    BEST_OF_EACH: "giving each series its own best simple rule could do as well",
    CHANCE_DRIFT: "its predictions do not follow the outcome from row to row, so both may just drift together",
}
_UNITS = {"time": "test time", "fold": "fold", "group": "test group", "row": "test row"}


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def skill_text(model: ModelVerdict) -> str:
    interval = "" if isnan(model.low) else f" (90% interval {share_text(model.low)} to {share_text(model.high)})"
    return share_text(model.skill) + interval


def shortfall(sample: Observations) -> str:
    horizon = f" at a horizon of {sample.horizon:,} steps" if sample.unit == "time" and sample.horizon > 1 else ""
    return f"{counted(sample.count, _UNITS[sample.unit])}, where a verdict{horizon} needs {sample.needed:,}"


def recommends_baseline(results: Results, best: ModelVerdict | None) -> bool:
    """Whether the advice is to use the best baseline: a quantity has to be forecast somehow, and no model won."""
    is_quantity = question_of(results.study) == "forecast" and not results.classes
    return is_quantity and best is not None and best.verdict in ("no_evidence", "worse_than_baseline")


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
        return f"These scores cannot be trusted until a leak is fixed. {leak.message}"
    if best is None:
        if all(model.is_baseline for model in results.models):
            return "Every model is ticked as one that must be beaten, so none is left to judge."
        return "No model made enough predictions to be judged."
    if not sample.enough:
        return f"There is too little data to tell skill from luck: {shortfall(sample)}."
    name, against = model_title(best.name), model_words(baseline)
    if isnan(best.skill):
        return f"No model can beat {against}, which makes no error on these rows."
    if best.verdict == "unconfirmed":
        columns = list(dict.fromkeys(repr(finding.column) for finding in results.unconfirmed))[:_MOST_NAMED]
        known = f"{' and '.join(columns)} {'were' if columns[1:] else 'was'} known"
        return f"Unconfirmed: {model_words(best.name)} beats {against} only if {known} at the time."
    if best.wins:
        others = sum(model.wins for model in ranked) - 1
        also = f" {counted(others, 'other model beats', 'other models beat')} it too." if others else ""
        doubt = f" After {variants:,} variants on this data, that could be luck." if _lost(best, variants) else ""
        return f"{name} beats {against}, with a skill of {skill_text(best)}.{also}{doubt}{_same_subjects(results)}"
    if decided := next(filter(None, (model.decided_by for model in ranked)), None):
        return f"No model beats {against} for certain. {decided.message}"
    if recommends_baseline(results, best):
        ahead = f" {name} is {share_text(best.skill)} ahead, too little to be sure of." * (best.skill >= 0.01)
        return f"No model improves on {against}{' for certain' * bool(ahead)}. Use that.{ahead}"
    alone = len(ranked) == 1
    if all(model.verdict == "worse_than_baseline" for model in ranked):
        opening = f"{name} does worse than {against}." if alone else f"No model beats {against}: all do worse."
    elif best.low > 0:
        doubt = _DOUBTS.get(best.hardest, "luck cannot be ruled out")
        lead = f"{model_words(best.name)} is {share_text(best.skill)} ahead"
        opening = f"No model beats {against} for certain: {lead}, but {doubt}."
    else:
        opening = f"{name} does not beat {against}." if alone else f"No model beats {against}."
    if any(model.has_signal for model in ranked):
        return f"{opening} {signal(results, ranked)}"
    if isnan(detectable):
        return opening
    return f"{opening} An improvement under about {100 * detectable:.2g}% would probably have been missed."


def puzzles(models: Sequence[ModelVerdict], least_gain: float = 0) -> str:
    """Explains each kind of line in a leaderboard whose verdict, interval and p-value seem to disagree."""
    undecided = [model for model in models if model.verdict == "no_evidence"]
    sentences = []
    if any(model.verdict == "worse_than_baseline" for model in models):
        sentences.append("Where a model is worse, p is the chance of so large a loss by luck.")
    if behind := next((model for model in undecided if model.high < 0), None):
        sentences.append(
            f"{model_title(behind.name)} is probably worse, as its interval says, but that verdict needs a stricter "
            f"test ({p_text(behind.p_worse)})."
        )
    if ahead := next((model for model in undecided if model.low > 0), None):
        why = "p also allows for the other baselines and for the number of models"
        why = f"on top of smoothing a win needs a sure gain of over {least_gain:.0%}" if least_gain else why
        sentences.append(f"The interval of {model_words(ahead.name)} is above 0, but {why}.")
    return " ".join(sentences)


def _same_subjects(results: Results) -> str:
    told = (finding.message for finding in results.findings if finding.code == "shared_group")
    return f" {next(told, '')}".rstrip() if results.study.split.group is False else ""


def signal(results: Results, ranked: Sequence[ModelVerdict]) -> str:
    """Whether a model holds information that the baselines lack and, if it does not win, what to try."""
    judged = [model for model in ranked if not isnan(model.signal_p)]
    if results.leaky or not judged:
        return ""
    model = min(judged, key=lambda model: (not model.wins, model.signal_p))
    if not model.has_signal:
        return f"No model is shown to hold information that the baselines lack ({p_text(model.signal_p)} at best)."
    name = model_words(model.name)
    found = f"There is a signal: {name} holds information that the baselines lack ({p_text(model.signal_p)})"
    if model.wins:
        return f"{found}."
    if results.unconfirmed:
        return f"{found}, if {results.unconfirmed[0].column!r} was known at the time."
    if not (settings := next((each for each in results.study.models if each.name == model.name), None)):
        return f"{found}."
    if settings.traits.is_ready_made:
        advice = "Try it as a feature of a ridge or logistic model, which will rescale it"
    elif len(results.plan.symbols) > 1 and settings.scope != "pooled":
        advice = "Try pooling it over all series, or a stronger penalty"
    else:
        advice = "Try fewer features, a stronger penalty or more rows"
    why = "too little to be sure of a lower error" if model.skill > 0 else "its noise costs more than that gains"
    return f"{found}, but {why}. {advice}."


def decided_by(model: str, influence: Influence, wins_with: bool) -> Finding:
    """The finding that a few rows, or one symbol, decide whether this model wins."""
    them = "them" if influence.code == "dominant_rows" and not influence.words.startswith("1 ") else "it"
    name = model_words(model)
    if wins_with:
        message = f"The lead of {name} rests on {influence.words} alone, and does not hold without {them}."
    else:
        message = f"Without {influence.words}, {name} would win: check {them} for a fault in the data."
    return Finding(influence.code, "warning", message, influence.symbol)


def method(sample: Observations, is_panel: bool, models: int, least_gain: float) -> str:
    count = counted(sample.count, _UNITS[sample.unit])
    test = {
        "time": f"Losses are compared at {count}{', averaged over series' * is_panel}, allowing for overlap in time "
        "(a Diebold–Mariano test with an equal-weighted cosine variance)",
        "fold": f"Losses are compared over {count}, allowing for shared training rows (Nadeau–Bengio)",
    }.get(sample.unit, f"Losses are compared on {count} with a paired t-test")
    correction = f", and p-values are corrected for {models:,} models (Holm)" if models > 1 else ""
    margin = f" On top of smoothing, it must do so by more than {least_gain:.0%}." * bool(least_gain)
    return f"{test}. A model must beat every baseline at the {LEVEL:.0%} level{correction}.{margin}"


def about_order(results: Results) -> str:
    """Returns the sentence that ends the method where undated rows follow each other in time, or else ""."""
    sentence = " The rows follow each other, so its predictions must also rise and fall with the outcome."
    return sentence * (results.tested.step is not None)


def variants_note(best: ModelVerdict | None, variants: int, models: int) -> str:
    if not variants:
        return ""
    tried = f"{counted(variants, 'variant has', 'variants have')} been tried on this data"
    if variants <= models:
        return f"{tried}, all in this run, so the p-values already allow for {'it' if variants == 1 else 'them'}."
    if best is None or not best.wins:
        return (
            f"{tried} over all runs. The more you try, the likelier a lucky win: a model now needs an uncorrected "
            f"p-value below {LEVEL / variants:.2g} to stand out."
        )
    corrected = p_text(min(1.0, best.p_alone * variants))
    allowing = f"{tried} over all runs. Allowing for them all, {model_words(best.name)}"
    if _lost(best, variants):
        return f"{allowing} could be luck ({corrected}): let the holdout decide."
    return f"{allowing} still beats the baselines ({corrected})."


def _lost(best: ModelVerdict, variants: int) -> bool:
    return best.p_alone * variants > LEVEL

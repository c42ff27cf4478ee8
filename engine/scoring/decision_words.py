"""Decisions and rankings of cases, in sentences."""

from engine.core.number_text import format_number, share_text
from engine.results.results import Results
from engine.scoring.decisions import Decisions, RankedCases, can_decide
from engine.study.titles import model_title, model_words


def outcome_sentence(model: str, decisions: Decisions) -> str:
    """Says what the rule flagged, and how much of the class of interest that found."""
    counts, positive = decisions.counts, decisions.rule.positive
    flagged = int(counts[:, 1].sum())
    at = "With tuned thresholds" if decisions.is_tuned else f"Above {share_text(decisions.rule.threshold)}"
    if not flagged:
        return (
            f"{at}, {model_words(model)} flags none of {counts.sum():,} rows as “{positive}”. "
            "A lower threshold would flag some."
        )
    return (
        f"{at}, {model_words(model)} flags {flagged:,} of {counts.sum():,} rows as “{positive}”. Of these, "
        f"{share_text(decisions.precision)} really are (precision), and they include {share_text(decisions.recall)} of "
        f"all “{positive}” (recall)."
    )


def gain_sentence(decisions: Decisions) -> str:
    """Compares the cost of the rule's mistakes with that of the cheaper rule that needs no model."""
    none, every = decisions.blanket_costs
    blanket = f"{format_number(min(none, every))} for flagging {'no' if none <= every else 'every'} row"
    gain = f"a {'loss' if decisions.gain < 0 else 'gain'} of {format_number(abs(decisions.gain))}"
    cost = f"Its mistakes cost {format_number(decisions.cost)}, against {blanket}"
    return f"{cost}: {gain if decisions.gain else 'no gain'}."


def origin_sentence(decisions: Decisions) -> str:
    """Says where the threshold came from, and so how far its figures can be trusted."""
    if decisions.is_tuned:
        return (
            "Each fold is counted at the threshold that cost least in the other folds (if dated, the earlier ones). "
            f"New rows get {share_text(decisions.rule.threshold)}, which cost least in all."
        )
    if decisions.settings.threshold is None:
        return "The threshold is where the two costs break even, so no test row had a part in choosing it."
    return "The threshold was set by hand. One that was chosen by looking at these rows flatters them."


def ranking_sentence(model: str, ranked: RankedCases) -> str:
    """Gives the Gini coefficient, the KS statistic and the lift of the likeliest tenth."""
    top = ranked.deciles.iloc[0]
    return (
        f"{model_title(model)} ranks with a Gini of {ranked.gini:.3f} and a KS of {ranked.ks:.3f}. "
        "Its likeliest tenth holds "
        f"{share_text(top.found)} of all “{ranked.classes[1]}”, a lift of {format_number(top.lift, 2)}."
    )


def holdout_sentence(holdout: Results) -> str:
    """Says what the pick did on an opened holdout at the threshold in its study, or "" if that has none."""
    settings, pick = holdout.study.decision, holdout.info.pick
    if settings.threshold is None or not can_decide(holdout):
        return ""
    decisions = RankedCases(holdout, pick, holdout.fold_of_cell == holdout.plan.folds - 1).decided(settings)
    return f"{outcome_sentence(pick, decisions)} {gain_sentence(decisions)}" if decisions.counts.any() else ""

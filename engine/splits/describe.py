"""The plan in plain words."""

from engine.core.findings import counted
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.bar_words import bar_word, in_own_words
from engine.features.questions import QUESTION_WORDS, question_of, series_words
from engine.splits.dependence import dependence_of
from engine.splits.dependence_findings import subject_words
from engine.splits.plan import Plan, Role, Skip
from engine.study.strategies.axis import Layout
from engine.study.study import Study


def count_fits(study: Study, plan: Plan) -> int:
    """Returns how many fits the study's own models need."""
    cells = int((plan.skip == Skip.NONE).sum())
    each = sum(len(plan.scored_folds) if model.scope == "pooled" else cells for model in study.models)
    return each * (len(study.target.horizons) or 1)


def describe_methods(study: Study, table: Table, layout: Layout) -> tuple[str, str]:
    """Returns how the folds are made and how a plain table's holdout is, each as part of a sentence."""
    found, timed = dependence_of(study, table), table.time is not None
    method = layout.method or study.split.describe(timed)
    method = in_own_words(method, bar_word(study, table.spacing))
    if found.groups is not None:
        method += f", keeping {subject_words(found)} {'on one side' if timed else 'together'}"
    holdout = study.holdout.model_copy(update=dict(found.holdout.pins if found.holdout else ()))
    last = f"the last by {holdout.drawn_on[0]}" if holdout.drawn_on else "at the end of the file"
    return method, last if holdout.drawn_by == "position" else ""


def describe_method(study: Study, plan: Plan) -> str:
    """Returns the strategy and its size, such as `Expanding walk-forward: 5 scored folds for 31 symbols`."""
    method = plan.method or study.split.describe(plan.timed)
    series = f" for {series_words(study, len(plan.scored_symbols))}" if len(plan.symbols) > 1 else ""
    separately = ", each series separately" * _splits_separately(study, plan)
    return f"{method}{separately}: {counted(len(plan.scored_folds), 'scored fold')}{series}"


def _splits_separately(study: Study, plan: Plan) -> bool:
    return plan.timed and study.split.clock == "per_symbol" and len(plan.symbols) > 1


def describe_plan(study: Study, plan: Plan) -> str:
    """Returns a few sentences on the folds, the purge and the holdout."""
    regions = plan.regions

    def rows(role: Role) -> int:
        return int((regions.stop - regions.start)[regions.role == role].sum())

    sentences = [f"{describe_method(study, plan)}, {counted(count_fits(study, plan), 'fit')}."]
    if plan.paths > 1:
        sentences.append(f"The tests join into {plan.paths} complete paths.")
    if plan.timed:
        embargoed = f" and {rows(Role.EMBARGO):,} embargoed" if rows(Role.EMBARGO) else ""
        extent = "Over all folds, " * (plan.folds > 1)
        sentences.append(f"{extent}{counted(rows(Role.PURGED), 'row is', 'rows are')} purged{embargoed}.")
    if later := int(plan.trains_on_later_rows.sum()):
        sentences.append(f"{counted(later, 'fold trains', 'folds train')} on later rows.")
    held = counted(rows(Role.HOLDOUT), "row")
    if not rows(Role.HOLDOUT):
        sentences.append("There is no holdout.")
    elif not plan.timed:
        sentences.append(f"The holdout is {held}, {plan.holdout_method or 'drawn at random'}.")
    elif _splits_separately(study, plan):
        sentences.append(f"The holdout is the latest rows of each, {held} in all.")
    else:
        start = time_text(regions.first[regions.role == Role.HOLDOUT].min(), plan.time_unit)
        sentences.append(f"The holdout is the {held} from {start} on.")
    return " ".join(sentences)


def describe_skips(study: Study, plan: Plan) -> str:
    """Returns the one sentence that counts the series which some folds leave out, or "" if there are none."""
    skipped = {finding.symbol for finding in plan.findings if finding.symbol}
    never = len(skipped - {plan.symbols[symbol] for symbol in plan.scored_symbols})
    counts = {"skipped in some folds": len(skipped) - never, "never scored": never}
    parts = [f"{count:,} {'is' if count == 1 else 'are'} {what}" for what, count in counts.items() if count]
    several = QUESTION_WORDS[question_of(study)].series_plural
    return f"Of {len(plan.symbols):,} {several}, {' and '.join(parts)}." if parts else ""


def describe_holdout(plan: Plan) -> str:
    """Returns the holdout's size and place, which tell nothing of its values, or "" if there is none."""
    regions, held = plan.regions, plan.regions.role == Role.HOLDOUT
    if not held.any():
        return ""
    rows = counted(int((regions.stop - regions.start)[held].sum()), "row")
    if not plan.timed:
        return f"{rows}, {plan.holdout_method or 'drawn at random'}."
    first, last = (time_text(time, plan.time_unit) for time in (regions.first[held].min(), regions.last[held].max()))
    return f"{rows}, from {first} to {last}."

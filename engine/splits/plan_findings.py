"""What the user should know about a plan."""

from collections.abc import Iterator

import numpy as np

from engine.core.findings import Finding, Fix, counted
from engine.splits.plan import Plan, Role, Skip
from engine.splits.presets import WALK_FORWARD
from engine.study.study import Study

_USE_WALK_FORWARD = Fix("Use walk-forward", {"split": WALK_FORWARD})


def plan_findings(plan: Plan, study: Study) -> Iterator[Finding]:
    """Yields the plan's leaks, the settings that it does not use, and the folds and symbols that it skips."""
    if plan.timed:
        yield from _about_time(plan, study)
    if study.split.own_holdout(1) is not None and study.holdout.size != "15%":
        message = (
            f"Blocks make their own holdout, the last block's test, so the size {study.holdout.size!r} is not used."
        )
        yield Finding("holdout_size_unused", "info", message)
    if study.split.strategy == "walk_forward":
        if study.split.train and study.split.min_train:
            yield Finding("min_train_unused", "info", "The window rolls, so `split.min_train` is not used.")
        if plan.folds < (study.split.folds or 0):
            message = f"The data has room for only {plan.folds} of the {study.split.folds} folds asked for."
            yield Finding("fewer_folds", "info", message)
    unscored = np.setdiff1d(np.arange(plan.folds), plan.scored_folds)
    for fold in unscored[plan.skip[unscored] != Skip.TESTS_ON_HOLDOUT]:
        cells = np.arange(fold, len(plan.skip), plan.folds)
        reason = plan.skip_reason(int(cells[np.argmax(plan.test_rows[cells])]))
        yield Finding("fold_skipped", "warning", f"Fold {fold + 1} ({plan.fold_labels[fold]}) is not scored: {reason}.")
    yield from _skipped_symbols(plan)


def _about_time(plan: Plan, study: Study) -> Iterator[Finding]:
    split = study.split
    if split.shuffles(timed=True):
        fix = Fix("Stop shuffling", {"split.shuffle": False, "split.repeats": None})
        yield Finding(
            "shuffled_time",
            "leak",
            "Time data is shuffled, so models train on the neighbours of their test rows and nothing can be purged. "
            "The scores are better than real use would give.",
            fixes=(fix if hasattr(split, "shuffle") else _USE_WALK_FORWARD,),
        )
    if not split.purge:
        yield Finding(
            "unpurged_split",
            "leak",
            "The purge is off, so training rows may have outcomes that overlap the tests.",
            fixes=(Fix("Switch the purge on", {"split.purge": True}),),
        )
    if later := int(plan.trains_on_later_rows.sum()):
        yield Finding(
            "trains_on_later_rows",
            "warning",
            f"In {later} of {counted(plan.folds, 'fold')}, models train on rows later than their test, which they "
            "could not do in real use.",
            fixes=(Fix("Train on earlier rows only", {"split.train_on": "before"}),)
            if split.strategy == "periods"
            else (_USE_WALK_FORWARD,),
        )
    regions = plan.regions
    held, tests = regions.role == Role.HOLDOUT, regions.role == Role.TEST
    if held.any() and (
        overlapping := len(np.unique(regions.symbol[tests & (regions.last >= regions.first[held].min())]))
    ):
        yield Finding(
            "test_in_other_holdout",
            "warning",
            f"The tests of {counted(overlapping, 'symbol')} run into the dates of another symbol's holdout. If the "
            "symbols move together, that holdout is not wholly unseen.",
            fixes=(Fix("Split all on the same dates", {"split.clock": "shared"}),),
        )


def _skipped_symbols(plan: Plan) -> Iterator[Finding]:
    folds = plan.scored_folds
    # Where series are tested as unseen, those that only train are not skipped.
    skips = np.where(plan.unseen.any() & (plan.skip == Skip.NO_TEST_ROWS), Skip.NONE, plan.skip)
    skips = skips.reshape(-1, plan.folds)[:, folds]
    for symbol in np.flatnonzero(skips.any(axis=1)):
        name, own = plan.symbols[symbol], skips[symbol]
        reasons = []
        for code in np.unique(own[own != Skip.NONE]):
            skipped = folds[own == code]
            where = f"fold {skipped[0] + 1}" + (f" and {len(skipped) - 1} more" if len(skipped) > 1 else "")
            reasons.append(f"{where}: {plan.skip_reason(symbol * plan.folds + skipped[0])}")
        constant = (own == Skip.CONSTANT_TARGET).any()
        yield Finding(
            "constant_target" if constant else "thin_symbol",
            "warning" if constant else "info",
            f"{name} is skipped in {np.count_nonzero(own)} of {counted(len(folds), 'fold')} ({'; '.join(reasons)}).",
            name,
        )

"""Makes the plan of a study: its folds, purged, and its holdout."""

from dataclasses import replace

import numpy as np

from engine.core.arrays import Bools, Codes, Ints, reduce_groups, slices
from engine.core.findings import Fix, UserError, counted
from engine.core.lengths import DAY, STEP_UNITS, time_text
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.features.panel import ROWS_AT_ONCE
from engine.splits.dependence_findings import dependence_findings
from engine.splits.describe import describe_methods
from engine.splits.holdout import group_codes
from engine.splits.layouts import POOLED_OWN_ROWS, RowLayout, lay_out
from engine.splits.plan import Plan, Regions, Role, Skip
from engine.splits.plan_findings import plan_findings
from engine.splits.purge import Purger
from engine.splits.segments import NOWHERE, Segments, assign_roles
from engine.splits.unseen import separate_groups
from engine.study.catalogue import KINDS
from engine.study.study import Study

FINAL_FOLD = "final"
MAX_CELLS = 5_000_000
_ROUNDING = 1e-12
_LEARNED = (Role.TRAIN, Role.HISTORY)


def make_plan(labelled: LabelledData, study: Study) -> Plan:
    """Returns the role of every row in every fold. Raises UserError if no fold can be fitted."""
    try:
        return _make_plan(labelled, study)
    except UserError as error:
        if error.key == "split.min_train_rows" and len(labelled.table.symbols) > 1:
            error.fixes = _pool_fixes(study)
        raise


def _make_plan(labelled: LabelledData, study: Study) -> Plan:
    table, placed = labelled.table, lay_out(labelled, study)
    folds = placed.layout.folds
    if folds * len(table.symbols) > MAX_CELLS:
        raise UserError(
            f"{len(table.symbols):,} symbols × {folds:,} folds is past the limit of {MAX_CELLS:,}.", "split.strategy"
        )
    purge, embargo, reaches = placed.purged, NOWHERE, NOWHERE
    if placed.holdout_starts is not None:
        purger = Purger(labelled, study.split)
        purge, embargo = purger.around(placed.test, placed.symbols_in_step)
        reaches = purger.reaching(placed.holdout.symbol[:, None], np.arange(folds), placed.holdout_starts[:, None])
    zone, roles = assign_roles(table, folds, placed.train, placed.test, purge, embargo, reaches)
    zone, roles = _unseen_groups(table, study, placed, zone, roles)
    plan = _assemble(labelled, zone, roles, placed.holdout, folds, study.split.min_train_rows)
    if _pools_short_series(plan, study):
        plan = _assemble(labelled, zone, roles, placed.holdout, folds, POOLED_OWN_ROWS)
        few = plan.train_rows.reshape(-1, folds).sum(axis=0) < study.split.min_train_rows
        plan.skip[np.tile(few, len(table.symbols)) & (plan.skip == Skip.NONE)] = Skip.FEW_POOLED_ROWS
    if plan.unseen.any():
        _require_pooled_models(study)
    if study.split.own_holdout(len(table)) is not None:
        plan.skip[folds - 1 :: folds] = Skip.TESTS_ON_HOLDOUT
    if study.split.thin_symbols == "drop_symbol":
        _drop_short_symbols(plan, _constant_targets(labelled, plan))
    if not len(plan.scored_folds):
        raise _nothing_to_fit(labelled, study, plan)
    labels = placed.layout.names or _test_labels(plan, table.spacing)
    plan = replace(plan, fold_labels=labels, paths=placed.layout.paths)
    related = dependence_findings(study, table, int((placed.purged.stop - placed.purged.start).sum()) // folds)
    method, holdout_method = describe_methods(study, table, placed.layout)
    findings = (*placed.findings, *plan_findings(plan, study), *related)
    return replace(plan, findings=findings, method=method, holdout_method=holdout_method)


def holdout_plan(labelled: LabelledData, study: Study, plan: Plan) -> Plan:
    """Returns a plan that tests each fold's model on the holdout, and a last one, `final`, fitted on all other rows."""
    table, placed = labelled.table, lay_out(labelled, study)
    if not len(plan.holdout_rows):
        raise UserError("This study has no holdout. Give it a size first.", "holdout.size")
    folds = plan.folds + 1
    regions, trains = plan.regions, np.isin(plan.regions.role, _LEARNED)
    earlier = Segments(regions.symbol[trains], regions.fold[trains], regions.start[trains], regions.stop[trains])
    train = Segments.joined([earlier, Segments.of_rows(table, plan.folds, np.flatnonzero(plan.visible(len(table))))])
    test = Segments.of(placed.holdout.symbol, np.arange(folds)[:, None], placed.holdout.start, placed.holdout.stop)
    reaches = replace(placed.purged, fold=np.full_like(placed.purged.fold, plan.folds))
    if placed.holdout_starts is not None:
        reaches = Purger(labelled, study.split).reaching(placed.holdout.symbol, plan.folds, placed.holdout_starts)
    zone, roles = assign_roles(table, folds, train, test, NOWHERE, NOWHERE, reaches)
    zone, roles = _unseen_groups(table, study, placed, zone, roles)
    opened = _assemble(labelled, zone, roles, NOWHERE, folds, plan.min_train_rows)
    dropped = (plan.skip == Skip.SYMBOL_DROPPED).reshape(-1, plan.folds).any(axis=1)
    opened.skip[np.repeat(dropped, folds)] = Skip.SYMBOL_DROPPED
    if plan.folds not in opened.scored_folds:
        raise UserError(
            f"The holdout cannot be scored: none of its {counted(len(plan.holdout_rows), 'row')} has a known label, "
            "all its features and enough earlier rows of its symbol.",
            "holdout.size",
        )
    return replace(opened, fold_labels=(*plan.fold_labels, FINAL_FOLD))


def _unseen_groups(
    table: Table, study: Study, placed: RowLayout, zone: Segments, roles: Codes
) -> tuple[Segments, Codes]:
    if table.time is None or (groups := group_codes(study, table)) is None:
        return zone, roles
    return separate_groups(zone, roles, groups, placed.layout.group_parts, study.seed)


def _pools_short_series(plan: Plan, study: Study) -> bool:
    """Whether most series are too short for the minimum, which a pooled model can then meet with all of them."""
    short, fitted = ((plan.skip == skip).sum() for skip in (Skip.FEW_TRAIN_ROWS, Skip.NONE))
    return short > fitted and len(plan.symbols) > 1 and any(model.scope == "pooled" for model in study.models)


def _pool_fixes(study: Study) -> tuple[Fix, ...]:
    """A fix that pools every model that learns from each symbol alone, if there is one."""
    own = [at for at, model in enumerate(study.models) if model.scope != "pooled" and KINDS[model.kind].uses_features]
    return (Fix("Learn from all series together", {f"models.{at}.scope": "pooled" for at in own}),) if own else ()


def _require_pooled_models(study: Study) -> None:
    if fixes := _pool_fixes(study):
        message = "A model that learns from each series alone cannot be tested on unseen series."
        raise UserError(message, "split.group", fixes)


def _assemble(labelled: LabelledData, zone: Segments, roles: Codes, holdout: Segments, folds: int, least: int) -> Plan:
    table = labelled.table
    held = holdout.start < holdout.stop
    slots = np.searchsorted(zone.symbol, holdout.symbol[held])
    symbol, fold, start, stop = (
        np.insert(getattr(zone, name), slots, getattr(holdout, name)[held])
        for name in ("symbol", "fold", "start", "stop")
    )
    role = np.insert(roles, slots, Role.HOLDOUT)
    usable = _count_before(labelled.usable, stop) - _count_before(labelled.usable, start)
    usable = np.where(np.isin(role, (Role.HOLDOUT, Role.PURGED)), stop - start, usable)
    regions = Regions(symbol, fold, role, start, stop, table.times[start], table.times[stop - 1], usable)
    cells = len(table.symbols) * folds

    def usable_rows(*of: Role) -> Ints:
        own = np.isin(role, of)
        return np.bincount(symbol[own] * folds + fold[own], usable[own], cells).astype(np.int64)

    plan = Plan(
        symbols=table.symbols,
        time_unit=table.time_unit,
        regions=regions,
        fold_labels=("",) * folds,
        train_rows=usable_rows(*_LEARNED),
        test_rows=usable_rows(Role.TEST),
        skip=np.zeros(cells, dtype=np.int8),
        min_train_rows=least,
        trains_on_later_rows=_trains_on_later_rows(regions, cells, folds) & (table.time is not None),
        paths=1,
    )
    plan.skip[_constant_targets(labelled, plan)] = Skip.CONSTANT_TARGET
    plan.skip[plan.train_rows < plan.min_train_rows] = Skip.FEW_TRAIN_ROWS
    plan.skip[plan.test_rows == 0] = Skip.NO_TEST_ROWS
    return plan


def _count_before(flags: Bools, positions: Ints) -> Ints:
    """Nearly all the flags are set, so the others are counted."""
    return positions - np.searchsorted(np.flatnonzero(~flags), positions)


def _trains_on_later_rows(regions: Regions, cells: int, folds: int) -> Bools:
    cell = regions.symbol * folds + regions.fold
    tests, trains = regions.role == Role.TEST, regions.role == Role.TRAIN
    first_test = np.full(cells, np.iinfo(np.int64).max)
    np.minimum.at(first_test, cell[tests], regions.start[tests])
    later = regions.start[trains] > first_test[cell[trains]]
    return np.bincount(regions.fold[trains][later], minlength=folds) > 0


def _constant_targets(labelled: LabelledData, plan: Plan) -> Bools:
    """By cell: whether the usable training labels are all equal, to rounding."""
    regions, labels = plan.regions, labelled.labels[labelled.usable]
    trains = np.isin(regions.role, _LEARNED) & (regions.usable > 0)
    first = _count_before(labelled.usable, regions.start[trains])
    moves = np.zeros(max(len(labels) - 1, 0), bool)
    for rows in slices(len(moves), ROWS_AT_ONCE):
        moves[rows] = np.abs(labels[1:][rows] - labels[:-1][rows]) > _ROUNDING * np.abs(labels[1:][rows])
    changes = _count_before(moves, first + regions.usable[trains] - 1) - _count_before(moves, first)
    cell = (regions.symbol * plan.folds + regions.fold)[trains]
    moving = np.bincount(cell, changes, len(plan.skip)) > 0
    bounds = np.searchsorted(cell, np.arange(len(plan.skip) + 1))
    low, high = (reduce_groups(extreme, labels[first], bounds) for extreme in (np.minimum, np.maximum))
    return ~moving & (high - low <= _ROUNDING * np.abs(high))


def _drop_short_symbols(plan: Plan, constant: Bools) -> None:
    short = (constant | (plan.train_rows < plan.min_train_rows)).reshape(-1, plan.folds)
    dropped = np.repeat(short[:, plan.scored_folds].any(axis=1), plan.folds)
    plan.skip[dropped & np.isin(plan.skip, (Skip.NONE, Skip.NO_TEST_ROWS))] = Skip.SYMBOL_DROPPED


def _nothing_to_fit(labelled: LabelledData, study: Study, plan: Plan) -> UserError:
    rows = f"{int(labelled.usable.sum()):,} of the {counted(len(labelled.table), 'row')} have a label and every feature"
    if (plan.skip == Skip.SYMBOL_DROPPED).any():
        return UserError("All series are dropped: each has too few rows in some fold.", "split.thin_symbols")
    if (plan.skip == Skip.CONSTANT_TARGET).any():
        return UserError("The target is constant in the training rows, so there is nothing to learn.", "target.column")
    if (tested := np.isin(plan.skip, (Skip.FEW_TRAIN_ROWS, Skip.FEW_POOLED_ROWS))).any():
        most = counted(int(plan.train_rows[tested].max()), "usable training row")
        return UserError(
            f"Too few rows: the fullest fold has {most}, "
            f"and at least {study.split.min_train_rows:,} are needed (`split.min_train_rows`). {rows}.",
            "split.min_train_rows",
        )
    return UserError(f"No fold has a usable test row after purging. {rows}.", "split.strategy")


def _test_labels(plan: Plan, spacing: int) -> tuple[str, ...]:
    """Names each fold by its test's first and last rows."""
    regions = plan.regions
    shown = regions.role == Role.TEST
    first, last = np.full(plan.folds, regions.last.max()), np.full(plan.folds, regions.first.min())
    np.minimum.at(first, regions.fold[shown], regions.first[shown])
    np.maximum.at(last, regions.fold[shown], regions.last[shown])
    windows = list(zip(first.tolist(), last.tolist(), strict=True))
    if not plan.timed:
        return tuple(f"Rows {start:,} to {end:,}" for start, end in windows)

    def written(unit: str) -> list[str]:
        return [" to ".join(dict.fromkeys(time_text(time, unit) for time in window)) for window in windows]

    labels = written("M" if spacing >= 28 * DAY or (last - first).min() >= 62 * DAY else "D")
    too_coarse = spacing < DAY and (last - first).min() < 2 * DAY
    if len(set(labels)) < len(labels) or too_coarse or plan.time_unit in STEP_UNITS:
        labels = written(plan.time_unit)
    return tuple(label if start <= end else "No rows" for label, (start, end) in zip(labels, windows, strict=True))

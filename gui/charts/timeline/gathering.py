"""A shuffled table's plan with each fold's rows gathered by role, since their places in the file are only noise."""

from dataclasses import dataclass, field, fields

import numpy as np

from engine.core.arrays import Ints
from engine.splits.plan import NO_FOLD, Plan, Regions, Role

_MOST_REGIONS_IN_ORDER = 5


@dataclass(frozen=True, eq=False)
class GatheredPlan(Plan):
    """It is only for drawing: its regions have the right sizes, but are no rows of the table."""

    sources: Ints = field(kw_only=True)
    """By region: one of the real plan's regions that has the same fold and role."""


def is_shuffled_table(plan: Plan) -> bool:
    """Whether the plan is of a plain table whose rows were drawn at random."""
    return not plan.timed and len(plan.symbols) == 1 and len(plan.regions) > _MOST_REGIONS_IN_ORDER * plan.folds + 1


def as_drawn(plan: Plan) -> Plan:
    """Returns the plan itself, or that of a shuffled table gathered. That takes time in proportion to the rows."""
    if not is_shuffled_table(plan):
        return plan
    regions = plan.regions
    slot, slots = (regions.fold + 1) * len(Role) + regions.role, (plan.folds + 1) * len(Role)
    sizes = np.bincount(slot, regions.stop - regions.start, slots).astype(np.int64).reshape(-1, len(Role))
    sources = np.zeros(slots, np.int64)
    sources[slot] = np.arange(len(regions))
    tests, rows = sizes[1:, Role.TEST], int(sizes[1].sum())
    # In cross-validation every row is tested in turn, which a staircase shows.
    in_turn = tests.sum() % rows == 0
    parts, tested = [(NO_FOLD, Role.HOLDOUT, rows, rows + sizes[0, Role.HOLDOUT])], 0
    for fold, (train, purged, test) in enumerate(sizes[1:, [Role.TRAIN, Role.PURGED, Role.TEST]].tolist()):
        before = min(tested % rows, train) if in_turn else train
        edges = np.cumsum([0, before, test, train - before, purged]).tolist()
        roles = Role.TRAIN, Role.TEST, Role.TRAIN, Role.PURGED
        parts += [(fold, *part) for part in zip(roles, edges, edges[1:], strict=False)]
        tested += test
    folds, role, start, stop = np.array([part for part in parts if part[2] < part[3]]).T
    gathered = Regions(0 * folds, folds, role.astype(np.int8), start, stop, start, stop - 1, stop - start)
    kept = {each.name: getattr(plan, each.name) for each in fields(plan) if each.name != "regions"}
    return GatheredPlan(**kept, regions=gathered, sources=sources[(folds + 1) * len(Role) + role])


def real_regions(plan: Plan, regions: Ints) -> Ints:
    """Turns positions among a drawn plan's regions into positions among the real plan's."""
    return plan.sources[regions] if isinstance(plan, GatheredPlan) else regions

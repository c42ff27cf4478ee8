"""The rows of a region, as a table that shows nothing of the holdout but its keys."""

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints, expand
from engine.features.problem import settled
from engine.setup import Setup
from engine.splits.plan import Plan, Role
from gui.charts.timeline.lanes import ROLE_NAMES, describe_region, is_scattered

MOST_ROWS = 200_000


def rows_of(plan: Plan, region: int) -> tuple[Ints, str]:
    """The rows and their caption. Shuffled rows make tiny regions, so there it takes all those of the same role."""
    regions = plan.regions
    owner, *details = describe_region(plan, region)
    if plan.timed and not is_scattered(plan):
        return np.arange(regions.start[region], regions.stop[region]), " · ".join([owner, *details])
    alike = np.logical_and.reduce([part == part[region] for part in (regions.symbol, regions.fold, regions.role)])
    rows = expand(regions.start[alike], regions.stop[alike])
    return rows, f"{owner} · all {len(rows):,} {ROLE_NAMES[Role(regions.role[region])].lower()} rows"


def region_table(setup: Setup, region: int) -> tuple[pd.DataFrame, str]:
    table, problem, plan = setup.table, setup.problem, setup.plan
    rows, caption = rows_of(plan, region)
    if len(rows) > MOST_ROWS:
        rows = np.r_[rows[: MOST_ROWS // 2], rows[-MOST_ROWS // 2 :]]
        caption += f". The first and last {MOST_ROWS // 2:,} are listed"
    keys = {"Row": table.row_numbers[rows]} if table.time is None else {"Time": table.time[rows].astype("M8[us]")}
    if plan.regions.role[region] == Role.HOLDOUT:
        return pd.DataFrame(keys), f"{caption}. Its values are not shown here."

    # An outcome that becomes known inside the holdout tells what happened there.
    shown = settled(table, problem.known_at, plan.visible(len(table)))[rows]
    labels = np.where(shown, problem.labels[rows], np.nan)
    columns: list[tuple[str, object]] = [
        *keys.items(),
        ("Usable", pd.Categorical.from_codes(problem.usable[rows].astype(int), ["no", "yes"])),
        ("Target", _named(labels, problem.classes)),
        *(
            (name, _named(problem.features[rows, at], problem.categories.get(at, ())))
            for at, name in enumerate(problem.feature_names)
        ),
    ]
    if problem.present is not None and problem.target_column not in problem.feature_names:
        columns.insert(2, (problem.target_column, problem.present[rows]))
    named: dict[str, object] = {}
    for name, values in columns:
        # A feature may itself be called Target.
        named[f"{name} ({len(named) + 1})" if name in named else name] = values
    return pd.DataFrame(named), caption + ("" if shown.all() else ". Targets that reach into the holdout are hidden.")


def _named(codes: Floats, names: tuple[str, ...]) -> object:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), names) if names else codes

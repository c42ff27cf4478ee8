"""The rows of a region, as a table that shows nothing of the holdout but its keys."""

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, expand
from engine.core.lengths import STEP_UNITS
from engine.features.labelled import settled
from engine.splits.plan import Plan, Role
from engine.splits.prepared import PreparedStudy
from gui.charts.timeline.lanes import ROLE_NAMES, describe_region, is_scattered

MOST_ROWS = 200_000


def rows_of(plan: Plan, region: int) -> tuple[Ints, str]:
    """Gives a region's rows and their caption. Shuffled regions are tiny, so there it gives all of the same role."""
    regions = plan.regions
    owner, *details = describe_region(plan, region)
    if plan.timed and not is_scattered(plan):
        return np.arange(regions.start[region], regions.stop[region]), " · ".join([owner, *details])
    alike = np.logical_and.reduce([part == part[region] for part in (regions.symbol, regions.fold, regions.role)])
    rows = expand(regions.start[alike], regions.stop[alike])
    return rows, f"{owner} · all {len(rows):,} {ROLE_NAMES[Role(regions.role[region])].lower()} rows"


def region_table(prepared: PreparedStudy, region: int) -> tuple[pd.DataFrame, str]:
    table, labelled, plan = prepared.table, prepared.labelled, prepared.plan
    rows, caption = rows_of(plan, region)
    if len(rows) > MOST_ROWS:
        rows = np.r_[rows[: MOST_ROWS // 2], rows[-MOST_ROWS // 2 :]]
        caption += f". The first and last {MOST_ROWS // 2:,} are listed"
    keys: dict[str, object] = {} if table.is_series else {"Row": table.row_numbers[rows]}
    if table.counts_steps:
        keys["Step"] = table.times[rows] / STEP_UNITS[table.step_unit]
    elif table.time is not None:
        keys["Time"] = table.time[rows].astype("M8[us]")
    if plan.regions.role[region] == Role.HOLDOUT:
        return pd.DataFrame(keys), f"{caption}. Its values are not shown here."

    # An outcome that becomes known inside the holdout tells what happened there.
    shown = settled(table, labelled.label_end, plan.visible(len(table)))[rows]
    labels = np.where(shown, labelled.labels[rows], np.nan)
    columns: list[tuple[str, object]] = [
        *keys.items(),
        ("Usable", pd.Categorical.from_codes(labelled.usable[rows].astype(int), ["no", "yes"])),
        ("Target", _named(labels, labelled.classes)),
        *(
            (name, _named(labelled.features[rows, at], labelled.categories.get(at, ())))
            for at, name in enumerate(labelled.feature_names)
        ),
    ]
    if labelled.present is not None and labelled.target_column not in labelled.feature_names:
        columns.insert(2, (labelled.target_column, labelled.present[rows]))
    named: dict[str, object] = {}
    for name, values in columns:
        # A feature may itself be called Target.
        named[f"{name} ({len(named) + 1})" if name in named else name] = values
    return pd.DataFrame(named), caption + ("" if shown.all() else ". Targets that reach into the holdout are hidden.")


def _named(codes: Floats, names: tuple[str, ...]) -> object:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), names) if names else codes

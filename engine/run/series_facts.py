"""What the results of a forecast keep about each series, so that a planner's view needs no data file."""

from collections import Counter

import numpy as np

from engine.core.arrays import Bools, Floats, offsets, ratio, reduce_groups
from engine.core.lengths import Span
from engine.data.roles import is_text
from engine.data.table import Table, column_values
from engine.features.panel import Panel
from engine.models.season import season_of
from engine.splits.plan import Role
from engine.splits.prepared import PreparedStudy

_MOST_PARTS = 3


def season_scale(prepared: PreparedStudy) -> Floats:
    """Gives each cell's mean absolute change over a season in its training labels; with no season, over a row."""
    labelled, plan, regions = prepared.labelled, prepared.plan, prepared.plan.regions
    season = season_of(prepared.study, prepared.table, prepared.visible) or Span(bars=1)
    labels = np.where(prepared.visible, labelled.labels, np.nan)
    changes = np.abs(labels - Panel(prepared.table).shifted(labels, season))
    trains = np.isin(regions.role, (Role.TRAIN, Role.HISTORY))
    cell, start, stop = (
        (regions.symbol * plan.folds + regions.fold)[trains],
        regions.start[trains],
        regions.stop[trains],
    )
    known = offsets((~np.isnan(changes)).astype(np.int64))
    sums = np.add.reduceat(np.r_[np.nan_to_num(changes), 0.0], np.column_stack([start, stop]).ravel())[::2]
    return ratio(
        np.bincount(cell, sums, len(plan.skip)).astype(np.float64),
        np.bincount(cell, known[stop] - known[start], len(plan.skip)),
    )


def series_names(table: Table, visible: Bools) -> tuple[str, ...]:
    """Names each series by the text columns that never change within one, such as `Victoria · Cafes`. Else empty."""
    parts: list[list[str]] = []
    for name in table.frame.columns if len(table.symbols) > 1 else ():
        if is_text(table, name) and len(parts) < _MOST_PARTS:
            codes = np.where(visible, column_values(table, name), np.nan)
            least, most = (reduce_groups(extreme, codes, table.bounds) for extreme in (np.fmin, np.fmax))
            if not (least < most).any() and np.fmin.reduce(least) < np.fmax.reduce(most):
                texts = [*map(str, table.frame[name].cat.categories), ""]
                parts.append([texts[code] for code in np.nan_to_num(least, nan=-1).astype(int).tolist()])
    names = [" · ".join(filter(None, own)) for own in zip(*parts, strict=True)]
    uses = Counter(names)
    pairs = zip(names, table.symbols, strict=False)
    return tuple(
        name if name and uses[name] == 1 else f"{symbol} · {name}".removesuffix(" · ") for name, symbol in pairs
    )

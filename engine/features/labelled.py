"""What there is to learn: features and labels for every row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, spread_over
from engine.core.lengths import Span
from engine.core.overlap import reaches
from engine.data.table import Table
from engine.features.formula import Formula


@dataclass(frozen=True, eq=False)
class LabelledData:
    """Arrays have one entry for each row of the table, holdout included, with NaN for what is unknown."""

    table: Table
    feature_names: tuple[str, ...]
    features: Floats
    """Rows × features. Never infinite. A category is its position in `categories`."""
    categories: Mapping[int, tuple[str, ...]]
    """The names of each categorical feature's values, by the feature's position."""
    labels: Floats
    """A number, or a position in `classes`."""
    classes: tuple[str, ...]
    """Sorted. Empty for regression."""
    usable: Bools
    """The label is known, and so is every feature unless the study imputes."""
    horizon: Span
    label_end: Ints
    """When each label becomes known. Past a symbol's last row, bars go on at the usual spacing.

    It includes the target column's publication delay. In a plain table, the row numbers.
    """
    look_backs: tuple[Span, ...]
    """How far back each feature reaches: nested look-backs and delays summed, three spans for an exponential mean."""
    crosses_symbols: bool
    """Whether a formula reads another symbol's rows."""
    present: Floats | None
    """The target column's value at each row (for a level, as published by then). None for `as_is` and text."""
    is_level: bool
    """Whether the label is a future value, in the unit of `present`."""
    target_column: str
    """As the table spells it."""
    formulas: tuple[Formula, ...]
    undefined: tuple[Ints, ...]
    """For each feature, the rows at which a step had no answer, such as the log of zero."""


def count_left_out(labelled: LabelledData, visible: Bools) -> int:
    """Counts the rows that cannot be used, leaving aside any that only the holdout's values would reveal."""
    table = labelled.table
    last = table.times[-1] if table.time is None else spread_over(table.time[table.bounds[1:] - 1], table.bounds)
    too_recent = (labelled.label_end > last) & bool(labelled.horizon)
    return int((~labelled.usable & (settled(table, labelled.label_end, visible) | too_recent)).sum())


def settled(table: Table, label_end: Ints, visible: Bools) -> Bools:
    """The visible rows whose labels tell nothing of the holdout, because they are known before it starts."""
    if table.time is None or visible.all():
        return visible
    sealed_from = np.minimum.reduceat(np.where(visible, np.iinfo(np.int64).max, table.time), table.bounds[:-1])
    return visible & ~reaches(label_end, spread_over(sealed_from, table.bounds))

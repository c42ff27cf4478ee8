"""What there is to learn: features and labels for every row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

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
    target_formula: Formula | None = None
    """How a feature's formula spells the target column."""
    optional_features: Bools | bool = False
    """By feature: whether a row is usable without it. On top of smoothing, so are the target's own earlier values."""
    horizons: tuple[str, ...] = ()
    """While a study's several horizons are run in turn: all of them, so that smoothing is done only once."""
    longest: "LabelledData | None" = None
    """Then also the longest horizon's data, by which the tests are placed, so that all horizons share them."""
    with_all_classes: "LabelledData | None" = None
    """The data before `seal_classes` hid any class."""
    merged_from: tuple[str, ...] = ()
    """The target's own classes, if `classes` sets one of them against all the rest."""

    @property
    def unsealed(self) -> "LabelledData":
        """The data for an opened holdout, which also has the classes that occur only there."""
        return self.with_all_classes or self


def seal_classes(labelled: LabelledData, visible: Bools) -> LabelledData:
    """Gives the data without the classes that occur only in the holdout. Rows of those classes get no label."""
    labelled = labelled.unsealed
    if not labelled.classes or labelled.present is not None or visible.all():
        return labelled
    shown = labelled.labels[settled(labelled.table, labelled.label_end, visible)]
    seen = np.bincount(shown[~np.isnan(shown)].astype(np.int64), minlength=len(labelled.classes)) > 0
    if seen.all():
        return labelled
    codes = np.append(np.where(seen, seen.cumsum() - 1, np.nan), np.nan)
    labels = codes[np.nan_to_num(labelled.labels, nan=-1).astype(np.int64)]
    classes, usable = tuple(compress(labelled.classes, seen)), labelled.usable & ~np.isnan(labels)
    return replace(labelled, labels=labels, classes=classes, usable=usable, with_all_classes=labelled)


def is_due(labelled: LabelledData) -> Bools:
    """Gives the rows whose label becomes known before their data ends."""
    table = labelled.table
    last = spread_over(table.times[table.bounds[1:] - 1], table.bounds) if table.is_series else table.times.max()
    return np.asarray(labelled.label_end <= last)


def count_left_out(labelled: LabelledData, visible: Bools) -> int:
    """Counts the rows that cannot be used, leaving aside any that only the holdout's values would reveal."""
    table = labelled.table
    # The last rows of a series may hold a ready-made label, so only their values tell whether they can be used.
    by_time_alone = bool(labelled.horizon and (table.dated_cases or labelled.present is not None))
    too_recent = ~is_due(labelled) & (by_time_alone | (visible & table.dated_cases))
    return int((~labelled.usable & (settled(table, labelled.label_end, visible) | too_recent)).sum())


def settled(table: Table, label_end: Ints, visible: Bools) -> Bools:
    """Gives the visible rows whose labels tell nothing of the holdout, because they are known before it starts."""
    if table.time is None or visible.all():
        return visible
    sealed_from = np.minimum.reduceat(np.where(visible, np.iinfo(np.int64).max, table.time), table.bounds[:-1])
    return visible & ~reaches(label_end, spread_over(sealed_from, table.bounds))

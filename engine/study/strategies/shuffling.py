"""Seeded random draws, made by scikit-learn so that a script with the same seed draws the same rows."""

import warnings
from typing import Any

import numpy as np

from engine.core.findings import UserError
from engine.study.strategies.axis import Layout, Ranges, SplitAxis

SHUFFLE_HELP = "Draw rows at random. Right for a plain table; on time data it leaks, and scores are marked as leaky."
STRATIFY_HELP = "Keep the share of each class the same in every fold. On by default when the target has classes."
_MAX_DRAWN_TICKS = 50_000_000


def stratifies(axis: SplitAxis, asked: bool | None) -> bool:
    if asked and axis.classes is None:
        raise UserError("Stratifying needs a plain table whose target has classes.", "split.stratify")
    return axis.classes is not None and asked is not False


def count_units(axis: SplitAxis) -> int:
    """Returns how many things there are to draw: groups if the axis has them, else ticks."""
    return len(axis) if axis.groups is None else len(np.unique(axis.groups))


def drawn_by(splitter: Any, axis: SplitAxis, key: str, repeats: int = 1, knows_groups: bool = False) -> Layout:
    """Returns the folds that a scikit-learn splitter draws on the axis. Its refusals become errors at `key`.

    A splitter that does not know of groups is given one row for each, and so draws whole groups.
    """
    folds = splitter.n_splits * repeats
    if folds * len(axis) > _MAX_DRAWN_TICKS:
        raise UserError(
            f"{folds:,} shuffled folds of {axis.size_text} are past the limit of {_MAX_DRAWN_TICKS:,} rows × folds.",
            key,
        )
    drawn = unit = np.arange(len(axis))
    if axis.groups is not None and not knows_groups:
        _, drawn, unit = np.unique(axis.groups, return_index=True, return_inverse=True)
    classes = None if axis.classes is None else np.nan_to_num(axis.classes[drawn], nan=-1)
    groups = axis.groups if knows_groups else None
    try:
        with warnings.catch_warnings(action="ignore"):
            tests = [test for _ in range(repeats) for _, test in splitter.split(drawn, classes, groups)]
    except ValueError as error:
        raise UserError(f"The {axis.size_text} cannot be drawn this way. {error}", key) from error
    ticks = Ranges.of_ticks([np.flatnonzero(np.isin(unit, test, kind="table")) for test in tests])
    return Layout.train_on_the_rest(axis, folds, ticks, tuple(f"Draw {i + 1}" for i in range(folds)))


def random_splits(axis: SplitAxis, train: int, repeats: int, stratify: bool) -> Layout:
    """Returns so many random folds, each training on `train` ticks, or on that share of the groups."""
    from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

    units = count_units(axis)
    train = max(1, train * units // len(axis))
    splitter = (StratifiedShuffleSplit if stratify else ShuffleSplit)(
        repeats, train_size=train, test_size=units - train, random_state=axis.seed
    )
    return drawn_by(splitter, axis, "split.stratify" if stratify else "split.train")

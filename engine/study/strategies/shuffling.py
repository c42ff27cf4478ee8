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


def drawn_by(splitter: Any, axis: SplitAxis, key: str, repeats: int = 1) -> Layout:
    """Returns the folds that a scikit-learn splitter draws on the axis. Its refusals become errors at `key`."""
    folds = splitter.n_splits * repeats
    if folds * len(axis) > _MAX_DRAWN_TICKS:
        raise UserError(
            f"{folds:,} shuffled folds of {axis.size_text} are past the limit of {_MAX_DRAWN_TICKS:,} rows × folds.",
            key,
        )
    classes = None if axis.classes is None else np.nan_to_num(axis.classes, nan=-1)
    try:
        with warnings.catch_warnings(action="ignore"):
            tests = [test for _ in range(repeats) for _, test in splitter.split(axis.times, classes, axis.groups)]
    except ValueError as error:
        raise UserError(f"The {axis.size_text} cannot be drawn this way. {error}", key) from error
    return Layout.train_on_the_rest(axis, folds, Ranges.of_ticks(tests), tuple(f"Draw {i + 1}" for i in range(folds)))


def random_splits(axis: SplitAxis, train: int, repeats: int, stratify: bool) -> Layout:
    from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

    splitter = (StratifiedShuffleSplit if stratify else ShuffleSplit)(
        repeats, train_size=train, test_size=len(axis) - train, random_state=axis.seed
    )
    return drawn_by(splitter, axis, "split.stratify" if stratify else "split.train")

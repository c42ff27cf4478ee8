"""Seeded random draws, made by scikit-learn so that a script with the same seed draws the same rows."""

import warnings
from typing import Any

import numpy as np

from engine.core.findings import UserError
from engine.study.strategies.clock import Clock, Layout, Ranges

SHUFFLE_HELP = "Draw rows at random. Right for a plain table; on time data it leaks, and scores are marked as leaky."
STRATIFY_HELP = "Keep the share of each class the same in every fold. On by default when the target has classes."
_MAX_DRAWN_TICKS = 50_000_000


def stratifies(clock: Clock, asked: bool | None) -> bool:
    if asked and clock.classes is None:
        raise UserError("Stratifying needs a plain table whose target has classes.", "split.stratify")
    return clock.classes is not None and asked is not False


def drawn_by(splitter: Any, clock: Clock, folds: int, key: str) -> Layout:
    if folds * len(clock) > _MAX_DRAWN_TICKS:
        raise UserError(
            f"{folds:,} shuffled folds of {clock.size_text} are past the limit of {_MAX_DRAWN_TICKS:,} rows × folds.",
            key,
        )
    classes = None if clock.classes is None else np.nan_to_num(clock.classes, nan=-1)
    try:
        with warnings.catch_warnings(action="ignore"):
            tests = [test for _, test in splitter.split(clock.times, classes, clock.groups)]
    except ValueError as error:
        raise UserError(f"The {clock.size_text} cannot be drawn this way. {error}", key) from error
    return Layout.train_on_the_rest(clock, folds, Ranges.of_ticks(tests), tuple(f"Draw {i + 1}" for i in range(folds)))


def random_splits(clock: Clock, train: int, repeats: int, stratify: bool) -> Layout:
    from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

    splitter = (StratifiedShuffleSplit if stratify else ShuffleSplit)(
        repeats, train_size=train, test_size=len(clock) - train, random_state=clock.seed
    )
    return drawn_by(splitter, clock, repeats, "split.stratify" if stratify else "split.train")

"""The plan: which rows play which role in which fold. The timeline draws it and the runner obeys it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from engine.core.arrays import Bools, Codes, Ints, expand
from engine.core.findings import Finding

NO_FOLD = -1


class Role(IntEnum):
    TRAIN = 0
    PURGED = 1
    EMBARGO = 2
    TEST = 3
    HOLDOUT = 4
    HISTORY = 5
    """The earlier rows of a symbol that is tested as unseen. The baselines use them, and no model learns from them."""


class Skip(IntEnum):
    """Why a symbol takes no part in a fold."""

    NONE = 0
    NO_TEST_ROWS = 1
    FEW_TRAIN_ROWS = 2
    CONSTANT_TARGET = 3
    SYMBOL_DROPPED = 4
    TESTS_ON_HOLDOUT = 5
    FEW_POOLED_ROWS = 6


@dataclass(frozen=True, eq=False)
class Regions:
    """Contiguous stretches of rows, as parallel arrays sorted by symbol, fold and start."""

    symbol: Ints
    fold: Ints
    """From 0. `NO_FOLD` for the holdout."""
    role: Codes
    start: Ints
    stop: Ints
    """The stretch is the table's rows start:stop."""
    first: Ints
    last: Ints
    """The times of its first and last rows; in a plain table, their row numbers."""
    usable: Ints
    """Rows with a label and every feature. Holdout and purged rows all count, since they may not be looked at."""

    def __len__(self) -> int:
        return len(self.start)


@dataclass(frozen=True, eq=False)
class Plan:
    """A symbol in a fold is a cell, numbered symbol × folds + fold. The plan needs no table to be drawn."""

    symbols: tuple[str, ...]
    time_unit: str
    """For `time_text`: the NumPy unit that writes this data's times. Empty for a plain table."""
    regions: Regions
    fold_labels: tuple[str, ...]
    """The test's period, such as `2019-06 to 2019-11`, or a stress period's name."""
    train_rows: Ints
    test_rows: Ints
    """Usable rows by cell."""
    skip: Codes
    """A `Skip` by cell."""
    min_train_rows: int
    trains_on_later_rows: Bools
    """By fold."""
    paths: int
    """How many complete back-test paths a combinatorial split has; else 1."""
    findings: tuple[Finding, ...] = ()
    method: str = ""
    holdout_method: str = ""
    """How the folds and a plain table's holdout were made, in words, where the study's settings leave it open."""

    @property
    def timed(self) -> bool:
        return bool(self.time_unit)

    @property
    def folds(self) -> int:
        return len(self.fold_labels)

    @property
    def scored_folds(self) -> Ints:
        """The folds in which some symbol is fitted. The last of several blocks is not: its test is the holdout."""
        return np.flatnonzero((self.skip == Skip.NONE).reshape(-1, self.folds).any(axis=0))

    @cached_property
    def scored_symbols(self) -> Ints:
        """The symbols that are scored in some fold."""
        return np.flatnonzero((self.skip == Skip.NONE).reshape(-1, self.folds).any(axis=1))

    @cached_property
    def fullest_symbol(self) -> int:
        """The symbol with the most rows over all its scored folds."""
        rows = (self.train_rows + self.test_rows) * (self.skip == Skip.NONE)
        return int(rows.reshape(-1, self.folds).sum(axis=1).argmax())

    @cached_property
    def unseen(self) -> Bools:
        """By cell: whether its `train_rows` are history, which no model may learn from."""
        regions, own = self.regions, self.regions.role == Role.HISTORY
        return np.bincount(regions.symbol[own] * self.folds + regions.fold[own], minlength=len(self.skip)) > 0

    @property
    def holdout_rows(self) -> Ints:
        held = self.regions.role == Role.HOLDOUT
        return expand(self.regions.start[held], self.regions.stop[held])

    def visible(self, table_rows: int) -> Bools:
        """The rows whose values may be used or shown while the holdout is sealed."""
        visible = np.ones(table_rows, dtype=bool)
        visible[self.holdout_rows] = False
        return visible

    def cell_name(self, cell: int) -> str:
        """`BTC, fold 2`, or for one series `fold 2`."""
        symbol, fold = divmod(cell, self.folds)
        return f"{self.symbols[symbol]}, fold {fold + 1}".removeprefix(", ")

    def skip_reason(self, cell: int) -> str:
        return {
            Skip.NONE: "",
            Skip.NO_TEST_ROWS: "no usable test rows",
            Skip.FEW_TRAIN_ROWS: f"{self.train_rows[cell]} usable training rows, fewer than {self.min_train_rows}",
            Skip.CONSTANT_TARGET: "the target is constant in the training rows",
            Skip.SYMBOL_DROPPED: "the symbol is dropped because another of its folds has too few training rows",
            Skip.TESTS_ON_HOLDOUT: "its test is the holdout",
            Skip.FEW_POOLED_ROWS: "too few usable training rows in all series together",
        }[Skip(self.skip[cell])]

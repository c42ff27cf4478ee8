"""The arrays that fitting needs. Workers get these and nothing heavier, so they start without pandas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class History:
    """The target column on evenly spaced steps, with NaN in its gaps. Series follow each other."""

    values: Floats
    bounds: Ints
    """Series i has the steps bounds[i]:bounds[i + 1]."""
    origin: Ints
    ahead: Ints
    """For each row of the table: its step, and how many steps ahead its forecast is."""
    periods: tuple[int, ...]
    """The seasons in steps, shortest first."""
    as_return: bool
    """Whether the label is the return to the later value."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Arrays have one entry for each row of the table, but for `usable_rows` and `symbol_bounds`."""

    features: Floats
    labels: Floats
    usable_rows: Ints
    symbol_bounds: Ints
    categorical: tuple[int, ...]
    """The positions of the features that are category codes."""
    impute: bool
    classes: int
    """0 for regression."""
    is_level: bool
    """Whether the labels are levels that a pooled model should scale symbol by symbol."""
    times: Ints | None
    label_end: Ints | None
    """Both None in a plain table."""
    groups: Ints | None
    reference_value: Floats
    """What a number must exceed to count as "up". NaN where direction has no meaning."""
    ready_made: Mapping[str, Floats]
    """Forecasts that need no fitting, by model name: baselines, and predictions in a column. NaN where unknown."""
    present: Floats | None = None
    """For a return or a direction: the level that it starts from. The level baselines then hold forecasts of levels."""
    marks_blanks: bool = False
    """Whether imputing also adds a column that says what was missing. For cases, a blank often tells."""
    has_blanks: bool = True
    """False promises that `features` has no NaN, so that there is nothing to impute."""
    base: Floats | None = None
    unit: Floats | None = None
    """Where models learn on top of smoothing: its forecast and its typical error. They learn (label − base) / unit."""
    trust: Floats | None = None
    """From 0 to 1, with `base`. A series' first rows, where smoothing has not settled, teach less."""
    floor: Floats | None = None
    """The least that may be forecast."""
    history: History | None = None
    """What the models of a series read. It is here only if the study has one."""

    @property
    def needs_encoding(self) -> bool:
        return bool(self.categorical) or (self.impute and self.has_blanks)

    def symbols_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.symbol_bounds, rows, side="right") - 1

    def features_of(self, rows: Ints) -> Floats:
        """Returns the features of ascending rows, as a view where they are contiguous."""
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.features[rows[0] : rows[-1] + 1]
        return self.features.take(rows, axis=0)

    def as_plain_arrays(self) -> "Dataset":
        """Returns it without the memory maps that workers receive, whose slices are several times slower to take."""
        return self._converted(np.asarray)

    def around(self, usable_rows: Ints) -> "Dataset":
        """Returns only the rows from the first of these to the last, numbered from 0."""
        first, stop = usable_rows[0], usable_rows[-1] + 1
        part = self._converted(lambda array: array[first:stop])
        return replace(part, usable_rows=usable_rows - first, symbol_bounds=self.symbol_bounds - first)

    def _converted(self, convert: Callable[[Any], Any]) -> "Dataset":
        arrays = {name: convert(value) for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays, ready_made={name: convert(array) for name, array in self.ready_made.items()})

"""The arrays that fitting needs. Workers get these and nothing heavier, so they start without pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from engine.arrays import Floats, Ints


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
    times: Ints | None
    known_at: Ints | None
    """Both None in a plain table."""
    groups: Ints | None
    origin: Floats
    """What a number must exceed to count as "up". NaN where direction has no meaning."""
    ready_made: Mapping[str, Floats]
    """Forecasts that need no fitting, by model name: baselines, and predictions in a column. NaN where unknown."""

    @property
    def needs_encoding(self) -> bool:
        return bool(self.categorical) or self.impute

    def symbols_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.symbol_bounds, rows, side="right") - 1

    def features_of(self, rows: Ints) -> Floats:
        """For ascending rows. A view where they are contiguous."""
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.features[rows[0] : rows[-1] + 1]
        return self.features.take(rows, axis=0)

    def as_plain_arrays(self) -> "Dataset":
        """Workers receive memory maps, whose slices are several times slower to take."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        plain: dict[str, object] = {
            name: np.asarray(array) for name, array in arrays.items() if isinstance(array, np.ndarray)
        }
        plain["ready_made"] = {name: np.asarray(array) for name, array in self.ready_made.items()}
        return replace(self, **plain)  # type: ignore[arg-type]

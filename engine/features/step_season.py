"""The season of series whose time only counts steps, so that no calendar can tell it."""

import numpy as np

from engine.core.arrays import Floats
from engine.data.table import Table, column_values

_LONGEST, _FEWEST_CYCLES = 60, 4
_MOST_SERIES, _MOST_ROWS = 20, 2000
_COST_OF_A_PLACE, _LEAST_GAIN = 2.5, 12.0
"""In twice the log likelihood: what each place in a season must earn, and what a season must gain beyond that."""


def season_in_steps(table: Table, column: str) -> int:
    """Gives the period whose pattern explains most of a column's changes, or 0. The table must hold no sealed row."""
    values, gains = column_values(table, column), np.zeros(_LONGEST + 1)
    for symbol in np.argsort(-np.diff(table.bounds), kind="stable")[:_MOST_SERIES]:
        changes = np.diff(values[table.bounds[symbol] : table.bounds[symbol + 1]][-_MOST_ROWS:])
        for period in range(2, min(_LONGEST, len(changes) // _FEWEST_CYCLES) + 1):
            gains[period] += _gain(changes, period)
    return int(gains.argmax()) if gains.max() > _LEAST_GAIN else 0


def _gain(changes: Floats, period: int) -> float:
    known = np.flatnonzero(np.isfinite(changes))
    if len(known) < _FEWEST_CYCLES * period or not (variance := changes[known].var()):
        return 0.0
    places, own = known % period, changes[known]
    means = np.bincount(places, own) / np.maximum(np.bincount(places), 1)
    left = max(np.square(own - means[places]).mean() / variance, 1e-12)
    return float(-len(own) * np.log(left) - _COST_OF_A_PLACE * (period - 1))

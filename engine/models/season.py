"""A study's season: the one that it names, the calendar's, or the one that shows where time only counts steps."""

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.kept import kept
from engine.core.lengths import Length, Span
from engine.data.base.names import match_name
from engine.data.roles import is_text
from engine.data.table import Table, column_values
from engine.splits.holdout import holdout_rows
from engine.study.study import Study

_SAMPLED_ROWS = 2000
_LONGEST, _FEWEST_CYCLES = 60, 4
_MOST_SERIES, _MOST_ROWS = 20, 2000
_COST_OF_A_PLACE, _LEAST_GAIN = 2.5, 12.0
"""In twice the log likelihood: what each place in a season must earn, and what a season must gain beyond that."""


def season_of(study: Study, table: Table, visible: Bools) -> Span:
    """Returns the study's season, or else the calendar's. It is empty if most rows have no row a season earlier."""
    season = table.calendar.season if (own := own_season(study, table)) is None else own
    rows = np.flatnonzero(visible)
    rows = rows[:: max(1, len(rows) // _SAMPLED_ROWS)]
    symbols, times = table.symbol_of_row[rows], table.times[rows]
    if season.bars:
        return season if (rows - season.bars >= table.bounds[symbols]).any() else Span()
    old_enough = table.moved(times, season, -1) >= table.times[table.bounds[symbols]]
    found = table.rows_moved(symbols[old_enough], times[old_enough], season, -1) >= 0
    return season if 2 * found.sum() > len(found) else Span()


def own_season(study: Study, table: Table) -> Span | None:
    """Returns the season that replaces the calendar's, or None."""
    if study.season:
        return Length.parse(study.season).span
    column = match_name(study.target.column, table.frame.columns) if table.counts_steps and table.is_series else None
    if column is None or is_text(table, column):
        return None
    inputs = column, study.holdout, study.split
    steps = kept(table, "season", lambda: _season_in_steps(table, column, ~holdout_rows(study, table)), inputs)
    return Span(bars=steps) if steps else None


def _season_in_steps(table: Table, column: str, visible: Bools) -> int:
    """The period whose pattern explains most of a column's changes, or 0."""
    values, gains = np.where(visible, column_values(table, column), np.nan), np.zeros(_LONGEST + 1)
    for symbol in np.argsort(-np.diff(table.bounds), kind="stable")[:_MOST_SERIES]:
        changes = np.diff(values[table.bounds[symbol] : table.bounds[symbol + 1]][:_MOST_ROWS])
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

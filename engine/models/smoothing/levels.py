"""Smoothing's forecasts of a study's target column, made for all its horizons at once, and the history behind them."""

from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.lengths import Span
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.features.panel import Panel
from engine.features.target_kinds import kind_of
from engine.models.dataset import History
from engine.models.smoothing.steps import Steps
from engine.study.study import Study

_LATEST: WeakKeyDictionary[Table, tuple[object, dict[Span, Floats]]] = WeakKeyDictionary()
_making = Lock()
"""A run that starts while they are being made ahead of it waits for them."""


def smoothed_levels(study: Study, labelled: LabelledData) -> Floats:
    """Returns each row's forecast of the target column, which must be published at once, one horizon later."""
    table, inputs = labelled.table, (labelled.target_column, study.season, study.target.kind)
    with _making:
        kept = _LATEST.get(table)
        if kept is None or kept[0] != inputs or labelled.horizon not in kept[1]:
            assert labelled.present is not None
            steps, panel, kind = Steps(study, table), Panel(table), kind_of(study.target)
            targets = [study.at_horizon(horizon).target for horizon in labelled.horizons or study.target.horizons]
            ends = {each.wait.span: kind.label_end(panel, labelled.present, each, Span()) for each in targets}
            ends[labelled.horizon] = labelled.label_end
            ahead = np.array([_ahead(steps, table, *each) for each in ends.items()])
            kept = inputs, dict(zip(ends, steps.forecasts(labelled.present, steps.of_row, ahead), strict=True))
            _LATEST[table] = kept
    return kept[1][labelled.horizon]


def history_of(study: Study, labelled: LabelledData, delay: Span) -> History | None:
    """Returns the target column as it was published, on even steps. None for a ready-made label."""
    if labelled.present is None:
        return None
    table, steps = labelled.table, Steps(study, labelled.table)
    values = np.full(steps.of_row[-1] + 1, np.nan)
    values[steps.of_row] = labelled.present
    bounds = np.r_[steps.of_row[table.bounds[:-1]], len(values)]
    ahead = _ahead(steps, table, labelled.horizon + delay, labelled.label_end)
    return History(values, bounds, steps.of_row, ahead, steps.periods, kind_of(study.target).is_return)


def _ahead(steps: Steps, table: Table, horizon: Span, label_end: Ints) -> Ints:
    return np.asarray(np.maximum(steps.ruler.between(table.times, label_end), horizon.bars))

"""Smoothing's forecasts of a study's target column, made for all its horizons at once, and the history behind them."""

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.kept import kept
from engine.core.lengths import Span
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.features.panel import Panel
from engine.features.target_kinds import kind_of
from engine.models.dataset import History
from engine.models.season import own_season
from engine.models.smoothing.steps import Steps
from engine.study.study import Study


def smoothed_levels(study: Study, labelled: LabelledData) -> Floats:
    """Returns each row's forecast of the target column, which must be published at once, one horizon later."""
    table, kind, present = labelled.table, kind_of(study.target), labelled.present
    assert present is not None
    horizons = tuple(labelled.horizons or study.target.horizons)

    def for_all_horizons() -> dict[Span, Floats]:
        steps, panel = Steps(study, table), Panel(table)
        targets = (study.at_horizon(horizon).target for horizon in horizons)
        ends = {each.wait.span: kind.label_end(panel, present, each, Span()) for each in targets}
        ends[labelled.horizon] = labelled.label_end
        ahead = np.array([_ahead(steps, table, *each) for each in ends.items()])
        return dict(zip(ends, steps.forecasts(present, steps.of_row, ahead), strict=True))

    inputs = labelled.target_column, own_season(study, table), study.target.kind, horizons
    return kept(table, "smoothing", for_all_horizons, inputs)[labelled.horizon]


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

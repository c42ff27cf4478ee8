"""What was already known at each row's time, and the dataset that fitting gets."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, group_sums, last_where, ratio
from engine.core.findings import UserError
from engine.core.lengths import DAY, WEEK, Length, Span, shift
from engine.core.threads import in_parallel
from engine.features.labelled import LabelledData, settled
from engine.features.panel import Panel, panels
from engine.features.target_kinds import kind_of
from engine.models.dataset import Dataset
from engine.models.spec import ModelSpec
from engine.splits.holdout import group_codes
from engine.study.catalogue import BASELINE
from engine.study.study import Study

_SEASONS_TRIED = 4


def baselines_for(study: Study, labelled: LabelledData, visible: Bools) -> list[ModelSpec]:
    """Returns the baselines that apply, without making their forecasts. `visible` excludes the holdout."""
    names = ["majority" if labelled.classes else "train_mean"]
    if labelled.table.time is not None:
        drift = labelled.is_level or _looks_like_level(study, labelled, visible)
        names = [
            "no_change",
            *["drift"] * drift,
            *names,
            *["seasonal"] * bool(season_of(study, labelled.table.spacing)),
        ]
    return [ModelSpec(name, name, BASELINE, is_baseline=True) for name in names]


def bare_dataset(study: Study, labelled: LabelledData) -> Dataset:
    """Returns the dataset without the forecasts that need no fitting, which is enough to size a run."""
    table = labelled.table
    return Dataset(
        features=labelled.features,
        labels=labelled.labels,
        usable_rows=np.flatnonzero(labelled.usable),
        symbol_bounds=table.bounds,
        categorical=tuple(sorted(labelled.categories)),
        impute=study.preparation.impute,
        classes=len(labelled.classes),
        is_level=labelled.is_level,
        times=table.time,
        label_end=None if table.time is None else labelled.label_end,
        groups=group_codes(study, table),
        reference_value=np.full(len(table), np.nan if table.time is None else 0.0),
        ready_made={},
    )


def dataset_for(study: Study, labelled: LabelledData, visible: Bools) -> tuple[Dataset, list[ModelSpec]]:
    """Returns the dataset that a run needs, and the baselines that apply. `visible` excludes the holdout."""
    data, baselines = bare_dataset(study, labelled), baselines_for(study, labelled, visible)
    names, ready_made = {spec.name for spec in baselines}, {}
    if "no_change" in names:
        ready_made["no_change"] = _no_change(study, labelled)
    if "seasonal" in names:
        ready_made["seasonal"] = _seasonal(labelled, season_of(study, labelled.table.spacing), ready_made["no_change"])
    for position, model in enumerate(study.models):
        if model.traits.is_ready_made and model.column:
            ready_made[model.name] = _column(labelled, model.column, f"models.{position}.column")
    reference_value = ready_made["no_change"] if "drift" in names else data.reference_value
    return replace(data, reference_value=reference_value, ready_made=ready_made), baselines


def season_of(study: Study, spacing: int) -> Span:
    """Empty for yearly data, which has no season."""
    if study.season:
        return Length.parse(study.season).span
    if spacing < DAY:
        return Span(micros=DAY)
    if spacing < WEEK:
        return Span(micros=WEEK)
    if spacing < 28 * DAY:
        return Span(micros=52 * WEEK)
    return Span(months=12 if spacing < 365 * DAY else 0)


def _no_change(study: Study, labelled: LabelledData) -> Floats:
    table = labelled.table
    if labelled.is_level and labelled.present is not None:
        return _latest(labelled.present, np.arange(len(table)), labelled)
    if kind_of(study.target).is_return:
        return np.zeros(len(table))
    stride = len(table.clock) + 1
    known = np.maximum.accumulate(table.symbol_of_row * stride + np.searchsorted(table.clock, labelled.label_end))
    now = table.symbol_of_row * stride + np.searchsorted(table.clock, table.times)
    # A same-time outcome is not known to the row that predicts it.
    newest = np.minimum(np.searchsorted(known, now, side="right"), np.arange(len(table))) - 1
    return _latest(labelled.labels, newest, labelled)


def _latest(values: Floats, up_to: Ints, labelled: LabelledData) -> Floats:
    """For each row, its symbol's last value that is not missing, at or before the row `up_to`."""
    last_filled = last_where(~np.isnan(values))
    rows = np.where(up_to >= 0, last_filled[up_to], -1)
    return np.where(rows >= labelled.table.bounds[labelled.table.symbol_of_row], values[rows], np.nan)


def _looks_like_level(study: Study, labelled: LabelledData, visible: Bools) -> bool:
    """A ready-made label that stays nearer its last value than its mean, as a price does and a return does not."""
    if labelled.classes or not kind_of(study.target).is_ready_made:
        return False
    bounds, latest = labelled.table.bounds, _no_change(study, labelled)
    counted = settled(labelled.table, labelled.label_end, visible) & ~np.isnan(labelled.labels + latest)

    def means(values: Floats) -> Floats:
        return ratio(group_sums(np.where(counted, values, 0.0), bounds), group_sums(counted, bounds))

    variance = means(np.square(labelled.labels - means(labelled.labels)[labelled.table.symbol_of_row]))
    steps = means(np.square(labelled.labels - latest))
    return bool((steps < variance).sum() > (steps >= variance).sum())


def _seasonal(labelled: LabelledData, season: Span, fallback: Floats) -> Floats:
    seasonal = np.empty(len(fallback))
    for panel, values in in_parallel(partial(_seasons_ago, labelled, season), panels(labelled.table)):
        seasonal[panel.rows] = np.where(np.isnan(values), fallback[panel.rows], values)
    return seasonal


def _seasons_ago(labelled: LabelledData, season: Span, panel: Panel) -> Floats:
    """A level is looked up back from the target's time. Any other label is looked up back from its row's."""
    table, times, targets = labelled.table, panel.times, labelled.label_end[panel.rows]
    values = labelled.present if labelled.is_level and labelled.present is not None else labelled.labels
    label_end = table.times if labelled.is_level else labelled.label_end
    anchor = targets if labelled.is_level else times
    pending = np.arange(len(panel))
    if season.bars:
        anchor = table.first_row_from(panel.symbols, anchor)
    length = season.bars * table.spacing + season.rough_micros
    # Across a weekend or a gap, one bar can span several seasons of time, but never several seasons of bars.
    ahead = labelled.horizon.rough_bars(table.spacing) * table.spacing if season.bars else targets - times
    fewest = np.broadcast_to(np.maximum(1, ahead // length), pending.shape)
    seasonal = np.full(len(panel), np.nan)
    for extra in range(_SEASONS_TRIED):
        seasons, symbol = fewest[pending] + extra, panel.symbols[pending]
        if season.bars:
            rows = anchor[pending] - seasons * season.bars
        else:
            earlier = shift(anchor[pending], -season.months * seasons, -season.micros * seasons, table.month_ends)
            rows = table.row_at(symbol, earlier)
        found = rows >= table.bounds[symbol]
        rows = np.maximum(rows, 0)
        found &= (label_end[rows] <= times[pending]) & ~np.isnan(values[rows])
        seasonal[pending[found]] = values[rows[found]]
        pending = pending[~found]
    return seasonal


def _column(labelled: LabelledData, name: str, key: str) -> Floats:
    """Numbers; or for classes, their names, or with two classes the probability of the second."""
    column = labelled.table.frame[labelled.table.column_name(name, key)]
    is_text = column.dtype == "category"
    if not labelled.classes:
        if is_text:
            raise UserError(f"The predictions in {name!r} must be numbers, since the target is a number.", key)
        return np.asarray(column, dtype=np.float64)
    positions, values = column.factorize()
    codes = {label.casefold(): code for code, label in enumerate(labelled.classes)}
    found = [codes.get(value.casefold() if is_text else f"{value:.15g}") for value in values]
    if None not in found:
        return np.asarray(np.array([*found, np.nan], dtype=np.float64)[positions])
    if not is_text and len(labelled.classes) == 2 and column.dropna().between(0, 1).all():
        return np.asarray(column, dtype=np.float64)
    probability = f", or the probability of {labelled.classes[1]!r}" if len(labelled.classes) == 2 else ""
    raise UserError(
        f"The predictions in {name!r} must be class names ({', '.join(labelled.classes[:10])}){probability}; found "
        f"'{values[found.index(None)]}'.",
        key,
    )

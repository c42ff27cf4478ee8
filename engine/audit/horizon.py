"""What the data shows about when a ready-made label becomes known."""

from itertools import pairwise

import numpy as np

from engine.audit.sample import AuditSample
from engine.audit.shifts import MOST_COLUMNS, PAIRS, ShiftedColumn, ShiftSearch
from engine.core.arrays import Bools
from engine.core.findings import Finding, Fix
from engine.data.roles import is_text, market_columns, sounds_earlier, sounds_later
from engine.data.table import Table, column_values
from engine.features.formula import bars_text
from engine.features.labelled import LabelledData
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_NEAR, _FAR = 32, 400
_MOST_FAR_COLUMNS = 3


def horizon_advice(table: Table, study: Study, visible: Bools) -> list[Finding]:
    """Asks for a ready-made label's horizon, and proposes it where the label matches a shift of another column."""
    target = study.target
    if not table.is_series:
        return []
    column = table.column_name(target.column, "target.column")
    sample = AuditSample.draw(table, visible, ~np.isnan(column_values(table, column)))
    shift = label_shift(sample, column, 0)
    if shift is None or shift.bars <= 0:
        question = "How long after a row's time is this label known? Give that as the horizon, or 0 for the same time."
        return [Finding("horizon_asked", "info", question)] * kind_of(target).is_ready_made
    horizon = bars_text(shift.bars)
    matches = f"{column!r} is {shift.words}"
    if not kind_of(target).is_ready_made:
        fix = Fix("Use it as the label", {"target.kind": "as_is", "target.horizon": horizon})
        return [Finding("horizon_proposed", "warning", f"{matches}, so it already looks ahead.", fixes=(fix,))]
    if target.wait.span.rough_bars(table.spacing) >= shift.bars:
        return [Finding("horizon_proposed", "info", f"{matches}, which the horizon covers.")]
    fix = Fix(f"Set the horizon to {horizon}", {"target.horizon": horizon})
    short = ", so the horizon is too short" * (target.horizon is not None)
    return [Finding("horizon_proposed", "warning", f"{matches}{short}.", fixes=(fix,))]


def bars_until_known(labelled: LabelledData, sample: AuditSample) -> int:
    """Returns the median number of rows from a row to the time at which its label is known."""
    table, label_end = labelled.table, labelled.label_end[sample.rows]
    if not table.is_series or not (label_end > table.times[sample.rows]).any():
        return 0
    waits = [
        np.searchsorted(
            table.times[table.bounds[symbol] : table.bounds[symbol + 1]], label_end[start:stop], side="right"
        )
        + (table.bounds[symbol] - 1 - sample.rows[start:stop])
        for start, stop in pairwise(sample.bounds)
        for symbol in [sample.symbols[start]]
    ]
    return max(int(np.median(np.concatenate(waits))), 1)


def label_shift(sample: AuditSample, column: str, declared: int) -> ShiftedColumn | None:
    """Returns the shift of another column that the label matches, preferring one within `declared` bars."""
    table, market = sample.table, list(dict.fromkeys(market_columns(sample.table).values()))
    if not (len(sample) and table.is_series) or column in market:
        return None
    others = [
        name
        for name in dict.fromkeys([*market, *table.frame.columns])
        if name not in (column, *table.calculated)
        and not (is_text(table, name) or sounds_later(name) or sounds_earlier(name))
    ]
    pairs = sample.thinned(PAIRS)
    label = pairs.read(column, pairs.moved(np.array([-1, 0])))
    near = ShiftSearch(pairs, others[:MOST_COLUMNS], _NEAR).find(label, declared)
    if near and near.agreement > 0.99:
        return near
    far = ShiftSearch(pairs, others[: min(len(market), 1) or _MOST_FAR_COLUMNS], _FAR).find(label, declared)
    return max(filter(None, [near, far]), key=lambda shift: shift.agreement, default=None)

"""What the data shows about when a ready-made label becomes known."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from engine.audit.sample import AuditSample
from engine.audit.shifts import PAIRS, Shift, ShiftSearch
from engine.core.arrays import Bools
from engine.core.findings import Evidence, Finding, Fix
from engine.data.roles import is_text, market_columns, sounds_earlier, sounds_later
from engine.data.table import Table, column_values
from engine.features.defaults import default_features
from engine.features.formula import bars_text
from engine.features.labelled import LabelledData
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_NEAR, _FAR = 32, 400
_MOST_COLUMNS, _MOST_FAR_COLUMNS = 60, 3


def horizon_advice(table: Table, study: Study, visible: Bools) -> list[Finding]:
    """Asks for a ready-made label's horizon, and proposes it where the label matches a shift of another column."""
    target = study.target
    if table.time is None:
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
    return [Finding("horizon_proposed", "warning", f"{matches}, so the horizon is too short.", fixes=(fix,))]


def bars_until_known(labelled: LabelledData, sample: AuditSample) -> int:
    """Returns the median number of rows from a row to the time at which its label is known."""
    table, label_end = labelled.table, labelled.label_end[sample.rows]
    if table.time is None or not (label_end > table.time[sample.rows]).any():
        return 0
    waits = [
        np.searchsorted(
            table.time[table.bounds[symbol] : table.bounds[symbol + 1]], label_end[start:stop], side="right"
        )
        + (table.bounds[symbol] - 1 - sample.rows[start:stop])
        for start, stop in pairwise(sample.bounds)
        for symbol in [sample.symbols[start]]
    ]
    return max(int(np.median(np.concatenate(waits))), 1)


def horizon_findings(
    labelled: LabelledData, study: Study, sample: AuditSample, shift: Shift | None
) -> Iterator[Finding]:
    """Yields a finding if a ready-made label looks past its horizon. `shift` is what `label_shift` found."""
    if labelled.table.time is None or not kind_of(study.target).is_ready_made:
        return
    column, declared = labelled.target_column, bars_until_known(labelled, sample)
    if shift is None:
        yield from _overlap(labelled, study, sample, declared)
    elif shift.bars > declared:
        # A label that equals a later value of some column may only mean that the column is a lag of the label.
        one_way = (
            shift.form != "value" or sounds_later(column) or shift.column in market_columns(labelled.table).values()
        )
        proven = one_way or declared > 0
        effect = "Training rows then overlap the tests." if proven else "Unless that column is a lag, it is too short."
        yield Finding(
            "short_horizon" if proven else "suspect_horizon",
            "leak" if proven else "warning",
            f"The horizon is given as {study.target.horizon}, but the label {column!r} is {shift.words}: the two agree "
            f"in {shift.agreement:.0%} of the rows compared. {effect}",
            column=column,
            fixes=(_lengthen(labelled, study, shift.bars),),
            evidence=shift.evidence,
        )


def label_shift(sample: AuditSample, column: str, declared: int) -> Shift | None:
    """Returns the shift of another column that the label matches, preferring one within `declared` bars."""
    table, market = sample.table, list(dict.fromkeys(market_columns(sample.table).values()))
    if not len(sample) or column in market:
        return None
    others = [
        name
        for name in dict.fromkeys([*market, *table.frame.columns])
        if name != column and not (is_text(table, name) or sounds_later(name) or sounds_earlier(name))
    ]
    pairs = sample.thinned(PAIRS)
    label = pairs.read(column, pairs.moved(np.array([-1, 0])))
    near = ShiftSearch(pairs, others[:_MOST_COLUMNS], _NEAR).find(label, declared)
    if near and near.agreement > 0.99:
        return near
    far = ShiftSearch(pairs, others[: min(len(market), 1) or _MOST_FAR_COLUMNS], _FAR).find(label, declared)
    return max(filter(None, [near, far]), key=lambda shift: shift.agreement, default=None)


def _overlap(labelled: LabelledData, study: Study, sample: AuditSample, declared: int) -> Iterator[Finding]:
    """A sum over k rows gains one term and loses one at each row, so its changes undo each other k rows apart."""
    reach = min(_FAR // 2, sample.length // 5)
    if labelled.classes or reach <= max(declared, 1) or len(sample) < 200:
        return
    changes = np.nan_to_num(np.sign(np.diff(sample.read(labelled.labels, sample.moved(np.arange(-reach - 1, 1))))))
    echo = (changes[:, -1] @ changes / max(np.abs(changes[:, -1]).sum(), 1))[::-1][1:]
    bars = int(echo.argmin()) + 1
    if bars > max(declared, 1) and echo.min() < -0.22 and np.abs(np.delete(echo, bars - 1)).max() < -0.7 * echo.min():
        lags = tuple(map(float, range(1, min(reach, 3 * bars) + 1)))
        yield Finding(
            "suspect_horizon",
            "warning",
            f"The label {labelled.target_column!r} behaves like a sum or a return over {bars_text(bars)}, and the "
            f"horizon is given as {study.target.horizon}. If those bars lie ahead of each row, it is too short.",
            column=labelled.target_column,
            fixes=(_lengthen(labelled, study, bars),),
            evidence=Evidence("line", "Bars apart", "Agreement of changes", lags, tuple(echo[: len(lags)].tolist())),
        )


def _lengthen(labelled: LabelledData, study: Study, bars: int) -> Fix:
    changes: dict[str, object] = {"target.horizon": bars_text(bars)}
    if study.features == default_features(study.target, labelled.table):
        changes["features"] = default_features(study.changed(changes).target, labelled.table)
    return Fix(f"Set the horizon to {bars_text(bars)}", changes)

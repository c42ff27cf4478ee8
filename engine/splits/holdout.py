"""Which rows are the holdout, and keeping it there when the data or the settings change."""

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.fields import to_moment
from engine.core.findings import UserError
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.splits.cuts import holdout_starts, timed_holdout
from engine.splits.dependence import dependence_of
from engine.study.study import Study


def nothing_before_holdout(study: Study, table: Table) -> UserError:
    """Returns the error for a holdout that takes all the time data."""
    first, last = (time_text(time, table.step_unit) for time in table.clock[[0, -1]])
    setting, key = (study.holdout.start, "start") if study.holdout.start else (study.holdout.size, "size")
    unit = "bars" if table.is_series else "dates"
    return UserError(
        f"A holdout {key} of {setting} leaves no rows before it: the data has {len(table.clock):,} {unit}, from "
        f"{first} to {last}.",
        f"holdout.{key}",
    )


def group_codes(study: Study, table: Table) -> Ints | None:
    """Returns each row's group, or None if the rows are independent."""
    return dependence_of(study, table).groups


def holdout_rows(study: Study, table: Table) -> Bools:
    """Returns which rows are the holdout. It needs no features, and works even where no fold fits."""
    if table.time is not None:
        return timed_holdout(study, table)
    drawn = dependence_of(study, table).holdout
    held = drawn.held if drawn else np.zeros(len(table), dtype=bool)
    if held.all():
        raise UserError(f"A holdout of {study.holdout.size} takes all {len(table):,} rows.", "holdout.size")
    return held


def pinned(study: Study, labelled: LabelledData) -> Study:
    """Returns the study with its holdout written out, so that appended rows or new columns do not move it."""
    table, holdout = labelled.table, study.holdout
    makes_own = study.split.own_holdout(len(table)) is not None
    if table.time is None:
        drawn = dependence_of(study, table).holdout
        if not (drawn and drawn.pins and drawn.cutoff >= 0):
            return study
        return study.changed({f"holdout.{key}": value for key, value in drawn.pins})
    if holdout.sized_at or not (makes_own or (holdout.size != "none" and holdout.start is None)):
        return study
    if makes_own or (study.split.clock == "per_symbol" and len(table.symbols) > 1):
        return study.changed({"holdout.sized_at": to_moment(table.clock[-1])})
    start = holdout_starts(study, table)[0]
    return study if start > table.clock[-1] else study.changed({"holdout.start": to_moment(start)})

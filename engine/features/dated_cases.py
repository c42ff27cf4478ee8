"""When the outcomes of dated cases become known."""

from contextlib import suppress

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.findings import Fix, UserError
from engine.core.lengths import Length, shift, time_text
from engine.data.roles import date_columns
from engine.data.table import Table
from engine.data.time_axis import column_times
from engine.data.values.dates import NO_TIME
from engine.study.target import TargetSettings


def outcome_dates(table: Table, target: TargetSettings) -> tuple[Ints, Bools]:
    """Gives the time at which each case's outcome is known, and whether that time has come. Raises UserError.

    A case that is too recent, or has no date in `known_at`, is still open, whatever its outcome's cell holds.
    """
    if target.known_at:
        return _from_column(table, table.column_name(target.known_at, "target.known_at"))
    clock, wait = table.clock, target.wait.span
    if wait.bars:
        ends = np.append(clock, clock[-1] + 1)[np.minimum(np.searchsorted(clock, table.times) + wait.bars, len(clock))]
    else:
        ends = shift(table.times, wait.months, wait.micros)
    if not (closed := ends <= clock[-1]).any():
        dates = (
            f"the cases run only from {time_text(clock[0], table.step_unit)} to {time_text(clock[-1], table.step_unit)}"
        )
        raise UserError(
            f"No case is old enough to have an outcome after {target.wait.words}: {dates}.", "target.horizon"
        )
    return ends, closed


def later_dates(table: Table) -> list[str]:
    """Gives the columns that could be `known_at`, since their dates come after those of their cases."""
    later = []
    for name in date_columns(table):
        with suppress(UserError):
            _from_column(table, name)
            later.append(name)
    return later


def usual_waits(table: Table) -> list[str]:
    """Gives waiting times to offer: those that would leave most of the cases with an outcome."""
    longest = (table.clock[-1] - table.clock[0]) / 3
    return [wait for wait in ("1d", "1w", "1mo", "3mo", "1y") if Length.parse(wait).span.rough_micros <= longest]


def _from_column(table: Table, column: str) -> tuple[Ints, Bools]:
    key, dates = "target.known_at", column_times(table, column)
    fixes = (Fix("Give a waiting time instead", {key: None}),)
    if not (closed := dates != NO_TIME).any():
        raise UserError(f"{key}: {column!r} holds no dates.", key, fixes)
    early = np.flatnonzero(closed & (dates < table.times))
    if len(early) > closed.sum() / 2:
        message = f"{key}: most dates in {column!r} come before their case's own date, as at {table.place(early[:1])}."
        raise UserError(message, key, fixes)
    return np.where(closed, np.maximum(dates, table.times), max(table.clock[-1], dates[closed].max()) + 1), closed

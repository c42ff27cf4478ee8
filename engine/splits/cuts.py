"""Where the holdout starts on time data."""

import numpy as np

from engine.core.arrays import Bools, Ints, spread_over
from engine.core.fields import to_micros
from engine.core.findings import UserError
from engine.core.kept import kept
from engine.core.lengths import Length, Span
from engine.data.table import Table
from engine.data.time_axis import column_times
from engine.data.values.dates import NO_TIME
from engine.study.study import Study

_EARLIEST_CASES = 200


def split_times(table: Table) -> Ints:
    """Returns the ascending times that a split counts: each distinct time of series, and each case of dated cases."""
    return np.sort(table.times, kind="stable") if table.dated_cases else table.clock


def cut_at_holdout(table: Table, study: Study, times: Ints | None = None) -> tuple[int, int]:
    """Returns how many of the `split_times` precede the holdout, and the count that percentages refer to.

    `times` are one symbol's, where each is split separately. By default they are the whole table's.
    """
    holdout, times = study.holdout, split_times(table) if times is None else times
    whole = len(times)
    if holdout.sized_at is not None:
        whole = int(np.searchsorted(times, to_micros(holdout.sized_at), side="right"))
    if table.dated_cases and whole and (wait := _usual_wait(table, study)).rough_micros:
        # The latest cases have no outcome yet. They join the holdout, but do not count towards its size.
        whole = int(np.searchsorted(times, table.moved(times[whole - 1 : whole], wait, -1)[0], side="right")) or whole
    before = whole if holdout.start is None else int(np.searchsorted(times, to_micros(holdout.start)))
    if (own := study.split.own_holdout(whole)) is not None:
        return _date_start(times, min(before, whole - own)), whole
    if holdout.start is not None:
        return before, whole
    if holdout.size == "none":
        return len(times), len(times)
    span = Length.parse(holdout.size, percent=True).of(whole)
    if not span.rough_micros or not whole:
        return _date_start(times, max(0, whole - span.bars)), whole
    edge = table.moved(times[whole - 1 : whole], span, -1)[0]
    return int(np.searchsorted(times, edge, side="right")), whole


def holdout_starts(study: Study, table: Table) -> Ints:
    """Returns the time at which each symbol's holdout starts, or a time after the data where it has none."""
    axes = [split_times(table)] if study.split.clock == "shared" else np.split(table.times, table.bounds[1:-1])
    starts = [np.append(times, table.clock[-1] + 1)[cut_at_holdout(table, study, times)[0]] for times in axes]
    return np.resize(starts, len(table.symbols))


def timed_holdout(study: Study, table: Table) -> Bools:
    """Returns which rows of time data are the holdout."""
    return table.times >= spread_over(holdout_starts(study, table), table.bounds)


def _usual_wait(table: Table, study: Study) -> Span:
    if not (name := study.target.known_at):
        return study.target.wait.span
    return kept(table, "usual wait", lambda: _median_wait(table, name), name)


def _median_wait(table: Table, column: str) -> Span:
    """Until the dates in a column, for the earliest cases only, so that no sealed one has a say."""
    try:
        dates = column_times(table, table.column_name(column))
    except UserError:
        return Span()  # A faulty column is reported with the labels.
    rows = np.argsort(table.times, kind="stable")[: min(len(table) // 2, _EARLIEST_CASES)]
    rows = rows[dates[rows] != NO_TIME]
    return Span(micros=max(int(np.median(dates[rows] - table.times[rows])), 0)) if len(rows) else Span()


def _date_start(times: Ints, position: int) -> int:
    """Cases of one date stay together."""
    return int(np.searchsorted(times, times[position])) if position < len(times) else position

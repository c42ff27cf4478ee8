"""Gathering rows, such as order lines, into days, weeks or months."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, expand, offsets, owners, ratio
from engine.core.findings import Finding, Fix, UserError, counted
from engine.core.lengths import DAY, WEEK, Length, Span, shift, time_text
from engine.data.base.limits import check_limit, check_size
from engine.data.base.names import match_name, unused_name
from engine.data.base.notes import fix, listed
from engine.data.base.words import names_code
from engine.data.reading import Reading
from engine.data.roles import rate_columns
from engine.data.table import Table

_OFFERED = {"day": "1d", "week": "1w", "month": "1mo"}
_FEWEST_PERIODS = 8
_FIRST_MONDAY = 4 * DAY
_MOST_EMPTY_PERIODS = 20 * 10**6
_SPARSEST_GRID = 10
_USUAL_SHARE = 0.9


def sum_fixes(table: Table) -> tuple[Fix, ...]:
    """Returns a fix that sums dated cases for each of day, week and month of which the table has enough."""
    length = 0 if table.time is None or table.counts_steps else table.extent[1] - table.extent[0]
    return tuple(
        Fix(f"Sum by {word}", {"data.duplicates": "sum", "data.every": every, "question": "forecast"})
        for word, every in _OFFERED.items()
        if length >= _FEWEST_PERIODS * Length.parse(every).span.rough_micros
    )


def gathered(reading: Reading) -> Reading:
    """Stamps each row with the start of its period of `data.every`, and with `duplicates = "sum"` adds them up.

    A first or last period that the file covers only in part is left out. Raises UserError.
    """
    time, every = reading.time, reading.settings.every
    assert time is not None
    edges = _edges(time, Length.parse(every).span) if every else _own_edges(time)
    period = _period_of(time, edges)
    first, stop = _whole_periods(time, period, edges) if every else (0, len(edges) - 1)
    if first or stop < len(edges) - 1:
        whole = (period >= first) & (period < stop)
        if not whole.any():
            raise UserError(f"The rows do not cover one whole period of {every}. Choose a shorter one.", "data.every")
        starts = [time_text(start, reading.step_unit) for start in (*edges[:first], *edges[stop:-1])]
        message = (
            f"Left out the {'period' if len(starts) == 1 else 'periods'} from {' and from '.join(starts)}, "
            f"which the file covers only in part ({counted(len(whole) - int(whole.sum()), 'row')})."
        )
        reading = reading.noting(Finding("partial_period", "info", message))
    else:
        whole = np.ones(len(time), bool)
    if reading.settings.duplicates == "sum":
        return _summed(reading, whole, period, edges[:stop])
    # In order of time, so that the last row of a period is its latest.
    rows = np.flatnonzero(whole)[np.argsort(time[whole], kind="stable")]
    return replace(reading.take(rows), time=edges[period[rows]])


def daily_sums(time: Ints, frame: pd.DataFrame, most: int | None = None) -> pd.DataFrame:
    """Gives the totals of the first `most` numeric columns for each day that has rows, by days since 1970."""
    day, days = pd.factorize(time // DAY, sort=True)
    names = [name for name, kind in frame.dtypes.items() if kind.kind == "f"][:most]
    values = (np.nan_to_num(frame[name].to_numpy(), posinf=0, neginf=0) for name in names)
    return pd.DataFrame(dict(zip(names, (np.bincount(day, each) for each in values), strict=True)), index=days)


def _edges(time: Ints, span: Span) -> Ints:
    """The start of each period, and the end of the last. Weeks start on Monday, and quarters in January."""
    ends = np.array([time.min(), time.max()])
    if span.months:
        first, last = ends.astype("M8[us]").astype("M8[M]").astype(np.int64) // span.months
        return (np.arange(first, last + 2) * span.months).astype("M8[M]").astype("M8[us]").astype(np.int64)
    origin = 0 if span.micros % WEEK else _FIRST_MONDAY
    first, last = (ends - origin) // span.micros
    _check_periods(last - first, len(time))
    return np.asarray(origin + np.arange(first, last + 2) * span.micros)


def _own_edges(time: Ints) -> Ints:
    """Like `_edges`, for the period that the times themselves are on: months, or else a fixed step."""
    clock = np.sort(pd.unique(time))
    if len(clock) > 1:
        months = clock.astype("M8[us]").astype("M8[M]").astype(np.int64)
        months -= months[0]
        for month_ends in (False, True) if np.diff(months).all() else ():
            if (shift(clock[:1], months, 0, month_ends) == clock).all():
                step = np.gcd.reduce(months)
                return shift(clock[:1], np.arange(0, months[-1] + 2 * step, step), 0, month_ends)
        step = np.gcd.reduce(np.diff(clock))
        if step >= DAY or (clock[-1] - clock[0]) // step <= _SPARSEST_GRID * len(clock):
            return np.arange(clock[0], clock[-1] + 2 * step, step)
    return np.append(clock, clock[-1] + 1)


def _check_periods(periods: int, rows: int) -> None:
    subject = f"With {periods:,} periods for {counted(rows, 'row')}, the table"
    try:
        check_limit(periods - rows, _MOST_EMPTY_PERIODS, subject, "empty periods")
    except UserError as error:
        raise UserError(f"{error} Choose a longer period, or fewer series.", "data.every") from error


def _period_of(time: Ints, edges: Ints) -> Ints:
    grain = np.gcd.reduce(np.diff(edges))
    if (edges[-1] - edges[0]) // grain > len(time):
        return np.searchsorted(edges, time, "right") - 1
    # A look-up is several times quicker than a search for each row.
    periods: Ints = owners((edges - edges[0]) // grain)[(time - edges[0]) // grain]
    return periods


def _whole_periods(time: Ints, period: Ints, edges: Ints) -> tuple[int, int]:
    """The first whole period, and the one after the last.

    The first is partial if its rows start later in it than those of nearly all others do, and likewise the last.
    So a shop that is closed on Sundays has a whole week on Saturday.
    """
    earliest, latest = edges[1:].copy(), edges[:-1] - 1
    np.minimum.at(earliest, period, time)
    np.maximum.at(latest, period, time)
    filled = latest >= earliest
    heads, tails = (earliest - edges[:-1])[filled], (edges[1:] - latest)[filled]
    usual_head = np.quantile(heads[1:], _USUAL_SHARE, method="higher") if len(heads) > 1 else 0
    usual_tail = np.quantile(tails[:-1], _USUAL_SHARE, method="higher") if len(tails) > 1 else DAY
    return int(heads[0] > usual_head), len(filled) - int(tails[-1] > usual_tail)


def _summed(reading: Reading, whole: Bools, period: Ints, starts: Ints) -> Reading:
    """Each symbol has every period from that of its first row to the file's last."""
    symbol, every = reading.symbol, reading.settings.every
    rows = slice(None) if whole.all() else np.flatnonzero(whole)
    period = period[rows]
    codes = np.zeros(len(period), np.int8) if symbol is None else symbol.codes[rows]
    firsts = np.full(1 if symbol is None else len(symbol.categories), len(starts))
    np.minimum.at(firsts, codes, period)
    bounds = offsets(len(starts) - firsts)
    size = int(bounds[-1])
    _check_periods(size, len(period))
    check_size(size, reading.frame.shape[1], "Summed, the table")
    cell = (bounds[:-1] - firsts)[codes] + period
    counts = np.bincount(cell, minlength=size)

    def total(values: Floats) -> Floats:
        """Unknown where a period has rows, but none with a value."""
        missing = np.isnan(values)
        if not missing.any():
            return np.bincount(cell, values, size).astype(np.float64, copy=False)
        unknown = (counts > 0) & (np.bincount(cell[missing], minlength=size) == counts)
        return np.where(unknown, np.nan, np.bincount(cell, np.where(missing, 0, values), size))

    numbers = [name for name, values in reading.frame.items() if values.dtype.kind == "f" and not names_code(name)]
    averaged, sums = _averaged(reading, numbers), {}
    for name in numbers:
        sums[name] = total(values := reading.frame[name].to_numpy()[rows])
        if name in averaged:
            sums[name] = ratio(sums[name], np.bincount(cell[~np.isnan(values)], minlength=size))
    # An empty period has no line of its own, so messages name that of the period before.
    sources = np.zeros(size, np.int64)
    sources[cell[::-1]] = np.arange(len(whole))[rows][::-1]
    sources = sources[np.flatnonzero(counts)[np.cumsum(counts > 0) - 1]]
    counts_rows = len(averaged) == len(numbers)
    message = (
        f"{'Counted' if counts_rows else 'Summed'} {counted(len(period), 'row')} into {counted(size, 'period')}"
        f"{' of ' + Length.parse(every).words if every else ''}."
    )
    if empty := size - np.count_nonzero(counts):
        message += f" {empty:,} of them had no rows, and {'is' if empty == 1 else 'are'} zero."
    if others := [repr(name) for name in reading.frame if name not in sums]:
        message += f" Left out {listed(others)}, which cannot be summed."
    if symbol is not None:
        present = np.diff(bounds) > 0
        symbol = pd.Categorical.from_codes(owners(np.unique(bounds)), symbol.categories[present], validate=False)
    reading = reading.noting(Finding("summed", "info", message))
    if averaged:
        message = f"For {listed([repr(name) for name in averaged])}, each period has the mean of its rows, not the sum."
        fixes = (fix(f"Sum {name}", averaged=[other for other in averaged if other != name]) for name in averaged[:3])
        reading = reading.noting(Finding("averaged", "info", message, fixes=tuple(fixes)))
    if counts_rows:
        sums[unused_name("count", sums)] = counts.astype(np.float64)
    return replace(
        reading,
        settings=reading.settings.model_copy(update={"averaged": tuple(averaged)}),
        frame=pd.DataFrame(sums, copy=False),
        time=starts[expand(firsts, np.full(len(firsts), len(starts)))],
        symbol=symbol,
        places=reading.places[sources],
    )


def _averaged(reading: Reading, numbers: list[str]) -> list[str]:
    if (given := reading.settings.averaged) is None:
        given = (*rate_columns(numbers), *reading.percentages)
    named = {match_name(name, numbers) for name in given}
    return [name for name in numbers if name in named]

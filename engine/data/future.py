"""The times that follow a series' last row, on the data's own calendar."""

import numpy as np

from engine.core.arrays import Ints
from engine.core.kept import kept
from engine.core.lengths import DAY, MONTH, WEEK, Span, shift
from engine.data.table import Table

_RECENT_WEEKS = 8


def times_ahead(table: Table, rows: Ints, span: Span) -> Ints:
    """Gives the time one span after each of these rows of a series: that of a later row, where there is one.

    Past the last row, weekends, nights and month ends go on as they were. Holidays cannot be foreseen.
    """
    symbols = table.symbol_of_row[rows]
    last = table.bounds[symbols + 1] - 1
    times = table.times[np.minimum(rows + span.bars, last)]
    if len(beyond := np.flatnonzero(rows + span.bars > last)):
        times[beyond] = _bars_after(table, symbols[beyond], times[beyond], (rows + span.bars - last)[beyond])
    if span.rough_micros:
        times = table.times_after(symbols, times, span)
        later = np.flatnonzero(times > table.times[last])
        if span.months and table.calendar.in_months:
            times[later] = _on_business_days(table, times[later])
        elif span.micros % DAY == 0 and (slots := _open_slots(table)) is not None:
            closing = later[table.calendar.closes[symbols[later]]]
            times[closing] = _slots_after(slots, times[closing] - 1, 1)
    return times


def _bars_after(table: Table, symbols: Ints, times: Ints, bars: Ints) -> Ints:
    calendar, evenly = table.calendar, times + bars * table.spacing
    if calendar.in_months and 12 % (in_a_year := (*calendar.periods, 1)[0]) == 0:
        months = 12 // in_a_year if calendar.periods else round(table.spacing / MONTH)
        return _on_business_days(table, shift(times, bars * months, 0, table.month_ends))
    if (slots := _open_slots(table)) is None:
        return evenly
    closes = calendar.closes[symbols] | (not calendar.closes.any())
    return np.where(closes, _slots_after(slots, times, bars), evenly)


def _open_slots(table: Table) -> Ints | None:
    """The times of the week at which rows have lately come, or None if they keep to no weekly timetable."""
    # Finding them reads the whole table, and labels ask for them once for each block of series.
    return kept(table, "open slots", lambda: _usual_slots(table))


def _usual_slots(table: Table) -> Ints | None:
    calendar = table.calendar
    if table.spacing > DAY or not calendar.periods:
        return None
    recent = table.times > table.clock[-1] - _RECENT_WEEKS * WEEK
    if calendar.closes.any():
        recent &= calendar.closes[table.symbol_of_row]
    slots, weeks = np.unique(np.unique(table.times[recent]) % WEEK, return_counts=True)
    usual = slots[(2 * weeks > weeks.max(initial=0)) & (weeks > 2)]
    return usual if 2 * len(usual) > calendar.periods[-1] else None


def _slots_after(slots: Ints, times: Ints, bars: Ints | int) -> Ints:
    weeks, slot = np.divmod(np.searchsorted(slots, times % WEEK, side="right") - 1 + bars, len(slots))
    return np.asarray((times // WEEK + weeks) * WEEK + slots[slot])


def _on_business_days(table: Table, times: Ints) -> Ints:
    """Keeps monthly times on the last or first business day of their month, if all the table's are."""
    known, days = ((each // DAY).astype("M8[D]") for each in (table.clock, times))
    if len(known) < 12 or not np.is_busday(known).all():
        return times
    if table.month_ends:
        wanted = np.busday_offset(days, 0, roll="backward")
    elif (known - known.astype("M8[M]")).astype(np.int64).max() < 4:
        wanted = np.busday_offset(days.astype("M8[M]").astype("M8[D]"), 0, roll="forward")
    else:
        return times
    return np.asarray(times + (wanted - days).astype(np.int64) * DAY)

"""Tells the rows that an opening saw from those that arrived afterwards."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.fields import to_moment
from engine.core.findings import UserError
from engine.data.table import Table
from engine.ledger.database import opened_database
from engine.ledger.entries import Opening, RowFingerprint
from engine.ledger.history import settings_text
from engine.ledger.matching import RowMatch, TimeMatch
from engine.ledger.openings import picks_of
from engine.study.study import Study


@dataclass(frozen=True, eq=False)
class Arrivals:
    earlier: Bools
    """The rows that the data had at the opening."""
    live: Bools
    """The rows that came later. Those of a series that only stood ready then, with no values yet, are in both."""
    known_until: int | None
    """The last time at which an outcome was known at the opening."""


def arrivals_since(opening: Opening, table: Table) -> Arrivals | None:
    """Gives None if no row has arrived, or if the new rows of a plain table are mixed in among the old."""
    with opened_database() as database:
        match = database.matches(table)[opening.fingerprint]
        stored = database.read(RowFingerprint, [opening.fingerprint])
    if isinstance(match, TimeMatch):
        earlier = table.times <= _last_times(match, table)[table.symbol_of_row]
        live = ~earlier
        if table.is_series and opening.known_until is not None:
            live |= table.times > opening.known_until
        return Arrivals(earlier, live, opening.known_until) if live.any() and earlier.any() else None
    return _added_rows(match, table, stored[0].table_rows)


def kept_in_place(study: Study, table: Table) -> Study:
    """Gives the study with its holdout fixed where this very study opened it, if later rows would move it."""
    if table.time is None or study.holdout.sized_at or study.holdout.start:
        return study
    try:
        with opened_database() as database:
            matches = database.matches(table)
            openings = database.read(Opening, matches)
    except UserError:
        return study  # The holdout's state reports a ledger that cannot be read.
    for opening in openings:
        match = matches[opening.fingerprint]
        is_own = opening.holdout == settings_text(study.holdout) and picks_of(opening, study)
        if is_own and isinstance(match, TimeMatch) and match.time_ranges and not match.regathered:
            last = max(last for _, _, last in match.time_ranges)
            return study.changed({"holdout.sized_at": to_moment(last)}) if last < table.clock[-1] else study
    return study


def _last_times(match: TimeMatch, table: Table) -> Ints:
    """By symbol. One that the opening did not cover takes the last time of all."""
    ends = np.full(len(table.symbols), max((last for _, _, last in match.time_ranges), default=table.clock[-1]))
    if table.is_series:
        for symbol, _, last in sorted(match.time_ranges):
            ends[symbol] = last
    return ends


def _added_rows(match: RowMatch, table: Table, rows_then: int) -> Arrivals | None:
    """New rows stand at the end of the file, or else at its start."""
    place = table.row_numbers.argsort().argsort()
    for live in (place >= rows_then, place < len(table) - rows_then):
        if live.any() and match.overlap(live) is None:
            return Arrivals(~live, live, None)
    return None

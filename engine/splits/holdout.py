"""Which rows are the holdout, and keeping it there when the data or the settings change."""

import re

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, spread_over
from engine.core.findings import UserError
from engine.core.lengths import Length, time_text
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.study.fields import to_micros, to_moment
from engine.study.study import Study

_IDENTIFIER = re.compile(r"(^|[\W_])id$", re.IGNORECASE)


def cut_at_holdout(table: Table, study: Study, times: Ints | None = None) -> tuple[int, int]:
    """Returns how many distinct times precede the holdout, and the count that percentages refer to.

    `times` are one symbol's, where each is split separately. By default they are the whole table's.
    """
    holdout, times = study.holdout, table.clock if times is None else times
    whole = len(times)
    if holdout.sized_at is not None:
        whole = int(np.searchsorted(times, to_micros(holdout.sized_at), side="right"))
    before = whole if holdout.start is None else int(np.searchsorted(times, to_micros(holdout.start)))
    if (own := study.split.own_holdout(whole)) is not None:
        return min(before, whole - own), whole
    if holdout.start is not None:
        return before, whole
    if holdout.size == "none":
        return len(times), len(times)
    span = Length.parse(holdout.size, percent=True).of(whole)
    if not span.rough_micros or not whole:
        return max(0, whole - span.bars), whole
    edge = table.moved(times[whole - 1 : whole], span, -1)[0]
    return int(np.searchsorted(times, edge, side="right")), whole


def nothing_before_holdout(study: Study, table: Table) -> UserError:
    first, last = time_text(table.clock[0]), time_text(table.clock[-1])
    setting, key = (study.holdout.start, "start") if study.holdout.start else (study.holdout.size, "size")
    return UserError(
        f"A holdout {key} of {setting} leaves no rows before it: the data has {len(table.clock):,} bars, from {first} "
        f"to {last}.",
        f"holdout.{key}",
    )


def group_column(study: Study, table: Table) -> str | None:
    name: str | None = getattr(study.split, "group", None)
    if name is None:
        return None
    if table.time is not None:
        raise UserError("`split.group` is for plain tables. Time data is kept apart by time.", "split.group")
    return table.column_name(name, "split.group")


def group_codes(study: Study, table: Table) -> Ints | None:
    """Each row's group, numbered in sorted order. Rows with no value form one group."""
    if (name := group_column(study, table)) is None:
        return None
    return np.asarray(table.frame[name].factorize(sort=True, use_na_sentinel=False)[0], dtype=np.int64)


def plain_holdout(study: Study, table: Table) -> Bools:
    """Rows are drawn by a hash of their own values, so neither the seed nor their order can change the draw."""
    if study.holdout.start is not None:
        raise UserError("A plain table has no dates: give `holdout.size` instead of `holdout.start`.", "holdout.start")
    if study.holdout.size == "none":
        return np.zeros(len(table), dtype=bool)
    _, draws, cutoff = _draw(study, table)
    held = draws <= cutoff
    if (groups := group_codes(study, table)) is not None:
        # A draw that was fixed before grouping was switched on must still keep each group on one side.
        held = np.isin(groups, groups[held])
    if held.all():
        raise UserError(f"A holdout of {study.holdout.size} takes all {len(table):,} rows.", "holdout.size")
    return held


def holdout_rows(study: Study, table: Table) -> Bools:
    """Returns which rows are the holdout. It needs no labels, and works even where no fold fits."""
    if table.time is None:
        return plain_holdout(study, table)
    return table.time >= spread_over(holdout_starts(study, table), table.bounds)


def holdout_starts(study: Study, table: Table) -> Ints:
    """Returns the time at which each symbol's holdout starts, or a time after the data where it has none."""
    axes = [table.clock] if study.split.clock == "shared" else np.split(table.times, table.bounds[1:-1])
    starts = [np.append(times, table.clock[-1] + 1)[cut_at_holdout(table, study, times)[0]] for times in axes]
    return np.resize(starts, len(table.symbols))


def pinned(study: Study, labelled: LabelledData) -> Study:
    """Returns the study with its holdout written out, so that appended rows or new columns do not move it."""
    table, holdout = labelled.table, study.holdout
    makes_own = study.split.own_holdout(len(table)) is not None
    if table.time is None:
        if holdout.size == "none" or holdout.cutoff is not None:
            return study
        columns, _, cutoff = _draw(study, table)
        return study if cutoff < 0 else study.changed({"holdout.drawn_on": columns, "holdout.cutoff": cutoff})
    if holdout.sized_at or not (makes_own or (holdout.size != "none" and holdout.start is None)):
        return study
    if makes_own or (study.split.clock == "per_symbol" and len(table.symbols) > 1):
        return study.changed({"holdout.sized_at": to_moment(table.clock[-1])})
    before, whole = cut_at_holdout(table, study)
    return study if before == whole else study.changed({"holdout.start": to_moment(table.clock[before])})


def _draw(study: Study, table: Table) -> tuple[tuple[str, ...], Floats, float]:
    """The columns hashed, each row's draw between 0 and 1, and the highest draw in the holdout."""
    import pandas as pd

    span = Length.parse(study.holdout.size, percent=True).of(len(table))
    if span.rough_micros:
        raise UserError(
            f"A plain table has no calendar: give a share such as '15%', not {study.holdout.size!r}.", "holdout.size"
        )
    group = group_column(study, table)
    named = study.holdout.drawn_on or ((group,) if group else _identity(study, table))
    columns = tuple(table.column_name(name, "holdout.drawn_on") for name in named)
    keys = pd.DataFrame({position: table.frame[name].array for position, name in enumerate(columns)})
    if columns != (group,):
        keys["symbol"] = pd.Categorical.from_codes(table.symbol_of_row, table.symbols)
        # Rows that look alike still need draws of their own, or whole kinds of row would be held out together.
        alike = pd.util.hash_pandas_object(keys, index=False)
        order = np.argsort(pd.util.hash_pandas_object(table.frame, index=False).to_numpy(), kind="stable")
        keys["copy"] = alike.iloc[order].groupby(alike, sort=False).cumcount()
    draws = (pd.util.hash_pandas_object(keys, index=False).to_numpy() >> np.uint64(11)) / 2.0**53
    cutoff = study.holdout.cutoff
    if cutoff is None:
        cutoff = float(np.sort(draws)[min(span.bars, len(table)) - 1]) if span.bars else -1.0
    return columns, draws, cutoff


def _identity(study: Study, table: Table) -> tuple[str, ...]:
    """An identifier if the table has one, else every column but the target."""
    target = table.column_name(study.target.column, "target.column")
    others = [name for name in table.frame.columns if name != target]
    for name in others:
        if (table.frame[name].dtype == "category" or _IDENTIFIER.search(name)) and table.frame[name].is_unique:
            return (name,)
    return tuple(sorted(others, key=str.casefold)) or (target,)

"""The changes to a study that place its holdout, add a stress period or start another strategy."""

from itertools import count
from typing import Any

import numpy as np

from engine.core.fields import to_micros, to_moment
from engine.core.findings import UserError
from engine.core.lengths import DAY
from engine.data.table import Table
from engine.splits.cuts import cut_at_holdout, holdout_starts, split_times
from engine.splits.presets import WALK_FORWARD, Preset, ready_periods
from engine.study.holdout import HoldoutSettings
from engine.study.strategies import STRATEGIES
from engine.study.strategies.base import Strategy
from engine.study.strategies.periods import Period
from engine.study.study import Study

_KEPT_ACROSS_STRATEGIES = {"group", "min_train_rows", "thin_symbols"}
_LONG_ENOUGH_FOR_WHOLE_DAYS = 30 * DAY
DEFAULT_HOLDOUT = HoldoutSettings.model_fields["size"].default


def makes_own_holdout(study: Study) -> bool:
    """Whether the strategy holds out rows by itself, as blocks do with their last test."""
    return study.split.own_holdout(1) is not None


def holdout_start(study: Study, table: Table) -> int | None:
    """Gives the time at which every symbol's holdout starts, if there is one such time and the user can move it."""
    separately = study.split.clock == "per_symbol" and len(table.symbols) > 1
    if table.time is None or makes_own_holdout(study) or (separately and study.holdout.start is None):
        return None
    start = int(holdout_starts(study, table)[0])
    return start if start <= table.clock[-1] else None


def _bars_from(table: Table, time: int) -> str | None:
    bars = int(((table.times if table.dated_cases else table.clock) >= time).sum())
    return f"{bars} bars" if bars else None


def starting_at(table: Table, time: int) -> dict[str, object]:
    """Gives the changes that start the holdout at this time."""
    return {"holdout": {"size": _bars_from(table, time) or DEFAULT_HOLDOUT, "start": to_moment(time)}}


def true_holdout_size(study: Study, table: Table) -> str | None:
    """Gives the holdout's size as set or, where a start overrides that, in bars. None means no holdout."""
    if study.holdout.start is not None and table.time is not None:
        unpinned = study.model_copy(update={"holdout": HoldoutSettings(size=study.holdout.size)})
        start = to_micros(study.holdout.start)
        if np.diff(np.searchsorted(table.clock, [start, holdout_starts(unpinned, table).max()])):
            return _bars_from(table, start)
    return None if study.holdout.size == "none" else study.holdout.size


def periods_of(study: Study | None) -> tuple[Period, ...]:
    """Gives the study's stress periods, which are none under any other strategy."""
    return getattr(study.split, "periods", ()) if study else ()


def fitting_periods(study: Study, table: Table) -> list[Period]:
    """Gives the well-known stress periods in which this table has rows to test."""
    try:
        return ready_periods(study, table)
    except UserError:
        return []


def own_period(study: Study, table: Table) -> Period:
    """Gives a new period of a tenth of the data, for the user to drag into place. It lies before the last one."""
    taken = {period.name for period in periods_of(study)}
    number = next(number for number in count(1) if f"Period {number}" not in taken)
    ticks = max(cut_at_holdout(table, study)[0], 1)
    tenth = 8 - 2 * ((number - 1) % 4)
    start, end = (int(split_times(table)[ticks * at // 10]) for at in (tenth, tenth + 1))
    grain = DAY if table.clock[-1] - table.clock[0] > _LONG_ENOUGH_FOR_WHOLE_DAYS else 1
    return Period(name=f"Period {number}", start=to_moment(start // grain * grain), end=to_moment(end // grain * grain))


def fresh_split(strategy: str, study: Study, table: Table) -> dict[str, object]:
    """Gives the settings with which a strategy starts, ready to run on this table."""
    split: dict[str, object] = {"strategy": strategy, **study.split.model_dump(include=_KEPT_ACROSS_STRATEGIES)}
    if strategy == "walk_forward":
        split |= WALK_FORWARD
    elif strategy == "periods":
        split["periods"] = fitting_periods(study, table) or [own_period(study, table)]
    return split


def split_of(preset: Preset) -> Strategy:
    """Gives the strategy that a preset stands for, with its settings."""
    values: dict[str, Any] = dict(preset.split)
    return STRATEGIES[values["strategy"]].model_construct(**values)


def is_in_use(preset: Preset, study: Study) -> bool:
    """Whether the study's split and holdout are those of the preset."""
    same_split = all(
        getattr(study.split, key, None) == value for key, value in split_of(preset) if key not in ("periods", "group")
    )
    return same_split and study.holdout.size == preset.holdout

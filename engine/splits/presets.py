"""One-click splits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.findings import UserError
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.questions import question_of
from engine.splits.cuts import cut_at_holdout, split_times
from engine.study.models import unpooled
from engine.study.strategies import STRATEGIES
from engine.study.strategies.periods import READY_PERIODS, Period
from engine.study.study import Question, Study

WALK_FORWARD = {"strategy": "walk_forward", "folds": 5}
"""The usual split of time data."""


@dataclass(frozen=True)
class Preset:
    title: str
    split: Mapping[str, object]
    holdout: str
    """Its size, or `none`."""
    questions: tuple[Question, ...] = ()
    """Those for which it is a usual choice."""

    def is_usual(self, study: Study, table: Table) -> bool:
        """Returns whether the preset is a usual choice for this study. On time data, none is that ignores time."""
        if table.time is not None and self.split["strategy"] in ("kfold", "repeated_random"):
            return False
        # One preset is for several symbols, and the hundred folds of another are for one.
        unwanted = "clock" if len(table.symbols) == 1 else "test"
        return question_of(study) in self.questions and unwanted not in self.split

    def suits(self, table: Table) -> bool:
        """Returns whether the preset means anything for this table."""
        counts_bars = any(str(value).endswith("bars") for value in self.split.values()) or "clock" in self.split
        return offers(str(self.split["strategy"]), table) and (table.is_series or not counts_bars)

    def changes(self, study: Study, table: Table, keep_holdout: bool = False) -> dict[str, object]:
        """Returns the argument for `Study.changed`. A holdout that already has the promised size stays where it is."""
        split = {**self.split, "group": study.split.group}
        changes: dict[str, object] = {"split": split}
        if not keep_holdout and study.holdout.size != self.holdout:
            changes["holdout"] = {"size": self.holdout}
        if self.split.get("clock") == "per_symbol":
            changes["models"] = unpooled(study.models)
        if self.split["strategy"] == "periods":
            changes["split"] = {**split, "periods": ready_periods(study.changed(changes), table)}
        return changes


def offers(strategy: str, table: Table) -> bool:
    """Returns whether a strategy can split this table. Stress periods need real dates."""
    if table.time is None:
        return not STRATEGIES[strategy].needs_time
    return not (table.counts_steps and strategy == "periods")


def ready_periods(study: Study, table: Table) -> list[Period]:
    """Returns the well-known crises that have rows before the holdout, and earlier rows to train on."""
    times = split_times(table)[: cut_at_holdout(table, study)[0]]
    periods = [Period(name=name, start=start, end=end) for name, start, end in READY_PERIODS]
    ticks = np.searchsorted(times, [period.micros for period in periods])
    inside = [period for period, (start, stop) in zip(periods, ticks, strict=True) if 0 < start < stop]
    if not inside:
        raise UserError(
            f"None of the ready stress periods lies in this data, which runs from {time_text(table.clock[0])} to "
            f"{time_text(table.clock[-1])}. Choose Stress periods as the strategy and add your own.",
            "split.periods",
        )
    return inside


PRESETS = (
    Preset("Walk-forward", WALK_FORWARD, "15%", ("price", "forecast", "cases")),
    Preset("Cross-validation", {"strategy": "kfold"}, "15%", ("cases",)),
    Preset("Five blocks per symbol", {"strategy": "blocks", "clock": "per_symbol"}, "15%", ("price",)),
    Preset("Rolling 300/6", {"strategy": "walk_forward", "train": "300 bars", "test": "6 bars"}, "none", ("price",)),
    Preset("75/25", {"strategy": "single", "train": "75%"}, "none"),
    Preset("70/15/15", {"strategy": "single", "train": "70%"}, "15%", ("price", "forecast", "cases")),
    Preset("4-fold", {"strategy": "kfold", "folds": 4}, "none"),
    Preset("Ten random 70/30", {"strategy": "repeated_random", "repeats": 10, "train": "70%"}, "none", ("cases",)),
    Preset("Stress periods", {"strategy": "periods"}, "15%", ("price",)),
)

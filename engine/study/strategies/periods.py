from datetime import date
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from engine.core.fields import Moment, Settings, to_micros
from engine.core.findings import UserError, counted
from engine.core.lengths import time_text
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import Strategy


class Period(Settings):
    name: str = Field(min_length=1, title="Name")
    start: Moment = Field(title="Start")
    end: Moment = Field(title="End")

    @property
    def micros(self) -> tuple[int, int]:
        """The first and last instants, both included."""
        return to_micros(self.start), to_micros(self.end, end_of_day=True)

    @model_validator(mode="after")
    def _starts_first(self) -> Self:
        if self.micros[0] > self.micros[1]:
            raise ValueError(f"{self.name!r} ends on {self.end}, before its start on {self.start}")
        return self


READY_PERIODS = (
    ("Dot-com crash", date(2000, 3, 10), date(2002, 10, 9)),
    ("2008 financial crisis", date(2008, 1, 1), date(2009, 12, 31)),
    ("2013 taper tantrum", date(2013, 5, 22), date(2013, 9, 18)),
    ("2020 pandemic crash", date(2020, 2, 19), date(2020, 6, 30)),
    ("2022 rate shock", date(2022, 1, 3), date(2022, 10, 12)),
)


class Periods(Strategy):
    """Each named period is a fold's test.

    before   TTT##.....      all_other   TTT##TTTTT
    """

    title = "Stress periods"
    summary = "Test on named periods, such as crises, to see how a model holds up when it matters."

    strategy: Literal["periods"] = "periods"
    periods: tuple[Period, ...] = Field((), max_length=200, title="Periods", description="Both ends are included.")
    train_on: Literal["before", "all_other"] = Field(
        "before", title="Train on", description="Only the rows before each period, or the later ones as well."
    )

    def lay_out(self, axis: SplitAxis) -> Layout:
        if not self.periods:
            raise UserError("Add at least one period, with a name, a start and an end.", "split.periods")
        ends = np.array([period.micros for period in self.periods])
        first, last = ends[:, 0], ends[:, 1]
        start, stop = np.searchsorted(axis.times, first), np.searchsorted(axis.times, last, side="right")
        if (start == stop).all():
            raise UserError(
                f"No period has any rows: the {axis.size_text} run from {time_text(axis.times[0])} to "
                f"{time_text(axis.times[-1])}.",
                "split.periods",
            )
        train_stop = np.where(start == stop, 0, start if self.train_on == "before" else len(axis))
        names = tuple(period.name for period in self.periods)
        return Layout(len(names), Ranges.one_per_fold(0, train_stop), Ranges.one_per_fold(start, stop), names)

    def describe(self, timed: bool) -> str:
        rows = "the rows before it" if self.train_on == "before" else "all other rows"
        return f"{counted(len(self.periods), 'stress period')}, each trained on {rows}"

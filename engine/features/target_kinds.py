"""One definition for each kind of target: its label, when the label is known, and its words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import Fix, UserError
from engine.core.lengths import Span
from engine.data.future import times_ahead
from engine.features.functions import mean_across
from engine.features.panel import Panel
from engine.features.paths import BARRIERS, first_barrier, realised_volatility
from engine.study.target import TargetSettings


@dataclass(frozen=True)
class TargetKind:
    """A label that compares a column's value now with its value one horizon later.

    A kind that depends on the path between the two overrides `labels` and `label_end`.
    """

    title: str
    phrase: str
    """What is predicted, to be filled in with `column` and `horizon`."""
    from_level: Callable[[Floats, Floats], Floats]
    """Takes the present level and a later one, real or forecast, and gives the label."""
    task: str | None = None
    """The task that the kind implies. A kind that implies one needs a column of numbers."""
    classes: tuple[str, ...] = ()
    is_level: bool = False
    """The label is in the column's own unit."""
    is_return: bool = False
    """The label is a fraction of the present level, which must be above zero. No change is a label of zero."""
    is_ready_made: bool = False
    """The column holds the label itself, so its value is not known at its own row."""
    crosses_symbols: bool = False
    """A label reads other symbols, so its panel must be the whole table."""
    starts_with: Mapping[str, object] = field(default_factory=dict)
    """The target's settings when the user chooses this kind."""

    @property
    def is_own_return(self) -> bool:
        """Whether the label is a return that follows from the symbol's own two levels."""
        return self.is_return and not self.crosses_symbols

    def labels(self, panel: Panel, values: Floats, target: TargetSettings) -> Floats:
        """Takes the target column's values in a panel, and gives each row's label, or NaN where it has none."""
        return values if self.is_ready_made else self.from_level(values, panel.shifted(values, target.wait.span, 1))

    def label_end(self, panel: Panel, values: Floats, target: TargetSettings, delay: Span) -> Ints:
        """Gives the time at which each row's label is known, if the column is published `delay` late."""
        return _after(panel, target.wait.span + delay)


class RelativeReturn(TargetKind):
    def labels(self, panel: Panel, values: Floats, target: TargetSettings) -> Floats:
        returns = super().labels(panel, values, target)
        return returns - mean_across(panel, returns)

    def label_end(self, panel: Panel, values: Floats, target: TargetSettings, delay: Span) -> Ints:
        """The mean is known only when the last of its returns is."""
        own, ticks = super().label_end(panel, values, target, delay), np.searchsorted(panel.table.clock, panel.times)
        counts, latest = ~np.isnan(super().labels(panel, values, target)), panel.table.clock.copy()
        np.maximum.at(latest, ticks[counts], own[counts])
        return np.maximum(own, latest[ticks])


class Volatility(TargetKind):
    def labels(self, panel: Panel, values: Floats, target: TargetSettings) -> Floats:
        return realised_volatility(panel, values, target.wait.span)


class Barrier(TargetKind):
    def labels(self, panel: Panel, values: Floats, target: TargetSettings) -> Floats:
        return self._first(panel, values, target)[0]

    def label_end(self, panel: Panel, values: Floats, target: TargetSettings, delay: Span) -> Ints:
        rows = self._first(panel, values, target)[1]
        return np.where(rows < 0, super().label_end(panel, values, target, delay), _after(panel, delay)[rows])

    def _first(self, panel: Panel, values: Floats, target: TargetSettings) -> tuple[Floats, Ints]:
        if target.take_profit is None or target.stop_loss is None:
            key = "target.take_profit" if target.take_profit is None else "target.stop_loss"
            message = f"A barrier needs `{key}`, as a fraction of the price: 0.05 is 5%."
            raise UserError(message, key, (Fix("Use 5%", {key: 0.05}),))
        return first_barrier(panel, values, target.wait.span, target.take_profit, target.stop_loss)


def _after(panel: Panel, wait: Span) -> Ints:
    if not (wait and panel.table.is_series):
        return panel.times
    return times_ahead(panel.table, np.arange(panel.rows.start, panel.rows.stop), wait)


def _as_it_is(_: Floats, later: Floats) -> Floats:
    return later


def _return(present: Floats, later: Floats) -> Floats:
    # Only the present price is tested: leaving out falls to zero would choose rows by their outcome.
    with np.errstate(all="ignore"):
        returns = later / present - 1
    return np.where((present > 0) & np.isfinite(returns), returns, np.nan)


TARGET_KINDS = {
    "future_return": TargetKind(
        "the return", "the return of {column} over {horizon}", _return, "regression", is_return=True
    ),
    "relative_return": RelativeReturn(
        "the return, against the others", "the return of {column} over {horizon}, less the mean of all symbols",
        _return, "regression", is_return=True, crosses_symbols=True,
    ),
    "direction": TargetKind(
        "the direction, up or down", "whether {column} is higher {horizon} later",
        lambda present, later: np.where(np.isnan(later - present), np.nan, later > present),
        "classification", ("down", "up"),
    ),
    "volatility": Volatility(
        "the volatility", "the volatility of {column} over {horizon}", _as_it_is, "regression",
        starts_with={"horizon": "10 bars"},
    ),
    "barrier": Barrier(
        "profit, stop or time first", "whether {column} reaches a profit, a stop or neither within {horizon}",
        _as_it_is, "classification", BARRIERS,
        starts_with={"horizon": "10 bars", "take_profit": 0.05, "stop_loss": 0.05},
    ),
    "future_value": TargetKind("the later value", "{column} {horizon} ahead", _as_it_is, is_level=True),
    "as_is": TargetKind("the ready-made label", "{column}", _as_it_is, is_ready_made=True),
}  # fmt: skip


def kind_of(target: TargetSettings) -> TargetKind:
    """Gives the definition of a target's kind."""
    return TARGET_KINDS[target.kind]

"""One definition for each kind of target: its label, when the label is known, and its words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.lengths import Span
from engine.features.panel import Panel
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

    def labels(self, panel: Panel, values: Floats, target: TargetSettings) -> Floats:
        """Takes the target column's values in a panel, and gives each row's label, or NaN where it has none."""
        return values if self.is_ready_made else self.from_level(values, panel.shifted(values, target.wait.span, 1))

    def label_end(self, panel: Panel, values: Floats, target: TargetSettings, delay: Span) -> Ints:
        """Gives the time at which each row's label is known, if the column is published `delay` late."""
        times, wait = panel.times, target.wait.span + delay
        if wait.bars:
            inside = np.minimum(panel.rows_left, wait.bars)
            beyond = np.minimum(wait.bars - inside, len(panel.table))
            times = times[np.arange(len(panel)) + inside] + beyond * panel.table.spacing
        return panel.table.times_after(panel.symbols, times, wait) if wait.rough_micros else times


def _return(present: Floats, later: Floats) -> Floats:
    # Only the present price is tested: leaving out falls to zero would choose rows by their outcome.
    with np.errstate(all="ignore"):
        returns = later / present - 1
    return np.where((present > 0) & np.isfinite(returns), returns, np.nan)


TARGET_KINDS = {
    "future_return": TargetKind(
        "the return", "the return of {column} over {horizon}", _return, "regression", is_return=True
    ),
    "direction": TargetKind(
        "the direction, up or down", "whether {column} is higher {horizon} later",
        lambda present, later: np.where(np.isnan(later - present), np.nan, later > present),
        "classification", ("down", "up"),
    ),
    "future_value": TargetKind("the later value", "{column} {horizon} ahead", lambda _, later: later, is_level=True),
    "as_is": TargetKind("the ready-made label", "{column}", lambda _, later: later, is_ready_made=True),
}  # fmt: skip


def kind_of(target: TargetSettings) -> TargetKind:
    """Gives the definition of a target's kind."""
    return TARGET_KINDS[target.kind]


def target_phrase(target: TargetSettings) -> str:
    """Gives what a target predicts, such as `the return of Close over 5 bars`."""
    known = f", known {target.wait.words} after its row" * bool(kind_of(target).is_ready_made and target.wait.span)
    return kind_of(target).phrase.format(column=target.column, horizon=target.wait.words) + known

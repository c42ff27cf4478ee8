"""Each row's label, and the time at which it becomes known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import Fix, UserError
from engine.core.lengths import Length, Span
from engine.data.table import Table, column_values
from engine.features.evaluate import evaluate
from engine.features.formula import Call, Column
from engine.features.panel import Panel, panels
from engine.features.parser import categories_of
from engine.study.target import TargetSettings

MAX_CLASSES = 200
DIRECTIONS = ("down", "up")
_ONE_BAR = Fix("Use 1 bar", {"target.horizon": "1 bar"})


@dataclass(frozen=True, eq=False)
class Target:
    """See `LabelledData` for the fields."""

    column: str
    labels: Floats
    classes: tuple[str, ...]
    horizon: Span
    label_end: Ints
    present: Floats | None
    is_level: bool


def build_target(table: Table, settings: TargetSettings, delays: Mapping[str, str] | None = None) -> Target:
    """`delays` are the columns' publication delays."""
    column = table.column_name(settings.column, "target.column")
    names = categories_of(Column(column), table)
    _check_kind(table, settings, is_text=names is not None)
    horizon, values = _horizon(table, settings), column_values(table, column)
    delay = Length.parse((delays or {}).get(column, "0 bars")).span
    labels, label_end = np.empty(len(table)), np.empty(len(table), np.int64)
    for panel in panels(table):
        labels[panel.rows] = _labels(panel, values[panel.rows], settings.kind, horizon)
        label_end[panel.rows] = _label_end(panel, horizon + delay)
    if np.isnan(labels).all():
        raise _no_labels(settings, values)
    if settings.kind == "direction":
        return Target(column, labels, DIRECTIONS, horizon, label_end, values, is_level=False)
    if names is not None or settings.task == "classification":
        return Target(column, *_as_classes(labels, names, column), horizon, label_end, None, is_level=False)
    is_level = settings.kind == "future_value"
    if is_level and delay:
        values = evaluate(table, [Call("delayed", (Column(column),), (delay,))]).values[:, 0]
    return Target(column, labels, (), horizon, label_end, None if settings.kind == "as_is" else values, is_level)


def _check_kind(table: Table, settings: TargetSettings, is_text: bool) -> None:
    kind, as_is = settings.kind, (Fix("Predict the column as it is", {"target.kind": "as_is"}),)
    if table.time is None and kind != "as_is":
        message = f"target.kind {kind!r} needs a time column. In a table without one, use 'as_is'."
        raise UserError(message, "target.kind", as_is)
    if is_text and kind in ("future_return", "direction"):
        raise UserError(
            f"target.kind {kind!r} needs numbers, and {settings.column!r} holds text.", "target.kind", as_is
        )
    implied = "classification" if is_text or kind == "direction" else "regression" if kind == "future_return" else None
    if implied and settings.task not in (None, implied):
        message = f"target.task cannot be {settings.task!r}: {kind!r} of {settings.column!r} is a {implied}."
        raise UserError(message, "target.task", (Fix(f"Use {implied}", {"target.task": None}),))


def _horizon(table: Table, settings: TargetSettings) -> Span:
    span, key = settings.wait.span, "target.horizon"
    if table.time is None:
        if span:
            message = "target.horizon needs a time column, and this table has none. Set data.time, or remove it."
            raise UserError(message, key, (Fix("Remove the horizon", {key: None}),))
    elif settings.horizon is None:
        raise UserError(
            "target.horizon is required on time data: how long after a row's time its outcome becomes known, "
            "such as '24h' or '1 bar', or '0 bars' for a same-time outcome.",
            key,
            (_ONE_BAR,),
        )
    elif not span and settings.kind != "as_is":
        raise UserError(f"target.horizon must be above zero for {settings.kind!r}.", key, (_ONE_BAR,))
    elif span.bars >= (longest := int(np.diff(table.bounds).max())) and span:
        message = f"target.horizon is {span.bars:,} bars, and the longest series has too few rows: {longest:,}."
        raise UserError(message, key, (_ONE_BAR,) if span.bars > 1 else ())
    return span


def _labels(panel: Panel, values: Floats, kind: str, horizon: Span) -> Floats:
    if kind == "as_is":
        return values
    later = panel.shifted(values, horizon, 1)
    if kind == "direction":
        return np.where(np.isnan(later - values), np.nan, later > values)
    if kind == "future_return":
        # Only the present price is tested: leaving out falls to zero would choose rows by their outcome.
        with np.errstate(all="ignore"):
            returns = later / values - 1
        return np.where((values > 0) & np.isfinite(returns), returns, np.nan)
    return later


def _label_end(panel: Panel, wait: Span) -> Ints:
    times = panel.times
    if wait.bars:
        inside = np.minimum(panel.rows_left, wait.bars)
        times = (
            times[np.arange(len(panel)) + inside]
            + np.minimum(wait.bars - inside, len(panel.table)) * panel.table.spacing
        )
    return panel.table.moved(times, wait) if wait.rough_micros else times


def _no_labels(settings: TargetSettings, values: Floats) -> UserError:
    if np.isnan(values).all():
        return UserError(f"The target column {settings.column!r} is empty.", "target.column")
    if settings.kind == "future_return" and not (values > 0).any():
        fix = Fix("Predict its value", {"target.kind": "future_value"})
        return UserError(f"{settings.column!r} has no value above zero, so it has no returns.", "target.kind", (fix,))
    message = f"No row has an outcome: none has a value of {settings.column!r} exactly {settings.horizon} later."
    return UserError(f"{message} Check target.horizon.", "target.horizon", (_ONE_BAR,))


def _as_classes(labels: Floats, names: tuple[str, ...] | None, column: str) -> tuple[Floats, tuple[str, ...]]:
    known = ~np.isnan(labels)
    distinct = np.unique(labels[known])
    if len(distinct) > MAX_CLASSES:
        fixes = () if names else (Fix("Treat it as a number", {"target.task": None}),)
        message = f"The target {column!r} has {len(distinct):,} different values; the limit is {MAX_CLASSES} classes."
        raise UserError(message, "target.column" if names else "target.task", fixes)
    classes = (names[int(value)] if names else repr(value + 0.0).removesuffix(".0") for value in distinct.tolist())
    return np.where(known, np.searchsorted(distinct, labels), np.nan), tuple(classes)

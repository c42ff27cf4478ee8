"""Each row's label, and the time at which it becomes known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import Fix, UserError
from engine.core.lengths import Length
from engine.data.table import Table, column_values
from engine.features.dated_cases import later_dates, outcome_dates, usual_waits
from engine.features.evaluate import evaluate
from engine.features.formula import Call, Column
from engine.features.panel import Panel, panels
from engine.features.parser import categories_of
from engine.features.target_choice import MAX_CLASSES, which_target
from engine.features.target_kinds import kind_of
from engine.study.target import TargetSettings

_ONE_BAR = Fix("Use 1 bar", {"target.horizon": "1 bar"})


@dataclass(frozen=True, eq=False)
class Target:
    """The labels of a table's rows. `LabelledData` describes the fields."""

    column: str
    labels: Floats
    classes: tuple[str, ...]
    label_end: Ints
    present: Floats | None


def build_target(table: Table, settings: TargetSettings, delays: Mapping[str, str] | None = None) -> Target:
    """Labels the rows of a table. `delays` are the columns' publication delays. Raises UserError."""
    column, kind = target_column(table, settings), kind_of(settings)
    names = categories_of(Column(column), table)
    _check_kind(table, settings, is_text=names is not None)
    _check_horizon(table, settings)
    values = column_values(table, column)
    delay = Length.parse((delays or {}).get(column, "0 bars")).span
    if table.dated_cases:
        label_end, closed = outcome_dates(table, settings)
        labels = np.where(closed, values, np.nan)
    else:
        labels, label_end = np.empty(len(table)), np.empty(len(table), np.int64)
        for panel in [Panel(table)] if kind.crosses_symbols else panels(table):
            labels[panel.rows] = kind.labels(panel, values[panel.rows], settings)
            label_end[panel.rows] = kind.label_end(panel, values[panel.rows], settings, delay)
    if np.isnan(labels).all():
        raise _no_labels(settings, values)
    if not kind.classes and (names is not None or settings.task == "classification"):
        return Target(column, *_as_classes(labels, names, column), label_end, None)
    if kind.is_level and delay:
        values = evaluate(table, [Call("delayed", (Column(column),), (delay,))]).values[:, 0]
    return Target(column, labels, kind.classes, label_end, None if kind.is_ready_made else values)


def target_column(table: Table, settings: TargetSettings) -> str:
    """Gives the table's spelling of the target's column. Raises a UserError that offers the likely ones."""
    if not settings.column:
        raise which_target(table)
    try:
        return table.column_name(settings.column)
    except UserError as error:
        raise which_target(table, str(error)) from None


def _check_kind(table: Table, settings: TargetSettings, is_text: bool) -> None:
    kind, as_is = settings.kind, (Fix("Predict the column as it is", {"target.kind": "as_is"}),)
    if not (table.is_series or kind_of(settings).is_ready_made):
        lack = "a series, and these rows are separate cases with no next row. Use"
        lack = lack if table.dated_cases else "a time column. In a table without one, use"
        raise UserError(f"`target.kind` {kind!r} needs {lack} 'as_is'.", "target.kind", as_is)
    if kind_of(settings).crosses_symbols and len(table.symbols) < 2:
        fix = Fix("Predict the return", {"target.kind": "future_return"})
        raise UserError(f"`target.kind` {kind!r} needs several symbols, and this data has one.", "target.kind", (fix,))
    if is_text and kind_of(settings).task:
        message = f"`target.kind` {kind!r} needs numbers, and {settings.column!r} holds text."
        raise UserError(message, "target.kind", as_is)
    implied = "classification" if is_text else kind_of(settings).task
    if implied and settings.task not in (None, implied):
        message = f"`target.task` cannot be {settings.task!r}: {kind!r} of {settings.column!r} is a {implied}."
        raise UserError(message, "target.task", (Fix(f"Use {implied}", {"target.task": None}),))


def _check_horizon(table: Table, settings: TargetSettings) -> None:
    span, key = settings.wait.span, "target.horizon"
    if len(settings.horizons) > 1 and kind_of(settings).is_ready_made:
        fix = Fix(f"Use {settings.wait.words}", {key: settings.horizons[-1]})
        raise UserError("A ready-made label has one horizon: the wait until it is known.", key, (fix,))
    if settings.known_at:
        if not table.dated_cases:
            message = '`target.known_at` is for dated cases: it needs `data.time` and question = "cases".'
            raise UserError(message, "target.known_at", (Fix("Remove it", {"target.known_at": None}),))
        if span:
            message = "Give either `target.horizon` or `target.known_at`, not both."
            raise UserError(message, key, (Fix("Remove the horizon", {key: None}),))
    elif table.time is None:
        if span:
            message = "`target.horizon` needs a time column, and this table has none. Set `data.time`, or remove it."
            raise UserError(message, key, (Fix("Remove the horizon", {key: None}),))
    elif settings.horizon is None:
        raise _which_horizon(table, settings)
    elif not span and not kind_of(settings).is_ready_made:
        raise UserError(f"`target.horizon` must be above zero for {settings.kind!r}.", key, (_ONE_BAR,))
    elif table.is_series and span.bars >= (longest := int(np.diff(table.bounds).max())) and span:
        message = f"`target.horizon` is {span.bars:,} bars, and the longest series has too few rows: {longest:,}."
        raise UserError(message, key, (_ONE_BAR,) if span.bars > 1 else ())


def _which_horizon(table: Table, settings: TargetSettings) -> UserError:
    key, column = "target.horizon", settings.column
    if not kind_of(settings).is_ready_made:
        return UserError(
            f"How far ahead is {column!r} to be predicted? `{key}` is required, such as '1 bar'.", key, (_ONE_BAR,)
        )
    at_once = Fix("At once", {key: "0d" if table.dated_cases else "0 bars"})
    if table.is_series:
        message = f"How long after its row's time is {column!r} known? `{key}` is required, such as '24h' or '1 bar'."
        return UserError(message, key, (Fix("1 bar later", _ONE_BAR.changes), at_once))
    dates = [Fix(f"On {name}", {"target.known_at": name}) for name in later_dates(table)]
    waits = [Fix(f"After {Length.parse(wait).words}", {key: wait}) for wait in usual_waits(table)]
    message = f"How long after a case's date is {column!r} known? `{key}` or `target.known_at` is required."
    return UserError(message, key, (*dates, at_once, *waits))


def _no_labels(settings: TargetSettings, values: Floats) -> UserError:
    if np.isnan(values).all():
        return UserError(f"The target column {settings.column!r} is empty.", "target.column")
    if kind_of(settings).is_ready_made:
        return UserError(f"No case that is old enough has a value of {settings.column!r}.", "target.horizon")
    if kind_of(settings).is_return and not (values > 0).any():
        fix = Fix("Predict its value", {"target.kind": "future_value"})
        return UserError(f"{settings.column!r} has no value above zero, so it has no returns.", "target.kind", (fix,))
    message = f"No row has an outcome: none has a value of {settings.column!r} exactly {settings.horizons[-1]} later."
    return UserError(f"{message} Check `target.horizon`.", "target.horizon", (_ONE_BAR,))


def _as_classes(labels: Floats, names: tuple[str, ...] | None, column: str) -> tuple[Floats, tuple[str, ...]]:
    known = ~np.isnan(labels)
    distinct = np.unique(labels[known])
    if len(distinct) > MAX_CLASSES:
        fixes = () if names else (Fix("Treat it as a number", {"target.task": None}),)
        message = f"The target {column!r} has {len(distinct):,} different values; the limit is {MAX_CLASSES} classes."
        raise UserError(message, "target.column" if names else "target.task", fixes)
    classes = (names[int(value)] if names else repr(value + 0.0).removesuffix(".0") for value in distinct.tolist())
    return np.where(known, np.searchsorted(distinct, labels), np.nan), tuple(classes)

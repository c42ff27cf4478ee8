"""Formulas that depend on the horizon: `at_target`, which reads what is known ahead, and the seasonal lags."""

from contextlib import suppress
from dataclasses import replace

from engine.core.findings import Fix, UserError
from engine.core.lengths import MONTH, Span
from engine.data.table import Table
from engine.features.calculated import source_columns
from engine.features.formula import Call, Formula, Number, columns_in, parts
from engine.features.parser import parse
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_KEY = "preparation.known_ahead"


def known_ahead(table: Table, study: Study) -> list[str]:
    """Gives the columns that the study says are known ahead, as the table spells them. Raises UserError."""
    names, columns = study.preparation.known_ahead, []
    for name in names:
        fixes = (Fix(f"Untick {name}", {_KEY: [other for other in names if other != name]}),)
        try:
            columns.append(table.column_name(name, _KEY))
        except UserError as error:
            raise UserError(f"{_KEY}: {error}", _KEY, fixes) from None
        if not table.is_series:
            raise UserError(f"`{_KEY}` needs a series, and these rows are separate cases.", _KEY, fixes)
        if reveals_target(table, table.column_name(study.target.column), columns):
            message = f"{name!r} cannot be known ahead: that would give away the target, {study.target.column!r}."
            raise UserError(message, _KEY, fixes)
    return columns


def reveals_target(table: Table, target: str, columns: list[str]) -> bool:
    """Whether these columns are the target, are calculated from it, or are all that it is calculated from."""
    read = {source for column in columns for source in (column, *source_columns(table, column))}
    return target in read or set(source_columns(table, target)) - set(table.calculated) <= read


def reads_ahead(text: str, table: Table, column: str) -> bool:
    """Whether a formula reads a column through `at_target`. One that cannot be parsed does not."""
    with suppress(UserError):
        calls = (part for part in parts(parse(text, table)) if isinstance(part, Call) and part.name == "at_target")
        return any(source_columns(table, column).intersection(columns_in(call)) for call in calls)
    return False


def at_horizon(formula: Formula, table: Table, study: Study) -> Formula:
    """Gives the formula with the study's horizon filled in. Raises UserError if it reads ahead where it may not."""
    if not isinstance(formula, Call):
        return formula
    inputs, horizon = tuple(at_horizon(inner, table, study) for inner in formula.inputs), study.target.wait.span
    if formula.name in ("seasonal_lag", "seasonal_mean"):
        [season] = (option for option in formula.options if isinstance(option, Span))
        back = _back_to_season(horizon, season, table.spacing)
        return (
            Call("lag", inputs, (back,))
            if formula.name == "seasonal_lag"
            else Call(formula.name, inputs, (season, back))
        )
    if formula.name != "at_target":
        return replace(formula, inputs=inputs)
    allowed = known_ahead(table, study)
    known = {source for column in allowed for source in source_columns(table, column)}
    for column in (name for name in columns_in(formula) if name not in known):
        message = f"at_target reads later values, so {column!r} must be ticked as known ahead (`{_KEY}`)."
        if reveals_target(table, table.column_name(study.target.column), [*allowed, column]):
            raise UserError(f"at_target cannot read {column!r}: that would give away the target.")
        raise UserError(message, fixes=(Fix(f"{column} is known ahead", {_KEY: [*allowed, column]}),))
    # A ready-made label stands in its own row, so that is the row that is forecast.
    return inputs[0] if kind_of(study.target).is_ready_made else _later(inputs[0], horizon)


def _later(formula: Formula, horizon: Span) -> Formula:
    """The calendar is worked out at the later time, so that it is known past the last row too."""
    if isinstance(formula, Number):
        return formula
    if isinstance(formula, Call) and formula.function.group == "Calendar" and not formula.options:
        return replace(formula, options=(horizon,))
    if isinstance(formula, Call) and not formula.function.needs_time:
        return replace(formula, inputs=tuple(_later(inner, horizon) for inner in formula.inputs))
    return Call("at_target", (formula,), (horizon,))


def _back_to_season(horizon: Span, season: Span, spacing: int) -> Span:
    """From the origin back to the latest time that is a whole number of seasons before the time that is forecast."""
    if season.months and not horizon.micros and spacing > 0.9 * MONTH:
        return Span(months=-(horizon.months + horizon.bars * round(spacing / MONTH)) % season.months)
    if season.micros and not horizon.months:
        return Span(micros=-(horizon.micros + horizon.bars * spacing) % season.micros)
    return Span(bars=-horizon.rough_bars(spacing) % season.rough_bars(spacing))

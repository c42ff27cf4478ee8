"""Calculated columns: formulas that stand in a table beside the file's own columns."""

from dataclasses import replace
from itertools import islice

from engine.core.findings import Fix, UserError
from engine.core.progress import Progress
from engine.data.base.names import match_name
from engine.data.table import Table
from engine.features.evaluate import evaluate
from engine.features.formula import Call, Column, Formula, columns_in, parts
from engine.features.functions import AHEAD
from engine.features.parser import categories_of, parse
from engine.study.study import Study

MAX_PARTS = 2_000
"""Of a column's formula, with the calculated columns in it written out."""


def with_calculated(table: Table, study: Study, progress: Progress | None = None) -> Table:
    """Gives the table with the study's calculated columns, each as it is known at its row's time. Raises UserError.

    A table that has those columns already is given back as it is.
    """
    if list(table.calculated.items()) == list(study.columns.items()):
        return table
    table = replace(table, frame=table.file_frame, calculated={})
    for name, text in study.columns.items():
        delays = {match_name(column, table.frame.columns): delay for column, delay in study.preparation.delays.items()}
        formula = parse_column(table, name, text, {column: delay for column, delay in delays.items() if column})
        frame = table.frame.copy(deep=False)
        frame[name] = _values(table, formula, progress)
        table = replace(table, frame=frame, calculated={**table.calculated, name: text})
    return table


def parse_column(table: Table, name: str, text: str, delays: dict[str, str]) -> Formula:
    """Checks a new column's name and formula against the table that it joins. Raises UserError."""
    try:
        if not name.strip() or match_name(name, table.frame.columns) is not None:
            raise UserError("Another column has that name." if name.strip() else "It needs a name.")
        formula = parse(text, table, delays)
        if next(islice(parts(formula), MAX_PARTS, None), None):
            raise UserError(f"With the columns that it uses written out, it is past the limit of {MAX_PARTS:,} parts.")
        for part in parts(formula):
            if isinstance(part, Call) and part.function.group == AHEAD:
                raise UserError(f"{part.name} depends on the horizon, so it can stand only in a feature.")
    except UserError as error:
        fix = Fix(f"Remove {name}", {f"columns.{name}": None})
        raise UserError(f"Calculated column {name!r}: {error}", f"columns.{name}", (fix,)) from None
    return formula


def source_columns(table: Table, name: str) -> set[str]:
    """Gives the file's columns that a column is made from. A column of the file is its own source."""
    return set(columns_in(parse(table.calculated[name], table) if name in table.calculated else Column(name)))


def _values(table: Table, formula: Formula, progress: Progress | None) -> object:
    import pandas as pd

    values, names = evaluate(table, [formula], progress).values[:, 0], categories_of(formula, table)
    return values if names is None else pd.Categorical.from_codes(pd.Series(values).fillna(-1).astype(int), names)

"""What the audit examines for a leak: each feature, and each column at the lag at which a feature reads it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.audit.sample import AuditSample
from engine.core.arrays import Floats, Ints
from engine.core.lengths import Span
from engine.data.base.names import match_name
from engine.data.table import Table
from engine.features.formula import Call, Column, Formula, columns_in
from engine.features.labelled import LabelledData
from engine.features.parser import categories_of
from engine.study.study import Study


@dataclass(frozen=True)
class ColumnRead:
    """A column as it stands once its lags and delays are applied, outermost first."""

    column: str
    lags: tuple[Span, ...] = ()

    def rows_read(self, table: Table, rows: Ints) -> Ints:
        """Returns, for each of these rows, the latest row whose value can reach it, or -1."""
        symbols = table.symbol_of_row[np.maximum(rows, 0)]
        for lag in self.lags:
            if lag.rough_micros:
                earlier = table.first_row_from(symbols, table.moved(table.times[rows], lag, -1) + 1) - 1
            else:
                earlier = rows - lag.bars
            rows = np.where((rows >= 0) & (earlier >= table.bounds[symbols]), earlier, -1)
        return rows


@dataclass(frozen=True)
class ModelInput:
    """A feature, a column as features read it, or a column of predictions."""

    features: tuple[str, ...]
    """The features that leak if it does. Empty for a model's column of predictions."""
    source: ColumnRead | int
    """A column, or a feature's position."""
    columns: tuple[str, ...]
    model: str = ""
    """The model whose column of predictions this is."""
    jointly: str = ""
    """The fitted model in which the features leak together."""

    def blamed(self, labelled: LabelledData) -> list[str]:
        """Returns the columns that a leak would have come from: the target's only if there is no other."""
        return [name for name in self.columns if name != labelled.target_column] or list(self.columns)

    def categories(self, labelled: LabelledData) -> tuple[str, ...] | None:
        """Returns the names of the input's values if it is text, and otherwise None."""
        if isinstance(self.source, int):
            return labelled.categories.get(self.source)
        return categories_of(Column(self.source.column), labelled.table)

    def values(self, labelled: LabelledData, sample: AuditSample, shifts: Ints) -> Floats:
        return self.values_at(labelled, sample, sample.moved(shifts))

    def values_at(self, labelled: LabelledData, sample: AuditSample, rows: Ints) -> Floats:
        if isinstance(self.source, int):
            return sample.read(labelled.features[:, self.source], rows)
        return sample.read(self.source.column, self.source.rows_read(labelled.table, rows))


def model_inputs(labelled: LabelledData, study: Study) -> list[ModelInput]:
    """Returns the study's inputs. Columns come before the features made from them, since a leak starts in a column."""
    readers: dict[ColumnRead, list[str]] = {}
    computed = []
    for position, (name, formula) in enumerate(zip(labelled.feature_names, labelled.formulas, strict=True)):
        for read in dict.fromkeys(_reads(formula)):
            readers.setdefault(read, []).append(name)
        if columns_in(formula) and not _only_moves(formula):
            computed.append(ModelInput((name,), position, tuple(columns_in(formula))))
    predictions = [
        ModelInput((), ColumnRead(column), (column,), model.name)
        for model in study.models
        if model.traits.is_ready_made and (column := match_name(model.column or "", labelled.table.frame.columns))
    ]
    columns = [ModelInput(tuple(names), read, (read.column,)) for read, names in readers.items()]
    return [*columns, *computed, *predictions]


def _reads(formula: Formula, lags: tuple[Span, ...] = ()) -> Iterator[ColumnRead]:
    if isinstance(formula, Column):
        yield ColumnRead(formula.name, lags)
    elif isinstance(formula, Call):
        if formula.function.is_lag:
            lags += tuple(span for span in formula.options if isinstance(span, Span) and span)
        for inner in formula.inputs:
            yield from _reads(inner, lags)


def _only_moves(formula: Formula) -> bool:
    return isinstance(formula, Column) or (
        isinstance(formula, Call) and formula.function.is_lag and _only_moves(formula.inputs[0])
    )

"""The tables of the final model's forecasts and of a scored file."""

import numpy as np
import pyarrow as pa

from engine.core.arrays import Ints
from engine.data.base.names import unused_name
from engine.export.cells import named, numbers, probability_columns, repeated, times
from engine.features.questions import question_of
from engine.workflow.final import FinalModel
from engine.workflow.forecast import Forecasts, ranks
from engine.workflow.score_file import ScoredFile


def forecast_table(final: FinalModel, forecasts: Forecasts) -> pa.Table:
    """Gives forecast.csv for the study's own latest rows."""
    table, rows, study = final.prepared.table, forecasts.rows, final.prepared.study
    columns = {
        "model": repeated(final.spec.name, len(rows)),
        "symbol": named(table.symbol_of_row[rows], table.symbols),
        "time": times(table.times[rows], table.time_unit),
        "row": pa.array(table.row_numbers[rows]),
        "horizon": named(forecasts.horizon.astype(np.int64), study.target.horizons or [""]),
        "target_time": _target_times(forecasts),
        **_answers(forecasts),
    }
    if question_of(study) == "price" and table.is_series and len(table.symbols) > 1:
        columns["rank"] = pa.array(rank := ranks(forecasts), mask=rank == 0)
    return pa.table(columns)


def scored_table(final: FinalModel, scored: ScoredFile) -> pa.Table:
    """Gives the file's own columns, then the model's. One of those gets a number if its name is taken.

    The columns of each horizon after the shortest end in that horizon: `predicted_2_bars`.
    """
    forecasts, columns = scored.forecasts, dict(scored.new.written)
    lines = len(forecasts.rows)
    labels = {"model": repeated(final.spec.name, lines), "row": pa.array(np.arange(1, lines + 1))}
    added = {name: values for name, values in labels.items() if name not in columns}
    timed = final.prepared.table.is_series
    endings = ["", *(f"_{horizon.replace(' ', '_')}" for horizon in final.prepared.study.target.horizons[1:])]
    for ending, own in zip(endings, (forecasts, *scored.later), strict=True):
        answers = ({"target_time": _target_times(own)} if timed else {}) | _answers(own)
        added |= {name + ending: values for name, values in answers.items()}
    for name, values in added.items():
        columns[unused_name(name, columns)] = values
    return pa.table(columns)


def _target_times(forecasts: Forecasts) -> pa.Array:
    table, rows = forecasts.labelled.table, forecasts.rows
    if not table.is_series:
        return pa.nulls(len(rows))
    ahead = times(forecasts.target_time, table.time_unit)
    return ahead.take(pa.array(np.arange(len(rows)), mask=rows < 0))


def _answers(forecasts: Forecasts) -> dict[str, pa.Array]:
    classes, rule, probabilities = forecasts.labelled.classes, forecasts.rule, forecasts.probabilities

    def classes_of(values: np.ndarray) -> pa.Array:
        codes: Ints = np.nan_to_num(values, nan=len(classes)).astype(np.int64)
        return named(codes, [*classes, ""])

    columns = {"predicted": classes_of(forecasts.predicted) if classes else numbers(forecasts.predicted)}
    columns |= probability_columns(probabilities, classes)
    if forecasts.interval is not None:
        columns |= {"lower": numbers(forecasts.interval[:, 0]), "upper": numbers(forecasts.interval[:, 1])}
    if rule and probabilities is not None:
        columns["decision"] = classes_of(rule.decide(probabilities, classes))
        columns["threshold"] = numbers(np.full(len(probabilities), rule.threshold))
    return columns | {"note": named(forecasts.notes.codes, list(forecasts.notes.categories))}

"""Writes reproduce.py with its inputs: the rows that the folds use, and each fold's stretches of them."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.core.arrays import Bools, Ints, covered, expand
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.data.future import times_ahead
from engine.export.cells import named, numbers, outcomes, repeated, times
from engine.export.csv_writer import write_pieces
from engine.export.folder import replacing_together
from engine.export.script_source import given_column, script_source
from engine.export.tables import Pieces, piece_slices
from engine.models.baseline_inputs import dataset_for, dataset_with_columns
from engine.models.build import require_consent, specs_for
from engine.models.dataset import Dataset
from engine.models.history_checks import check_history_models
from engine.models.spec import BadSettings, ModelSpec
from engine.run.blanks import without_blanks
from engine.run.jobs import FoldBatch
from engine.run.schedule import all_cells, make_jobs
from engine.splits.plan import Skip
from engine.splits.prepared import PreparedStudy
from engine.workflow.horizons import each_horizon

SCRIPT_FILES = ("reproduce.py", "data.csv", "folds.csv", "history.csv")


def write_script(
    prepared: PreparedStudy, folder: Path, trusted: Collection[str] = (), progress: Progress | None = None
) -> tuple[str, ...]:
    """Writes `SCRIPT_FILES`, all or none, and returns their names. The last is only for models of a series."""
    study, progress = prepared.study, progress or Progress()
    specs = specs_for(study, prepared.labelled)
    require_consent(study, trusted)
    check_history_models(prepared)
    folds: list[pa.Table] = []
    histories: list[pa.Table] = []
    reads_history = any(spec.traits.reads_history for spec in specs)

    def dataset(one: PreparedStudy) -> Dataset:
        if reads_history:
            return dataset_for(one.study, one.labelled, one.visible)[0]
        return dataset_with_columns(one.study, one.labelled, one.visible)

    def lines() -> Pieces:
        written = 0
        for one in each_horizon(prepared):
            data = dataset(one)
            plan, cells = without_blanks(one.plan, all_cells(one.plan, data), data, specs)
            stretches = _stretches(replace(one, plan=plan), data, specs, cells)
            # Only rows that some fold uses are written, which keeps out the holdout and the labels that reach into it.
            used = np.flatnonzero(covered(stretches["start"], stretches["stop"], len(data.usable_rows)))
            for edge in ("start", "stop"):
                stretches[edge] = written + np.searchsorted(used, stretches[edge])
            stretches["horizon"] = repeated("".join(one.study.target.horizons), len(stretches["fold"]))
            folds.append(pa.table(stretches))
            written += len(used)
            if reads_history:
                histories.append(_history(one, data, data.usable_rows[used], len(histories)))
            yield from _rows(one, data, specs, data.usable_rows[used], progress)

    try:
        source = script_source(specs, dataset(prepared), prepared.labelled.classes)
    except BadSettings as error:
        raise UserError(f"A model’s `params` cannot work: {error}.", "models") from error
    with replacing_together(folder, study) as draft:
        script_path, data_path, folds_path, history_path = (draft / name for name in SCRIPT_FILES)
        script_path.write_text(source, encoding="utf-8")
        write_pieces(lines(), data_path)
        write_pieces(folds, folds_path)
        if histories:
            write_pieces(histories, history_path)
    return SCRIPT_FILES if histories else SCRIPT_FILES[:-1]


def _history(prepared: PreparedStudy, data: Dataset, used: Ints, earlier_horizons: int) -> pa.Table:
    """Each series' rows up to its last used one, with those between the folds, which a model of a series reads too."""
    table, history = prepared.table, data.history
    assert history
    stops = table.bounds[:-1].copy()
    np.maximum.at(stops, table.symbol_of_row[used], used + 1)
    rows = expand(table.bounds[:-1], stops)
    columns = {
        "series": table.symbol_of_row[rows] + earlier_horizons * len(table.symbols),
        "microseconds": table.times[rows],
        "known_at": prepared.labelled.label_end[rows],
        "step": history.origin[rows] + earlier_horizons * len(history.values),
        "ahead": history.ahead[rows],
        "value": numbers(history.values[history.origin[rows]]),
        "floor": numbers(np.full(len(rows), np.nan) if data.floor is None else data.floor[rows]),
        "in_data": np.isin(rows, used),
    }
    return pa.table(columns)


def _stretches(prepared: PreparedStudy, data: Dataset, specs: list[ModelSpec], cells: FoldBatch) -> dict[str, pa.Array]:
    plan = prepared.plan

    def cells_of(some: list[ModelSpec]) -> Bools:
        used = np.zeros(len(plan.skip), dtype=bool)
        for job in make_jobs(plan, data, some, cells):
            used[job.batch.cells] = True
        return used

    trained, tested = np.flatnonzero(cells_of(specs) & ~plan.unseen), np.flatnonzero(plan.skip == Skip.NONE)
    train, test = cells.train.of(trained), cells.test.of(tested)
    cell = np.r_[np.repeat(trained, np.diff(train.bounds)), np.repeat(tested, np.diff(test.bounds))]
    order = np.argsort(cell, kind="stable")
    columns = {
        "symbol": named(cell[order] // plan.folds, plan.symbols),
        "fold": cell[order] % plan.folds + 1,
        "role": named((order >= len(train.start)).astype(np.int64), ("train", "test")),
        "start": np.r_[train.start, test.start][order],
        "stop": np.r_[train.stop, test.stop][order],
    }
    if scaled := [spec for spec in specs if spec.scales_by_symbol(data)]:
        columns["has_scale"] = cells_of(scaled)[cell[order]]
    return columns


def _rows(prepared: PreparedStudy, data: Dataset, specs: list[ModelSpec], used: Ints, progress: Progress) -> Pieces:
    table, labelled, unit = prepared.table, prepared.labelled, prepared.plan.time_unit
    for piece in piece_slices(len(used)):
        progress.report(piece.start / len(used), "Writing the script’s data")
        rows = used[piece]
        columns = {
            "symbol": named(table.symbol_of_row[rows], table.symbols),
            "time": times(table.times[rows], unit),
            "row": table.row_numbers[rows],
            "actual": outcomes(data.labels[rows], labelled.classes),
        }
        if data.label_end is not None:
            columns["known_at"] = times(data.label_end[rows], "s" if unit == "D" else unit)
        if table.is_series:
            columns["horizon"] = repeated("".join(prepared.study.target.horizons), len(rows))
            columns["target_time"] = times(times_ahead(table, rows, labelled.horizon), unit)
        for name in ("base", "unit", "trust", "floor"):
            if (by_row := getattr(data, name)) is not None:
                columns[name] = numbers(by_row[rows])
        if data.groups is not None:
            columns["group"] = data.groups[rows]
        for position, spec in enumerate(specs):
            if spec.traits.is_ready_made:
                given, name = data.ready_made[spec.name][rows], given_column(position)
                if given.ndim == 2:
                    columns |= {f"{name}_{code}": numbers(shares) for code, shares in enumerate(given.T)}
                    given = np.where(np.isnan(given[:, 0]), np.nan, given.argmax(axis=1))
                columns[name] = numbers(given)
        for name, values in zip(labelled.feature_names, data.features_of(rows).T, strict=True):
            columns[f"x_{name}"] = numbers(values)
        yield pa.table(columns)

"""Writes reproduce.py with its inputs: the rows that the folds use, and each fold's stretches of them."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Bools, Ints, covered
from engine.export.cells import named, numbers, outcomes, times
from engine.export.csv_writer import write_pieces
from engine.export.folder import replacing_together
from engine.export.script_source import given_column, script_source
from engine.export.tables import Pieces, piece_slices
from engine.findings import UserError
from engine.models.dataset import Dataset
from engine.models.known import dataset_for
from engine.models.recipe import BadSettings, Recipe
from engine.models.recipes import recipes_for, require_consent
from engine.run.jobs import Share
from engine.run.schedule import all_cells, make_jobs
from engine.setup import Setup
from engine.splits.plan import Skip
from engine.watch import Watch

SCRIPT_FILES = ("reproduce.py", "data.csv", "folds.csv")


def write_script(setup: Setup, folder: Path, trusted: Collection[str] = (), watch: Watch | None = None) -> None:
    study, problem, plan = setup.study, setup.problem, setup.plan
    recipes = recipes_for(study, problem)
    require_consent(study, trusted)
    data, _ = dataset_for(study, problem, setup.visible)
    try:
        source = script_source(recipes, data, problem.classes)
    except BadSettings as error:
        raise UserError(f"A model’s `params` cannot work: {error}.", "models") from error
    stretches = _stretches(setup, data, recipes, all_cells(plan, data))
    # Only rows that some fold uses are written, which keeps out the holdout and the labels that reach into it.
    used = np.flatnonzero(covered(stretches["start"], stretches["stop"], len(data.usable_rows)))
    for edge in ("start", "stop"):
        stretches[edge] = np.searchsorted(used, stretches[edge])
    with replacing_together(folder, study) as draft:
        script_path, data_path, folds_path = (draft / name for name in SCRIPT_FILES)
        script_path.write_text(source, encoding="utf-8")
        write_pieces(_rows(setup, data, recipes, data.usable_rows[used], watch or Watch()), data_path)
        write_pieces([pa.table(stretches)], folds_path)


def _stretches(setup: Setup, data: Dataset, recipes: list[Recipe], cells: Share) -> dict[str, pa.Array]:
    plan = setup.plan

    def cells_of(some: list[Recipe]) -> Bools:
        used = np.zeros(len(plan.skip), dtype=bool)
        for job in make_jobs(plan, data, some, cells):
            used[job.share.cells] = True
        return used

    trained, tested = np.flatnonzero(cells_of(recipes)), np.flatnonzero(plan.skip == Skip.NONE)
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
    if scaled := [recipe for recipe in recipes if recipe.scales_by_symbol(data)]:
        columns["has_scale"] = cells_of(scaled)[cell[order]]
    return columns


def _rows(setup: Setup, data: Dataset, recipes: list[Recipe], used: Ints, watch: Watch) -> Pieces:
    table, problem, unit = setup.table, setup.problem, setup.plan.time_unit
    for piece in piece_slices(len(used)):
        watch.report(piece.start / len(used), "Writing the script’s data")
        rows = used[piece]
        columns = {
            "symbol": named(table.symbol_of_row[rows], table.symbols),
            "time": times(table.times[rows], unit),
            "row": table.row_numbers[rows],
            "actual": outcomes(data.labels[rows], problem.classes),
        }
        if data.known_at is not None:
            columns["known_at"] = times(data.known_at[rows], "us" if unit == "us" else "s")
        if data.groups is not None:
            columns["group"] = data.groups[rows]
        for position, recipe in enumerate(recipes):
            if recipe.kind == "column":
                columns[given_column(position)] = numbers(data.ready_made[recipe.name][rows])
        for name, values in zip(problem.feature_names, data.features_of(rows).T, strict=True):
            columns[f"x_{name}"] = numbers(values)
        yield pa.table(columns)

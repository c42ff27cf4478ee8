"""Predictions in a column may have blanks. Models are compared on the rows that all of them predicted."""

from dataclasses import replace

import numpy as np

from engine.core.arrays import expand, group_sums, offsets, owners, runs
from engine.core.findings import Finding, counted
from engine.models.dataset import Dataset
from engine.models.rows import RowRanges
from engine.models.spec import ModelSpec
from engine.run.jobs import FoldBatch
from engine.splits.plan import Plan


def without_blanks(plan: Plan, cells: FoldBatch, data: Dataset, specs: list[ModelSpec]) -> tuple[Plan, FoldBatch]:
    """Returns the plan and its cells without the test rows that a column of predictions leaves blank.

    Where half a cell's test rows or more are blank they stay, and that model's fit fails instead.
    """
    for name in (spec.name for spec in specs if spec.traits.is_ready_made):
        positions, bounds = expand(cells.test.start, cells.test.stop), cells.test.row_bounds
        given = data.ready_made[name][data.usable_rows[positions]]
        cell, blank = owners(bounds), np.isnan(given if given.ndim == 1 else given[:, 0])
        kept = ~(blank & (2 * group_sums(blank, bounds) < plan.test_rows)[cell])
        if not kept.all():
            stride = len(data.usable_rows) + 1
            start, stop = runs((cell * stride + positions)[kept])
            stretches = offsets(np.bincount(start // stride, minlength=len(plan.skip)))
            cells = replace(cells, test=RowRanges(stretches, start % stride, stop % stride))
            message = (
                f"{name} has no prediction in {counted(int((~kept).sum()), 'test row')}, so no model is scored there."
            )
            findings = (*plan.findings, Finding("missing_predictions", "warning", message))
            plan = replace(plan, test_rows=np.diff(cells.test.row_bounds), findings=findings)
    return plan, cells

"""What the results keep of the rows that are tested."""

from engine.data.future import times_ahead
from engine.models.dataset import Dataset
from engine.results.rows import TestRows
from engine.run.jobs import FoldBatch
from engine.run.prices import price_moves
from engine.splits.dependence import dependence_of
from engine.splits.prepared import PreparedStudy


def tested_rows(prepared: PreparedStudy, data: Dataset, cells: FoldBatch) -> TestRows:
    """Returns the times, labels and following price moves of the test rows of all `cells`."""
    labelled, table, rows = prepared.labelled, prepared.table, cells.test.rows(data.usable_rows)
    order = dependence_of(prepared.study, table).order
    return TestRows(
        bounds=cells.test.row_bounds,
        row=rows,
        row_number=table.row_numbers[rows],
        time=table.times[rows],
        actual=data.labels[rows],
        reference_value=data.reference_value[rows],
        group=None if data.groups is None else data.groups[rows],
        prices=price_moves(labelled, prepared.plan),
        target_time=times_ahead(table, rows, labelled.horizon) if table.is_series else None,
        step=None if order is None else order.steps[rows],
    )

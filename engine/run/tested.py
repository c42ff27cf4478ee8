"""What the results keep of the rows that are tested."""

from engine.data.future import times_ahead
from engine.features.labelled import LabelledData
from engine.models.dataset import Dataset
from engine.results.rows import TestRows
from engine.run.jobs import FoldBatch
from engine.run.prices import price_moves
from engine.splits.plan import Plan


def tested_rows(labelled: LabelledData, plan: Plan, data: Dataset, cells: FoldBatch) -> TestRows:
    """Returns the times, labels and following price moves of the test rows of all `cells`."""
    table, rows = labelled.table, cells.test.rows(data.usable_rows)
    return TestRows(
        bounds=cells.test.row_bounds,
        row=rows,
        row_number=table.row_numbers[rows],
        time=table.times[rows],
        actual=data.labels[rows],
        reference_value=data.reference_value[rows],
        group=None if data.groups is None else data.groups[rows],
        prices=price_moves(labelled, plan),
        target_time=times_ahead(table, rows, labelled.horizon) if table.is_series else None,
    )

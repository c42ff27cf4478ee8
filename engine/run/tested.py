"""What the results keep of the rows that are tested."""

import numpy as np

from engine.data.table import column_values
from engine.features.labelled import LabelledData
from engine.models.dataset import Dataset
from engine.results.rows import TestRows
from engine.run.jobs import FoldBatch
from engine.splits.plan import Plan


def tested_rows(labelled: LabelledData, plan: Plan, data: Dataset, cells: FoldBatch) -> TestRows:
    """Returns the times, labels and following price moves of the test rows of all `cells`."""
    table, rows = labelled.table, cells.test.rows(data.usable_rows)
    next_time = next_return = None
    # Not `present` itself: under a publication delay that is an earlier price, whose next move is already past.
    price = None if labelled.present is None else column_values(table, labelled.target_column)
    if price is not None and not (price[plan.visible(len(table))] <= 0).any():
        # A row with a future label always has a later row of its own symbol, no later than that label.
        following = np.minimum.accumulate(np.where(np.isnan(price), len(table) - 1, np.arange(len(table)))[::-1])[::-1]
        after = following[np.minimum(rows + 1, len(table) - 1)]
        next_time, next_return = table.times[after], price[after] / price[rows] - 1
    return TestRows(
        bounds=cells.test.row_bounds,
        row=rows,
        row_number=table.row_numbers[rows],
        time=table.times[rows],
        actual=data.labels[rows],
        reference_value=data.reference_value[rows],
        group=None if data.groups is None else data.groups[rows],
        next_time=next_time,
        next_return=next_return,
    )

"""The plan for rows that arrived after the holdout was opened."""

import numpy as np

from engine.core.arrays import Bools, offsets
from engine.features.labelled import LabelledData
from engine.splits.plan import NO_FOLD, Plan, Regions, Role, Skip
from engine.splits.planner import FINAL_FOLD
from engine.splits.segments import Segments


def live_plan(labelled: LabelledData, live: Bools, validation: Plan) -> Plan:
    """Gives a plan of one fold, which trains on the usable rows that are not `live` and tests on those that are."""
    table = labelled.table
    # The live rows are also marked as held out, so that no baseline chooses its settings on them.
    parts = {Role.TRAIN: (0, ~live), Role.TEST: (0, live), Role.HOLDOUT: (NO_FOLD, live)}
    zones = [Segments.of_rows(table, fold, np.flatnonzero(rows)) for fold, rows in parts.values()]
    zone, role = Segments.joined(zones), np.repeat(list(parts), [len(each.start) for each in zones]).astype(np.int8)
    order = np.lexsort((zone.start, zone.fold, zone.symbol))
    symbol, fold, start, stop = (each[order] for each in (zone.symbol, zone.fold, zone.start, zone.stop))
    before = offsets(labelled.usable.astype(np.int64))
    train_rows, test_rows = (
        np.bincount(table.symbol_of_row[labelled.usable & rows], minlength=len(table.symbols)) for rows in (~live, live)
    )
    reasons = [test_rows == 0, train_rows < validation.min_train_rows]
    return Plan(
        symbols=table.symbols,
        time_unit=validation.time_unit,
        regions=Regions(
            symbol,
            fold,
            role[order],
            start,
            stop,
            table.times[start],
            table.times[stop - 1],
            before[stop] - before[start],
        ),
        fold_labels=(FINAL_FOLD,),
        train_rows=train_rows,
        test_rows=test_rows,
        skip=np.select(reasons, [Skip.NO_TEST_ROWS, Skip.FEW_TRAIN_ROWS], Skip.NONE).astype(np.int8),
        min_train_rows=validation.min_train_rows,
        trains_on_later_rows=np.zeros(1, dtype=bool),
        paths=1,
    )

"""Which of a series' values may be drawn without giving its holdout away."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.core.overlap import reaches
from engine.splits.plan import Plan, Role

if TYPE_CHECKING:
    from engine.features.labelled import LabelledData


def rows_before_holdout(labelled: LabelledData, plan: Plan, symbol: int) -> slice:
    """Gives the rows in which a symbol's target column tells nothing of its holdout, which is always its last rows."""
    regions, (start, stop) = plan.regions, labelled.table.bounds[symbol : symbol + 2]
    first = np.searchsorted(regions.symbol, symbol)
    if first < len(regions) and regions.symbol[first] == symbol and regions.role[first] == Role.HOLDOUT:
        stop = regions.start[first]
        if labelled.present is None:
            # The column is the label, whose last values before the holdout tell what happened inside it.
            stop = start + np.r_[reaches(labelled.label_end[start:stop], regions.first[first]), True].argmax()
    return slice(start, stop)

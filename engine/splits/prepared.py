"""A study with its data read and its plan made: all that a run needs."""

from dataclasses import dataclass

from engine.core.arrays import Bools
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.splits.plan import Plan
from engine.study.study import Study


@dataclass(frozen=True, eq=False)
class PreparedStudy:
    study: Study
    labelled: LabelledData
    plan: Plan

    @property
    def table(self) -> Table:
        return self.labelled.table

    @property
    def visible(self) -> Bools:
        """The rows whose values may be used or shown while the holdout is sealed."""
        return self.plan.visible(len(self.table))

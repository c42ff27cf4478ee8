"""A study with its data read and its plan made: all that a run needs."""

from dataclasses import dataclass

from engine.data.table import Table
from engine.features.problem import Problem
from engine.splits.plan import Plan
from engine.study import Study


@dataclass(frozen=True, eq=False)
class Setup:
    study: Study
    problem: Problem
    plan: Plan

    @property
    def table(self) -> Table:
        return self.problem.table

from dataclasses import replace
from itertools import combinations
from math import comb
from typing import Literal

import numpy as np
from pydantic import Field

from engine.core.findings import UserError
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import Strategy, check_fold_count
from engine.study.strategies.kfold import equal_parts


class Combinatorial(Strategy):
    """Every choice of test groups is a fold. The n-th fold to test a group gives that group's part of path n.

    ####TT
    ##TT##
    TT####
    """

    title = "Combinatorial purged k-fold"
    summary = "Test every combination of a few groups, which gives several complete back-test paths."

    strategy: Literal["combinatorial"] = "combinatorial"
    groups: int = Field(6, ge=2, le=100, title="Groups", description="How many contiguous groups.")
    test_groups: int = Field(2, ge=1, le=99, title="Tested at once", description="How many groups each fold tests.")

    def lay_out(self, axis: SplitAxis) -> Layout:
        if self.test_groups >= self.groups:
            raise UserError(
                f"Testing {self.test_groups} of {self.groups} groups leaves none to train on.", "split.test_groups"
            )
        check_fold_count(comb(self.groups, self.test_groups), "split.test_groups")
        edges = equal_parts(axis, self.groups, "split.groups")
        tested = np.array(list(combinations(range(self.groups), self.test_groups)))
        folds = len(tested)
        test = Ranges(np.repeat(np.arange(folds), self.test_groups), edges[tested.ravel()], edges[tested.ravel() + 1])
        names = tuple("Groups " + ", ".join(map(str, groups + 1)) for groups in tested)
        layout = Layout.train_on_the_rest(axis, folds, test, names)
        return replace(layout, paths=comb(self.groups - 1, self.test_groups - 1))

    def describe(self, timed: bool) -> str:
        return f"Every {self.test_groups} of {self.groups} groups tested in turn"

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from engine.core.fields import SplitLengthText
from engine.core.findings import UserError
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import Strategy, in_words
from engine.study.strategies.shuffling import SHUFFLE_HELP, random_splits


class Single(Strategy):
    """The test is what is left before the holdout.

    TTTTTTT##HH
    """

    title = "Single split"
    summary = "One train and one test. With a holdout, this is train, validation and holdout."
    needs_time = False

    strategy: Literal["single"] = "single"
    train: SplitLengthText = Field("70%", title="Train", description="How much to train on. The rest is the test.")
    shuffle: bool | None = Field(None, title="Shuffle", description=SHUFFLE_HELP)

    def shuffles(self, timed: bool) -> bool:
        return not timed if self.shuffle is None else self.shuffle

    def lay_out(self, axis: SplitAxis) -> Layout:
        train = train_ticks(axis, self.train)
        if self.shuffles(axis.timed or axis.ordered):
            return random_splits(axis, train, repeats=1, stratify=False)
        test = Ranges.one_per_fold(train, np.array([len(axis)]))
        if axis.groups is not None and not axis.ordered:
            # The first rows train, counting each group where it first appears.
            _, first, group = np.unique(axis.groups, return_index=True, return_inverse=True)
            test = Ranges.of_ticks([np.flatnonzero(first[group] >= np.sort(first[group])[train])])
        return replace(Layout.train_on_the_rest(axis, 1, test), method=self.describe(timed=True))

    def describe(self, timed: bool) -> str:
        return f"One split, training on {'a random' if self.shuffles(timed) else 'the first'} {in_words(self.train)}"


def train_ticks(axis: SplitAxis, length: str) -> int:
    span = axis.span(length)
    if span.rough_micros and not axis.timed:
        raise UserError(f"A plain table has no calendar: give a share such as '70%', not {length!r}.", "split.train")
    train = axis.ticks_in_first(span)
    if not 0 < train < len(axis):
        raise UserError(
            f"Training on {in_words(length)} takes {train:,} of the {axis.size_text}, which leaves nothing to "
            f"{'test' if train else 'train'} on.",
            "split.train",
        )
    return train

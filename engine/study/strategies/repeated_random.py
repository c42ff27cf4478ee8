from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from engine.core.fields import PLAIN_ONLY, SplitLengthText
from engine.study.strategies.axis import Layout, SplitAxis
from engine.study.strategies.base import MAX_FOLDS, Strategy, in_words
from engine.study.strategies.shuffling import STRATIFY_HELP, random_splits, stratifies
from engine.study.strategies.single import train_ticks


class RepeatedRandom(Strategy):
    """Independent draws, so a row may be tested several times or never.

    T#TT#TT#TT
    TT##TTTT#T
    """

    title = "Repeated random splits"
    summary = "Draw a random train and test again and again. Suits small plain tables; leaks on time data."
    needs_time = False

    strategy: Literal["repeated_random"] = "repeated_random"
    repeats: int = Field(10, ge=1, le=MAX_FOLDS, title="Repeats", description="How many draws.")
    train: SplitLengthText = Field("70%", title="Train", description="How much each draw trains on.")
    stratify: Annotated[bool | None, PLAIN_ONLY] = Field(None, title="Stratify", description=STRATIFY_HELP)

    def shuffles(self, timed: bool) -> bool:
        return True

    def lay_out(self, axis: SplitAxis) -> Layout:
        stratify = stratifies(axis, self.stratify)
        if self.stratify is None and axis.classes is not None:
            # A class with one row cannot be put on both sides.
            stratify = axis.groups is None and bool(np.unique(axis.classes, return_counts=True)[1].min() > 1)
        return random_splits(axis, train_ticks(axis, self.train), self.repeats, stratify)

    def describe(self, timed: bool) -> str:
        return f"{self.repeats} random splits, each training on {in_words(self.train)}"

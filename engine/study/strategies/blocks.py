from typing import Literal

import numpy as np
from pydantic import Field

from engine.core.fields import ShareText
from engine.core.findings import UserError
from engine.core.lengths import Length
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import MAX_FOLDS, Strategy


class Blocks(Strategy):
    """The last block's test, with the ticks left over, is the holdout (H).

    TTTT#...........
    .....TTTT#......
    ..........TTTTHH
    """

    title = "Blocks"
    summary = "Cut the data into separate blocks, each with its own train and test. The last test is the holdout."

    strategy: Literal["blocks"] = "blocks"
    blocks: int = Field(5, ge=2, le=MAX_FOLDS, title="Blocks", description="How many blocks of equal length.")
    train: ShareText = Field("80%", title="Train", description="The share of each block to train on.")

    def _sizes(self, ticks: int) -> tuple[int, int]:
        block = ticks // self.blocks
        return block, Length.parse(self.train, percent=True).of(block).bars

    def own_holdout(self, ticks: int) -> int:
        block, train = self._sizes(ticks)
        return ticks - (self.blocks - 1) * block - train

    def lay_out(self, axis: SplitAxis) -> Layout:
        block, train = self._sizes(axis.whole)
        if not train:
            raise UserError(
                f"{axis.whole:,} bars in {self.blocks} blocks at {self.train} leave nothing to train on.",
                "split.blocks",
            )
        starts = np.arange(self.blocks) * block
        start, middle, stop = (np.minimum(starts + offset, len(axis)) for offset in (0, train, block))
        return Layout(self.blocks, Ranges.one_per_fold(start, middle), Ranges.one_per_fold(middle, stop))

    def describe(self, timed: bool) -> str:
        return f"{self.blocks} blocks, each training on its first {self.train}"

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from engine.core.arrays import Ints, offsets
from engine.core.findings import UserError
from engine.study.fields import ADVANCED, PLAIN_ONLY, ColumnName
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import MAX_FOLDS, Strategy, check_fold_count
from engine.study.strategies.shuffling import SHUFFLE_HELP, STRATIFY_HELP, drawn_by, stratifies


class KFold(Strategy):
    """Each part is tested once, by a model trained on the others.

    ###TTTTTT
    TTT###TTT
    TTTTTT###
    """

    title = "K-fold"
    summary = "Test each part once, training on all the others. On time data, most folds train on later rows."
    needs_time = False

    strategy: Literal["kfold"] = "kfold"
    folds: int = Field(5, ge=2, le=MAX_FOLDS, title="Folds", description="How many parts.")
    shuffle: bool | None = Field(None, title="Shuffle", description=SHUFFLE_HELP)
    stratify: Annotated[bool | None, PLAIN_ONLY] = Field(None, title="Stratify", description=STRATIFY_HELP)
    group: Annotated[ColumnName | None, PLAIN_ONLY] = Field(
        None, title="Group by", description="Rows with the same value, such as one customer's, stay on one side."
    )
    repeats: Annotated[int, ADVANCED] = Field(
        1, ge=1, le=MAX_FOLDS, title="Repeats", description="Shuffle again and repeat all the folds."
    )

    def shuffles(self, timed: bool) -> bool:
        return not timed if self.shuffle is None else self.shuffle

    def lay_out(self, axis: SplitAxis) -> Layout:
        shuffle = self.shuffles(axis.timed)
        if self.repeats > 1 and not shuffle:
            raise UserError("Repeats need shuffling: without it, every repeat is the same.", "split.repeats")
        check_fold_count(self.folds * self.repeats, "split.repeats")
        edges = equal_parts(axis, self.folds, "split.folds")
        stratify = stratifies(axis, self.stratify) and (shuffle or bool(self.stratify))
        if not (shuffle or stratify or self.group):
            return Layout.train_on_the_rest(axis, self.folds, Ranges.one_per_fold(edges[:-1], edges[1:]))
        from sklearn import model_selection

        kind = getattr(model_selection, f"{'Stratified' * stratify}{'Group' * bool(self.group)}KFold")
        # One generator serves all repeats, as in scikit-learn's RepeatedKFold, which has no grouped form.
        splitter = kind(self.folds, shuffle=shuffle, random_state=np.random.RandomState(axis.seed) if shuffle else None)
        layout = drawn_by(splitter, axis, "split.folds", self.repeats)
        repeats = [f"Repeat {repeat + 1}, part" for repeat in range(self.repeats)] if self.repeats > 1 else ["Part"]
        return replace(layout, names=tuple(f"{repeat} {part + 1}" for repeat in repeats for part in range(self.folds)))

    def describe(self, timed: bool) -> str:
        grouped = f", keeping each {self.group} together" if self.group else ""
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{'Shuffled' if self.shuffles(timed) else 'Contiguous'} {self.folds}-fold{grouped}{repeated}"


def equal_parts(axis: SplitAxis, parts: int, key: str) -> Ints:
    """The edges of contiguous parts, the first ones longer by a tick, as in scikit-learn."""
    if parts > len(axis):
        raise UserError(f"The {axis.size_text} cannot be cut into {parts:,} parts.", key)
    return offsets(len(axis) // parts + (np.arange(parts) < len(axis) % parts))

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from engine.core.arrays import Ints, offsets
from engine.core.fields import ADVANCED, PLAIN_ONLY
from engine.core.findings import UserError
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import MAX_FOLDS, Strategy, check_fold_count
from engine.study.strategies.shuffling import SHUFFLE_HELP, STRATIFY_HELP, count_units, drawn_by, stratifies

_USUAL_FOLDS, _WANTED_FOLDS, _REPEATED_ROWS = 5, 25, 10_000
_GROUPS_TO_REPEAT, _GROUPS_TO_STRATIFY = 30, 10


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
    folds: int | None = Field(
        None,
        ge=2,
        le=MAX_FOLDS,
        title="Folds",
        description="How many parts. By default five, repeated on a small table.",
    )
    shuffle: bool | None = Field(None, title="Shuffle", description=SHUFFLE_HELP)
    stratify: Annotated[bool | None, PLAIN_ONLY] = Field(None, title="Stratify", description=STRATIFY_HELP)
    repeats: Annotated[int | None, ADVANCED] = Field(
        None, ge=1, le=MAX_FOLDS, title="Repeats", description="Shuffle again and repeat."
    )

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        """The ledger's digests leave out defaults, and stored ones count five folds, once, as the default."""
        values = dump(self)
        usual = {("folds", _USUAL_FOLDS), ("repeats", 1)} if info.exclude_defaults else ()
        return {key: value for key, value in values.items() if (key, value) not in usual}

    @property
    def _parts(self) -> int:
        return self.folds or _USUAL_FOLDS

    def shuffles(self, timed: bool) -> bool:
        return not timed if self.shuffle is None else self.shuffle

    def lay_out(self, axis: SplitAxis) -> Layout:
        shuffle = self.shuffles(axis.timed or (axis.ordered and (self.repeats or 1) == 1))
        if (self.repeats or 1) > 1 and not shuffle:
            raise UserError("Repeats need shuffling: without it, every repeat is the same.", "split.repeats")
        if axis.grouped and not shuffle:
            edges = equal_parts(axis, self._parts + 1, "split.folds")
            train, test = Ranges.one_per_fold(0, edges[1:-1]), Ranges.one_per_fold(edges[1:-1], edges[2:])
            return Layout(self._parts, train, test, method=f"{self._parts}-fold in time order", group_parts=self._parts)
        edges = equal_parts(axis, self._parts, "split.folds")
        stratify = stratifies(axis, self.stratify) and (shuffle or bool(self.stratify))
        if shuffle or stratify or not (axis.groups is None or axis.ordered):
            return self._drawn(axis, shuffle, stratify)
        layout = Layout.train_on_the_rest(axis, self._parts, Ranges.one_per_fold(edges[:-1], edges[1:]))
        return replace(layout, method=_words(False, self._parts, 1))

    def _drawn(self, axis: SplitAxis, shuffle: bool, stratify: bool) -> Layout:
        from sklearn import model_selection

        named, units = bool(self.group) and not axis.timed, count_units(axis)
        folds = self._parts if named else max(2, min(self._parts, units))
        repeats = self.repeats or (_usual_repeats(axis, folds, units) if shuffle and not self.folds else 1)
        check_fold_count(folds * repeats, "split.repeats")
        stratify &= named or axis.groups is None or units >= _GROUPS_TO_STRATIFY * folds
        kind = getattr(model_selection, f"{'Stratified' * stratify}{'Group' * named}KFold")
        # One generator serves all repeats, as in scikit-learn's RepeatedKFold, which has no grouped form.
        splitter = kind(folds, shuffle=shuffle, random_state=np.random.RandomState(axis.seed) if shuffle else None)
        layout = drawn_by(splitter, axis, "split.folds", repeats, knows_groups=named)
        prefixes = [f"Repeat {repeat + 1}, part" for repeat in range(repeats)] if repeats > 1 else ["Part"]
        names = tuple(f"{prefix} {part + 1}" for prefix in prefixes for part in range(folds))
        return replace(layout, names=names, method=_words(shuffle, folds, repeats))

    def describe(self, timed: bool) -> str:
        return _words(self.shuffles(timed), self._parts, self.repeats or 1)


def _words(shuffled: bool, folds: int, repeats: int) -> str:
    return f"{'Shuffled' if shuffled else 'Contiguous'} {folds}-fold" + f", repeated {repeats} times" * (repeats > 1)


def _usual_repeats(axis: SplitAxis, folds: int, units: int) -> int:
    """Five folds are few observations for the verdict. But repeats cannot make a few subjects into many."""
    if axis.timed or axis.ordered or (axis.groups is not None and units < _GROUPS_TO_REPEAT):
        return 1
    return max(1, min(_WANTED_FOLDS // folds, _REPEATED_ROWS // axis.whole))


def equal_parts(axis: SplitAxis, parts: int, key: str) -> Ints:
    """The edges of contiguous parts, the first ones longer by a tick, as in scikit-learn."""
    if parts > len(axis):
        raise UserError(f"The {axis.size_text} cannot be cut into {parts:,} parts.", key)
    return offsets(len(axis) // parts + (np.arange(parts) < len(axis) % parts))

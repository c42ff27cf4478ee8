"""What every strategy has. A strategy only says where the tests lie; the purge and the holdout come later."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from engine.core.fields import Hint, Settings
from engine.core.findings import UserError
from engine.core.lengths import Length
from engine.study.strategies.axis import Layout, SplitAxis

MAX_FOLDS = 10_000
_ADVANCED_ON_TIME = Hint(only_for="time", advanced=True)


def _group(value: object) -> object:
    if not isinstance(value, str | None) and value is not False:
        raise ValueError("give a column's name, or false if the same subjects will be predicted again")
    return value


def _embargo(value: object) -> object:
    if not isinstance(value, bool):
        Length.parse(value, percent=True)
    return value


class Strategy(Settings):
    title: ClassVar[str]
    summary: ClassVar[str]
    needs_time: ClassVar[bool] = True

    strategy: str
    group: Annotated[str | Literal[False] | None, BeforeValidator(_group), Hint("group")] = Field(
        None, title="Group by", description="Test on customers, patients or series that the model has not seen."
    )
    clock: Annotated[Literal["shared", "per_symbol"], _ADVANCED_ON_TIME] = Field(
        "shared", title="Cut series", description="Split all series on the same dates, or each series separately."
    )
    purge: Annotated[bool, _ADVANCED_ON_TIME] = Field(
        True,
        title="Purge",
        description="Drop training rows whose outcome overlaps a test. Without it, scores are marked as leaky.",
    )
    embargo: Annotated[bool | str, BeforeValidator(_embargo), Hint(only_for="series", advanced=True)] = Field(
        True,
        title="Embargo",
        description="Also drop the training rows just after a test, whose features still look back into it.",
    )
    min_train_rows: Annotated[int, Hint(advanced=True)] = Field(
        20, ge=2, title="Fewest training rows", description="A fold with fewer usable rows is not fitted."
    )
    thin_symbols: Annotated[Literal["skip_fold", "drop_symbol"], Hint(advanced=True)] = Field(
        "skip_fold", title="Too few rows", description="Skip such a series in that fold only, or drop it from all."
    )

    @abstractmethod
    def lay_out(self, axis: SplitAxis) -> Layout:
        """Returns each fold's training and test ranges on the axis. Raises UserError if the axis is too short."""

    @abstractmethod
    def describe(self, timed: bool) -> str:
        """Returns the strategy and its settings in words, as the start of a sentence."""

    def shuffles(self, timed: bool) -> bool:
        return False

    def own_holdout(self, ticks: int) -> int | None:
        """Returns how many of the last ticks are the holdout, or None if the holdout's own settings decide."""
        return None


def in_words(length: str) -> str:
    return Length.parse(length, percent=True).words


def check_fold_count(folds: int, key: str) -> None:
    if folds > MAX_FOLDS:
        raise UserError(f"These settings make {folds:,} folds; the limit is {MAX_FOLDS:,}.", key)

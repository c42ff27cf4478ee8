"""What a strategy takes (an axis of dates or rows) and what it returns (where each fold trains and tests)."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Ints, runs
from engine.core.findings import counted
from engine.core.lengths import Length, Span, longest_interval, shift


@dataclass(frozen=True, eq=False)
class SplitAxis:
    """The positions, or ticks, that folds may use: the distinct times of series, or the rows of any other table."""

    times: Ints
    """The ticks before the holdout."""
    whole: int
    """The number of ticks with the holdout. Percentages are of this."""
    spacing: int
    month_ends: bool
    timed: bool
    seed: int
    min_train_rows: int
    classes: Floats | None = None
    groups: Ints | None = None
    """Each tick's class and group, in a plain table that has them."""
    ordered: bool = False
    """Whether a plain table's rows follow each other in time. Its groups are then stretches of rows."""
    grouped: bool = False
    """Whether time data is tested on unseen groups."""
    counts_rows: bool = False
    """Whether the ticks of time data are dated cases, which may share a time."""
    warm_up: int = 0
    ready: int = 0
    """How many ticks pass before the first usable row, and before `min_train_rows` labels of such rows are known."""
    unsettled: int = 0
    """How many of the last ticks cannot be tested, because their labels are known only inside the holdout."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def size_text(self) -> str:
        place = " before the holdout" if self.timed else " outside the holdout"
        return counted(len(self), self.unit) + place * (len(self) < self.whole)

    @property
    def unit(self) -> str:
        return "bar" if self.timed and not self.counts_rows else "row"

    def span(self, length: str) -> Span:
        return Length.parse(length, percent=True).of(self.whole)

    def back(self, stops: Ints, span: Span, repeats: Ints | int = 1) -> Ints:
        """Returns the start of each window of `span` × `repeats` that ends at a stop; negative if it does not fit."""
        if not span.rough_micros:
            return stops - span.bars * repeats
        last = self.times[np.maximum(stops - 1, 0)]
        edge = shift(last, -span.months * repeats, -span.micros * repeats, self.month_ends)
        fits = (edge >= self.times[0] - longest_interval(self.spacing)) & (stops > 0)
        return np.where(fits, np.searchsorted(self.times, edge, side="right"), -1)

    def ticks_in_first(self, span: Span) -> int:
        if not span.rough_micros:
            return span.bars
        return int(np.searchsorted(self.times, shift(self.times[:1], span.months, span.micros, self.month_ends))[0])


@dataclass(frozen=True, eq=False)
class Ranges:
    """Half-open ranges of ticks, each in a fold."""

    fold: Ints
    start: Ints
    stop: Ints

    @staticmethod
    def one_per_fold(start: Ints | int, stop: Ints) -> "Ranges":
        return Ranges(np.arange(len(stop)), np.broadcast_to(start, stop.shape), stop)

    @staticmethod
    def of_ticks(ticks_by_fold: list[Ints]) -> "Ranges":
        starts, stops = zip(*(runs(np.sort(ticks)) for ticks in ticks_by_fold), strict=True)
        folds = np.repeat(np.arange(len(starts)), [len(start) for start in starts])
        return Ranges(folds, np.concatenate(starts), np.concatenate(stops))


@dataclass(frozen=True, eq=False)
class Layout:
    """Each fold's training and test ranges. A tick that is in both ranges of a fold is a test tick."""

    folds: int
    train: Ranges
    test: Ranges
    names: tuple[str, ...] = ()
    """A label for each fold, where dates would not say it best."""
    paths: int = 1
    method: str = ""
    """The folds in words, where the axis decided more than `Strategy.describe` can say."""
    group_parts: int = 3
    """On time data, into how many parts the groups are dealt."""

    def earlier_only(self) -> "Layout":
        """Returns the layout with each fold's training ended at its first test."""
        first = np.full(self.folds, np.iinfo(np.int64).max)
        np.minimum.at(first, self.test.fold, self.test.start)
        return replace(self, train=replace(self.train, stop=np.minimum(self.train.stop, first[self.train.fold])))

    @staticmethod
    def train_on_the_rest(axis: SplitAxis, folds: int, test: Ranges, names: tuple[str, ...] = ()) -> "Layout":
        return Layout(folds, Ranges.one_per_fold(0, np.full(folds, len(axis))), test, names)

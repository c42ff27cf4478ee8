"""The timeline's rows, called lanes, and which of a plan's regions lie in each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from engine.core.arrays import Bools, Codes, Floats, Ints
from engine.core.findings import counted
from engine.core.lengths import DAY, time_text
from engine.splits.plan import NO_FOLD, Plan, Role, Skip
from gui.charts.timeline.gathering import GatheredPlan, as_drawn

ROLE_NAMES = {role: role.name.capitalize() for role in Role} | {Role.HISTORY: "Baselines only"}
_SCATTERED_REGIONS_PER_CELL = 24
_REGIONS_TO_FIND_SPACING = 10_000
_MOST_LANES_UNGROUPED = 6
_LONGEST_FIRST_NAME = 24
_MOST_NAMES_LISTED = 12


def is_scattered(plan: Plan) -> bool:
    """Whether the rows were shuffled into so many regions that folds cannot be drawn over each other."""
    return len(plan.regions) > _SCATTERED_REGIONS_PER_CELL * len(plan.skip)


def cells_of(plan: Plan, regions: Ints) -> Ints:
    """Meaningless for the holdout, which is in no fold."""
    return plan.regions.symbol[regions] * plan.folds + np.maximum(plan.regions.fold[regions], 0)


def is_left_out(plan: Plan, skips: Codes) -> Bools:
    """Returns which skips to show as such. Where symbols are tested as unseen, the others are there only to train."""
    only_trains = [Skip.NO_TEST_ROWS] * bool(plan.unseen.any())
    return ~np.isin(skips, (Skip.NONE, Skip.TESTS_ON_HOLDOUT, *only_trains))


def is_skipped(plan: Plan, regions: Ints) -> Bools:
    skips = plan.skip[cells_of(plan, regions)]
    skipped: Bools = (plan.regions.fold[regions] != NO_FOLD) & is_left_out(plan, skips)
    return skipped


def fold_name(plan: Plan, fold: int) -> str:
    """`3 · 2019-06 to 2019-11`, unless the label has the number already."""
    label = plan.fold_labels[fold]
    return label if label.endswith(f" {fold + 1}") and "," not in label else f"{fold + 1} · {label}"


@dataclass(frozen=True, eq=False)
class Lanes:
    """Lane i shows `symbols[i]` in `folds[i]`. With `NO_FOLD` it shows all that symbol's folds over each other."""

    plan: Plan
    symbols: Ints
    folds: Ints
    of_one_symbol: bool
    lane_of: Ints | None = None
    """Where identical lanes are grouped: each of the plan's symbols' lane."""
    titles: tuple[str, ...] = ()
    """Readable names for the plan's symbols, if they have any."""

    @staticmethod
    def of_symbol(plan: Plan, symbol: int) -> "Lanes":
        return Lanes(as_drawn(plan), np.full(plan.folds, symbol), np.arange(plan.folds), of_one_symbol=True)

    @staticmethod
    def of_fold(plan: Plan, fold: int = NO_FOLD, symbols: Sequence[int] | None = None) -> "Lanes":
        chosen = np.arange(len(plan.symbols)) if symbols is None else np.array(symbols, dtype=np.int64)
        shown = 0 if fold == NO_FOLD and is_scattered(plan) else fold
        return Lanes(plan, chosen, np.full(len(chosen), shown), of_one_symbol=False)

    def grouped(self, extras: Ints | int = 0) -> "Lanes":
        """Returns these lanes of every symbol with one lane for all that look the same.

        `extras` has a number for each symbol, which differs where something else that is drawn does.
        """
        if len(self) <= _MOST_LANES_UNGROUPED:
            return self
        _, firsts, kinds = np.unique(_appearances(self.plan) + extras, return_index=True, return_inverse=True)
        order = np.lexsort((firsts, -np.bincount(kinds)))
        return replace(self, symbols=firsts[order], folds=self.folds[order], lane_of=np.argsort(order)[kinds])

    def staircase(self, symbol: int | None) -> "Lanes | None":
        """Where these lanes lay the folds over each other, returns them apart: of this symbol, or of the fullest."""
        if not len(self) or self.folds[0] != NO_FOLD or self.plan.folds == 1:
            return None
        return Lanes.of_symbol(self.plan, self.plan.fullest_symbol if symbol is None else symbol)

    def __len__(self) -> int:
        return len(self.symbols)

    def __getitem__(self, lanes: slice) -> "Lanes":
        lane_of = None if self.lane_of is None else self.lane_of - (lanes.start or 0)
        return replace(self, symbols=self.symbols[lanes], folds=self.folds[lanes], lane_of=lane_of)

    @property
    def names(self) -> list[str]:
        if self.of_one_symbol:
            return [fold_name(self.plan, fold) for fold in self.folds]
        names = [(self.titles or self.plan.symbols)[symbol] or "Scores" for symbol in self.symbols]
        if self.lane_of is None:
            return names
        counts = np.bincount(self.lane_of[self.lane_of >= 0]).tolist()
        if counts[0] == len(self.plan.symbols):
            return [f"All {counts[0]:,} alike"]
        # A long name must not push the count out of sight.
        short = [name if len(name) <= _LONGEST_FIRST_NAME else f"{name[: _LONGEST_FIRST_NAME - 1]}…" for name in names]
        lanes = zip(names, short, counts, strict=False)
        return [f"{first} and {count - 1:,} more" if count > 1 else name for name, first, count in lanes]

    def members(self, lane: int) -> str:
        """Returns the names of the symbols that share this lane, or nothing if it has only one."""
        own = [] if self.lane_of is None else np.flatnonzero(self.lane_of == lane).tolist()
        names = ", ".join((self.titles or self.plan.symbols)[symbol] for symbol in own[:_MOST_NAMES_LISTED])
        return f"The same for {names}{'…' * (len(own) > _MOST_NAMES_LISTED)}" * (len(own) > 1)

    @cached_property
    def spacing(self) -> int:
        """How long a row lasts, so that a region's last row has a width."""
        regions, sample = self.plan.regions, slice(_REGIONS_TO_FIND_SPACING)
        steps = regions.stop[sample] - regions.start[sample] - 1
        if not self.plan.timed:
            return 1
        lengths = (regions.last[sample] - regions.first[sample])[steps > 0] // steps[steps > 0]
        return int(lengths.min()) if len(lengths) else DAY

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The same for every view of a plan, so that stepping through them moves nothing else."""
        return int(self.plan.regions.first.min()), int(self.plan.regions.last.max()) + self.spacing

    def find(self, symbol: int | None, fold: int | None) -> int | None:
        """The lane that shows this symbol or, in one symbol's view, this fold."""
        if self.of_one_symbol and symbol not in (None, self.symbols[0]):
            return None
        if self.lane_of is not None and symbol is not None:
            return int(self.lane_of[symbol])
        found = np.flatnonzero(self.folds == fold if self.of_one_symbol else self.symbols == symbol)
        return int(found[0]) if len(found) else None

    def skip_reason(self, lane: int) -> str:
        """Why nothing in the lane is scored, or nothing if something is."""
        first = int(self.symbols[lane]) * self.plan.folds
        if (fold := int(self.folds[lane])) != NO_FOLD:
            return self.plan.skip_reason(first + fold) if is_left_out(self.plan, self.plan.skip[first + fold]) else ""
        skips = self.plan.skip[first : first + self.plan.folds]
        if (skips == Skip.NONE).any() or not is_left_out(self.plan, skips).any():
            return ""
        short = np.isin(skips, (Skip.FEW_TRAIN_ROWS, Skip.CONSTANT_TARGET))
        return self.plan.skip_reason(first + int(np.argmax(short)))

    def regions(self, lane: int, pixels: Floats) -> tuple[Ints, bool]:
        """The lane's regions that fall among the times of `pixels`, and whether they are too crowded to show all.

        Of crowded regions, only the one under each pixel is given: a fair sample, at a cost set by the screen.
        """
        regions, symbol, fold = self.plan.regions, self.symbols[lane], self.folds[lane]
        low, high = np.searchsorted(regions.symbol, (symbol, symbol + 1))
        if fold == NO_FOLD:
            inside = (regions.first[low:high] <= pixels[-1]) & (regions.last[low:high] + self.spacing >= pixels[0])
            return low + np.flatnonzero(inside), bool(inside.sum() > len(pixels) * 0.6)
        edges = low + np.searchsorted(regions.fold[low:high], (NO_FOLD, 0, fold, fold + 1))
        found, crowded = [], False
        for start, stop in (edges[:2], edges[2:]):
            firsts = regions.first[start:stop]
            before, after = np.searchsorted(firsts, pixels[[0, -1]].astype(np.int64), side="right")
            if after - before > len(pixels) // 8:
                under = np.searchsorted(firsts, pixels.astype(np.int64), side="right") - 1
                found.append(start + np.unique(under[under >= 0]))
                crowded = True
            else:
                found.append(start + np.arange(max(before - 1, 0), after))
        return np.concatenate(found), crowded


def checksums(owners: Ints, count: int, *columns: Ints | Codes) -> Ints:
    """Returns a number for each of `count` owners, which is the same for those whose rows of `columns` are."""
    mixed = np.zeros(len(owners), np.int64)
    for column in columns:
        mixed = (mixed + column + 1) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29
    sums = np.zeros(count, np.int64)
    np.add.at(sums, owners, mixed)
    return sums


@lru_cache(maxsize=1)
def _appearances(plan: Plan) -> Ints:
    regions = plan.regions
    skips = plan.skip[cells_of(plan, np.arange(len(regions)))]
    return checksums(regions.symbol, len(plan.symbols), regions.fold, regions.role, regions.first, regions.last, skips)


def describe_region(plan: Plan, region: int) -> list[str]:
    """What a region is, where it lies and how many rows it has."""
    regions = plan.regions
    symbol, fold, role = int(regions.symbol[region]), int(regions.fold[region]), Role(regions.role[region])
    first, last = int(regions.first[region]), int(regions.last[region])
    rows, usable = int(regions.stop[region] - regions.start[region]), int(regions.usable[region])
    owner = [plan.symbols[symbol], ROLE_NAMES[role], "" if fold == NO_FOLD else f"fold {fold + 1}"]
    ends = [time_text(time, plan.time_unit) if plan.timed else f"row {time:,}" for time in dict.fromkeys((first, last))]
    size = counted(rows, "row") + (f", {usable:,} usable" if usable < rows and role in (Role.TRAIN, Role.TEST) else "")
    lines = [" · ".join(filter(None, owner)), " to ".join(ends), size]
    if isinstance(plan, GatheredPlan):
        alike = (regions.fold == fold) & (regions.role == role)
        lines[1:] = [counted(int((regions.stop - regions.start)[alike].sum()), "row")]
    reason = "" if fold == NO_FOLD else plan.skip_reason(symbol * plan.folds + fold)
    return [*lines, f"Not scored: {reason}"] if reason else lines

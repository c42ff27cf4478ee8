from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from engine.core.arrays import Ints
from engine.core.fields import ADVANCED, SplitLengthText
from engine.core.findings import UserError
from engine.core.lengths import Span
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.strategies.base import MAX_FOLDS, Strategy, check_fold_count, in_words

_DEFAULT_FOLDS = 5


class WalkForward(Strategy):
    """Windows are laid backwards from the last tick before the holdout, so the latest data is always tested.

    expanding   TTTT##....      rolling   ..TT##....
                TTTTTT##..                ....TT##..
    """

    title = "Walk-forward"
    summary = "Train on the past, test on what came next, then move on. The closest to real use."

    strategy: Literal["walk_forward"] = "walk_forward"
    folds: int | None = Field(
        None, ge=1, le=MAX_FOLDS, title="Folds", description="How many tests to make. The latest are kept."
    )
    train: SplitLengthText | None = Field(
        None, title="Train", description="The length of a rolling window. Without one, the window expands."
    )
    test: SplitLengthText | None = Field(
        None, title="Test", description="The length of each test. Without one, the data is cut into folds + 1 parts."
    )
    step: Annotated[SplitLengthText | None, ADVANCED] = Field(
        None, title="Step", description="How far apart the tests start. By default, the length of a test."
    )
    min_train: Annotated[SplitLengthText | None, ADVANCED] = Field(
        None, title="First train", description="The shortest window, if it expands. By default, half the data."
    )

    @property
    def _wanted_folds(self) -> int | None:
        return self.folds or (None if self.test else _DEFAULT_FOLDS)

    def lay_out(self, axis: SplitAxis) -> Layout:
        if not self.test and 0 < self._usual_test(axis) <= axis.unsettled < len(axis):
            # The last test would have no rows left.
            axis = replace(axis, times=axis.times[: -axis.unsettled])
        test_start, test_stop = self._tests(axis)
        # Cases of one date stay together, which may leave a test with none.
        has_dates = np.less(
            *(np.append(axis.times, axis.times[-1] + 1)[np.maximum(at, 0)] for at in (test_start, test_stop))
        )
        if self.train:
            train_start = axis.back(test_start, axis.span(self.train))
            fits = (train_start >= 0) & (train_start < test_start)
            need, key = in_words(self.train), "split.train"
        else:
            train_start = np.zeros_like(test_start)
            least = self.min_train or (f"{axis.min_train_rows} bars" if self._wanted_folds else "50%")
            fits = test_start >= max(1, axis.ticks_in_first(axis.span(least)))
            need, key = f"at least {in_words(least)}", "split.min_train" if self.min_train else "split.test"
            if self._wanted_folds and not self.min_train:
                need, key = f"{need} (`split.min_train_rows`)", "split.min_train_rows"
        latest = np.flatnonzero(fits & has_dates & (test_start < test_stop))[: self._wanted_folds][::-1]
        if not len(latest):
            test = in_words(self.test) if self.test else f"{test_stop[0] - test_start[0]:,} bars"
            message = f"No fold fits: training on {need} and testing on {test} needs more than the {axis.size_text}."
            raise UserError(message, key)
        check_fold_count(len(latest), "split.test")
        train = Ranges.one_per_fold(train_start[latest], test_start[latest])
        return Layout(len(latest), train, Ranges.one_per_fold(test_start[latest], test_stop[latest]))

    def _tests(self, axis: SplitAxis) -> tuple[Ints, Ints]:
        """Every test window, latest first. Those that run off the axis have a negative start."""
        test = axis.span(self.test) if self.test else Span(bars=self._usual_test(axis))
        step = axis.span(self.step) if self.step else test
        if not test or not step:
            key = "step" if test else "test" if self.test else "folds"
            raise UserError(
                f"Too few rows: with {axis.size_text}, the {'step' if test else 'test'} is under one bar.",
                f"split.{key}",
            )
        extent = int(axis.times[-1] - axis.times[0])
        most = len(axis) // step.bars if step.bars else extent // step.rough_micros
        check_fold_count(
            0 if self.folds or most <= 20 * MAX_FOLDS else most, "split.step" if self.step else "split.test"
        )
        steps = np.arange(min(most + 2, 20 * MAX_FOLDS))
        end = np.full(len(steps), len(axis))
        stops = axis.back(end, step, steps)
        if test == step:
            return axis.back(end, step, steps + 1), stops
        return axis.back(stops, test), stops

    def _usual_test(self, axis: SplitAxis) -> int:
        """One of folds + 1 equal parts. If the warm-up takes most of the first, the parts start after it."""
        folds = self._wanted_folds or 1
        test = len(axis) // (folds + 1)
        first = len(axis) - folds * test
        if self.train or self.min_train or (first >= axis.ready and first >= 2 * axis.warm_up):
            return test
        shorter = min((len(axis) - axis.warm_up) // (folds + 1), (len(axis) - axis.ready) // folds)
        return shorter if shorter > 0 else test

    def describe(self, timed: bool) -> str:
        window = f"Rolling walk-forward, training on {in_words(self.train)}" if self.train else "Expanding walk-forward"
        test = f", testing on {in_words(self.test)} at a time" if self.test else ""
        return window + test + (f", in steps of {in_words(self.step)}" if self.step else "")

"""Gathers pieces, as they arrive, into each model's result."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints, expand
from engine.features.evaluate import column_values
from engine.features.problem import Problem
from engine.findings import Finding, counted
from engine.models.dataset import Dataset
from engine.models.recipe import Recipe
from engine.results import ModelResult, Status, Tested
from engine.run.jobs import Job, Piece, Share
from engine.splits.plan import Plan, Skip


def tested_rows(problem: Problem, plan: Plan, data: Dataset, cells: Share) -> Tested:
    table, rows = problem.table, cells.test.rows(data.usable_rows)
    next_time = next_return = None
    # Not `present` itself: under a publication delay that is an earlier price, whose next move is already past.
    price = None if problem.present is None else column_values(table, problem.target_column)
    if price is not None and not (price[plan.visible(len(table))] <= 0).any():
        # A row with a future label always has a later row of its own symbol, no later than that label.
        following = np.minimum.accumulate(np.where(np.isnan(price), len(table) - 1, np.arange(len(table)))[::-1])[::-1]
        after = following[np.minimum(rows + 1, len(table) - 1)]
        next_time, next_return = table.times[after], price[after] / price[rows] - 1
    return Tested(
        bounds=cells.test.row_bounds,
        row=rows,
        row_number=table.row_numbers[rows],
        time=table.times[rows],
        actual=data.labels[rows],
        origin=data.origin[rows],
        group=None if data.groups is None else data.groups[rows],
        next_time=next_time,
        next_return=next_return,
    )


class Collector:
    """One model's arrays. A cell's status changes last, so a snapshot never shows a half-written cell."""

    def __init__(self, recipe: Recipe, plan: Plan, bounds: Ints, classes: int, scores: tuple[str, ...]) -> None:
        self.recipe, self._bounds, self._scores = recipe, bounds, scores
        self._scored = plan.skip == Skip.NONE
        self._status = np.where(self._scored, Status.PENDING, Status.SKIPPED).astype(np.int8)
        self._predicted = np.full(bounds[-1], np.nan)
        self._probabilities = np.full((bounds[-1], classes), np.nan) if classes else None
        self._summaries: Floats = np.full((len(scores) + len(recipe.candidates), len(plan.skip)), np.nan)
        self._failures: dict[int, str] = {}

    def add(self, job: Job, piece: Piece) -> None:
        cells = job.share.cells
        # A pooled fit also has cells that only teach it.
        wanted = self._scored[cells]
        kept = wanted.copy()
        kept[list(piece.failures)] = False
        good, forecasts = cells[kept], piece.forecasts
        entries: Ints | slice = slice(self._bounds[cells[0]], self._bounds[cells[-1] + 1])
        if len(good) <= cells[-1] - cells[0]:
            forecasts = forecasts[np.repeat(kept, self._bounds[cells + 1] - self._bounds[cells])]
            entries = expand(self._bounds[good], self._bounds[good + 1])
        self._predicted[entries] = forecasts[:, 0]
        if self._probabilities is not None:
            self._probabilities[entries] = forecasts[:, 1:]
        self._summaries[:, good] = piece.summaries[kept].T
        self._status[good] = Status.OK.value
        for position, reason in piece.failures.items():
            if wanted[position]:
                self._failures[int(cells[position])], self._status[cells[position]] = reason, Status.FAILED

    def snapshot(self) -> ModelResult:
        return ModelResult(
            name=self.recipe.name,
            is_baseline=self.recipe.is_baseline,
            predicted=self._predicted,
            probabilities=self._probabilities,
            status=self._status.copy(),
            train_scores=dict(zip(self._scores, self._summaries, strict=False)),
            failures=dict(self._failures),
            candidates=self.recipe.candidates,
            tuning_loss=self._summaries[len(self._scores) :].T if self.recipe.candidates else None,
        )


def failure_findings(model: ModelResult, plan: Plan) -> Iterator[Finding]:
    if model.failures:
        first = min(model.failures)
        scored = int((model.status != Status.SKIPPED).sum())
        others = " The fold scores give each one’s reason." * (len(set(model.failures.values())) > 1)
        yield Finding(
            "fit_failed",
            "warning",
            f"{model.name} failed in {len(model.failures):,} of {counted(scored, 'fit')}, first in "
            f"{plan.cell_name(first)}: {model.failures[first]}.{others}",
            plan.symbols[first // plan.folds] if len(model.failures) == 1 else "",
        )

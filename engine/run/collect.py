"""Gathers the jobs' results, as they arrive, into each model's result."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Ints, expand
from engine.core.findings import Finding, counted
from engine.models.spec import ModelSpec
from engine.results.results import ModelResult, Status
from engine.run.jobs import FitResult, Job
from engine.splits.plan import Plan, Skip


class Collector:
    """One model's arrays. A cell's status changes last, so a snapshot never shows a half-written cell."""

    def __init__(self, spec: ModelSpec, plan: Plan, bounds: Ints, classes: int, scores: tuple[str, ...]) -> None:
        self.spec, self._bounds, self._scores, self._classes = spec, bounds, scores, classes
        self._scored = plan.skip == Skip.NONE
        self._status = np.where(self._scored, Status.PENDING, Status.SKIPPED).astype(np.int8)
        self._predicted = np.full(bounds[-1], np.nan)
        self._details = np.full((bounds[-1], spec.width(classes) - 1), np.nan)
        self._summaries: Floats = np.full((len(scores) + len(spec.candidates), len(plan.skip)), np.nan)
        self._failures: dict[int, str] = {}

    def add(self, job: Job, result: FitResult) -> None:
        cells = job.batch.cells
        # A pooled fit also has cells that only teach it.
        wanted = self._scored[cells]
        kept = wanted.copy()
        kept[list(result.failures)] = False
        good, forecasts = cells[kept], result.forecasts
        entries: Ints | slice = slice(self._bounds[cells[0]], self._bounds[cells[-1] + 1])
        if len(good) <= cells[-1] - cells[0]:
            forecasts = forecasts[np.repeat(kept, self._bounds[cells + 1] - self._bounds[cells])]
            entries = expand(self._bounds[good], self._bounds[good + 1])
        self._predicted[entries], self._details[entries] = forecasts[:, 0], forecasts[:, 1:]
        self._summaries[:, good] = result.summaries[kept].T
        self._status[good] = Status.OK.value
        for position, reason in result.failures.items():
            if wanted[position]:
                self._failures[int(cells[position])], self._status[cells[position]] = reason, Status.FAILED

    def snapshot(self) -> ModelResult:
        return ModelResult(
            name=self.spec.name,
            is_baseline=self.spec.is_baseline,
            predicted=self._predicted,
            probabilities=self._details if self._classes else None,
            status=self._status.copy(),
            train_scores=dict(zip(self._scores, self._summaries, strict=False)),
            failures=dict(self._failures),
            candidates=self.spec.candidates,
            tuning_loss=self._summaries[len(self._scores) :].T if self.spec.candidates else None,
            interval=self._details if self._details.size and not self._classes else None,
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

"""The units of work: a job is one model on a batch of cells."""

from dataclasses import dataclass, field

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.models.rows import RowRanges
from engine.models.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class FoldBatch:
    """Some of one symbol's folds or, for a pooled model, all the symbols of one fold."""

    cells: Ints
    train: RowRanges
    test: RowRanges

    def part(self, positions: Ints) -> "FoldBatch":
        return FoldBatch(self.cells[positions], self.train.of(positions), self.test.of(positions))


@dataclass(frozen=True, eq=False)
class Job:
    spec: ModelSpec
    batch: FoldBatch
    seconds: float
    """A rough forecast of its time."""

    @property
    def fits(self) -> int:
        return 1 if self.spec.pooled else len(self.batch.cells)

    def split(self) -> list["Job"]:
        """Returns one job for each fit."""
        parts = [self.batch] if self.spec.pooled else [self.batch.part(np.array([at])) for at in range(self.fits)]
        return [Job(self.spec, batch, self.seconds / len(parts)) for batch in parts]


@dataclass(frozen=True, eq=False)
class FitResult:
    forecasts: Floats
    """A line for each test row: see `Model.predict`."""
    summaries: Floats
    """A line for each cell: its training scores, then any tuning losses."""
    failures: dict[int, str] = field(default_factory=dict)
    """Reasons, by position in the batch."""
    bad_settings: str = ""

    @staticmethod
    def shapes(job: Job, classes: int, scores: int) -> tuple[tuple[int, int], tuple[int, int]]:
        tested = int((job.batch.test.stop - job.batch.test.start).sum())
        return (tested, job.spec.width(classes)), (len(job.batch.cells), scores + len(job.spec.candidates))

    @staticmethod
    def blank(job: Job, classes: int, scores: int) -> "FitResult":
        forecasts, summaries = FitResult.shapes(job, classes, scores)
        return FitResult(np.full(forecasts, np.nan), np.full(summaries, np.nan))


def uses_features(jobs: list[Job]) -> bool:
    """Returns whether any of the jobs' models reads the features."""
    return any(job.spec.traits.uses_features for job in jobs)

"""What a worker process does with its jobs."""

from time import perf_counter

import numpy as np

from engine.core.arrays import Floats, group_sums
from engine.core.stability import SCORE_PSI, shift_between
from engine.models.contract import model_class
from engine.models.dataset import Dataset
from engine.models.fitting import quietly
from engine.models.rows import CellRows
from engine.models.spec import BadSettings
from engine.run.jobs import FitResult, Job
from engine.scoring.metrics import compute_score
from engine.scoring.predictions import Predictions

STEP_SCORE = "step"
"""Kept with the training scores: the mean absolute change between training labels, which is MASE's scale."""


def work(
    number: int, jobs: list[Job], scores: tuple[str, ...], data: Dataset
) -> tuple[int, list[tuple[FitResult, float]]]:
    """Does a task's jobs. Returns the task's number, and each job's result with the seconds that it took."""
    # Once it has freed a large block, glibc keeps memory for reuse instead of mapping it afresh for each array.
    np.empty(30_000_000, dtype=np.uint8)
    data, done, batch = data.as_plain_arrays(), [], None
    with quietly():
        for job in jobs:
            began = perf_counter()
            if job.batch is not batch:
                batch, train, test = job.batch, CellRows(data, job.batch.train), CellRows(data, job.batch.test)
            done.append((_do(job, train, test, scores), perf_counter() - began))
    return number, done


def _do(job: Job, train: CellRows, test: CellRows, scores: tuple[str, ...]) -> FitResult:
    model = model_class(job.spec)(job.spec, train)
    try:
        model.fit()
    except BadSettings as error:
        return FitResult(np.empty(0), np.empty(0), bad_settings=str(error))
    lines = model.predict(train)
    on_train = Predictions(train.actuals, lines[:, 0], lines[:, 1:] if train.data.classes else None)
    forecasts = model.predict(test)
    others = {STEP_SCORE: train.mean_step}
    if SCORE_PSI in scores:
        others[SCORE_PSI] = _score_psi(train, lines, test, forecasts)
    summaries = [others[name] if name in others else compute_score(name, on_train) for name in scores]
    missing = group_sums(np.asarray(~np.isfinite(forecasts).all(axis=1)), test.actuals.bounds)
    for cell in np.flatnonzero(missing).tolist():
        model.failures.setdefault(cell, f"{missing[cell]:.0f} of its predictions are missing or infinite")
    return FitResult(forecasts, np.column_stack([*summaries, model.tuning_losses]), model.failures)


def _score_psi(train: CellRows, on_train: Floats, test: CellRows, on_test: Floats) -> Floats:
    """By cell: the PSI of the predicted number, of the probability of the class of interest, or of the class."""
    classes = train.data.classes
    column, cells = 2 * (classes == 2), [range(cell, cell + 1) for cell in range(train.cells)]
    pairs = ((on_train[train.entries(cell), column], on_test[test.entries(cell), column]) for cell in cells)
    return np.array([shift_between(*pair, categorical=classes > 2).psi for pair in pairs])

"""What a run will take, in time and in memory, before it starts."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from engine.core.findings import UserError
from engine.models.baseline_inputs import bare_dataset, baselines_for
from engine.models.build import specs_for
from engine.models.dataset import Dataset
from engine.models.spec import ModelSpec
from engine.run.pool import worker_count
from engine.run.schedule import fit_cost, is_batched
from engine.splits.plan import Plan, Skip
from engine.splits.prepared import PreparedStudy

_BYTES = 8
_ARRAYS_PER_TEST_ROW = 12
_COPIES_IN_A_FIT = 3


def estimate_seconds(prepared: PreparedStudy, jobs: int | None = None) -> float:
    """Returns a run's rough seconds, as if no fit were stored. Raises UserError for a model that cannot run."""
    plan = prepared.plan
    study, labelled = prepared.study, prepared.labelled
    data = bare_dataset(study, labelled)
    scored = plan.skip == Skip.NONE
    seconds = 0.0
    for spec in specs_for(study, labelled) + baselines_for(study, labelled, prepared.visible):
        fixed, per_row = fit_cost(spec, data)
        seconds += fixed * (len(plan.scored_folds) if spec.pooled else scored.sum())
        seconds += per_row * plan.train_rows[scored].sum()
    return 0.2 + seconds / worker_count(jobs)


def refuse_if_too_large(plan: Plan, data: Dataset, specs: list[ModelSpec], workers: int, scores: int) -> None:
    """Raises UserError if the run would not fit in the free memory, or its shared arrays on the disk."""
    import psutil

    tested = int(plan.test_rows.sum())
    kept = tested * (_ARRAYS_PER_TEST_ROW + len(specs) * (2 + data.classes)) + len(plan.skip) * len(specs) * scores
    pooled_rows = int(plan.train_rows.reshape(-1, plan.folds).sum(axis=0).max())
    largest_fit = max(
        (pooled_rows if spec.pooled else int(plan.train_rows.max()))
        * (_ARRAYS_PER_TEST_ROW + (0 if is_batched(spec, data) else _COPIES_IN_A_FIT * data.features.shape[1]))
        for spec in specs
    )
    shared = (
        data.features.nbytes + _BYTES * len(data.labels) * 5 + sum(each.nbytes for each in data.ready_made.values())
    )
    needed, free = _BYTES * (kept + workers * largest_fit) + shared, psutil.virtual_memory().available
    if needed > free:
        advice = (
            f"It keeps {tested:,} test rows for each of {len(specs)} models and baselines: use fewer or shorter "
            "tests, or fewer models."
            if kept > workers * largest_fit
            else "Use fewer workers or features, a rolling window, or models for each symbol instead of pooled ones."
        )
        raise UserError(
            f"This run needs about {_gigabytes(needed)} of memory, and {_gigabytes(free)} is free. {advice}"
        )
    # joblib shares arrays through memory where the system allows, and else through files.
    folders = [folder for folder in (Path("/dev/shm"), Path(tempfile.gettempdir())) if folder.is_dir()]
    room = max(shutil.disk_usage(folder).free for folder in folders)
    if shared > room:
        raise UserError(
            f"Sharing the data with the workers needs {_gigabytes(shared)} in {folders[-1]}, and {_gigabytes(room)} is "
            "free. Free some space, or use fewer features or rows."
        )


def _gigabytes(size: float) -> str:
    return f"{np.ceil(size / 1e8) / 10:,.1f} GB"

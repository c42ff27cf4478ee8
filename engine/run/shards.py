"""Sharing a large dataset with the workers doubles its memory, so a task on few symbols takes only their rows."""

import pickle
from dataclasses import replace

from engine.models.dataset import Dataset
from engine.models.rows import RowRanges
from engine.run.jobs import FitResult, FoldBatch, Job, uses_features
from engine.run.work import work

LARGE_BYTES = 10**8
_LARGEST_SHARE = 0.25


def shard_for(jobs: list[Job], data: Dataset) -> bytes | None:
    """Returns these jobs with only their own rows, or None where sharing the whole dataset is better.

    They come as bytes, since joblib would keep a copy of every array until the run ends.
    """
    if data.features.nbytes < LARGE_BYTES or any(job.spec.pooled or job.spec.traits.reads_history for job in jobs):
        return None
    parts = [part for job in jobs for part in (job.batch.train, job.batch.test)]
    first, stop = min(part.start.min() for part in parts), max(part.stop.max() for part in parts)
    if stop - first > _LARGEST_SHARE * len(data.usable_rows):
        return None

    def shifted(part: RowRanges) -> RowRanges:
        return RowRanges(part.bounds, part.start - first, part.stop - first)

    batches = {job.batch: FoldBatch(job.batch.cells, shifted(job.batch.train), shifted(job.batch.test)) for job in jobs}
    own_jobs = [replace(job, batch=batches[job.batch]) for job in jobs]
    if not uses_features(jobs):
        data = replace(data, features=data.features[:, :0])
    return pickle.dumps((data.around(data.usable_rows[first:stop]), own_jobs), protocol=5)


def work_on_shard(number: int, shard: bytes, scores: tuple[str, ...]) -> tuple[int, list[tuple[FitResult, float]]]:
    data, jobs = pickle.loads(shard)
    return work(number, jobs, scores, data)

"""Sharing a large dataset with the workers doubles its memory, so a task on few symbols takes only their rows."""

import pickle
from dataclasses import replace

from engine.models.dataset import Dataset
from engine.run.jobs import Job, Piece, Share, Stretches
from engine.run.work import work

LARGE_BYTES = 10**8
_LARGEST_SHARE = 0.25


def excerpt_for(jobs: list[Job], data: Dataset) -> bytes | None:
    """As bytes, since joblib would keep a copy of every array until the run ends. None where sharing is better."""
    if data.features.nbytes < LARGE_BYTES or any(job.recipe.pooled for job in jobs):
        return None
    parts = [part for job in jobs for part in (job.share.train, job.share.test)]
    first, stop = min(part.start.min() for part in parts), max(part.stop.max() for part in parts)
    if stop - first > _LARGEST_SHARE * len(data.usable_rows):
        return None

    def shifted(part: Stretches) -> Stretches:
        return Stretches(part.bounds, part.start - first, part.stop - first)

    shares = {job.share: Share(job.share.cells, shifted(job.share.train), shifted(job.share.test)) for job in jobs}
    own_jobs = [replace(job, share=shares[job.share]) for job in jobs]
    return pickle.dumps((data.around(data.usable_rows[first:stop]), own_jobs), protocol=5)


def work_on_excerpt(number: int, excerpt: bytes, scores: tuple[str, ...]) -> tuple[int, list[tuple[Piece, float]]]:
    data, jobs = pickle.loads(excerpt)
    return work(number, data, jobs, scores)

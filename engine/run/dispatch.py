"""Sends tasks to workers through joblib, stops them on request, and finds the fit that killed one."""

import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pickle import PicklingError
from typing import Any

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.models.dataset import Dataset
from engine.run import pool
from engine.run.jobs import FitResult, Job
from engine.run.shards import shard_for, work_on_shard
from engine.run.work import work
from engine.study.catalogue import BASELINE

Finished = list[tuple[Job, FitResult, float]]
_CRASHES_FORGIVEN = 4


@dataclass(frozen=True)
class Workers:
    """Somewhere to run joblib's delayed calls."""

    count: int
    run: Callable[[Iterable[Any]], Iterator[Any]]
    cancel: Callable[[], None]
    crash: type[BaseException]
    """What `run` raises when a call has killed its worker."""
    hold_the_data: bool = False

    @contextmanager
    def finishing(self, calls: Iterable[Any]) -> Iterator[Iterator[Any]]:
        """The calls' results as they finish. Leaving early gives up the rest, of which joblib need not warn."""
        results = self.run(calls)
        try:
            yield results
        finally:
            with warnings.catch_warnings(action="ignore"):
                getattr(results, "close", lambda: None)()


@contextmanager
def local_workers(jobs: int | None, progress: Progress) -> Iterator[Workers]:
    from joblib.externals.loky import BrokenProcessPool

    while not pool.lock.acquire(timeout=0.02):
        progress.check()
    try:
        count = pool.worker_count(jobs)
        yield Workers(count, partial(pool.run_in_processes, workers=count), pool.shut_down, BrokenProcessPool)
    finally:
        pool.lock.release()


@contextmanager
def cancelling(workers: Workers, progress: Progress) -> Iterator[None]:
    """Waiting for a result cannot be interrupted, so a second thread ends the workers when the user stops."""
    finished = threading.Event()

    def cancel_on_stop() -> None:
        while not finished.wait(0.05):
            if progress.stopping.is_set():
                workers.cancel()

    threading.Thread(target=cancel_on_stop, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


class Dispatcher:
    def __init__(
        self,
        workers: Workers,
        data: Dataset,
        scores: tuple[str, ...],
        progress: Progress,
        deliver: Callable[[Finished], None],
    ) -> None:
        self._workers, self._data, self._scores = workers, data, scores
        self._progress, self._deliver = progress, deliver
        self._crashes: Counter[str] = Counter()
        self._successes: Counter[str] = Counter()

    def run(self, tasks: list[list[Job]]) -> None:
        """Runs the tasks and delivers their results. Raises Stopped."""
        with cancelling(self._workers, self._progress):
            while tasks:
                suspects, tasks = self._attempt(tasks)
                for task in suspects:
                    self._run_alone(task)
                tasks = [kept for task in tasks if (kept := self._without_hopeless(task))]

    def _run_alone(self, task: list[Job]) -> None:
        """A crash ends every task under way. Running each alone, then each of its fits, finds the one at fault."""
        if not (task := self._without_hopeless(task)) or self._attempt([task]) == ([], []):
            return
        if len(task) > 1 or task[0].fits > 1:
            for job in task:
                for single in [job] if len(task) > 1 and job.spec.traits is BASELINE else job.split():
                    self._run_alone([single])
        else:
            self._crashes[task[0].spec.name] += 1
            self._fail(task[0], "its process crashed or ran out of memory")

    def _attempt(self, tasks: list[list[Job]]) -> tuple[list[list[Job]], list[list[Job]]]:
        """The tasks that were sent but lost to a crash, and those never sent."""
        from joblib import delayed

        unfinished: dict[int, list[Job]] = {}
        sent = 0

        def calls() -> Iterator[Any]:
            nonlocal sent
            for number, task in enumerate(tasks):
                unfinished[number], sent = task, number + 1
                if not self._workers.hold_the_data and (shard := shard_for(task, self._data)):
                    yield delayed(work_on_shard)(number, shard, self._scores)
                else:
                    yield delayed(work)(number, task, self._scores, data=self._data)

        try:
            with self._workers.finishing(calls()) as results:
                for number, done in results:
                    task = unfinished.pop(number)
                    for job in task:
                        self._successes[job.spec.name] += job.fits
                    self._deliver([(job, result, seconds) for job, (result, seconds) in zip(task, done, strict=True)])
                    self._progress.check()
        except self._workers.crash as crash:
            # The pool keeps this error, and through its frames would keep the data.
            crash.__traceback__ = None
            self._progress.check()
        except (OSError, PicklingError) as error:
            self._progress.check()
            raise UserError(f"Cannot hand the data to the workers. Is the disk full? ({error})") from error
        return list(unfinished.values()), tasks[sent:]

    def _without_hopeless(self, task: list[Job]) -> list[Job]:
        """Each crash costs seconds, so a model that crashes more often than not is given up."""
        kept = []
        for job in task:
            crashes = self._crashes[job.spec.name]
            if crashes > max(_CRASHES_FORGIVEN, self._successes[job.spec.name]):
                self._fail(job, f"not tried, after its process crashed in {crashes} other fits")
            else:
                kept.append(job)
        return kept

    def _fail(self, job: Job, reason: str) -> None:
        result = FitResult.blank(job, self._data.classes, len(self._scores))
        result.failures.update(dict.fromkeys(range(len(job.batch.cells)), reason))
        self._deliver([(job, result, 0.0)])

"""Sends tasks to workers through joblib, stops them on request, and finds the fit that killed one."""

import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from engine.findings import UserError
from engine.models.dataset import Dataset
from engine.run import pool
from engine.run.jobs import Job, Piece
from engine.run.work import work
from engine.watch import Watch

Finished = list[tuple[Job, Piece, float]]
_CRASHES_PER_MODEL = 10
_CRASHED = "its process crashed or ran out of memory"


@dataclass(frozen=True)
class Workers:
    """Somewhere to run joblib's delayed calls."""

    count: int
    run: Callable[[Iterable[Any], int], Iterator[Any]]
    cancel: Callable[[], None]
    crash: type[BaseException]
    """What `run` raises when a call has killed its worker."""


@contextmanager
def local_workers(jobs: int | None, watch: Watch) -> Iterator[Workers]:
    from joblib.externals.loky import BrokenProcessPool

    while not pool.lock.acquire(timeout=0.02):
        watch.check()
    try:
        yield Workers(pool.worker_count(jobs), pool.run_in_processes, pool.shut_down, BrokenProcessPool)
    finally:
        pool.lock.release()


class Dispatcher:
    def __init__(
        self,
        workers: Workers,
        data: Dataset,
        scores: tuple[str, ...],
        watch: Watch,
        deliver: Callable[[Finished], None],
    ) -> None:
        self._workers, self._data, self._scores, self._watch, self._deliver = workers, data, scores, watch, deliver
        self._crashes: Counter[str] = Counter()

    def run(self, tasks: list[list[Job]]) -> None:
        """Raises Stopped. After a crash, the tasks that were under way run one at a time, to find the fit at fault."""
        with self._cancelling():
            while tasks:
                suspects, tasks = self._attempt(tasks, self._workers.count)
                singles = [[single] for task in suspects for job in task for single in self._apart(job)]
                while singles:
                    crashed, singles = self._attempt(singles, 1)
                    if crashed:
                        # Calls run in order, so the first unfinished one was running.
                        self._blame(crashed[0][0])
                        singles = self._without_hopeless([*crashed[1:], *singles])
                tasks = self._without_hopeless(tasks)

    def _attempt(self, tasks: list[list[Job]], workers: int) -> tuple[list[list[Job]], list[list[Job]]]:
        """The tasks that were sent but lost to a crash, and those never sent."""
        from joblib import delayed

        unfinished: dict[int, list[Job]] = {}
        sent = 0

        def calls() -> Iterator[Any]:
            nonlocal sent
            for number, task in enumerate(tasks):
                unfinished[number], sent = task, number + 1
                yield delayed(work)(number, self._data, task, self._scores)

        results = None
        try:
            results = self._workers.run(calls(), workers)
            for number, done in results:
                self._deliver([(job, *outcome) for job, outcome in zip(unfinished.pop(number), done, strict=True)])
                self._watch.check()
        except self._workers.crash:
            self._watch.check()
        except Exception as error:
            self._watch.check()
            if isinstance(cause := error.__cause__ or error, OSError) or "pickle the task" in str(error):
                raise UserError(f"Cannot share the data with the workers. Is the disk full? ({cause})") from error
            raise
        finally:
            with warnings.catch_warnings(action="ignore"):
                getattr(results, "close", lambda: None)()
        return list(unfinished.values()), tasks[sent:]

    def _apart(self, job: Job) -> list[Job]:
        return [job] if job.recipe.is_baseline else job.split()

    def _blame(self, job: Job) -> None:
        self._crashes[job.recipe.name] += 1
        self._fail(job, _CRASHED)

    def _without_hopeless(self, tasks: list[list[Job]]) -> list[list[Job]]:
        """Each crash costs seconds, so a model that keeps crashing is given up."""
        kept: list[list[Job]] = [[] for _ in tasks]
        for task, own in zip(tasks, kept, strict=True):
            for job in task:
                if self._crashes[job.recipe.name] < _CRASHES_PER_MODEL:
                    own.append(job)
                else:
                    self._fail(job, f"not tried, after its process crashed in {_CRASHES_PER_MODEL} other fits")
        return [task for task in kept if task]

    def _fail(self, job: Job, reason: str) -> None:
        piece = Piece.blank(job, self._data.classes, len(self._scores))
        piece.failures.update(dict.fromkeys(range(len(job.share.cells)), reason))
        self._deliver([(job, piece, 0.0)])

    @contextmanager
    def _cancelling(self) -> Iterator[None]:
        """Waiting for a result cannot be interrupted, so a second thread ends the workers when the user stops."""
        finished = threading.Event()

        def cancel_on_stop() -> None:
            while not finished.wait(0.05):
                if self._watch.stopping.is_set():
                    self._workers.cancel()

        threading.Thread(target=cancel_on_stop, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

"""How far a run has come. Forecast times are corrected, model by model, by the times that its jobs really took."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import perf_counter

from engine.core.progress import Stopped
from engine.run.jobs import Job
from engine.study.catalogue import BASELINE

_PRIOR_SECONDS = 0.3
"""A model's forecast counts as much as this much measured work, so that one short job cannot mislead."""
_TICK_SECONDS = 1.0
_NOTICEABLE_SECONDS = 5.0


@dataclass
class _Tally:
    jobs_left: int = 0
    forecast_left: float = 0.0
    forecast_done: float = 0.0
    taken: float = 0.0


class Completion:
    """`began` is the time on the `clock` at which the run began, before these jobs were made."""

    def __init__(self, jobs: list[Job], began: float, clock: Callable[[], float] = perf_counter) -> None:
        self._tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
        for job in jobs:
            self._tallies[job.spec.name].jobs_left += 1
            self._tallies[job.spec.name].forecast_left += job.seconds
        self.fits = sum(job.fits for job in jobs if job.spec.traits is not BASELINE)
        self.fits_done, self._share = 0, 0.0
        self._clock, self._began, self._workers = clock, began, 1
        self._working_since = self._last_finish = clock()

    @contextmanager
    def working(self, workers: int, report: Callable[[], None]) -> Iterator[None]:
        """Encloses the work of so many workers. It calls `report` every second, also while no job finishes."""
        self._workers, finished = workers, threading.Event()
        self._working_since = self._last_finish = self._clock()

        def tick() -> None:
            with suppress(Stopped):
                while not finished.wait(_TICK_SECONDS):
                    report()

        (ticking := threading.Thread(target=tick, daemon=True)).start()
        try:
            yield
        finally:
            finished.set()
            ticking.join()

    def add(self, job: Job, seconds: float) -> None:
        """Takes note that a job has finished after so many seconds."""
        if not any(tally.taken for tally in self._tallies.values()):
            # Until the first job began, the workers were starting and not working.
            self._working_since = max(self._working_since, self._clock() - seconds)
        tally = self._tallies[job.spec.name]
        tally.jobs_left -= 1
        tally.forecast_left -= job.seconds
        tally.forecast_done += job.seconds
        tally.taken += seconds
        self._last_finish = self._clock()
        self.fits_done += 0 if job.spec.traits is BASELINE else job.fits

    @property
    def seconds_left(self) -> float:
        """The time until the last job ends."""
        tallies, now = self._tallies.values(), self._clock()
        taken = sum(tally.taken for tally in tallies)
        # The models that have begun say how fast this machine is, but little about another model's formula.
        pace = (taken + 3 * _PRIOR_SECONDS) / (sum(tally.forecast_done for tally in tallies) + 3 * _PRIOR_SECONDS)
        pace = min(max(pace, 0.5), 3.0)
        work = longest = 0.0
        for tally in tallies:
            if tally.forecast_left > 1e-9:
                left = tally.forecast_left * (tally.taken + pace * _PRIOR_SECONDS)
                left /= tally.forecast_done + _PRIOR_SECONDS
                work, longest = work + left, max(longest, left / max(1, tally.jobs_left))
        if not work:
            return 0.0
        worked = now - self._working_since
        under_way = min(max(self._workers * worked - taken, 0.0), self._workers * longest)
        # A job that is overdue is expected to take half as long again as the wait so far.
        overdue = (now - self._last_finish) / 2 if now - self._last_finish > longest else 0.0
        return max((work - under_way) / self._workers, longest - min(under_way, worked), longest / 10, overdue)

    @property
    def share_done(self) -> float:
        """The share of the run's time that has passed. It falls only if the run proves much longer than forecast.

        For a few seconds it is 0 until each model has finished a job: cold workers must start and load its library.
        """
        spent, left = self._clock() - self._began, self.seconds_left
        untimed = any(tally.jobs_left and not tally.taken for tally in self._tallies.values())
        if left and untimed and spent < _NOTICEABLE_SECONDS:
            return 0.0
        share = spent / (spent + left) if left else 1.0
        promised = spent * (1 - self._share) / self._share if self._share else left
        if share > self._share or left > 1.25 * promised + _NOTICEABLE_SECONDS:
            self._share = share
        return self._share

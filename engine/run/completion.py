"""How far a run has come. Forecast times are corrected, model by model, by the times that its jobs really took."""

from collections import defaultdict

from engine.run.jobs import Job
from engine.study.catalogue import BASELINE


class Completion:
    def __init__(self, jobs: list[Job]) -> None:
        self._forecast: defaultdict[str, float] = defaultdict(float)
        self._forecast_done: defaultdict[str, float] = defaultdict(float)
        self._taken: defaultdict[str, float] = defaultdict(float)
        for job in jobs:
            self._forecast[job.spec.name] += job.seconds
        self.fits = sum(job.fits for job in jobs if job.spec.traits is not BASELINE)
        self.fits_done = 0
        self._share = 0.0

    def add(self, job: Job, seconds: float) -> None:
        self._forecast_done[job.spec.name] += job.seconds
        self._taken[job.spec.name] += seconds
        self.fits_done += 0 if job.spec.traits is BASELINE else job.fits

    @property
    def share_done(self) -> float:
        left = 0.0
        for name, forecast in self._forecast.items():
            # A model's first jobs include importing it, so the forecast keeps some weight until more are in.
            prior = forecast / 10
            left += (
                (forecast - self._forecast_done[name])
                * (self._taken[name] + prior)
                / (self._forecast_done[name] + prior)
            )
        taken = sum(self._taken.values())
        self._share = max(self._share, min(1.0, taken / (taken + left)) if taken else 0.0)
        return self._share

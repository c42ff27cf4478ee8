"""Runs a study's models and baselines over its plan."""

import platform
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from time import perf_counter

import numpy as np

from engine.findings import Finding, UserError, counted
from engine.fingerprint import fingerprint
from engine.models.known import dataset_for
from engine.models.recipe import Recipe
from engine.models.recipes import recipes_for, require_consent
from engine.results import About, Results
from engine.run.blanks import without_blanks
from engine.run.collect import Collector, failure_findings, tested_rows
from engine.run.dispatch import Dispatcher, Finished, Workers, local_workers
from engine.run.estimate import refuse_if_too_large
from engine.run.jobs import Job, Piece
from engine.run.keys import Keys, installed_version, versions_for
from engine.run.pool import worker_count
from engine.run.progress import Progress
from engine.run.schedule import all_cells, make_jobs, pack
from engine.run.store import Store
from engine.run.work import STEP_SCORE
from engine.scoring.metrics import computed_names
from engine.setup import Setup
from engine.watch import Stopped, Watch

MAX_RANKED_TRAINING_ROWS = 500_000
_SNAPSHOT_SECONDS = 0.4


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    """Worker processes. By default, one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler."""
    trusted: Collection[str] = frozenset()
    """The custom estimator classes that the user allows to be imported."""


def run_study(
    setup: Setup,
    options: RunOptions | None = None,
    watch: Watch | None = None,
    on_partial: Callable[[Results], None] | None = None,
    findings: tuple[Finding, ...] = (),
) -> Results:
    """On Stop it returns what had finished. `findings` join those of the table and the plan."""
    return _Run(setup, options or RunOptions(), watch or Watch(), on_partial, findings).run()


class _Run:
    def __init__(
        self,
        setup: Setup,
        options: RunOptions,
        watch: Watch,
        on_partial: Callable[[Results], None] | None,
        findings: tuple[Finding, ...],
    ) -> None:
        self._setup, self._options, self._watch, self._on_partial = setup, options, watch, on_partial
        self._began = self._last_snapshot = perf_counter()
        self._snapshot_wait = _SNAPSHOT_SECONDS
        self._started = datetime.now().astimezone().isoformat(timespec="seconds")
        study, problem, plan = setup.study, setup.problem, setup.plan
        recipes = recipes_for(study, problem)
        require_consent(study, options.trusted)
        self._data, baselines = dataset_for(study, problem, setup.visible)
        recipes += [Recipe(name, name) for name in baselines]
        ranks = int(plan.train_rows.sum()) <= MAX_RANKED_TRAINING_ROWS
        self._scores = (*computed_names(self._data.classes, ranks), STEP_SCORE)
        refuse_if_too_large(
            plan, self._data, recipes, 0 if options.cluster else worker_count(options.jobs), len(self._scores)
        )
        watch.check()
        plan, cells = without_blanks(plan, all_cells(plan, self._data), self._data, recipes)
        self._setup = replace(setup, plan=plan)
        self._findings = (*setup.table.findings, *findings, *plan.findings)
        self._tested = tested_rows(problem, plan, self._data, cells)
        self._collectors = {
            recipe.name: Collector(recipe, plan, self._tested.bounds, self._data.classes, self._scores)
            for recipe in recipes
        }
        self._jobs = make_jobs(plan, self._data, recipes, cells)
        watch.check()
        self._keys = Keys(self._data, cells, plan.folds, self._scores)
        self._store = Store()
        self._reused = 0
        self._progress = Progress([])

    def run(self) -> Results:
        try:
            jobs = self._not_yet_stored()
            self._progress = Progress(jobs)
            with suppress(Stopped), self._workers() as workers:
                self._report()
                dispatcher = Dispatcher(workers, self._data, self._scores, self._watch, self._deliver)
                dispatcher.run(pack(jobs, self._data, workers.count))
            self._store.trim()
        finally:
            self._store.close()
        return self._results()

    def _workers(self) -> AbstractContextManager[Workers]:
        if not self._options.cluster:
            return local_workers(self._options.jobs, self._watch)
        from engine.run.cluster import cluster_workers

        return cluster_workers(self._options.cluster, self._data, self._watch)

    def _not_yet_stored(self) -> list[Job]:
        jobs_by_key: dict[bytes, list[Job]] = {}
        for job in self._jobs:
            if key := self._keys.of(job):
                jobs_by_key.setdefault(key, []).append(job)
        stored: set[Job] = set()
        for key, value in self._store.get(list(jobs_by_key)):
            for job in jobs_by_key[key]:
                forecasts, summaries = Piece.shapes(job, self._data.classes, len(self._scores))
                first, second = np.split(np.frombuffer(value), [forecasts[0] * forecasts[1]])
                self._collectors[job.recipe.name].add(job, Piece(first.reshape(forecasts), second.reshape(summaries)))
                self._reused += job.fits
                stored.add(job)
        return [job for job in self._jobs if job not in stored]

    def _deliver(self, finished: Finished) -> None:
        values = {}
        for job, piece, seconds in finished:
            name = job.recipe.name
            if piece.bad_settings:
                position = list(self._collectors).index(name)
                raise UserError(
                    f"The `params` of {name!r} cannot work: {piece.bad_settings}.", f"models.{position}.params"
                )
            self._collectors[name].add(job, piece)
            self._progress.add(job, seconds)
            if not piece.failures and (key := self._keys.of(job)):
                values[key] = piece.forecasts.tobytes() + piece.summaries.tobytes()
        if values:
            self._store.put(values)
        self._report()
        began = perf_counter()
        if self._on_partial and began - self._last_snapshot > self._snapshot_wait:
            self._on_partial(self._results())
            self._last_snapshot = perf_counter()
            # Showing results must take only a small share of the run, however large they are.
            self._snapshot_wait = max(_SNAPSHOT_SECONDS, 10 * (self._last_snapshot - began))

    def _report(self) -> None:
        done, total = self._progress.fits_done + self._reused, self._progress.fits + self._reused
        self._watch.report(self._progress.share_done, f"{done:,} of {counted(total, 'fit')}")

    def _results(self) -> Results:
        setup, table = self._setup, self._setup.table
        models = tuple(collector.snapshot() for collector in self._collectors.values())
        findings = [*self._findings, *(finding for model in models for finding in failure_findings(model, setup.plan))]
        if self._store.trouble:
            message = (
                f"Fits could not be stored in {self._store.path}, so this run cannot be resumed: {self._store.trouble}."
            )
            findings.append(Finding("store_unavailable", "info", message))
        versions = {"python": platform.python_version(), "pandas": installed_version("pandas")}
        for collector in self._collectors.values():
            versions |= versions_for(collector.recipe)
        about = About(
            data_hash=fingerprint(table),
            rows=len(table),
            usable_rows=len(self._data.usable_rows),
            spacing=table.spacing,
            horizon_ticks=self._horizon_ticks(),
            versions=versions,
            started=self._started,
            seconds=perf_counter() - self._began,
            fitted=self._progress.fits_done,
            reused=self._reused,
        )
        steps = models[-1].train_scores[STEP_SCORE]
        return Results(
            setup.study, setup.plan, about, setup.problem.classes, self._tested, steps, models, tuple(findings)
        )

    def _horizon_ticks(self) -> int:
        """How many ticks of the shared clock a typical test label spans."""
        table, problem = self._setup.table, self._setup.problem
        if table.time is None:
            return 0
        rows = self._tested.row[:: max(1, len(self._tested.row) // 10_000)]
        decided, known = (
            np.searchsorted(table.clock, times[rows], side="right") for times in (table.time, problem.known_at)
        )
        return max(int(np.ceil(np.median(known - decided))), int(bool(problem.horizon)))

"""Runs a study's models and baselines over its plan."""

import platform
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from time import perf_counter

import numpy as np

from engine.core.findings import Finding, UserError, counted
from engine.core.progress import Progress, Stopped, Throttle
from engine.core.stability import SCORE_PSI
from engine.data.content_hash import content_hash
from engine.features.labelled import count_left_out
from engine.models.baseline_inputs import dataset_for
from engine.models.build import require_consent, specs_for
from engine.models.history_checks import check_history_models
from engine.models.intervals import Intervals, has_intervals
from engine.results.results import Results, RunInfo
from engine.run.blanks import without_blanks
from engine.run.collect import Collector, failure_findings
from engine.run.completion import Completion
from engine.run.dispatch import Dispatcher, Finished, Workers, local_workers
from engine.run.estimate import refuse_if_too_large
from engine.run.jobs import FitResult, Job
from engine.run.keys import Keys, installed_version, versions_for
from engine.run.pool import worker_count
from engine.run.schedule import all_cells, is_quick, make_jobs, pack
from engine.run.series_facts import season_scale, series_names
from engine.run.store import Store
from engine.run.tested import tested_rows
from engine.run.work import STEP_SCORE
from engine.scoring.metrics import computed_names
from engine.splits.prepared import PreparedStudy

MAX_RANKED_TRAINING_ROWS = 500_000


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    """Worker processes. By default, one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler."""
    trusted: Collection[str] = frozenset()
    """The custom estimator classes that the user allows to be imported."""


def run_study(
    prepared: PreparedStudy,
    options: RunOptions | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[Results], None] | None = None,
    findings: tuple[Finding, ...] = (),
) -> Results:
    """Runs the study's models and baselines, and returns their results: on Stop, those that had finished.

    `on_partial` gets the results so far, now and then. `findings` join those of the table and the plan.
    """
    return Run(prepared, options or RunOptions(), progress or Progress()).run(on_partial, findings)


class Run:
    """Making one does all that comes before the fits, so the next can be made while this one runs."""

    def __init__(self, prepared: PreparedStudy, options: RunOptions, progress: Progress) -> None:
        self._options, self._progress = options, progress
        began = perf_counter()
        self._snapshots = Throttle()
        self._started = datetime.now().astimezone().isoformat(timespec="seconds")
        study, labelled, plan = prepared.study, prepared.labelled, prepared.plan
        check_history_models(prepared)
        specs = specs_for(study, labelled)
        require_consent(study, options.trusted)
        self._data, baselines = dataset_for(study, labelled, prepared.visible)
        specs += baselines
        ranks = int(plan.train_rows.sum()) * (len(labelled.horizons) or 1) <= MAX_RANKED_TRAINING_ROWS
        self._scores = (
            *computed_names(self._data.classes, ranks),
            STEP_SCORE,
            *[SCORE_PSI] * (not labelled.table.is_series),
        )
        # The first of several horizons answers for them all.
        runs = len(labelled.horizons) if labelled.horizons[:1] == study.target.horizons else 1
        workers = 0 if options.cluster else worker_count(options.jobs)
        refuse_if_too_large(plan, self._data, specs, workers, len(self._scores), runs)
        progress.check()
        plan, cells = without_blanks(plan, all_cells(plan, self._data), self._data, specs)
        self._prepared = replace(prepared, plan=plan)
        self._tested = tested_rows(self._prepared, self._data, cells)
        self._collectors = {
            spec.name: Collector(spec, plan, self._tested.bounds, self._data.classes, self._scores) for spec in specs
        }
        self._jobs = make_jobs(plan, self._data, specs, cells)
        progress.check()
        self._keys = Keys(self._data, cells, plan.folds, self._scores)
        self._left_out = count_left_out(labelled, prepared.visible)
        self._store = Store()
        self._reused = 0
        self._quick: set[Job] = set()
        self._completion = Completion([], began)
        self._seconds_before = perf_counter() - began

    def run(self, on_partial: Callable[[Results], None] | None, findings: tuple[Finding, ...]) -> Results:
        """Does what `run_study` says."""
        self._began = perf_counter() - self._seconds_before
        self._on_partial = on_partial
        self._findings = (*self._prepared.table.findings, *findings, *self._prepared.plan.findings)
        try:
            jobs = self._not_yet_stored()
            self._completion = Completion(jobs, self._began)
            if not all(is_quick(job.spec) for job in jobs):
                self._quick = {job for job in jobs if is_quick(job.spec)}
            with suppress(Stopped), self._workers() as workers, self._completion.working(workers.count, self._report):
                self._report()
                dispatcher = Dispatcher(workers, self._data, self._scores, self._progress, self._deliver)
                dispatcher.run(pack(jobs, self._data, workers.count))
            self._store.trim()
        finally:
            self._store.close()
        results = self._results()
        return self._for_planners(results) if has_intervals(results.study, self._prepared.labelled) else results

    def _for_planners(self, results: Results) -> Results:
        """Adds the intervals, and what else a forecast of a quantity is shown with."""
        intervals, rows = Intervals(results.study, self._prepared.labelled), self._tested.row
        models = (
            replace(model, interval=intervals.around(rows, model.predicted, rows, model.predicted))
            if model.interval is None
            else model
            for model in results.models
        )
        names = series_names(self._prepared.table, self._prepared.visible)
        return replace(results, models=tuple(models), season_scale=season_scale(self._prepared), series_names=names)

    def _workers(self) -> AbstractContextManager[Workers]:
        if not self._options.cluster:
            return local_workers(self._options.jobs, self._progress)
        from engine.run.cluster import cluster_workers

        specs = (collector.spec for collector in self._collectors.values())
        return cluster_workers(self._options.cluster, self._data, self._progress, specs)

    def _not_yet_stored(self) -> list[Job]:
        jobs_by_key: dict[bytes, list[Job]] = {}
        for job in self._jobs:
            if key := self._keys.of(job):
                jobs_by_key.setdefault(key, []).append(job)
        stored: set[Job] = set()
        for key, value in self._store.get(list(jobs_by_key)):
            for job in jobs_by_key[key]:
                forecasts, summaries = FitResult.shapes(job, self._data.classes, len(self._scores))
                first, second = np.split(np.frombuffer(value), [forecasts[0] * forecasts[1]])
                self._collectors[job.spec.name].add(job, FitResult(first.reshape(forecasts), second.reshape(summaries)))
                self._reused += job.fits
                stored.add(job)
        return [job for job in self._jobs if job not in stored]

    def _deliver(self, finished: Finished) -> None:
        values, awaited = {}, bool(self._quick)
        for job, result, seconds in finished:
            self._quick.discard(job)
            name = job.spec.name
            if result.bad_settings:
                position = list(self._collectors).index(name)
                raise UserError(
                    f"The `params` of {name!r} cannot work: {result.bad_settings}.", f"models.{position}.params"
                )
            self._collectors[name].add(job, result)
            self._completion.add(job, seconds)
            if not result.failures and (key := self._keys.of(job)):
                values[key] = result.forecasts.tobytes() + result.summaries.tobytes()
        if values:
            self._store.put(values)
        self._report()
        if show := self._on_partial:
            is_first_leaderboard = awaited and not self._quick
            self._snapshots.maybe(lambda: show(self._results()), now=is_first_leaderboard)

    def _report(self) -> None:
        done, total = self._completion.fits_done + self._reused, self._completion.fits + self._reused
        self._progress.report(self._completion.share_done, f"{done:,} of {counted(total, 'fit')}")

    def _results(self) -> Results:
        prepared, table = self._prepared, self._prepared.table
        models = tuple(collector.snapshot() for collector in self._collectors.values())
        findings = [*self._findings, *(found for model in models for found in failure_findings(model, prepared.plan))]
        if self._store.trouble:
            message = (
                f"Fits could not be stored in {self._store.path}, so this run cannot be resumed: {self._store.trouble}."
            )
            findings.append(Finding("store_unavailable", "info", message))
        versions = {"python": platform.python_version(), "pandas": installed_version("pandas")}
        for collector in self._collectors.values():
            versions |= versions_for(collector.spec)
        info = RunInfo(
            data_hash=content_hash(table),
            rows=len(table),
            usable_rows=len(table) - self._left_out,
            spacing=table.spacing,
            horizon_ticks=self._horizon_ticks(),
            versions=versions,
            started=self._started,
            seconds=perf_counter() - self._began,
            fitted=self._completion.fits_done,
            reused=self._reused,
        )
        steps = models[-1].train_scores[STEP_SCORE]
        return Results(
            prepared.study, prepared.plan, info, prepared.labelled.classes, self._tested, steps, models, tuple(findings)
        )

    def _horizon_ticks(self) -> int:
        """How many ticks of the shared clock a typical test label spans."""
        table, labelled = self._prepared.table, self._prepared.labelled
        if table.time is None:
            return 0
        rows = self._tested.row[:: max(1, len(self._tested.row) // 10_000)]
        decided, known = (
            np.searchsorted(table.clock, times[rows], side="right") for times in (table.time, labelled.label_end)
        )
        return max(int(np.ceil(np.median(known - decided))), int(bool(labelled.horizon)))

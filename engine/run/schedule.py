"""Cuts a plan into jobs, and packs jobs into tasks of even length."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from engine.core.arrays import Ints, offsets
from engine.models.contract import model_class
from engine.models.dataset import Dataset
from engine.models.rows import RowRanges
from engine.models.spec import ModelSpec
from engine.run.costs import fit_seconds
from engine.run.jobs import FoldBatch, Job, uses_features
from engine.splits.plan import Plan, Role, Skip
from engine.study.catalogue import BASELINE

# A job is the unit that is stored, so its size depends on nothing but its own model and rows.
_JOB_SECONDS = 0.2
_BATCHED_ROWS, _BATCHED_FOLDS = 150_000, 128
_TASK_SECONDS = (0.01, 0.5)
_TASKS_PER_WORKER = 6
# A task's rows are copied while no other thread can run, so large data goes in more tasks.
_BYTES_PER_TASK = 6e6


def all_cells(plan: Plan, data: Dataset) -> FoldBatch:
    """Returns the training and test rows of every cell of the plan. An unseen symbol's history counts as training."""
    train, test = _ranges(plan, data, Role.TRAIN, Role.HISTORY), _ranges(plan, data, Role.TEST)
    return FoldBatch(np.arange(len(plan.skip)), train, test)


def _ranges(plan: Plan, data: Dataset, *roles: Role) -> RowRanges:
    regions = plan.regions
    own = np.isin(regions.role, roles) & (regions.usable > 0)
    cell = regions.symbol[own] * plan.folds + regions.fold[own]
    start = np.searchsorted(data.usable_rows, regions.start[own])
    return RowRanges(offsets(np.bincount(cell, minlength=len(plan.skip))), start, start + regions.usable[own])


def make_jobs(plan: Plan, data: Dataset, specs: list[ModelSpec], cells: FoldBatch) -> list[Job]:
    """Returns the jobs of all the models. Those on the same cells share a batch, whose rows are gathered once."""
    batches: dict[bytes, FoldBatch] = {}
    jobs = []
    # A pooled model may not learn from the history of the symbols that it is tested on as unseen.
    pooled = replace(cells, train=_ranges(plan, data, Role.TRAIN)) if plan.unseen.any() else cells
    for spec in specs:
        each = None if spec.pooled else fit_seconds(spec, data, plan.train_rows, plan.test_rows)
        for members in _pooled_cells(plan, data, spec) if spec.pooled else _own_cells(plan, data, spec):
            if (key := members.tobytes() + bytes([spec.pooled])) not in batches:
                batches[key] = (pooled if spec.pooled else cells).part(members)
            if each is None:
                train, test = (rows[members].sum(keepdims=True) for rows in (plan.train_rows, plan.test_rows))
            seconds = fit_seconds(spec, data, train, test) if each is None else each[members]
            jobs.append(Job(spec, batches[key], 2e-4 + float(seconds.sum())))
    return jobs


def is_batched(spec: ModelSpec, data: Dataset) -> bool:
    """Returns whether the model works on all the cells of a job at once."""
    return model_class(spec).is_batched(spec, data)


def is_quick(spec: ModelSpec) -> bool:
    """Returns whether the model is a baseline, a column or linear. These make up a run's first leaderboard."""
    return spec.traits is BASELINE or spec.traits.is_ready_made or spec.traits.is_linear


def _own_cells(plan: Plan, data: Dataset, spec: ModelSpec) -> Iterable[Ints]:
    cells = np.flatnonzero(plan.skip == Skip.NONE)
    rows = plan.train_rows[cells] + plan.test_rows[cells]
    if is_batched(spec, data):
        load = np.maximum(rows / _BATCHED_ROWS, 1 / _BATCHED_FOLDS)
    else:
        load = fit_seconds(spec, data, plan.train_rows[cells], plan.test_rows[cells]) / _JOB_SECONDS
    symbols = (cells // plan.folds).tolist()
    if is_batched(spec, data) and not spec.traits.uses_features:
        # These fits are never stored, so one job may take many short series.
        symbols, load = [0] * len(cells), rows / _BATCHED_ROWS
    start, total = 0, 0.0
    for position, weight in enumerate(load.tolist()):
        if position > start and (symbols[position] != symbols[start] or total + weight > 1):
            yield cells[start:position]
            start, total = position, 0.0
        total += weight
    yield cells[start:]


def _pooled_cells(plan: Plan, data: Dataset, spec: ModelSpec) -> Iterable[Ints]:
    """A pooled model also learns from symbols that are not tested, such as those delisted before the test."""
    teaches = (plan.train_rows > 0) & (plan.skip != Skip.SYMBOL_DROPPED)
    if spec.scales_by_symbol(data):
        teaches &= (plan.train_rows >= plan.min_train_rows) & (plan.skip != Skip.CONSTANT_TARGET)
    return (np.flatnonzero(teaches[fold :: plan.folds]) * plan.folds + fold for fold in plan.scored_folds)


def pack(jobs: list[Job], data: Dataset, workers: int) -> list[list[Job]]:
    """Returns the jobs in tasks: batched work, since all scores need the baselines, linear models, then the longest."""
    wanted = max(workers * _TASKS_PER_WORKER, data.features.nbytes / _BYTES_PER_TASK)
    target = np.clip(sum(job.seconds for job in jobs) / wanted, *_TASK_SECONDS)
    batched = {name: is_batched(spec, data) for name, spec in {job.spec.name: job.spec for job in jobs}.items()}
    by_batch = defaultdict(list)
    for job in jobs:
        if batched[job.spec.name]:
            by_batch[id(job.batch)].append(job)
    slow = sorted((job for job in jobs if not batched[job.spec.name]), key=lambda job: -job.seconds)
    linear, slow = ([job for job in slow if is_quick(job.spec) == quick] for quick in (True, False))
    # Each model's shortest job goes early, so that settings that cannot work end the run at once.
    probes = [job for job in {job.spec.name: job for job in slow}.values() if job.seconds < _TASK_SECONDS[1]]
    tasks: list[list[Job]] = []
    slow = [*probes, *(job for job in slow if job not in probes)]
    # Baselines get tasks of their own. A task with both the last series and the first could not be cut out of the data.
    bare, featured = ([own for own in by_batch.values() if uses_features(own) == reads] for reads in (False, True))
    for groups in (bare, featured, ([job] for job in linear), ([job] for job in slow)):
        total = np.inf
        for group in groups:
            seconds = sum(job.seconds for job in group)
            if total + seconds > target:
                tasks.append([])
                total = 0.0
            tasks[-1] += group
            total += seconds
    return tasks

"""What a worker process does with its jobs."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from time import perf_counter

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, expand, group_sums, offsets, owners
from engine.models import baselines
from engine.models.dataset import Dataset
from engine.models.fitting import failure_reason, fit, quietly
from engine.models.least_squares import SEGMENT_ROWS, Moments, is_solvable, ridge_penalty
from engine.models.preprocessing import Preprocessor
from engine.models.spec import BadSettings, ModelSpec
from engine.models.tuning import chosen_params, tuning_losses
from engine.run.jobs import FitResult, FoldBatch, Job, RowRanges
from engine.scoring.metrics import compute_score
from engine.scoring.predictions import Actuals, Predictions

STEP_SCORE = "step"
"""Kept with the training scores: the mean absolute change between training labels, which is MASE's scale."""


def work(
    number: int, data: Dataset, jobs: list[Job], scores: tuple[str, ...]
) -> tuple[int, list[tuple[FitResult, float]]]:
    """The task's number, and each job's piece with the seconds it took."""
    # Once it has freed a large block, glibc keeps memory for reuse instead of mapping it afresh for each array.
    np.empty(30_000_000, dtype=np.uint8)
    data, done, rows = data.as_plain_arrays(), [], None
    with quietly():
        for job in jobs:
            began = perf_counter()
            if rows is None or rows.batch is not job.batch:
                rows = _Rows(data, job.batch)
            done.append((_do(job, rows, scores), perf_counter() - began))
    return number, done


class _Part:
    """The training or the test rows of a share's cells."""

    def __init__(self, data: Dataset, stretches: RowRanges) -> None:
        self._data = data
        self.rows = stretches.rows(data.usable_rows)
        self.actuals = Actuals(
            data.labels.take(self.rows), data.reference_value.take(self.rows), stretches.row_bounds, data.classes
        )
        self._bounds: list[int] = self.actuals.bounds.tolist()

    def entries(self, cells: range) -> slice:
        return slice(self._bounds[cells.start], self._bounds[cells.stop])

    def predict_linear(self, slopes: Floats, intercepts: Floats) -> Floats:
        """With one line of slopes for each cell."""
        if self._in_grid is None:
            cells = (self.rows[start:stop] for start, stop in pairwise(self._bounds))
            predicted = np.concatenate(
                [self._data.features_of(own) @ line for own, line in zip(cells, slopes, strict=True)]
            )
            return np.asarray(predicted + self.actuals.spread(intercepts))
        span, positions = self._in_grid
        grid = slopes @ self._data.features[span].T
        grid += intercepts[:, None]
        return np.asarray(grid.take(positions))

    @cached_property
    def _in_grid(self) -> tuple[slice, Ints] | None:
        """Where cells overlap, one product of all cells by all rows is quickest. Gives each entry's place in it."""
        first, stop = int(self.rows.min()), int(self.rows.max()) + 1
        cells = len(self.actuals.rows)
        if cells * (stop - first) > max(4 * len(self.rows), 100_000):
            return None
        return slice(first, stop), self.rows + np.repeat(np.arange(cells) * (stop - first) - first, self.actuals.rows)


class _Rows:
    """What all the models on one share have in common."""

    def __init__(self, data: Dataset, batch: FoldBatch) -> None:
        self.data, self.batch = data, batch
        self.train, self.test = _Part(data, batch.train), _Part(data, batch.test)
        self._moments: dict[bool, Moments] = {}

    @cached_property
    def mean_step(self) -> Floats:
        actuals = self.train.actuals
        steps = np.abs(np.diff(actuals.actual, prepend=0.0))
        steps[actuals.bounds[:-1]] = 0.0
        return actuals.means(steps) * actuals.rows / (actuals.rows - 1)

    def moments(self, pooled: bool) -> Moments:
        """For each fit. Folds that overlap share the moments of the segments that they have in common."""
        if pooled not in self._moments:
            train, cells = self.batch.train, len(self.batch.cells)
            fit_of_cell = np.zeros(cells, dtype=np.int64) if pooled else np.arange(cells)
            if len(train.start) > 8 * cells:
                # Shuffled folds have too many stretches to share.
                rows, bounds = self.train.rows, self.train.actuals.bounds
                members = fit_of_cell == np.arange(fit_of_cell[-1] + 1)[:, None]
            else:
                segments, members = _segments(train, fit_of_cell)
                rows, bounds = self.data.usable_rows[expand(*segments)], offsets(segments[1] - segments[0])
            self._moments[pooled] = Moments.of(self.data, rows, bounds).merged(members)
        return self._moments[pooled]


def _segments(train: RowRanges, fit_of_cell: Ints) -> tuple[tuple[Ints, Ints], Bools]:
    """The starts and stops of disjoint segments that make up all the stretches, and which fits have which."""
    cuts = np.arange(train.start.min(), train.stop.max(), SEGMENT_ROWS)
    edges = np.unique(np.concatenate([train.start, train.stop, cuts]))
    depth, fits = np.zeros((fit_of_cell[-1] + 1, len(edges)), dtype=np.int8), fit_of_cell[owners(train.bounds)]
    depth[fits, np.searchsorted(edges, train.start)] += 1
    depth[fits, np.searchsorted(edges, train.stop)] -= 1
    members = depth.cumsum(axis=1) > 0
    used = np.flatnonzero(members.any(axis=0))
    return (edges[used], edges[used + 1]), members[:, used]


def _do(job: Job, rows: _Rows, scores: tuple[str, ...]) -> FitResult:
    data, spec = rows.data, job.spec
    result = FitResult.blank(job, data.classes, len(scores))
    if spec.is_baseline:
        train, test = (
            baselines.forecast(spec.kind, data, rows.train.actuals, part.actuals, part.rows)
            for part in (rows.train, rows.test)
        )
        _put(result.forecasts, slice(None), test.predicted, test.probabilities)
    else:
        on_train = np.full((len(rows.train.rows), 1 + data.classes), np.nan)
        try:
            if spec.kind == "column":
                _read_column(spec, rows, result, on_train)
            else:
                _fit_all(spec, rows, result, on_train, result.summaries[:, len(scores) :])
        except BadSettings as error:
            return replace(result, bad_settings=str(error))
        train = Predictions(rows.train.actuals, on_train[:, 0], on_train[:, 1:] if data.classes else None)
    for column, name in enumerate(scores):
        result.summaries[:, column] = rows.mean_step if name == STEP_SCORE else compute_score(name, train)
    unfit = np.asarray(~np.isfinite(result.forecasts).all(axis=1))
    if unfit.any():
        missing = group_sums(unfit, rows.test.actuals.bounds)
        for cell in np.flatnonzero(missing).tolist():
            result.failures.setdefault(cell, f"{missing[cell]:.0f} of its predictions are missing or infinite")
    return result


def _put(table: Floats, entries: slice, predicted: Floats, probabilities: Floats | None) -> None:
    table[entries, 0] = predicted
    if probabilities is not None:
        table[entries, 1:] = probabilities


def _read_column(spec: ModelSpec, rows: _Rows, result: FitResult, on_train: Floats) -> None:
    classes = rows.data.classes
    for part, table in ((rows.train, on_train), (rows.test, result.forecasts)):
        values = rows.data.ready_made[spec.name][part.rows]
        if classes == 2:
            _put(table, slice(None), np.round(values), np.column_stack([1 - values, values]))
        else:
            _put(table, slice(None), values, (values[:, None] == np.arange(classes)) * 1.0 if classes else None)


def _fit_all(spec: ModelSpec, rows: _Rows, result: FitResult, on_train: Floats, losses: Floats) -> None:
    data, count = rows.data, len(rows.batch.cells)
    fits = [range(count)] if spec.pooled else [range(cell, cell + 1) for cell in range(count)]
    chosen = {}

    def fail(cells: range, error: Exception) -> None:
        if isinstance(error, BadSettings):
            raise error
        result.failures.update(dict.fromkeys(cells, failure_reason(error)))

    for position, cells in enumerate(fits):
        try:
            if spec.candidates:
                losses[cells.start : cells.stop] = tuning_losses(data, spec, rows.train.rows[rows.train.entries(cells)])
            chosen[position] = chosen_params(spec, losses[cells.start] if spec.candidates else None)
        except Exception as error:  # an estimator may raise anything, and must fail only its own fit
            fail(cells, error)
    if is_solvable(spec, data):
        penalty = ridge_penalty(spec, {}) or 0.0
        penalties = [ridge_penalty(spec, chosen[at]) if chosen.get(at) else penalty for at in range(len(fits))]
        slopes, intercepts, trusted = rows.moments(spec.pooled).solve(np.array(penalties, dtype=np.float64))
        lines = np.zeros(count, dtype=np.int64) if spec.pooled else np.arange(count)
        for part, table in ((rows.train, on_train), (rows.test, result.forecasts)):
            table[:, 0] = part.predict_linear(slopes[lines], intercepts[lines])
        chosen = {position: params for position, params in chosen.items() if not trusted[position]}
    for position, params in chosen.items():
        trains, tests = rows.train.entries(fits[position]), rows.test.entries(fits[position])
        try:
            preprocessor = Preprocessor(data, spec, rows.train.rows[trains])
            fitted = fit(preprocessor, spec, params)
            _put(result.forecasts, tests, *fitted.predict(rows.test.rows[tests]))
            output = fitted.output(preprocessor.train_features)
            _put(on_train, trains, *preprocessor.restore(output, rows.train.rows[trains], fitted.weighted))
        except Exception as error:
            fail(fits[position], error)

"""What a run will take, in time and in memory, before it starts."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import Fix, UserError, counted
from engine.core.number_text import format_duration
from engine.models.baseline_inputs import bare_dataset
from engine.models.build import specs_for
from engine.models.dataset import Dataset
from engine.models.history_checks import check_history_models
from engine.models.spec import ModelSpec
from engine.run.costs import fit_seconds
from engine.run.pool import worker_count
from engine.run.schedule import is_batched
from engine.splits.plan import Plan, Skip
from engine.splits.planner import FINAL_FOLD
from engine.splits.prepared import PreparedStudy
from engine.study.titles import model_words

LONG_RUN_SECONDS = 600
MAX_TEST_ROWS, MAX_TESTS_OF_A_ROW = 5_000_000, 10
_WORTH_OFFERING = 0.7
_USUAL_BASELINES = 4
# Besides the fits: the baselines' forecasts and the audit, the scores, and the baselines' training scores.
_SECONDS_PER_ROW, _SECONDS_PER_PREDICTION, _SECONDS_PER_BASELINE_ROW = 4e-6, 5e-7, 2e-8
_BYTES = 8
_ARRAYS_PER_TEST_ROW = 12
_COPIES_IN_A_FIT = 3


@dataclass(frozen=True)
class RunEstimate:
    """A run's time, as if no fit were stored."""

    seconds: float
    advice: str = ""
    """For a run of over ten minutes: which model takes the time, and what would shorten it."""
    fixes: tuple[Fix, ...] = ()

    @property
    def sentence(self) -> str:
        return f"This run will take about {format_duration(self.seconds)}."


def estimate_run(prepared: PreparedStudy, jobs: int | None = None) -> RunEstimate:
    """Returns the time of a run on so many workers. Raises UserError for a model or a split that cannot run."""
    study, plan, workers = prepared.study, prepared.plan, worker_count(jobs)
    refuse_endless_tests(plan, len(prepared.table))
    check_history_models(prepared)
    data, specs = bare_dataset(study, prepared.labelled), specs_for(study, prepared.labelled)

    def seconds_of(models: list[ModelSpec]) -> float:
        fits = np.concatenate([[0.0], *(model_seconds(spec, data, plan) for spec in models)])
        tested = int(plan.test_rows.sum()) * (len(models) + _USUAL_BASELINES)
        around = 0.2 + _SECONDS_PER_ROW * len(data.labels) + _SECONDS_PER_PREDICTION * tested
        baselines = _USUAL_BASELINES * _SECONDS_PER_BASELINE_ROW * int(plan.train_rows.sum())
        # One fit cannot be shared among workers.
        return (len(study.target.horizons) or 1) * (
            around + max((float(fits.sum()) + baselines) / workers, float(fits.max()))
        )

    if (seconds := seconds_of(specs)) <= LONG_RUN_SECONDS:
        return RunEstimate(seconds)
    position = int(np.argmax([model_seconds(spec, data, plan).sum() for spec in specs]))
    slowest, key, others = specs[position], f"models.{position}", specs[:position] + specs[position + 1 :]
    name = model_words(slowest.name)
    options: list[tuple[str, dict[str, object], list[ModelSpec]]] = []
    if slowest.pooled:
        unpooled = replace(slowest, pooled=False)
        options.append((f"Fit {name} for each series", {f"{key}.scope": "per_symbol"}, [*others, unpooled]))
    if slowest.candidates:
        untuned = replace(slowest, candidates=())
        options.append((f"Do not tune {name}", {f"{key}.tune": {}}, [*others, untuned]))
    if others:
        options.append((f"Remove {name}", {key: None}, others))
    fixes = tuple(
        Fix(f"{label} ({format_duration(shorter)})", changes)
        for label, changes, models in options
        if (shorter := seconds_of(models)) < _WORTH_OFFERING * seconds
    )
    fits = model_seconds(slowest, data, plan)
    rows = int(_rows_of_fits(slowest, plan)[0].max())
    advice = (
        f"The slowest model is {name}, with {counted(len(fits), 'fit')} on up to {counted(rows, 'row')}. "
        f"Fewer {'horizons, fewer ' * (len(study.target.horizons) > 1)}folds, fewer features or "
        f"{'fewer rows' if data.times is None else 'a rolling training window'} would shorten the run."
    )
    return RunEstimate(seconds, advice, fixes)


def model_seconds(spec: ModelSpec, data: Dataset, plan: Plan) -> Floats:
    """Returns the seconds of each fit that a model makes in this plan."""
    return fit_seconds(spec, data, *_rows_of_fits(spec, plan))


def _rows_of_fits(spec: ModelSpec, plan: Plan) -> tuple[Ints, Ints]:
    train, test = (
        rows.reshape(-1, plan.folds).sum(axis=0)[plan.scored_folds] if spec.pooled else rows[plan.skip == Skip.NONE]
        for rows in (plan.train_rows, plan.test_rows)
    )
    return train, test


def refuse_endless_tests(plan: Plan, rows: int) -> None:
    """Raises UserError if the folds test a table's rows so often that the predictions would dwarf the data."""
    tested, limit = int(plan.test_rows.sum()), max(MAX_TEST_ROWS, MAX_TESTS_OF_A_ROW * rows)
    # An opened holdout must always be scored, by every fold of a split that has run.
    if tested > limit and plan.fold_labels[-1] != FINAL_FOLD:
        raise UserError(
            f"These {plan.folds:,} folds would keep {tested:,} predictions of each model in memory, for only "
            f"{rows:,} rows; the limit is {limit:,}. Use fewer folds: more tests of the same rows add little.",
            "split.strategy",
        )


def refuse_if_too_large(
    plan: Plan, data: Dataset, specs: list[ModelSpec], workers: int, scores: int, runs: int = 1
) -> None:
    """Raises UserError if so many such `runs` would not fit in the free memory, or the shared arrays on the disk."""
    import psutil

    refuse_endless_tests(plan, len(data.labels))
    tested = int(plan.test_rows.sum())
    kept = tested * (_ARRAYS_PER_TEST_ROW + len(specs) * (2 + data.classes)) + len(plan.skip) * len(specs) * scores
    if runs > 1:
        # Each forecast has an interval, and all are held twice while the horizons are stacked.
        kept += 2 * runs * tested * (_ARRAYS_PER_TEST_ROW // 2 + len(specs) * (3 + data.classes))
    pooled_rows = int(plan.train_rows.reshape(-1, plan.folds).sum(axis=0).max())
    largest_fit = max(
        (pooled_rows if spec.pooled else int(plan.train_rows.max()))
        * (_ARRAYS_PER_TEST_ROW + (0 if is_batched(spec, data) else _COPIES_IN_A_FIT * data.features.shape[1]))
        for spec in specs
    )
    shared = (
        data.features.nbytes + _BYTES * len(data.labels) * 5 + sum(each.nbytes for each in data.ready_made.values())
    )
    needed, free = _BYTES * (kept + workers * largest_fit) + shared, psutil.virtual_memory().available
    if needed > free:
        advice = (
            f"It keeps {tested:,} test rows for each of {len(specs)} models and baselines: use fewer or shorter "
            f"tests, or fewer models{' or horizons' * (runs > 1)}."
            if kept > workers * largest_fit
            else "Use fewer workers or features, a rolling window, or models for each symbol instead of pooled ones."
        )
        raise UserError(
            f"This run needs about {_gigabytes(needed)} of memory, and {_gigabytes(free)} is free. {advice}"
        )
    # joblib shares arrays through memory where the system allows, and else through files.
    folders = [folder for folder in (Path("/dev/shm"), Path(tempfile.gettempdir())) if folder.is_dir()]
    room = max(shutil.disk_usage(folder).free for folder in folders)
    if shared > room:
        raise UserError(
            f"Sharing the data with the workers needs {_gigabytes(shared)} in {folders[-1]}, and {_gigabytes(room)} is "
            "free. Free some space, or use fewer features or rows."
        )


def _gigabytes(size: float) -> str:
    return f"{np.ceil(size / 1e8) / 10:,.1f} GB"

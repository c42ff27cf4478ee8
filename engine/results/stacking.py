"""Joins the runs of several horizons into one `Results`, so that they are scored and judged together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, offsets, ratio
from engine.core.findings import UserError
from engine.results.results import ModelResult, Results, Status
from engine.splits.plan import Skip
from engine.study.study import Study


def stacked(study: Study, runs: Sequence[Results], pending: int = 0) -> Results:
    """Takes the runs of a study's horizons, shortest first, and how many are still to come.

    Each cell of the answer has the entries of every horizon that was fitted there, horizon by horizon.
    """
    last, fitted = runs[-1], np.array([run.plan.skip == Skip.NONE for run in runs])
    if any(run.classes != last.classes for run in runs):
        raise UserError("The horizons' outcomes do not have the same classes. Use one horizon.", "target.horizon")
    counts = np.array([run.plan.test_rows for run in runs]) * fitted
    bounds = offsets(counts.T.ravel())
    sources = [np.flatnonzero(own[run.tested.cell]) for run, own in zip(runs, fitted, strict=True)]
    firsts = offsets(np.array([len(run.tested.row) for run in runs]))
    cells = np.concatenate([run.tested.cell[own] for run, own in zip(runs, sources, strict=True)])
    order = np.concatenate([own + first for own, first in zip(sources, firsts, strict=False)])
    order = order[np.argsort(cells, kind="stable")]

    def joined(arrays: list[Any]) -> Any:
        return None if any(array is None for array in arrays) else np.concatenate(arrays).take(order, axis=0)

    tested = replace(
        last.tested,
        bounds=bounds[:: len(runs)].copy(),
        prices=None,
        horizon=np.searchsorted(firsts[1:], order, side="right").astype(np.int16),
        **{name: joined([getattr(run.tested, name) for run in runs]) for name in last.tested.BY_ENTRY},
    )
    train_rows = np.array([run.plan.train_rows for run in runs])
    plan = replace(
        last.plan,
        skip=np.where(fitted.any(axis=0), Skip.NONE, last.plan.skip).astype(np.int8),
        test_rows=counts.sum(axis=0),
        train_rows=train_rows.max(axis=0),
    )
    info = replace(
        last.info,
        started=runs[0].info.started,
        usable_rows=max(run.info.usable_rows for run in runs),
        seconds=sum(run.info.seconds for run in runs),
        fitted=sum(run.info.fitted for run in runs),
        reused=sum(run.info.reused for run in runs),
    )
    findings, known = [], set[tuple[str, str]]()
    for run in runs[::-1]:
        findings += [found for found in run.findings if (found.code, found.column) not in known]
        known |= {(found.code, found.column) for found in run.findings}
    return replace(
        last,
        study=study,
        plan=plan,
        info=info,
        tested=tested,
        mase_scale=_mean([run.mase_scale for run in runs], fitted),
        season_scale=runs[0].season_scale,
        models=tuple(_model([run.models[at] for run in runs], train_rows, joined) for at in range(len(last.models))),
        findings=tuple(findings),
        horizons=(runs[0], *(run.with_entries(np.arange(0), run) for run in runs[1:])),
        pending_horizons=pending,
    )


def _model(parts: list[ModelResult], train_rows: Ints, joined: Callable[[list[Any]], Any]) -> ModelResult:
    statuses = np.array([part.status for part in parts])
    codes = [Status.FAILED, Status.PENDING, Status.OK]
    weights = train_rows * (statuses == Status.OK)
    scores = {name: _mean([part.train_scores[name] for part in parts], weights) for name in parts[0].train_scores}
    return replace(
        parts[-1],
        status=np.select([(statuses == code).any(axis=0) for code in codes], codes, Status.SKIPPED).astype(np.int8),
        train_scores=scores | ({"rmse": np.sqrt(scores["loss"])} if "rmse" in scores else {}),
        failures={cell: reason for part in parts for cell, reason in part.failures.items()},
        **{name: joined([getattr(part, name) for part in parts]) for name in ModelResult.BY_ENTRY},
    )


def _mean(by_horizon: list[Floats], weights: Ints | Bools) -> Floats:
    values = np.array(by_horizon)
    used = weights * np.isfinite(values)
    return ratio((np.where(used > 0, values, 0.0) * used).sum(axis=0), used.sum(axis=0))

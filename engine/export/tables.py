"""The tables of a run, each as a stream of pieces, so that memory stays small however many predictions there are."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
import pyarrow as pa

from engine.core.arrays import Bools, Ints, slices
from engine.core.findings import Finding, Severity
from engine.export.cells import from_frame, named, numbers, outcomes, probability_columns, repeated, texts, times
from engine.results.results import ModelResult, Results, Status
from engine.scoring.horizons import by_horizon
from engine.scoring.scores import Scores
from engine.splits.plan import Plan, Role, Skip
from engine.splits.planner import FINAL_FOLD
from engine.trading.trades import trading_rows, unavailable

Pieces = Iterator[pa.Table]
PIECE_ROWS = 2**18
_TRADING = ("model", "symbol", "time", "position", "gross", "cost", "net")
_STATUS_NAMES = ("skipped", "ok", "skipped", "failed")


def regions(plan: Plan) -> Pieces:
    own = plan.regions
    for part in piece_slices(len(own)):
        start, end = (times(edge[part], plan.time_unit) if plan.timed else edge[part] for edge in (own.first, own.last))
        yield pa.table(
            {
                "symbol": named(own.symbol[part], plan.symbols),
                "fold": pa.array(own.fold[part] + 1, mask=own.role[part] == Role.HOLDOUT),
                "role": named(own.role[part].astype(np.int64), [role.name.lower() for role in Role]),
                "start": start,
                "end": end,
                "rows": own.stop[part] - own.start[part],
                "usable": own.usable[part],
            }
        )


def predictions(results: Results, holdout: Results | None) -> Pieces:
    """Gives each model's predictions: on the tests, on an opened holdout, and on the rows that arrived after it."""
    named_parts = ("test", results), ("holdout", holdout), ("live", holdout and holdout.live)
    parts = {part: run for part, run in named_parts if run}
    # Later rows may bring classes that the validation did not have.
    classes = tuple(dict.fromkeys(name for run in parts.values() for name in run.classes))
    # Results that were saved by an earlier release lack some columns, which then stay empty.
    ahead = any(run.tested.target_time is not None for run in parts.values())
    bounded = not classes and any(model.interval is not None for run in parts.values() for model in run.models)
    for name in sorted(model.name for model in results.models):
        for part, run in parts.items():
            if any(model.name == name for model in run.models):
                yield from _predictions(run, run.model(name), part, classes, ahead, bounded)


def prediction_count(results: Results) -> int:
    return sum(int(results.plan.test_rows[model.status == Status.OK].sum()) for model in results.models)


def _predictions(
    results: Results, model: ModelResult, part: str, classes: tuple[str, ...], ahead: bool, bounded: bool
) -> Pieces:
    tested, plan = results.tested, results.plan
    for piece in piece_slices(len(tested.row)):
        entries = piece.start + np.flatnonzero(model.status[tested.cell[piece]] == Status.OK)
        probabilities = None
        if model.probabilities is not None:
            probabilities = np.zeros((len(entries), len(classes)))
            probabilities[:, [classes.index(name) for name in results.classes]] = model.probabilities[entries]
        yield pa.table(
            {
                **_cell_columns(plan, model.name, tested.cell[entries], part),
                "part": repeated(part, len(entries)),
                "time": times(tested.time[entries], plan.time_unit),
                "row": tested.row_number[entries],
                "actual": outcomes(tested.actual[entries], results.classes),
                "predicted": outcomes(model.predicted[entries], results.classes),
                **probability_columns(probabilities, classes),
                **(_horizon_columns(results, entries) if ahead else {}),
                **(_interval_columns(model, entries) if bounded else {}),
            }
        )


def _horizon_columns(results: Results, entries: Ints) -> dict[str, pa.Array]:
    tested, unit = results.tested, results.plan.time_unit
    position = np.zeros(len(entries), np.int64) if tested.horizon is None else tested.horizon[entries].astype(np.int64)
    ahead = times((tested.time if tested.target_time is None else tested.target_time)[entries], unit)
    return {
        "horizon": named(position, [_horizon_text(run) for run in results.horizons or (results,)]),
        "target_time": pa.nulls(len(entries), ahead.type) if tested.target_time is None else ahead,
    }


def _interval_columns(model: ModelResult, entries: Ints) -> dict[str, pa.Array]:
    ends = np.full((len(entries), 2), np.nan) if model.interval is None else model.interval[entries]
    return {"lower": numbers(ends[:, 0]), "upper": numbers(ends[:, 1])}


def _horizon_text(results: Results) -> str:
    return "".join(results.study.target.horizons[-1:])


def scores(tested: Scores, holdout: Scores | None) -> Pieces:
    """Gives each model's scores in each cell, a horizon at a time."""
    tests, held = (
        {_horizon_text(each.results): each for each in by_horizon(run)} if run else {} for run in (tested, holdout)
    )
    for name in sorted(tested.names):
        for horizon, own in tests.items():
            yield from _scores_at(own, held.get(horizon), name)


def _scores_at(tested: Scores, holdout: Scores | None, name: str) -> Pieces:
    fitted = tested.results.plan.skip == Skip.NONE
    yield _scores(tested, name, "test", fitted)
    if holdout and name in holdout.names:
        # A fold's model is the same on the holdout, so only fits that are new get a training line.
        plan = holdout.results.plan
        known = holdout.results.fold_of_cell < plan.folds - 1
        if (plan.symbols, plan.folds - 1) == (tested.results.plan.symbols, tested.results.plan.folds):
            known[known] = fitted
        yield _scores(holdout, name, "holdout", (plan.skip == Skip.NONE) & ~known)


def _scores(scored: Scores, name: str, part: str, with_training: Bools) -> pa.Table:
    results, plan, model = scored.results, scored.results.plan, scored.results.model(name)
    lines = np.flatnonzero(np.column_stack([np.ones_like(with_training), with_training]))
    cells, training = lines // 2, lines % 2 == 1
    reasons = [""] * len(plan.skip)
    for cell in np.flatnonzero(model.status != Status.OK).tolist():
        reasons[cell] = results.reason(model, cell) or "the run was stopped before this fit"
    scored.compute(name, scored.metrics)
    return pa.table(
        {
            **_cell_columns(plan, name, cells, part),
            "part": named(training.astype(np.int64), [part, "train"]),
            "rows": np.where(training, plan.train_rows[cells], plan.test_rows[cells]),
            "status": named(model.status[cells].astype(np.int64), _STATUS_NAMES),
            "reason": texts(reasons).take(cells),
            **{
                metric: numbers(
                    np.where(training, scored.cells(name, metric, "train")[cells], scored.cells(name, metric)[cells])
                )
                for metric in scored.metrics
            },
            "horizon": repeated(_horizon_text(results), len(cells)),
        }
    )


def trading(results: Results, holdout: Results | None) -> Pieces:
    if unavailable(results):
        yield pa.table({name: pa.nulls(0) for name in _TRADING})
        return
    for frame in trading_rows(results, holdout):
        frame["time"] = frame["time"].to_numpy().view("M8[us]")
        for piece in piece_slices(len(frame)):
            yield from_frame(frame.iloc[piece], results.plan.time_unit)


def all_findings(results: Results, holdout: Results | None) -> list[Finding]:
    """Each once, the gravest first."""
    found = {(each.code, each.symbol, each.message): each for run in (results, holdout) if run for each in run.findings}
    if results.study.trading and (reason := unavailable(results)):
        found["no_trading", "", reason] = Finding("no_trading", "warning", reason)
    return sorted(found.values(), key=lambda finding: (get_args(Severity).index(finding.severity), finding.code))


def findings(found: list[Finding]) -> Pieces:
    columns = ("code", "severity", "symbol", "column", "message")
    yield pa.table({column: texts([getattr(finding, column) for finding in found]) for column in columns})


def piece_slices(rows: int) -> Iterator[slice]:
    """At least one, so that an empty table still has its header."""
    return slices(max(1, rows), PIECE_ROWS)


def _cell_columns(plan: Plan, model: str, cells: Ints, part: str) -> dict[str, pa.Array]:
    folds = [str(fold + 1) for fold in range(plan.folds)]
    if part != "test":
        folds[-1] = FINAL_FOLD
    return {
        "model": repeated(model, len(cells)),
        "symbol": named(cells // plan.folds, plan.symbols),
        "fold": named(cells % plan.folds, folds),
    }

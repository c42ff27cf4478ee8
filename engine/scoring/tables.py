"""The tables of scores that the window, the report and the commands share. Undefined scores are NaN."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.arrays import Floats, Ints, ratio
from engine.core.findings import counted
from engine.results.results import ModelResult, Results, Status
from engine.scoring.metrics import METRICS
from engine.scoring.scores import Scores
from engine.splits.describe import describe_skips
from engine.splits.plan import Plan, Skip
from engine.study.titles import model_words

T = TypeVar("T", bound=np.generic)

STATUS_WORDS = [status.name.lower() for status in Status]


def shown_folds(plan: Plan) -> Ints:
    """Every fold but the last of several blocks, whose test is the holdout."""
    sealed = (plan.skip == Skip.TESTS_ON_HOLDOUT).reshape(-1, plan.folds).any(axis=0)
    return np.union1d(np.flatnonzero(~sealed), plan.scored_folds)


def fold_column(fold: int) -> str:
    return f"fold_{fold + 1}"


def fold_table(scores: Scores, metric: str, symbol: int | None = None) -> pd.DataFrame:
    """Model × fold, for one symbol or over all. `undefined`, `failed` and `skipped` count fits."""
    results, names = scores.results, scores.order(metric)
    folds = shown_folds(results.plan)
    summaries = [scores.summary(name, metric, symbol=symbol) for name in names]
    statuses = np.array([_by_fold(results, results.model(name).status) for name in names])
    statuses = statuses if symbol is None else statuses[:, symbol : symbol + 1]
    brief = pd.DataFrame(
        {
            "model": names,
            "is_baseline": [name in scores.baselines for name in names],
            "mean": [summary.mean for summary in summaries],
            "sd": [summary.sd for summary in summaries],
            "worst": [summary.worst for summary in summaries],
            "undefined": [summary.undefined for summary in summaries],
            "failed": (statuses == Status.FAILED).sum(axis=(1, 2)),
            "skipped": (statuses == Status.SKIPPED).sum(axis=(1, 2)),
        }
    )
    return _with_folds(brief, np.array([scores.by_fold(name, metric, symbol=symbol)[folds] for name in names]), folds)


def symbol_fold_table(scores: Scores, metric: str) -> pd.DataFrame:
    """The fold table of every symbol, one below the other."""
    results, names = scores.results, scores.order(metric)
    symbols, folds = results.plan.symbols, shown_folds(results.plan)
    values = np.stack([_by_fold(results, scores.cells(name, metric)) for name in names], 1).reshape(-1, len(folds))
    status = np.stack([_by_fold(results, results.model(name).status) for name in names], 1).reshape(-1, len(folds))
    count = np.isfinite(values).sum(axis=1)
    mean = ratio(np.nansum(values, axis=1), count)
    brief = pd.DataFrame(
        {
            "symbol": _named(np.repeat(np.arange(len(symbols)), len(names)), symbols),
            "model": _named(np.tile(np.arange(len(names)), len(symbols)), names),
            "is_baseline": np.tile([name in scores.baselines for name in names], len(symbols)),
            "mean": mean,
            "sd": np.sqrt(ratio(np.nansum(np.square(values - mean[:, None]), axis=1), np.maximum(count - 1, 0))),
            "worst": (np.fmin if METRICS[metric].higher_is_better else np.fmax).reduce(values, axis=1),
            "undefined": (status == Status.OK).sum(axis=1) - count,
            "failed": (status == Status.FAILED).sum(axis=1),
            "skipped": (status == Status.SKIPPED).sum(axis=1),
        }
    )
    return _with_folds(brief, values, folds)


def symbol_table(scores: Scores, metric: str, relative: bool = False) -> pd.DataFrame:
    """Symbol × model, with the symbols as its index. With `relative`, errors are shares of the best baseline's."""
    columns = {name: scores.by_symbol(name, metric, relative=relative) for name in scores.order(metric)}
    return pd.DataFrame(columns, index=pd.Index(scores.results.plan.symbols, name="symbol"))


def fit_table(scores: Scores, metrics: Sequence[str]) -> pd.DataFrame:
    """One row for each model, symbol and fold (from 1), with its status, the reason for it and its test scores."""
    results, plan = scores.results, scores.results.plan
    cells = _by_fold(results, np.arange(len(plan.skip))).ravel()
    every = np.tile(cells, len(scores.names))
    for name in scores.names:
        scores.compute(name, list(metrics))
    reasons = np.full((len(scores.names), len(plan.skip)), "", dtype=object)
    skipped = np.flatnonzero(plan.skip != Skip.NONE)
    reasons[:, skipped] = [plan.skip_reason(cell) for cell in skipped.tolist()]
    models = [results.model(name) for name in scores.names]
    for own, model in zip(reasons, models, strict=True):
        own[list(model.failures)] = list(model.failures.values())
    return pd.DataFrame(
        {
            "model": _named(np.repeat(np.arange(len(scores.names)), len(cells)), scores.names),
            "symbol": _named(results.symbol_of_cell[every], plan.symbols),
            "fold": results.fold_of_cell[every] + 1,
            "status": _named(np.concatenate([model.status[cells] for model in models]), STATUS_WORDS),
            "train_rows": plan.train_rows[every],
            "test_rows": plan.test_rows[every],
            **{each: np.concatenate([scores.cells(name, each)[cells] for name in scores.names]) for each in metrics},
            "reason": pd.Categorical(reasons[:, cells].ravel()),
        }
    )


def trouble(results: Results, model: ModelResult, cells: Ints) -> tuple[str, str]:
    """A word for why none of these cells has predictions (else ""), and a sentence on any that has none."""
    status = model.status[cells]
    for code in (Status.PENDING, Status.FAILED, Status.SKIPPED):
        if len(found := cells[status == code]):
            word = "waiting" if code == Status.PENDING else STATUS_WORDS[code]
            reason = "it has not been fitted yet" if code == Status.PENDING else results.reason(model, int(found[0]))
            symbol, fold = divmod(int(found[0]), results.plan.folds)
            first = f"{results.plan.symbols[symbol]} fold {fold + 1}".strip()
            share = f" in {len(found):,} of {len(cells):,} fits, first in {first}" * (len(cells) > 1)
            return "" if (status == Status.OK).any() else word, f"{word.capitalize()}{share}: {reason}."
    return "", ""


def table_notes(scores: Scores, metric: str) -> str:
    """What a reader must know about the leaderboard and the fold table."""
    table, plan = fold_table(scores, metric), scores.results.plan
    own = table[~table["is_baseline"]]
    notes = [f"Skill: how much less out-of-sample loss a model has than {model_words(scores.best_baseline)}."]
    if metric != "skill":
        notes.append(f"{METRICS[metric].title}: {METRICS[metric].explanation}")
    if scores.is_relative(metric):
        notes.append("Over all series it is divided by the best baseline’s, so below 1 is better.")
    notes.append(scores.left_out)
    if undefined := int(table["undefined"].sum()):
        notes.append(f"{counted(undefined, 'score is', 'scores are')} undefined and left out.")
    if failed := int(own["failed"].sum()):
        notes.append(f"{counted(failed, 'fit')} failed.")
    notes.append(describe_skips(scores.results.study, plan))
    notes += ["* trains on later rows."] * bool(plan.trains_on_later_rows.any())
    return " ".join(filter(None, notes))


def _by_fold(results: Results, by_cell: NDArray[T]) -> NDArray[T]:
    """Symbols × shown folds."""
    return by_cell.reshape(-1, results.plan.folds)[:, shown_folds(results.plan)]


def _named(codes: Ints, names: Sequence[str]) -> pd.Categorical:
    """Text that takes little room, and sorts by the alphabet."""
    return pd.Categorical.from_codes(codes, pd.Index(names)).reorder_categories(sorted(names))


def _with_folds(brief: pd.DataFrame, values: Floats, folds: Ints) -> pd.DataFrame:
    return pd.concat([brief, pd.DataFrame(values, columns=[fold_column(fold) for fold in folds])], axis=1)

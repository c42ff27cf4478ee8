"""The final model: fitted on every labelled row, with forecasts for the latest rows."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.arrays import Ints
from engine.core.findings import UserError, counted
from engine.core.progress import Progress
from engine.data.names import find_name
from engine.export.cells import from_frame, probability_title
from engine.export.csv_writer import write_pieces
from engine.export.folder import replacing_together
from engine.export.forecast import COVERAGE, can_forecast, intervals, latest_rows
from engine.export.pipelines import FinalFit, Names, feature_frame, fit_and_save
from engine.ledger.openings import holdout_status
from engine.models.baseline_inputs import dataset_for
from engine.models.build import require_consent, specs_for
from engine.models.dataset import Dataset
from engine.models.preprocessing import Scaling
from engine.models.spec import ModelSpec
from engine.results.results import Results
from engine.run.parallel_map import parallel_map
from engine.run.runner import RunOptions
from engine.scoring.evaluation import Evaluation
from engine.scoring.verdict_words import TITLES
from engine.splits.prepared import PreparedStudy

FINAL_FILES = ("forecast.csv", "features.csv", "pipelines.csv")
_PIPELINES = "pipelines"


@dataclass(frozen=True, eq=False)
class _Share:
    """One fit: a symbol's, or with the symbol "" a single series' or a pooled model's."""

    symbol: str
    train: Ints
    latest: Ints
    """Positions among the rows to forecast."""
    file: str


def final_spec(prepared: PreparedStudy, pick: str, options: RunOptions) -> ModelSpec:
    """Refuses while the holdout is sealed, since the final model learns from it."""
    study = prepared.study
    name = find_name(pick, [model.name for model in study.models], noun="model")
    held = holdout_status(prepared.table, study, prepared.plan)
    if held.state == "sealed":
        raise UserError(
            "The holdout is still sealed, and the final model would learn from it. Open the holdout first, with your "
            "pick.",
            "holdout",
        )
    if held.state == "damaged":
        raise UserError(held.detail, "holdout")
    require_consent(study, options.trusted)
    spec = next(spec for spec in specs_for(study, prepared.labelled) if spec.name == name)
    if spec.kind == "column":
        raise UserError(f"{name!r} holds predictions that were made elsewhere, so there is nothing to fit.", "pick")
    return spec


def write_final(
    prepared: PreparedStudy, results: Results, spec: ModelSpec, folder: Path, options: RunOptions, progress: Progress
) -> pd.DataFrame:
    """Writes the forecasts, their features and the pipelines, and returns the forecasts."""
    labelled, table = prepared.labelled, prepared.table
    data, _ = dataset_for(prepared.study, labelled, np.ones(len(table), dtype=bool))
    names = Names(labelled.feature_names, dict(labelled.categories), labelled.classes, table.symbols)
    rows = latest_rows(labelled)
    notes = np.where(labelled.usable[rows], "its outcome is in the file, so the model was trained on it", "").astype(
        "O"
    )
    ready = can_forecast(labelled, rows, data.impute)
    notes[~ready] = "a feature is missing"
    shares = _shares(prepared, data, spec, rows, np.flatnonzero(ready))
    stale = [f"{_PIPELINES}/{path.name}" for path in _earlier_pipelines(folder)]
    with replacing_together(folder, prepared.study, stale) as draft:
        (draft / _PIPELINES).mkdir()
        fit_one = partial(fit_and_save, data, spec, names)
        calls = [partial(fit_one, share.train, rows[share.latest], draft.absolute() / share.file) for share in shares]
        fits = parallel_map(calls, options.jobs, progress, "Fitting the final model", spec.name)
        if all(fit.failure for fit in fits):
            raise UserError(f"{spec.name!r} could not be fitted: {fits[0].failure}.", "models")
        forecasts = _forecasts(prepared, results, spec, rows, notes, list(zip(shares, fits, strict=True)))
        features = feature_frame(labelled.features[rows], names)
        index = pd.DataFrame(
            (share.symbol, "" if fit.failure else share.file, len(share.train), _listed(fit), fit.failure)
            for share, fit in zip(shares, fits, strict=True)
        ).set_axis(["symbol", "file", "rows", "tuned", "failure"], axis=1)
        for name, frame in zip(FINAL_FILES, (forecasts, features, index), strict=True):
            write_pieces([from_frame(frame, prepared.plan.time_unit)], draft / name)
    return forecasts


def describe_forecasts(evaluation: Evaluation, model: str, forecasts: pd.DataFrame) -> str:
    made = int(forecasts["predicted"].notna().sum())
    sentences = [f"{model} was fitted on all labelled rows, and forecasts {counted(made, 'row')}."]
    if forecasts.empty:
        sentences.append("Every row has its outcome: to forecast new rows, add them with that cell empty.")
    if "lower" in forecasts and forecasts["lower"].notna().any():
        sentences.append(f"Each interval holds {COVERAGE:.0%} of its series’ out-of-fold errors.")
    for note, count in forecasts["note"][forecasts["note"] != ""].value_counts().head(3).items():
        sentences.append(f"For {counted(count, 'row')}, {note}.")
    if evaluation.verdict:
        sentences.append(f"Its verdict in validation: {TITLES[evaluation.verdict.models[model].verdict].lower()}.")
    return " ".join(sentences)


def _shares(prepared: PreparedStudy, data: Dataset, spec: ModelSpec, rows: Ints, ready: Ints) -> list[_Share]:
    table, least = prepared.table, prepared.study.split.min_train_rows
    trains = np.split(data.usable_rows, np.searchsorted(data.usable_rows, table.bounds[1:-1]))
    latest = np.split(ready, np.searchsorted(rows[ready], table.bounds[1:-1]))
    able = [
        symbol
        for symbol, train in enumerate(trains)
        if len(train) >= max(2, least) and np.isfinite(Scaling.learn(data.labels[train], None, 0).scale).all()
    ]
    if not able:
        raise UserError(f"No series has {counted(least, 'labelled row')} with a target that varies.", "split")
    if not spec.pooled:
        return [_Share(table.symbols[at], trains[at], latest[at], _file(at, table.symbols[at])) for at in able]
    if not spec.scales_by_symbol(data):
        able = list(range(len(trains)))
    train, forecast = (np.concatenate([parts[symbol] for symbol in able]) for parts in (trains, latest))
    return [_Share("", train, forecast, f"{_PIPELINES}/pooled.joblib")]


def _file(position: int, symbol: str) -> str:
    """The number keeps apart symbols that a file system would not."""
    name = f"{position + 1}-{re.sub(r'[^0-9A-Za-z]+', '_', symbol)[:40]}" if symbol else "model"
    return f"{_PIPELINES}/{name}.joblib"


def _earlier_pipelines(folder: Path) -> list[Path]:
    index = folder / FINAL_FILES[-1]
    listed = index.read_text(encoding="utf-8", errors="replace") if index.is_file() else ""
    return [path for path in folder.glob(f"{_PIPELINES}/*.joblib") if f"{_PIPELINES}/{path.name}" in listed]


def _forecasts(
    prepared: PreparedStudy,
    results: Results,
    spec: ModelSpec,
    rows: Ints,
    notes: np.ndarray,
    fits: list[tuple[_Share, FinalFit]],
) -> pd.DataFrame:
    labelled, table = prepared.labelled, prepared.table
    predicted, probabilities = np.full(len(rows), np.nan), np.full((len(rows), len(labelled.classes)), np.nan)
    for share, fit in fits:
        if fit.failure:
            notes[share.latest] = f"the fit failed: {fit.failure}"
        if fit.predicted is not None:
            predicted[share.latest] = fit.predicted
        if fit.probabilities is not None:
            probabilities[share.latest] = fit.probabilities
    notes[np.isnan(predicted) & ((notes == "") | labelled.usable[rows])] = "its symbol could not be fitted"
    columns = {
        "model": spec.name,
        "symbol": np.array(table.symbols, dtype=object)[table.symbol_of_row[rows]],
        "time": table.times[rows].view("M8[us]"),
        "row": table.row_numbers[rows],
        "horizon": prepared.study.target.horizon or "",
    }
    if labelled.classes:
        columns["predicted"] = pd.Categorical.from_codes(np.nan_to_num(predicted, nan=-1).astype(int), labelled.classes)
        columns |= {
            probability_title(name): shares for name, shares in zip(labelled.classes, probabilities.T, strict=True)
        }
    else:
        lower, upper = intervals(results, spec.name, labelled, rows, predicted)
        notes[(notes == "") & np.isnan(lower)] = "there are too few out-of-fold errors for an interval"
        columns |= {"predicted": predicted, "lower": lower, "upper": upper}
    return pd.DataFrame(columns | {"note": notes})


def _listed(fit: FinalFit) -> str:
    return "; ".join(f"{name}={value}" for name, value in (fit.chosen or {}).items())

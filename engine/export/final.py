"""Writes the final model's files: its forecasts, their features and the fitted pipelines."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from engine.core.progress import Progress
from engine.export.cells import from_frame, probability_title
from engine.export.csv_writer import write_pieces
from engine.export.folder import replacing_together
from engine.export.pipelines import FinalFit, Names, feature_frame, fit_and_save
from engine.models.spec import ModelSpec
from engine.results.results import Results
from engine.run.parallel_map import parallel_map
from engine.run.runner import RunOptions
from engine.splits.prepared import PreparedStudy
from engine.workflow.final import FinalModel, FinalPart

FINAL_FILES = ("forecast.csv", "features.csv", "pipelines.csv")
_PIPELINES = "pipelines"


def write_final(
    prepared: PreparedStudy,
    results: Results,
    spec: ModelSpec,
    folder: Path,
    options: RunOptions,
    progress: Progress,
    bom: bool = False,
) -> pd.DataFrame:
    """Has the workers fit and save the pipelines, writes `FINAL_FILES` beside them, and returns the forecasts."""
    final, labelled = FinalModel(prepared, spec), prepared.labelled
    names = Names(labelled.feature_names, dict(labelled.categories), labelled.classes, prepared.table.symbols)
    stale = [f"{_PIPELINES}/{path.name}" for path in _earlier_pipelines(folder)]
    with replacing_together(folder, prepared.study, stale) as draft:
        (draft / _PIPELINES).mkdir()
        fit_one, root = partial(fit_and_save, final.data, spec, names), draft.absolute()
        calls = [partial(fit_one, part.train, final.rows[part.latest], root / _file(part)) for part in final.parts]
        fits = parallel_map(calls, options.jobs, progress, "Fitting the final model", spec.name)
        forecasts = final.forecasts(results, fits, probability_title)
        features = feature_frame(labelled.features[final.rows], names)
        index = pd.DataFrame(
            (part.symbol, "" if fit.failure else _file(part), len(part.train), _listed(fit), fit.failure)
            for part, fit in zip(final.parts, fits, strict=True)
        ).set_axis(["symbol", "file", "rows", "tuned", "failure"], axis=1)
        for name, frame in zip(FINAL_FILES, (forecasts, features, index), strict=True):
            write_pieces([from_frame(frame, prepared.plan.time_unit)], draft / name, bom)
    return forecasts


def _file(part: FinalPart) -> str:
    """The number keeps apart symbols that a file system would not."""
    name = f"{part.number}-{re.sub(r'[^0-9A-Za-z]+', '_', part.symbol)[:40]}" if part.symbol else "model"
    return f"{_PIPELINES}/{name if part.number else 'pooled'}.joblib"


def _earlier_pipelines(folder: Path) -> list[Path]:
    index = folder / FINAL_FILES[-1]
    listed = index.read_text(encoding="utf-8", errors="replace") if index.is_file() else ""
    return [path for path in folder.glob(f"{_PIPELINES}/*.joblib") if f"{_PIPELINES}/{path.name}" in listed]


def _listed(fit: FinalFit) -> str:
    return "; ".join(f"{name}={value}" for name, value in (fit.chosen or {}).items())

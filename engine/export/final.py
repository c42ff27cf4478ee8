"""Writes the final model's files: its forecasts or a scored file, the fitted pipelines, and what applies them."""

import re
from functools import partial
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.arrays import slices
from engine.core.files import replacing
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.export.cells import from_frame, inert
from engine.export.csv_writer import write_pieces
from engine.export.folder import check_targets, replacing_together
from engine.export.forecasts import forecast_table, scored_table
from engine.export.pipelines import Names, input_frame, save_pipeline
from engine.export.tables import Pieces
from engine.export.workbook import write_sheets
from engine.models.final_fit import FinalFit
from engine.run.parallel_map import parallel_map
from engine.study.study import Study
from engine.workflow.final import FinalModel
from engine.workflow.forecast import Forecasts
from engine.workflow.horizon_model import FinalPart, HorizonModel
from engine.workflow.score_file import ScoredFile

FINAL_FILES = ("forecast.csv", "features.csv", "scored_drift.csv", "predict.py", "pipelines.csv")
_PIPELINES = "pipelines"
_INDEX = ["symbol", "file", "rows", "tuned", "failure", "horizon"]
_ROWS_A_PIECE = 2**15
"""Small pieces reuse their memory, which is quicker."""


def write_final(
    final: FinalModel, made: Forecasts | ScoredFile, folder: Path, progress: Progress, bom: bool = False
) -> list[str]:
    """Saves the pipelines with the latest forecasts or a scored file, all or none, and returns the files' names."""
    study, fitted = final.prepared.study, final.spec.traits.uses_features
    if isinstance(made, ScoredFile):
        study, forecasts = _guarding(study, made.new.path), made.forecasts
        tables = {"forecast.csv": scored_table(final, made), "scored_drift.csv": from_frame(made.drift)}
    else:
        forecasts, tables = made, {"forecast.csv": forecast_table(final, made)}
        tables |= {"features.csv": from_frame(_inputs(final, made))} if fitted else {}
    saved = [
        (model, part, fit, _file(part, at * (len(final.horizons) > 1)) if fit.stored else "")
        for at, model in enumerate(final.horizons, 1)
        for part, fit in zip(model.parts, model.fits, strict=True)
    ]
    lines = (
        (part.symbol, file, len(part.train), _listed(fit), fit.failure, "".join(model.prepared.study.target.horizons))
        for model, part, fit, file in saved
    )
    tables["pipelines.csv"] = from_frame(pd.DataFrame(lines, columns=_INDEX))
    with replacing_together(folder, study, _earlier_files(folder)) as draft:
        if fitted:
            (draft / _PIPELINES).mkdir()
            calls = [
                partial(save_pipeline, fit, model.data, _names(model), draft.absolute() / file)
                for model, _, fit, file in saved
                if file
            ]
            parallel_map(calls, final.options.jobs, progress, "Saving the pipelines", final.spec.name)
            (draft / "predict.py").write_text(_recipe(final, forecasts), encoding="utf-8")
        for name, table in tables.items():
            write_pieces(_pieces(table, progress), draft / name, bom)
    return [*tables, *["predict.py", f"{_PIPELINES}/"] * fitted]


def write_table(table: pa.Table, path: Path, study: Study, scored: Path | None, progress: Progress) -> None:
    """Writes forecasts as one Excel workbook or CSV file, by the path's ending. `scored` is the file they are for."""
    check_targets([path], (_guarding(study, scored) if scored else study).data)
    if path.suffix.lower() == ".xlsx":
        write_sheets({"Forecast": table}, path, progress)
    else:
        with replacing(path) as draft:
            write_pieces(_pieces(table, progress), draft, bom=True)


def _names(model: HorizonModel) -> Names:
    labelled = model.prepared.labelled
    return Names(labelled.feature_names, dict(labelled.categories), labelled.classes, labelled.table.symbols)


def _inputs(final: FinalModel, forecasts: Forecasts) -> pd.DataFrame:
    """What the pipelines take, for each line of the forecasts."""
    frames = []
    for at, model in enumerate(final.horizons):
        lines = np.flatnonzero(forecasts.horizon == at)
        frames.append(input_frame(model.data, forecasts.rows[lines], _names(model)).set_axis(lines))
    return pd.concat(frames).sort_index()


def _guarding(study: Study, scored: Path) -> Study:
    """Counts the scored file among the study's data, which no export may replace."""
    data = study.data.model_copy(update={"more_paths": (*study.data.more_paths, str(scored))})
    return study.model_copy(update={"data": data})


def _pieces(table: pa.Table, progress: Progress) -> Pieces:
    for piece in slices(max(len(table), 1), _ROWS_A_PIECE):
        progress.report(piece.start / max(len(table), 1), "Writing the forecasts")
        yield table[piece]


def _recipe(final: FinalModel, forecasts: Forecasts) -> str:
    settings = {
        "IMPUTE": final.horizons[0].data.impute,
        "CLASSES": {name: inert(name) for name in forecasts.labelled.classes},
        "RULE": forecasts.rule and (forecasts.rule.positive, float(forecasts.rule.threshold)),
    }
    template = Template(files("resources").joinpath("predict.py.template").read_text(encoding="utf-8"))
    return template.substitute(settings="\n".join(f"{name} = {value!r}" for name, value in settings.items()))


def _file(part: FinalPart, horizon: int) -> str:
    """The number keeps apart symbols that a file system would not. `horizon` is 0 if there is only one."""
    name = f"{part.number}-{re.sub(r'[^0-9A-Za-z]+', '_', part.symbol)[:40]}" if part.symbol else "model"
    return f"{_PIPELINES}/{f'h{horizon}-' * bool(horizon)}{name if part.number else 'pooled'}.joblib"


def _earlier_files(folder: Path) -> list[str]:
    """The files of an earlier final model in this folder. Raises UserError rather than replace another's script."""
    index, script = (
        path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        for path in (folder / "pipelines.csv", folder / "predict.py")
    )
    if script and not script.startswith('"""Applies the saved pipelines'):
        raise UserError(f"Cannot write {folder / 'predict.py'}: it is another script. Choose another folder.")
    pipelines = (f"{_PIPELINES}/{path.name}" for path in folder.glob(f"{_PIPELINES}/*.joblib"))
    return [*(name for name in pipelines if name in index), *(FINAL_FILES if index.startswith("symbol,file") else ())]


def _listed(fit: FinalFit) -> str:
    return "; ".join(f"{name}={value}" for name, value in (fit.chosen or {}).items())

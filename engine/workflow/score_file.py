"""Scores the rows of another file with the final model, and says how they differ from the training rows."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints
from engine.core.findings import Finding, counted
from engine.core.progress import Progress
from engine.core.stability import shift_between
from engine.data.base.notes import listed, quoted
from engine.data.new_rows import NewRows, read_new_rows, with_new_rows
from engine.data.table import Table
from engine.features.build import build_labelled
from engine.features.calculated import source_columns
from engine.features.formula import columns_in
from engine.features.labelled import LabelledData
from engine.features.target_kinds import kind_of
from engine.models.spec import ModelSpec
from engine.splits.prepared import PreparedStudy
from engine.workflow.final import FinalModel
from engine.workflow.forecast import Forecasts

_ROWS_COMPARED = 50_000


@dataclass(frozen=True, eq=False)
class ScoredFile:
    new: NewRows
    forecasts: Forecasts
    """One for each line of the file, in its order."""
    later: tuple[Forecasts, ...]
    """The same for each horizon after the shortest."""
    drift: pd.DataFrame
    """For each `feature`: its `psi`, the `shift` in a word, and its `unseen_rows`. The largest shift comes first."""
    findings: tuple[Finding, ...]


def read_for(prepared: PreparedStudy, spec: ModelSpec, path: Path, progress: Progress) -> NewRows:
    """Reads a file to be scored by this model. Raises a UserError that names any column that it needs and lacks."""
    labelled, table = prepared.labelled, prepared.table
    names = [name for formula in labelled.formulas for name in columns_in(formula)]
    if spec.traits.is_ready_made:
        names = [table.column_name(model.column or "") for model in prepared.study.models if model.name == spec.name]
    elif not spec.traits.uses_features:
        names = [] if kind_of(prepared.study.target).is_ready_made else [labelled.target_column]
    elif prepared.study.preparation.on_smoothing and labelled.is_level:
        names.append(labelled.target_column)
    needed = {source for name in names for source in source_columns(table, name)}
    return read_new_rows(path, table, [name for name in table.frame.columns if name in needed], progress)


def score_file(final: FinalModel, new: NewRows, progress: Progress) -> ScoredFile:
    """Works out the study's formulas on the new rows, after the training rows' history, and predicts them."""
    table, places = with_new_rows(_closed_cases_only(final.prepared.labelled), new.table)
    rows, position = np.sort(places), np.full(len(table) + 1, -1)
    position[rows] = np.arange(len(rows))
    of_line = position[np.append(places, -1)[new.row_of_line]]
    reason = "its period is only partly in the file" if final.prepared.study.data.every else "its time cannot be read"
    findings, drift = list(new.findings), pd.DataFrame(columns=["feature", "psi", "shift", "unseen_rows"])
    by_horizon: list[Forecasts] = []
    for model in final.horizons:
        training, study = model.prepared.labelled, model.prepared.study
        preparation = study.preparation.model_copy(update={"drop_repeats": False})
        built = build_labelled(table, study.model_copy(update={"preparation": preparation}), progress)
        labelled, unseen = _coded_as(training, replace(built, horizons=training.horizons), rows)
        if final.spec.traits.uses_features and not by_horizon:
            drift = _drift(training, labelled, rows, unseen)
            findings += [_unseen_finding(name, counts) for name, counts in unseen.items()] + _drift_findings(drift)
        forecasts = model.predict(labelled, rows, progress).taken(of_line).noting(of_line < 0, reason)
        by_horizon.append(replace(forecasts, labelled=by_horizon[0].labelled) if by_horizon else forecasts)
        table = labelled.table
    return ScoredFile(new, by_horizon[0], tuple(by_horizon[1:]), drift, tuple(findings))


def _closed_cases_only(training: LabelledData) -> Table:
    """Newer cases move the clock on, and must not make outcomes that were still open count as known."""
    table, column = training.table, training.target_column
    if not table.dated_cases:
        return table
    frame = table.frame.copy(deep=False)
    frame[column] = frame[column].mask(np.isnan(training.labels))
    return replace(table, frame=frame)


def _coded_as(training: LabelledData, built: LabelledData, rows: Ints) -> tuple[LabelledData, dict[str, pd.Series]]:
    """Numbers categories and classes as in training. Also counts, by feature, the unseen categories among `rows`."""
    unseen = {}
    for position, names in training.categories.items():
        own, values = built.categories[position], built.features[:, position]
        codes = pd.Index(names).get_indexer(own)
        learned = np.isin(codes, training.features[training.usable, position])
        counts = np.bincount(np.nan_to_num(values[rows] + 1).astype(np.int64), minlength=len(own) + 1)[1:]
        if (strange := np.flatnonzero((counts > 0) & ~learned)).size:
            unseen[training.feature_names[position]] = pd.Series(counts[strange], np.array(own, object)[strange])
        values[:] = _recoded(values, np.where(codes < 0, len(names), codes))
    labels = built.labels
    if training.classes:
        codes = pd.Index(training.classes).get_indexer(built.classes)
        labels = _recoded(labels, np.where(codes < 0, np.nan, codes))
    return replace(built, categories=training.categories, labels=labels, classes=training.classes), unseen


def _recoded(values: Floats, codes: Floats) -> Floats:
    return np.asarray(np.append(codes, np.nan)[np.nan_to_num(values, nan=-1).astype(np.int64)])


def _drift(training: LabelledData, labelled: LabelledData, rows: Ints, unseen: dict[str, pd.Series]) -> pd.DataFrame:
    """The new rows are compared with the training rows of their own symbols, if there are any."""
    own = training.usable & np.isin(training.table.symbol_of_row, labelled.table.symbol_of_row[_sample(rows)])
    trained = np.flatnonzero(own if own.any() else training.usable)
    before, after = training.features[_sample(trained)], labelled.features[_sample(rows)]
    lines = []
    for position, name in enumerate(training.feature_names):
        shift = shift_between(before[:, position], after[:, position], position in training.categories)
        lines.append((name, shift.psi, shift.size, int(unseen[name].sum()) if name in unseen else 0))
    frame = pd.DataFrame(lines, columns=["feature", "psi", "shift", "unseen_rows"])
    return frame.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def _sample(rows: Ints) -> Ints:
    if len(rows) <= _ROWS_COMPARED:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), _ROWS_COMPARED, replace=False))]


def _unseen_finding(name: str, counts: pd.Series) -> Finding:
    examples = listed([quoted(value, 30) for value in counts.nlargest(3).index], len(counts), 3)
    message = (
        f"In {counted(int(counts.sum()), 'row')}, {name} has a category that was unseen in training: {examples}. "
        "It counts as none of the known ones."
    )
    return Finding("unseen_category", "warning", message, column=name)


def _drift_findings(drift: pd.DataFrame) -> list[Finding]:
    shifted = [f"{line.feature} (PSI {line.psi:.2f}, {line.shift})" for line in drift.itertuples() if line.shift]
    message = "The new rows drift from the training rows in {}. Validation may not hold for rows like these."
    return [Finding("drift", "warning", message.format(listed(shifted)))] if shifted else []

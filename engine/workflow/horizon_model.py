"""The final model's fits for one horizon, and their predictions for any rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, slices
from engine.core.findings import UserError, counted
from engine.core.progress import Progress
from engine.data.future import times_ahead
from engine.features.labelled import LabelledData
from engine.models.baseline_inputs import bare_dataset, dataset_for
from engine.models.dataset import Dataset
from engine.models.final_fit import FinalFit, Lines, fit_and_forecast, fit_final, predict_final
from engine.models.intervals import final_interval, has_intervals
from engine.models.preprocessing import Scaling
from engine.models.spec import ModelSpec
from engine.results.results import Results
from engine.run.parallel_map import parallel_map
from engine.run.runner import RunOptions
from engine.run.schedule import is_batched
from engine.scoring.decisions import rule_for
from engine.splits.prepared import PreparedStudy
from engine.study.catalogue import BASELINE
from engine.workflow.forecast import Forecasts, intervals

_ROWS_A_CALL = 2**16
_CALLS_FOR_SERIES = 16


@dataclass(frozen=True, eq=False)
class FinalPart:
    """One fit of the final model: a symbol's, numbered from 1, or the pooled one, numbered 0."""

    number: int
    symbol: str
    train: Ints


class HorizonModel:
    """The final model at one horizon. Making one has the workers fit it. Raises UserError if every fit fails."""

    def __init__(
        self, prepared: PreparedStudy, results: Results | None, spec: ModelSpec, options: RunOptions, progress: Progress
    ) -> None:
        self.prepared = replace(prepared, labelled=prepared.labelled.unsealed)
        self.results, self.spec, self.options = results, spec, options
        self.data = self._dataset(self.prepared.labelled)
        self.parts = _parts(self.prepared, self.data, spec)
        self.fits = [FinalFit()] * len(self.parts)
        """For each part. They are empty for a baseline or a model of a series, which is fitted whenever it is used."""
        if spec.traits.uses_features:
            calls = [
                partial(fit_final, self.data, spec, self.prepared.labelled.classes, part.train) for part in self.parts
            ]
            self.fits = parallel_map(calls, options.jobs, progress, "Fitting the final model", spec.name)
        if all(fit.failure for fit in self.fits):
            raise UserError(f"{spec.name!r} could not be fitted: {self.fits[0].failure}.", "models")

    def predict_own(self, rows: Ints, progress: Progress) -> Forecasts:
        """Predicts some of the study's own rows."""
        labelled = self.prepared.labelled
        forecasts = self.predict(labelled, rows, progress)
        trained_on = labelled.usable[forecasts.rows] & ~np.isnan(forecasts.predicted)
        return forecasts.noting(trained_on, "its outcome is in the file, so the model was trained on it")

    def predict(self, labelled: LabelledData, rows: Ints, progress: Progress) -> Forecasts:
        """Predicts ascending rows, or says why not. The data must number symbols and categories as in training."""
        own, spec, results = self.prepared.labelled, self.spec, self.results
        data = self.data if labelled is own else self._dataset(labelled)
        missing = np.full(len(rows), -1)
        if spec.traits.uses_features and not data.impute:
            blank = np.isnan(data.features_of(rows))
            lacking = np.flatnonzero(blank.any(axis=1))
            missing[lacking] = blank[lacking].argmax(axis=1)
        lines = np.full((len(rows), spec.width(data.classes)), np.nan)
        reasons = {"": 0, "its symbol has too few training rows, or none": 1}
        reason = np.ones(len(rows), dtype=np.int64)
        for places, (found, failure) in self._lines(data, rows, np.flatnonzero(missing < 0), progress):
            lines[places] = np.nan if failure else found
            reason[places] = reasons.setdefault(failure and f"the fit failed: {failure}", len(reasons))
        lines[unknown := ~np.isfinite(lines[:, 0])] = np.nan
        reason[unknown & (reason == 0)] = reasons.setdefault("the model has no prediction for it", len(reasons))
        reason[missing >= 0] = len(reasons) + missing[missing >= 0]
        texts = [*reasons, *(f"the feature {name} is missing" for name in own.feature_names)]
        notes, table = pd.Categorical.from_codes(reason, texts), labelled.table
        ahead = times_ahead(table, rows, own.horizon) if table.is_series else table.times[rows]
        forecasts = Forecasts(labelled, rows, np.zeros(len(rows), np.int16), ahead, lines[:, 0], notes)
        if own.classes:
            rule = rule_for(results, spec.name, results.study.decision) if results and len(own.classes) == 2 else None
            return replace(forecasts, probabilities=lines[:, 1:], rule=rule)
        bounds: Floats = lines[:, 1:]
        if not spec.traits.gives_intervals and has_intervals(self.prepared.study, labelled):
            bounds = final_interval(self.prepared.study, labelled, results, spec.name, rows, lines[:, 0])
        elif results and not spec.traits.gives_intervals:
            bounds = np.column_stack(intervals(results, spec.name, labelled, rows, lines[:, 0]))
        forecasts = replace(forecasts, interval=bounds)
        return forecasts.noting(
            ~unknown & np.isnan(bounds[:, 0]), "there are too few out-of-fold errors for an interval"
        )

    def _lines(self, data: Dataset, rows: Ints, ready: Ints, progress: Progress) -> list[tuple[Ints, Lines]]:
        """Has the workers predict the rows at the places `ready`. Gives those places in pieces, with their lines."""
        spec, edges = self.spec, np.searchsorted(rows[ready], data.symbol_bounds)
        work: list[tuple[FinalPart, FinalFit, Ints]] = []
        for part, fit in zip(self.parts, self.fits, strict=True):
            places = ready[edges[part.number - 1] : edges[part.number]] if part.number else ready
            if spec.scales_by_symbol(data):
                places = places[np.isin(data.symbols_of(rows[places]), self.data.symbols_of(part.train))]
            work += [(part, fit, places)] * bool(len(places))
        failed = [(places, (np.empty(0), fit.failure)) for _, fit, places in work if fit.failure]
        calls: list[Callable[[], list[Lines]]] = []
        pieces: list[Ints] = []
        if spec.traits.uses_features:
            for _, fit, places in work:
                for piece in slices(0 if fit.failure else len(places), _ROWS_A_CALL):
                    pieces.append(places[piece])
                    calls.append(partial(predict_final, fit, data, rows[places[piece]]))
        elif work:
            pieces = [places for _, _, places in work]
            for batch in slices(len(work), len(work) if is_batched(spec, data) else -(-len(work) // _CALLS_FOR_SERIES)):
                trains, wanted = [part.train for part, _, _ in work[batch]], [rows[each] for each in pieces[batch]]
                calls.append(partial(fit_and_forecast, spec, self.data, trains, data, wanted))
        if spec.traits is BASELINE or not calls:
            # A baseline can neither hang nor crash, and is quicker than sending its data to a worker.
            done = [call() for call in calls]
        else:
            done = parallel_map(calls, self.options.jobs, progress, "Predicting", spec.name)
        return [*failed, *zip(pieces, (lines for batch in done for lines in batch), strict=True)]

    def _dataset(self, labelled: LabelledData) -> Dataset:
        study, table, own = self.prepared.study, labelled.table, self.prepared.table
        if table is not own:
            # Only tuning needs the groups, and finding them is slow.
            study = study.model_copy(update={"split": study.split.model_copy(update={"group": False})})
        if self.spec.traits.uses_features:
            # New rows may have blanks where the training rows have none.
            return replace(bare_dataset(study, labelled), has_blanks=True)
        visible = self.prepared.visible
        if table is not own:
            # A baseline keeps the settings that it chose, on the rows before the holdout, for validation.
            ends = np.zeros(len(table.symbols), np.int64) + own.times[visible].max()
            ends[: len(own.symbols)] = np.maximum.reduceat(np.where(visible, own.times, own.clock[0]), own.bounds[:-1])
            visible = table.times <= ends[table.symbol_of_row]
        return dataset_for(study, labelled, visible, self.spec.name)[0]


def _parts(prepared: PreparedStudy, data: Dataset, spec: ModelSpec) -> list[FinalPart]:
    table, least = prepared.table, prepared.plan.min_train_rows
    trains = np.split(data.usable_rows, np.searchsorted(data.usable_rows, table.bounds[1:-1]))
    if spec.traits is BASELINE or spec.traits.is_ready_made:
        return [FinalPart(at + 1, name, trains[at]) for at, name in enumerate(table.symbols)]
    if spec.pooled and not spec.scales_by_symbol(data):
        return [FinalPart(0, "", data.usable_rows)]
    able = [
        symbol
        for symbol, train in enumerate(trains)
        if len(train) >= max(2, least)
        and (not spec.traits.uses_features or np.isfinite(Scaling.learn(data.labels[train], None, 0).scale).all())
    ]
    if not able:
        raise UserError(f"No series has {counted(least, 'labelled row')} with a target that varies.", "split")
    if spec.pooled:
        return [FinalPart(0, "", np.concatenate([trains[symbol] for symbol in able]))]
    return [FinalPart(at + 1, table.symbols[at], trains[at]) for at in able]

"""The final model: fitted on every labelled row, with forecasts for the latest rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from engine.core.arrays import Ints
from engine.core.findings import UserError, counted
from engine.data.names import find_name
from engine.models.baseline_inputs import bare_dataset
from engine.models.build import require_consent, specs_for
from engine.models.dataset import Dataset
from engine.models.preprocessing import Scaling
from engine.models.spec import ModelSpec
from engine.results.results import Results
from engine.run.runner import RunOptions
from engine.splits.prepared import PreparedStudy
from engine.workflow.forecast import intervals, latest_rows
from engine.workflow.seal import status_of


@dataclass(frozen=True, eq=False)
class FinalPart:
    """One fit of the final model: a symbol's, numbered from 1, or the pooled one, numbered 0."""

    number: int
    symbol: str
    train: Ints
    latest: Ints
    """Positions among the rows to forecast."""


def final_spec(prepared: PreparedStudy, pick: str, options: RunOptions) -> ModelSpec:
    """Gives the pick's specification. Raises UserError while the holdout, which it would learn from, is sealed."""
    study = prepared.study
    name = find_name(pick, [model.name for model in study.models], noun="model")
    held = status_of(prepared)
    # A holdout with no labelled row cannot be opened, and there is nothing in it to learn from.
    if held.state == "sealed" and prepared.labelled.usable[~prepared.visible].any():
        raise UserError(
            "The holdout is still sealed, and the final model would learn from it. Open the holdout first, with your "
            "pick.",
            "holdout",
        )
    if held.state == "damaged":
        raise UserError(held.detail, "holdout")
    require_consent(study, options.trusted)
    spec = next(spec for spec in specs_for(study, prepared.labelled) if spec.name == name)
    if spec.traits.is_ready_made:
        raise UserError(f"{name!r} holds predictions that were made elsewhere, so there is nothing to fit.", "pick")
    return spec


class FinalModel:
    """Decides which rows train each fit and which are forecast, and turns the fits into a table of forecasts."""

    def __init__(self, prepared: PreparedStudy, spec: ModelSpec) -> None:
        prepared = replace(prepared, labelled=prepared.labelled.unsealed)
        self._prepared, self._spec, labelled = prepared, spec, prepared.labelled
        self.data = bare_dataset(prepared.study, labelled)
        self.rows = latest_rows(labelled)
        self._ready = self.data.impute | ~np.isnan(labelled.features[self.rows]).any(axis=1)
        self.parts = _parts(prepared, self.data, spec, self.rows, np.flatnonzero(self._ready))

    def forecasts(self, results: Results, fits: Sequence[Any], title: Callable[[str], str]) -> pd.DataFrame:
        """Gives a line for each latest row, from validation's results and a `FinalFit` for each part.

        `title` names the column of a class's probability. Raises UserError if every fit failed.
        """
        labelled, table, spec, rows = self._prepared.labelled, self._prepared.table, self._spec, self.rows
        if all(fit.failure for fit in fits):
            raise UserError(f"{spec.name!r} could not be fitted: {fits[0].failure}.", "models")
        notes = np.full(len(rows), "", dtype=object)
        notes[labelled.usable[rows]] = "its outcome is in the file, so the model was trained on it"
        notes[~self._ready] = "a feature is missing"
        predicted, probabilities = np.full(len(rows), np.nan), np.full((len(rows), len(labelled.classes)), np.nan)
        for part, fit in zip(self.parts, fits, strict=True):
            if fit.failure:
                notes[part.latest] = f"the fit failed: {fit.failure}"
            if fit.predicted is not None:
                predicted[part.latest] = fit.predicted
            if fit.probabilities is not None:
                probabilities[part.latest] = fit.probabilities
        notes[np.isnan(predicted) & ((notes == "") | labelled.usable[rows])] = "its symbol could not be fitted"
        columns = {
            "model": spec.name,
            "symbol": np.array(table.symbols, dtype=object)[table.symbol_of_row[rows]],
            "time": table.times[rows].view("M8[us]"),
            "row": table.row_numbers[rows],
            "horizon": self._prepared.study.target.horizon or "",
        }
        if labelled.classes:
            codes = np.nan_to_num(predicted, nan=-1).astype(int)
            columns["predicted"] = pd.Categorical.from_codes(codes, labelled.classes)
            columns |= dict(zip(map(title, labelled.classes), probabilities.T, strict=True))
        else:
            lower, upper = intervals(results, spec.name, labelled, rows, predicted)
            notes[(notes == "") & np.isnan(lower)] = "there are too few out-of-fold errors for an interval"
            columns |= {"predicted": predicted, "lower": lower, "upper": upper}
        return pd.DataFrame(columns | {"note": notes})


def _parts(prepared: PreparedStudy, data: Dataset, spec: ModelSpec, rows: Ints, ready: Ints) -> list[FinalPart]:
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
        return [FinalPart(at + 1, table.symbols[at], trains[at], latest[at]) for at in able]
    if not spec.scales_by_symbol(data):
        able = list(range(len(trains)))
    train, forecast = (np.concatenate([parts[symbol] for symbol in able]) for parts in (trains, latest))
    return [FinalPart(0, "", train, forecast)]

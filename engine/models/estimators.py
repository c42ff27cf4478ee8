"""Models that learn from the features through a scikit-learn estimator."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from engine.core.arrays import Floats
from engine.models.contract import Model
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, failure_reason, fit
from engine.models.least_squares import is_solvable, ridge_penalty
from engine.models.preprocessing import Preprocessor, as_forecasts, maturity
from engine.models.rows import CellRows
from engine.models.spec import BadSettings, ModelSpec, Params
from engine.models.tuning import chosen_params, tuning_losses


class EstimatorModel(Model):
    """Tunes and fits an estimator. Least squares is solved for all cells at once, wherever that is accurate."""

    @staticmethod
    def is_batched(spec: ModelSpec, data: Dataset) -> bool:
        return is_solvable(spec, data) and not spec.candidates

    def fit(self) -> None:
        spec, data, train = self.spec, self.data, self.train
        fits = [range(train.cells)] if spec.pooled else [range(cell, cell + 1) for cell in range(train.cells)]
        chosen: dict[range, Params] = {} if spec.candidates else dict.fromkeys(fits, {})  # noqa: RUF024 (read only)
        self._fitted: dict[range, Fitted] = {}
        self._solved: tuple[Floats, Floats] | None = None
        for cells in fits if spec.candidates else ():
            with self._failing_alone(cells):
                self.tuning_losses[cells] = losses = tuning_losses(data, spec, train.rows[train.entries(cells)])
                chosen[cells] = chosen_params(spec, losses)
        if is_solvable(spec, data):
            usual = ridge_penalty(spec, {}) or 0.0
            penalties = [ridge_penalty(spec, chosen[cells]) if chosen.get(cells) else usual for cells in fits]
            slopes, intercepts, trusted = train.moments(spec.pooled).solve(np.array(penalties, dtype=np.float64))
            if data.base is not None:
                shares = np.array([maturity(data, train.rows[train.entries(cells)]) for cells in fits])
                slopes = slopes * shares[:, None]
                intercepts = (intercepts - train.moments(spec.pooled).means[:, -1]) * shares
            self._solved = slopes.repeat(len(fits[0]), axis=0), intercepts.repeat(len(fits[0]))
            chosen = {fits[at]: chosen[fits[at]] for at in np.flatnonzero(~trusted) if fits[at] in chosen}
        for cells, params in chosen.items():
            with self._failing_alone(cells):
                self._fitted[cells] = fit(Preprocessor(data, spec, train.rows[train.entries(cells)]), spec, params)

    def predict(self, rows: CellRows) -> Floats:
        lines = np.full((len(rows.rows), 1 + self.data.classes), np.nan)
        if self._solved:
            lines[:, 0] = as_forecasts(self.data, rows.predict_linear(*self._solved), rows.rows)
        for cells, fitted in self._fitted.items():
            with self._failing_alone(cells):
                own = rows.entries(cells)
                predicted, probabilities = fitted.predict(None if rows is self.train else rows.rows[own])
                lines[own] = np.column_stack([predicted] if probabilities is None else [predicted, probabilities])
        return lines

    @contextmanager
    def _failing_alone(self, cells: range) -> Iterator[None]:
        try:
            yield
        except BadSettings:
            raise
        except Exception as error:  # an estimator may raise anything, and must fail only its own fit
            self.failures.update(dict.fromkeys(cells, failure_reason(error)))

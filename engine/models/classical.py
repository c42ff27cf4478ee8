"""ETS and ARIMA from statsmodels: fitted on a fold's training rows, then run forward to each origin with no refit."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints, last_where
from engine.models.contract import Model
from engine.models.fitting import failure_reason
from engine.models.rows import CellRows

LONGEST_SEASON = 24
MOST_VALUES = 1000
_FEWEST_VALUES = 10
_ITERATIONS = 100

Parameters = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, eq=False)
class SeriesFit:
    """A fit's parameters, for values that are in logarithms or not, and then standardised."""

    params: Floats
    period: int
    least: float | None
    """If logarithms are taken: what stands in for any lower value that comes later."""
    centre: float
    scale: float

    def inputs(self, values: Floats) -> Floats:
        return ((values if self.least is None else np.log(np.maximum(values, self.least))) - self.centre) / self.scale

    def outputs(self, forecasts: Floats) -> Floats:
        values = forecasts * self.scale + self.centre
        return values if self.least is None else np.exp(values)


class SeriesModel(Model):
    """A model of the target column's own history. It reads no feature."""

    def fit(self) -> None:
        data, history, self._fits = self.data, self.data.history, dict[int, tuple[int, SeriesFit]]()
        assert history and data.times is not None and data.label_end is not None
        _import_quietly()
        settings = tuple(sorted(self.spec.params.items()))
        for cell in range(self.train.cells):
            rows = self.train.rows[self.train.entries(range(cell, cell + 1))]
            last = self._row_from(rows[0], data.label_end[rows].max() + 1) - 1
            first = max(rows[0], last + 1 - MOST_VALUES)
            values = history.values[history.origin[first] : history.origin[last] + 1]
            try:
                fit = _fitted(type(self), settings, history.periods, values.tobytes())
                self._fits[cell] = int(data.times[first]), fit
            except Exception as error:  # statsmodels may raise anything, and must fail only this fit
                self.failures[cell] = failure_reason(error)

    def predict(self, rows: CellRows) -> Floats:
        history, forecasts = self.data.history, np.full(len(rows.rows), np.nan)
        assert history
        for cell, (since, fit) in self._fits.items():
            if not len(own := rows.rows[entries := rows.entries(range(cell, cell + 1))]):
                continue
            start = history.origin[min(self._row_from(own[0], since), own[-1])]
            origins = history.origin[own]
            values = fit.inputs(history.values[start : origins[-1] + 1])
            try:
                made = self.forward(dict(self.spec.params), fit, values, (origins - start).clip(0), history.ahead[own])
            except Exception as error:
                self.failures[cell] = failure_reason(error)
                continue
            # Training rows that are older than the fit get no change.
            forecasts[entries] = np.where(origins < start, history.values[origins], fit.outputs(made))
        if history.as_return:
            forecasts = forecasts / history.values[history.origin[rows.rows]] - 1
        return (forecasts if self.data.floor is None else np.maximum(forecasts, self.data.floor[rows.rows]))[:, None]

    def _row_from(self, row: int, time: int) -> int:
        """The first row at or after a time, in the series that `row` belongs to."""
        assert self.data.times is not None
        symbol = self.data.symbols_of(np.array([row]))[0]
        start, stop = self.data.symbol_bounds[symbol : symbol + 2]
        return int(start + np.searchsorted(self.data.times[start:stop], time))

    @staticmethod
    @abstractmethod
    def estimate(settings: dict[str, Any], period: int, values: Floats) -> Floats:
        """Returns the parameters that fit these values. `period` is 0 for no season."""

    @staticmethod
    @abstractmethod
    def forward(settings: dict[str, Any], fit: SeriesFit, values: Floats, origins: Ints, ahead: Ints) -> Floats:
        """Returns the forecast so many steps ahead from each origin, which is a position in `values`."""


def _import_quietly() -> None:
    """On import, statsmodels switches its own warnings on, ahead of the filter that silences a fit."""
    with warnings.catch_warnings():
        import_module("statsmodels.tools.sm_exceptions")


@lru_cache(maxsize=2048)
def _fitted(model: type[SeriesModel], settings: Parameters, periods: tuple[int, ...], stored: bytes) -> SeriesFit:
    """Every horizon of a fold has the same history, so a worker fits it only once."""
    values, chosen = np.frombuffer(stored), dict(settings)
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_VALUES:
        raise ValueError(f"it needs {_FEWEST_VALUES} training values, and there are {len(known)}")
    seasons = (period for period in periods if period <= LONGEST_SEASON and len(known) >= 2 * period + _FEWEST_VALUES)
    period = next(seasons, 0) if chosen["season"] == "auto" else 0
    least = known.min() / 10 if chosen["log"] == "auto" and known.min() > 0 else None
    known = known if least is None else np.log(known)
    blank = SeriesFit(np.zeros(0), period, least, known.mean(), np.diff(known).std() or 1.0)
    return SeriesFit(model.estimate(chosen, period, blank.inputs(values)), period, least, blank.centre, blank.scale)


class Ets(SeriesModel):
    @staticmethod
    def estimate(settings: dict[str, Any], period: int, values: Floats) -> Floats:
        return np.asarray(_ets(settings, period, values).fit(maxiter=_ITERATIONS, disp=False, return_params=True))

    @staticmethod
    def forward(settings: dict[str, Any], fit: SeriesFit, values: Floats, origins: Ints, ahead: Ints) -> Floats:
        # statsmodels wants two seasons even to run forward. What is added after the last origin changes nothing.
        padded = np.pad(values, (0, 2 * fit.period + _FEWEST_VALUES))
        model = _ets(settings, fit.period, padded)
        states = np.asarray(model.smooth(fit.params, return_raw=True)[1])
        forecasts: Floats = states[origins, 0]
        if settings["trend"] != "no":
            damping = dict(zip(model.param_names, fit.params, strict=True)).get("damping_trend", 1.0)
            forecasts = forecasts + states[origins, 1] * np.cumsum(damping ** np.arange(1, ahead.max() + 1))[ahead - 1]
        if fit.period:
            forecasts = forecasts + states[(origins - -ahead % fit.period).clip(0), -1]
        return forecasts


def _ets(settings: dict[str, Any], period: int, values: Floats) -> Any:
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    return ETSModel(
        _filled(values, period),
        trend=None if settings["trend"] == "no" else "add",
        damped_trend=settings["trend"] == "damped",
        seasonal="add" if period else None,
        seasonal_periods=period or None,
    )


def _filled(values: Floats, period: int) -> Floats:
    """ETS takes no gaps. A missing value repeats the season before it, or else the last value."""
    filled: Floats = np.nan_to_num(values[last_where(~np.isnan(values)).clip(0)])
    for step in np.flatnonzero(np.isnan(values)):
        if 0 < period <= step:
            filled[step] = filled[step - period]
    return filled


class Arima(SeriesModel):
    @staticmethod
    def estimate(settings: dict[str, Any], period: int, values: Floats) -> Floats:
        # Differencing first makes the state, and so each step of the search, several times smaller.
        model = _arima(settings, period, values, simple_differencing=True, concentrate_scale=True)
        return np.asarray(model.fit(maxiter=_ITERATIONS, disp=False, return_params=True) if model.k_params else [])

    @staticmethod
    def forward(settings: dict[str, Any], fit: SeriesFit, values: Floats, origins: Ints, ahead: Ints) -> Floats:
        from statsmodels.tsa.statespace import kalman_filter as kalman

        lean = kalman.MEMORY_NO_PREDICTED_COV | kalman.MEMORY_NO_FILTERED | kalman.MEMORY_NO_SMOOTHING
        padded = np.pad(values, (0, 1))
        model = _arima(settings, fit.period, padded)
        found = model.filter(np.r_[fit.params, 1.0], return_ssm=True, conserve_memory=lean | kalman.MEMORY_NO_GAIN)
        readings = [found.design[0, :, 0]]
        for _ in range(ahead.max() - 1):
            readings.append(readings[-1] @ found.transition[..., 0])
        return np.asarray(np.einsum("ij,ji->i", np.array(readings)[ahead - 1], found.predicted_state[:, origins + 1]))


def _arima(settings: dict[str, Any], period: int, values: Floats, **options: bool) -> Any:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    order = settings["p"], settings["d"], settings["q"]
    return SARIMAX(values, order=order, seasonal_order=(0, 1, 1, period) if period else (0, 0, 0, 0), **options)

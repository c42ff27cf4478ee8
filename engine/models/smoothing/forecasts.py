"""Automatic exponential smoothing of many series. A forecast reads only its own series, up to its origin."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.core.arrays import Floats, Ints, expand, group_sums, last_where, offsets, owners, reduce_groups
from engine.core.threads import in_parallel
from engine.models.smoothing.blend import blended
from engine.models.smoothing.candidates import best_candidates

_YOUNG_STEPS, _YOUNG_YEARS = 200, 40
_CELLS_AT_ONCE = 2**19
_SERIES_AT_ONCE = 256
_LONGEST_PIECE, _RUN_UP = 2**19, 2**17
"""To bound the memory and use more cores, a very long series is cut into pieces, which each learn from a run-up."""
_FARTHEST = 3
"""A forecast lies at most so many times the series' range beyond it. Two points can give any trend."""


def smoothing_forecasts(values: Floats, bounds: Ints, periods: Sequence[int], ahead: Ints, year: float = 0) -> Floats:
    """Returns the forecasts made at each step of evenly spaced series, as horizons × steps like `ahead`.

    Series i is values[bounds[i]:bounds[i + 1]], with NaN for what is missing. `periods` are its seasons in steps,
    shortest first. `ahead` says how many steps ahead each forecast is. Before a series' first value they are NaN.
    `year` is a further season, for days or weeks, of which a year has no whole number.
    """
    known = ~np.isnan(values)
    starts = reduce_groups(np.minimum, np.where(known, np.arange(len(values)), len(values)), bounds).astype(np.int64)
    lengths = np.where(group_sums(known, bounds) > 0, bounds[1:] - starts, 0)
    pieces = offsets(-(-lengths // _LONGEST_PIECE))
    whole = owners(pieces)
    age = (np.arange(len(whole)) - pieces[whole]) * _LONGEST_PIECE
    run_up = np.minimum(age, _RUN_UP)
    kept_from = starts[whole] + age
    stops = kept_from + np.minimum(lengths[whole] - age, _LONGEST_PIECE)
    starts = last_where(known)[kept_from - run_up]
    lengths = stops - starts

    def forecast(series: Ints) -> tuple[Ints, Floats]:
        steps = expand(starts[series], starts[series] + lengths[series])
        inside = np.arange(lengths[series].max()) < lengths[series, None]
        own = np.full(inside.shape, np.nan)
        own_ahead = np.broadcast_to(ahead[:, steps[0], None, None], (len(ahead), *inside.shape)).copy()
        own[inside] = values[steps]
        for padded, given in zip(own_ahead, ahead, strict=True):
            padded[inside] = given[steps]
        kept = inside & (np.arange(inside.shape[1]) >= (kept_from - starts)[series, None])
        with np.errstate(all="ignore"):
            return steps[kept[inside]], np.array([each[kept] for each in _forecasts(own, periods, own_ahead, year)])

    forecasts = np.full(ahead.shape, np.nan)
    for _, (steps, made) in in_parallel(forecast, _groups(lengths)):
        forecasts[:, steps] = made
    return forecasts


def _groups(lengths: Ints) -> Iterator[Ints]:
    """Series of like length, in even groups that are small enough to bound the memory."""
    left = np.argsort(-lengths, kind="stable")
    while len(left):
        most = np.clip(_CELLS_AT_ONCE // lengths[left[0]], 1, _SERIES_AT_ONCE)
        size = -(-len(left) // -(-len(left) // most))
        yield left[:size]
        left = left[size:]


def _forecasts(values: Floats, periods: Sequence[int], ahead: Ints, year: float) -> Floats:
    # On real monthly series, whose seasons keep changing, the grid stays ahead for decades.
    young = _YOUNG_YEARS * periods[0] if periods and periods[0] == 12 else _YOUNG_STEPS
    period = periods[0] if periods and 2 * periods[0] < young else 0
    forecasts, length = np.empty(ahead.shape), values.shape[1]
    forecasts[..., :young] = best_candidates(values[:, :young], period, ahead[..., :young])
    seasons = [*(each for each in periods if each != round(year)), *[year] * bool(year)]
    start = min(young, periods[0]) if periods and periods[0] > 24 else young
    if length > start:
        made, seasonal_from = blended(values, seasons, periods, ahead, start)
        np.copyto(
            forecasts[..., start:], made, where=np.arange(start, length) >= np.minimum(seasonal_from, young)[:, None]
        )
    least, most = np.fmin.accumulate(values, axis=1), np.fmax.accumulate(values, axis=1)
    reach = _FARTHEST * (most - least)
    return np.asarray(forecasts.clip(np.maximum(least - reach, np.where(least < 0, -np.inf, 0.0)), most + reach))

"""The measures that planners use, by horizon and by series: WAPE, bias, seasonal MASE and the intervals' coverage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, group_sums, ratio
from engine.core.number_text import share_text
from engine.features.questions import horizon_words, question_of
from engine.results.results import Results
from engine.scoring.horizons import by_horizon
from engine.scoring.ranking import rank_ics
from engine.scoring.scores import Scores
from engine.study.titles import model_title

EXPLANATIONS = {
    "wape": "All errors added up, as a share of all actual values.",
    "bias": "How far the forecasts add up to more, or less, than the actual values.",
    "seasonal_mase": "The mean error, over that of repeating last season in the training rows. Below 1 is better.",
    "coverage": "The share of actual values inside their 90% interval.",
}


def is_forecast(results: Results) -> bool:
    """Whether these are forecasts of a quantity, with the intervals and dates that a planner's view needs."""
    return question_of(results.study) == "forecast" and results.season_scale is not None


def accuracy(scores: Scores, model: str, by_series: bool = False) -> pd.DataFrame:
    """Gives `wape`, `bias`, `seasonal_mase` and `coverage`: one line over all series, or one for each."""
    results, result, tested = scores.results, scores.results.model(model), scores.results.tested
    counts, rows = scores.counted_cells(model), results.plan.test_rows

    def total(by_cell: Floats | Ints) -> Floats:
        sums = np.where(counts, by_cell, 0.0).reshape(-1, results.plan.folds).sum(axis=1)
        return np.asarray(sums if by_series else sums.sum(keepdims=True))

    errors = result.predicted - tested.actual
    missed, size = (group_sums(np.abs(values), tested.bounds) for values in (errors, tested.actual))
    scaled = ratio(missed, np.zeros(len(rows)) if results.season_scale is None else results.season_scale)
    lower, upper = np.full((2, 1), np.nan) if result.interval is None else result.interval.T
    bounded = group_sums(np.isfinite(lower + tested.actual), tested.bounds)
    inside = group_sums((lower <= tested.actual) & (tested.actual <= upper), tested.bounds)
    return pd.DataFrame(
        {
            "wape": ratio(total(missed), total(size)),
            "bias": ratio(total(group_sums(errors, tested.bounds)), total(size)),
            "seasonal_mase": ratio(total(np.nan_to_num(scaled)), total(rows * np.isfinite(scaled))),
            "coverage": ratio(total(inside), total(bounded)),
        }
    )


def accuracy_sentence(scores: Scores, model: str) -> str:
    """Gives a model's WAPE, bias, seasonal MASE and coverage in a sentence."""
    wape, bias, mase, coverage = accuracy(scores, model).iloc[0]
    parts = {
        f"WAPE {share_text(wape)}": wape,
        f"bias {'+' * bool(bias > 0)}{share_text(bias)}": bias,
        f"seasonal MASE {mase:.2f}": mase,
        f"and its 90% intervals held {share_text(coverage)} of the values": coverage,
    }
    known = ", ".join(text for text, value in parts.items() if np.isfinite(value))
    return f"{model_title(model)}: {known or 'no forecasts were made'}."


def horizon_table(scores: Scores, models: Sequence[str], baseline: str = "") -> pd.DataFrame:
    """Gives a line for each horizon and model: `model`, `horizon`, `ahead` (the same in words) and `skill`.

    A quantity's lines go on with the columns of `accuracy`, and others with `mae` and `rank_ic`. Skill is over
    `baseline`, or without one, over each horizon's best.
    """
    lines = []
    for each in by_horizon(scores):
        own = each.against(baseline) if baseline else each
        results, ics = own.results, [] if is_forecast(scores.results) else rank_ics(own, list(models))
        horizon = {
            "horizon": results.study.target.horizon_text,
            "ahead": horizon_words(results.study, results.info.spacing),
        }
        for at, name in enumerate(models):
            more = {"mae": _mean_error(own, name), "rank_ic": ics[at]} if ics else accuracy(own, name).iloc[0].to_dict()
            lines.append({"model": name} | horizon | {"skill": own.skill(name)} | more)
    return pd.DataFrame(lines)


def _mean_error(scores: Scores, model: str) -> float:
    if scores.results.classes:
        return np.nan
    rows = scores.results.plan.test_rows * scores.counted_cells(model)
    return float(np.nansum(scores.cells(model, "mae") * rows) / rows.sum()) if rows.any() else np.nan


def series_table(scores: Scores, model: str) -> pd.DataFrame:
    """Gives a line for each series, the worst WAPE first, indexed by its position. `note` says why one has no score."""
    results, result, folds = scores.results, scores.results.model(model), scores.results.plan.folds
    table = accuracy(scores, model, by_series=True).assign(skill=scores.by_symbol(model, "skill"))
    table.insert(0, "symbol", results.plan.symbols)
    table.insert(1, "name", results.series_titles)
    notes = np.full(len(table), "", dtype=object)
    for symbol in np.flatnonzero(~scores.counted_cells(model).reshape(-1, folds).any(axis=1)).tolist():
        fullest = symbol * folds + int(results.plan.train_rows[symbol * folds : (symbol + 1) * folds].argmax())
        notes[symbol] = results.reason(result, fullest) or "another model failed on it"
    return table.assign(note=notes).sort_values("wape", ascending=False, kind="stable")


@dataclass(frozen=True, eq=False)
class Fan:
    """One series around one origin. Forecasts stand on the dates that they are for."""

    origins: Ints
    """The times of all the series' test origins."""
    origin: int
    """A position in `origins`."""
    history_time: Ints
    history: Floats
    time: Ints
    predicted: Floats
    interval: Floats


def fan_of(results: Results, model: str, symbol: int, origin: int | None = None) -> Fan | None:
    """Gives the forecasts from an origin: by default the latest with the most horizons. None if there are none.

    With one horizon, it gives the forecasts from the origins that lead up to this one as well.
    """
    tested, result = results.tested, results.model(model)
    assert tested.target_time is not None
    every = np.arange(*tested.bounds[[symbol * results.plan.folds, (symbol + 1) * results.plan.folds]])
    entries = every[~np.isnan(result.predicted[every])]
    if not len(entries):
        return None
    origins, counts = np.unique(tested.time[entries], return_counts=True)
    at = len(origins) - 1 - int(counts[::-1].argmax()) if origin is None else int(np.clip(origin, 0, len(origins) - 1))
    reach = max(4 * results.info.horizon_ticks, 48)
    since = origins[at if results.horizons else max(at - reach, 0)]
    own = entries[(tested.time[entries] >= since) & (tested.time[entries] <= origins[at])]
    time, first = np.unique(tested.target_time[own], return_index=True)
    own = own[first]
    known, first = np.unique(tested.target_time[every], return_index=True)
    stop = int(np.searchsorted(known, time[-1], side="right"))
    shown = slice(max(int(np.searchsorted(known, origins[at])) - reach, 0), stop)
    interval = np.full((len(own), 2), np.nan) if result.interval is None else result.interval[own]
    return Fan(origins, at, known[shown], tested.actual[every[first[shown]]], time, result.predicted[own], interval)


def largest_series(results: Results) -> int:
    """Gives the position of the series whose tested values add up to most, which stands for all in a chart."""
    return int(group_sums(np.abs(results.tested.actual), results.tested.bounds[:: results.plan.folds]).argmax())

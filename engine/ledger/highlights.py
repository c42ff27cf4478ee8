"""What the history keeps of a run's best model: the figures that matter for its question, and one curve."""

from math import isfinite

import numpy as np

from engine.core.arrays import Floats, ratio, spread_over
from engine.features.questions import question_of
from engine.ledger.entries import RunCurve
from engine.scoring.decisions import RankedCases
from engine.scoring.hurdles import scaled_loss
from engine.scoring.ranking import rank_ics
from engine.scoring.scores import Scores
from engine.scoring.verdict import judged_cells

_METRICS = {"price": ("hit_rate", "accuracy"), "forecast": ("mase", "accuracy"), "cases": ("roc_auc", "mae")}
_POINTS = 100


def figures_of(scores: Scores, model: str) -> dict[str, float]:
    """Gives the defined figures, by metric name, or under `rank_ic`."""
    question = question_of(scores.results.study)
    metrics = [name for name in _METRICS[question] if name in scores.metrics and not scores.is_relative(name)]
    figures = {name: scores.overall(model, name) for name in metrics}
    if question == "price":
        figures["rank_ic"] = rank_ics(scores, [model])[0]
    return {name: value for name, value in figures.items() if isfinite(value)}


def curve_of(scores: Scores, model: str) -> RunCurve | None:
    """Gives the lead over the best baseline through time; in a plain table, the gains or the spread of the errors."""
    results, tested = scores.results, scores.results.tested
    kept = spread_over(judged_cells(scores) & scores.counted_cells(model), tested.bounds)
    if not kept.any():
        return None
    shares = np.linspace(0, 1, _POINTS + 1)
    if results.plan.timed:
        own, baseline = (scaled_loss(scores, name)[kept] for name in (model, scores.best_baseline))
        times, tick = np.unique(tested.time[kept], return_inverse=True)
        lead = ratio(np.bincount(tick, baseline - own).cumsum(), baseline.sum())
        ticks = np.unique((shares * (len(times) - 1)).astype(np.int64))
        return _curve("lead", times[ticks].astype(np.float64), lead[ticks], results.plan.time_unit)
    if len(results.classes) == 2:
        flagged, found = RankedCases(results, model, judged_cells(scores)).steps
        return _curve("gains", shares, ratio(np.interp(shares * flagged[-1], flagged, found), found[-1]))
    return _curve("errors", np.quantile(np.sqrt(scores.predictions(model).row_loss[kept]), shares[:-1]), shares[:-1])


def _curve(kind: str, x: Floats, y: Floats, time_unit: str = "") -> RunCurve | None:
    return RunCurve(kind=kind, x=x.tolist(), y=y.tolist(), time_unit=time_unit) if np.isfinite(x + y).all() else None

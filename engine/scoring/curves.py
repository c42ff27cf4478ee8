"""Curves of a model's test predictions, thinned to what a chart can show. `cells` marks the cells to draw on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, expand, extremes, ratio
from engine.results.results import Results, Status
from engine.scoring.hurdles import scaled_loss
from engine.scoring.scores import Scores

MOST_POINTS = 4000
_CALIBRATION_BINS = 10
_ROWS_PER_BIN = 20


def chosen_cells(results: Results, symbol: int | None = None, fold: int | None = None) -> Bools:
    """None means all of them."""
    cells = np.ones(len(results.plan.skip), dtype=bool)
    if symbol is not None:
        cells &= results.symbol_of_cell == symbol
    if fold is not None:
        cells &= results.fold_of_cell == fold
    return cells


def predicted_entries(results: Results, model: str, cells: Bools) -> Ints:
    """The positions in `Results.tested` that the model predicted."""
    own, bounds = np.flatnonzero(cells & (results.model(model).status == Status.OK)), results.tested.bounds
    return expand(bounds[own], bounds[own + 1])


@dataclass(frozen=True, eq=False)
class SymbolPredictions:
    """One symbol's test rows in order. A row that several folds predicted has the mean of their predictions."""

    time: Ints
    actual: Floats
    predicted: Floats
    stretch: Ints
    """Counts up wherever untested rows lie between two tests, so that no line is drawn across them."""
    rows: int
    """How many there were before thinning."""

    @property
    def residual(self) -> Floats:
        return self.actual - self.predicted


def forecasts(results: Results, model: str, symbol: int, fold: int | None = None) -> SymbolPredictions:
    tested, entries = results.tested, predicted_entries(results, model, chosen_cells(results, symbol, fold))
    rows, first, place = np.unique(tested.row[entries], return_index=True, return_inverse=True)
    predicted = ratio(np.bincount(place, results.model(model).predicted[entries]).astype(float), np.bincount(place))
    entries = entries[first]
    actual, cell = tested.actual[entries], np.searchsorted(tested.bounds, entries, side="right")
    steps = np.diff(rows, prepend=rows[:1])
    stretch = np.cumsum((steps > 1) & (np.diff(cell, prepend=cell[:1]) != 0) | (steps > len(rows) // 20 + 1))
    if results.plan.timed:
        kept = np.union1d(extremes(actual, MOST_POINTS), extremes(predicted, MOST_POINTS))
    else:
        kept = np.unique(np.linspace(0, len(rows) - 1, min(len(rows), MOST_POINTS)).astype(np.int64))
    return SymbolPredictions(tested.time[entries[kept]], actual[kept], predicted[kept], stretch[kept], len(rows))


@dataclass(frozen=True, eq=False)
class RunningGain:
    """The baseline's loss less the model's, summed up to each time, as a share of all the baseline's loss.

    It ends at the model's skill on those rows.
    """

    baseline: str
    time: Ints
    gain: Floats


def running_gain(scores: Scores, model: str, cells: Bools) -> RunningGain:
    results = scores.results
    cells = cells & scores.counted_cells(model) & np.isfinite(scores.scale)
    weights = results.plan.test_rows[cells] / scores.scale[cells]
    totals = {name: float(scores.cells(name, "loss")[cells] @ weights) for name in scores.baselines}
    baseline = min(totals, key=lambda name: (totals[name], name != scores.best_baseline))
    entries = predicted_entries(results, model, cells if totals[baseline] > 0 else np.zeros_like(cells))
    gains = scaled_loss(scores, baseline)[entries]
    gains -= scaled_loss(scores, model)[entries]
    tick, times = pd.factorize(results.tested.time[entries], sort=True)
    gain = np.cumsum(np.bincount(tick, gains)) / (totals[baseline] or 1)
    kept = extremes(gain, MOST_POINTS)
    return RunningGain(baseline, times[kept], gain[kept])


@dataclass(frozen=True, eq=False)
class Roc:
    false_alarms: Floats
    found: Floats
    area: float
    """Of the whole curve, before thinning."""


def roc(members: Bools, probability: Floats) -> Roc | None:
    """One class against the rest. None unless there are rows of both."""
    if members.all() or not members.any():
        return None
    inside, outside = np.sort(probability[members]), np.sort(probability[~members])
    cuts: Floats = np.r_[np.inf, np.unique(probability)[::-1]]
    false_alarms = 1 - np.searchsorted(outside, cuts) / len(outside)
    found = 1 - np.searchsorted(inside, cuts) / len(inside)
    # Evenly along the curve, since a rare class does all its rising in a few of the cuts.
    kept = np.unique(np.searchsorted(false_alarms + found, np.linspace(0, 2, MOST_POINTS // 2)))
    kept = np.arange(len(cuts)) if len(cuts) <= MOST_POINTS else np.union1d(kept, np.maximum(kept - 1, 0))
    return Roc(false_alarms[kept], found[kept], float(np.trapezoid(found, false_alarms)))


def calibration(members: Bools, probability: Floats) -> tuple[Floats, Floats]:
    """For bins with equally many rows: the mean probability given to a class, and how often it came."""
    if not len(members):
        return np.zeros(0), np.zeros(0)
    bins = int(np.clip(len(members) // _ROWS_PER_BIN, 2, _CALIBRATION_BINS))
    place = np.searchsorted(np.percentile(probability, np.linspace(0, 1, bins + 1) * 100)[1:-1], probability)
    rows = np.bincount(place)
    filled = rows > 0
    return np.bincount(place, probability)[filled] / rows[filled], np.bincount(place, members)[filled] / rows[filled]


def class_probabilities(results: Results, model: str, cells: Bools, most: int) -> dict[int, tuple[Bools, Floats]]:
    """The arguments of `roc` and `calibration`, by class: of two classes the second, else the `most` commonest."""
    entries, probabilities = predicted_entries(results, model, cells), results.model(model).probabilities
    assert probabilities is not None
    actual, classes = results.tested.actual[entries].astype(np.int64), len(results.classes)
    commonest = np.argsort(-np.bincount(actual, minlength=classes), kind="stable")[:most]
    codes = [1] if classes == 2 else sorted(commonest.tolist())
    return {code: (actual == code, probabilities[entries, code]) for code in codes}


def confusion_in_words(counts: Ints, classes: tuple[str, ...]) -> list[str]:
    """A sentence or two for each class that occurs or is predicted: its precision, then its recall."""
    lines = []
    for code, name in enumerate(classes):
        right, called, actual = int(counts[code, code]), int(counts[:, code].sum()), int(counts[code].sum())
        if not called and not actual:
            continue
        precision = (
            f"When it said “{name}”, it was right {right / called:.1%} of the time ({right:,} of {called:,}); "
            f"“{name}” is {actual / counts.sum():.1%} of all rows."
            if called
            else f"It never said “{name}”."
        )
        lines.append(precision + (f" It found {right / actual:.1%} of them." if actual and called else ""))
    return lines

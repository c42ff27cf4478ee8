"""90% prediction intervals for any model, from the errors that were known when each forecast was made.

Errors are divided by their series' typical error and pooled over series, as in split conformal prediction. Where a
model has too few out-of-sample errors of its own yet, smoothing's earlier ones make up the number.
"""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.features.labelled import LabelledData
from engine.features.questions import question_of
from engine.models.baseline_inputs import error_scale, least_forecasts
from engine.results.results import Results
from engine.study.study import Study

COVERAGE = 0.9
_FEWEST_ERRORS, _FEWEST_ORIGINS, _ORIGINS_PER_BAR = 100, 12, 3
_GROWTH = 1.1
"""The width is renewed whenever the known errors have grown by this factor."""


def has_intervals(study: Study, labelled: LabelledData) -> bool:
    """Whether the study forecasts a number of a series, so that all its models get intervals."""
    return labelled.table.is_series and not labelled.classes and question_of(study) == "forecast"


def final_interval(
    study: Study, labelled: LabelledData, results: Results | None, model: str, rows: Ints, predicted: Floats
) -> Floats:
    """Gives rows × 2 ends for a final model's forecasts. `results` are its validation's, at the same horizon.

    Smoothing needs none: all its errors through the series' history are out of sample.
    """
    intervals = Intervals(study, labelled)
    if results is None:
        return intervals.around(rows, predicted, np.arange(len(labelled.table)), error_scale(study, labelled).smoothing)
    table, tested = labelled.table, results.tested
    names = {name: at for at, name in enumerate(table.symbols)}
    symbols = np.array([names.get(name, -1) for name in results.plan.symbols])[results.symbol_of_cell[tested.cell]]
    found = np.where(symbols < 0, -1, table.row_at(symbols.clip(0), tested.time))
    return intervals.around(rows, predicted, found[found >= 0], results.model(model).predicted[found >= 0])


class Intervals:
    """Makes the intervals of any number of models at one horizon."""

    def __init__(self, study: Study, labelled: LabelledData) -> None:
        table, self._labelled = labelled.table, labelled
        self._scale, self._floor = error_scale(study, labelled), least_forecasts(study, labelled)
        rows = np.flatnonzero(~np.isnan(labelled.labels + self._scale.smoothing))
        # A series' first rows have no errors behind their scale.
        rows = rows[rows - table.bounds[table.symbol_of_row[rows]] >= 2]
        known_at = np.maximum(labelled.label_end[rows], table.times[rows] + 1)
        order = np.argsort(known_at, kind="stable")
        self._rows, self._known_at = rows[order], known_at[order]
        self._known = np.searchsorted(self._known_at, table.times, side="right")
        self._origins = max(_FEWEST_ORIGINS, _ORIGINS_PER_BAR * labelled.horizon.rough_bars(table.spacing))

    def around(self, rows: Ints, predicted: Floats, tested: Ints, on_tested: Floats) -> Floats:
        """Gives rows × 2 ends around forecasts, from a model's out-of-sample forecasts of the `tested` rows.

        They are NaN where fewer than nine errors are known.
        """
        labelled, scale = self._labelled, self._scale
        own = np.full(len(labelled.table), np.nan)
        own[tested] = on_tested
        own = own[self._rows]
        is_own = ~np.isnan(own)
        errors = np.abs(labelled.labels[self._rows] - np.where(is_own, own, scale.smoothing[self._rows]))
        half = self._widths(errors / scale.unit[self._rows], is_own, rows) * scale.unit[rows]
        lower = predicted - half
        if self._floor is not None:
            lower = np.maximum(lower, np.minimum(self._floor[rows], predicted))
        return np.column_stack([lower, predicted + half])

    def _widths(self, errors: Floats, is_own: Bools, rows: Ints) -> Floats:
        counts, own_so_far = [0], np.r_[0, is_own.cumsum()]
        while counts[-1] < len(errors):
            counts.append(
                max(counts[-1] + 1, min(int(counts[-1] * _GROWTH), counts[-1] + 20 * self._latest(counts[-1])))
            )
        step = np.searchsorted(counts, self._known[rows], side="right") - 1
        widths = np.full(len(counts), np.nan)
        for at in np.flatnonzero(np.bincount(step)).tolist():
            count = counts[at]
            recent = slice(max(0, count - max(self._latest(count), own_so_far[count] // 2)), count)
            widths[at] = _conformal(errors[recent])
            if not is_own[recent].all():
                # Smoothing's errors must not make a worse model look sure.
                widths[at] = np.fmax(widths[at], _conformal(errors[recent][is_own[recent]]))
        return np.asarray(widths[step])

    def _latest(self, count: int) -> int:
        """How many of the first `count` errors the latest few origins gave, or a number that is enough anyway."""
        since = self._known_at[max(count - 1, 0)] - self._origins * self._labelled.table.spacing
        return max(_FEWEST_ERRORS, count - int(np.searchsorted(self._known_at, since, side="right")))


def _conformal(errors: Floats) -> float:
    rank = int(np.ceil(COVERAGE * (len(errors) + 1) - 1e-9))
    return float(np.partition(errors, rank - 1)[rank - 1]) if rank <= len(errors) else np.nan

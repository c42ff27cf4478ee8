"""How large a series' next error is likely to be, judged at each row from the errors that were known by then."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, offsets, ratio
from engine.core.kept import kept
from engine.features.formula import columns_in, levels_in
from engine.features.labelled import LabelledData
from engine.features.panel import Panel, take
from engine.features.windows import exponential_mean
from engine.models.naive import first_unknown

_SIZE_ROWS, _ERROR_ROWS = 12, 60
_PRIOR_ERRORS = 2
_SETTLING_ROWS = 16
_TINY = 1e-12
_FARTHEST = 100.0


@dataclass(frozen=True, eq=False)
class ErrorScale:
    """Both arrays have an entry for each row, and read nothing that was unknown at its time."""

    smoothing: Floats
    """Smoothing's forecast of the label."""
    unit: Floats
    """Its typical absolute error, which is above zero."""

    @staticmethod
    def of(labelled: LabelledData, smoothing: Floats, latest: Floats) -> "ErrorScale":
        """Takes smoothing's forecasts and the naive ones. A level's errors are taken to grow with its size."""
        table, panel = labelled.table, Panel(labelled.table)
        smoothing = np.where(np.isnan(smoothing), latest, smoothing)
        # A level's history is the same for all horizons.
        owner = (labelled.is_level and labelled.longest) or labelled
        size, prior = kept(owner, "usual size", lambda: _usual_size_and_change(panel, latest, labelled.is_level))
        if labelled.is_level:
            size = (np.abs(smoothing) + size) / 2
            size[size == 0] = np.nan
        errors = np.abs(labelled.labels - smoothing) / size
        weight = 1 / max(_ERROR_ROWS, 5 * labelled.horizon.rough_bars(table.spacing))
        newest = first_unknown(table, labelled.label_end) - 1
        known = np.maximum(newest + 1 - panel.starts, 0)
        typical = take(exponential_mean(panel, errors, weight), np.where(known > 0, newest, -1))
        # Until some errors are known, the changes from row to row stand in for them.
        known[np.isnan(typical)] = 0
        unit = size * (known * np.nan_to_num(typical) + _PRIOR_ERRORS * prior) / (known + _PRIOR_ERRORS)
        return ErrorScale(smoothing, np.fmax(np.fmax(unit, 1e-6 * size), _TINY))

    def relative_features(self, labelled: LabelledData, trust: Floats) -> Floats:
        """Gives the features with the target's own values as distances from smoothing's forecast, in typical errors.

        Where such a value is missing, the distance is zero. Each row's distances are shrunk by its `trust`.
        """
        features, target = labelled.features.copy(), labelled.target_formula
        weight = trust / self.unit
        for column, formula in zip(features.T, labelled.formulas, strict=True):
            if (levels := levels_in(formula, target)) is not None:
                column[:] = np.nan_to_num((column - levels * self.smoothing) * weight).clip(-_FARTHEST, _FARTHEST)
        return features


def _usual_size_and_change(panel: Panel, latest: Floats, is_level: bool) -> tuple[Floats, Floats]:
    """Each row's recent mean size, which is 1 unless it is a level, and its mean change as a share of that."""
    size = exponential_mean(panel, np.abs(latest), 1 / _SIZE_ROWS) if is_level else np.ones(len(panel))
    changes = np.where(panel.ages > 0, ratio(np.abs(np.diff(latest, prepend=np.nan)), size), np.nan)
    return size, np.nan_to_num(exponential_mean(panel, changes, 1 / _ERROR_ROWS))


def trust_by_age(labelled: LabelledData) -> Floats:
    """Gives each row a weight that rises from near 0 towards 1, from the first row of its series with every feature.

    By then smoothing has settled too. With features from other columns it rises from the very first row, since what a
    promotion does can be learned long before there are two seasons to look back on.
    """
    assert labelled.target_formula
    panel, target = Panel(labelled.table), set(columns_in(labelled.target_formula))
    from_start = any(set(columns_in(formula)) - target for formula in labelled.formulas)
    lacking = np.isnan(labelled.features).any(axis=1, where=labelled.optional_features & (not from_start))
    whole = offsets(np.where(lacking, 0, 1))
    return np.asarray(1 / (1 + np.square(_SETTLING_ROWS / (whole[1:] - whole[panel.starts] + 1))))

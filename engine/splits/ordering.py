"""Tells rows that follow each other in time, without a date, from rows that are independent or merely sorted."""

import numpy as np

from engine.core.arrays import Floats, ratio
from engine.splits.encoding import MOST_LEVELS

CHANGE_LAGS = (1, 8)
"""Over how many rows changes are compared. The longer finds an effect that is slow, or hidden by noise."""
FEWEST_ROWS = 20
_WINDOWS = (1, 4, 16)
_Z, _LEAST_CORRELATION = 3.5, 0.03
_SORTED_DRIFT, _FAINT = 0.8, 0.5
_LABEL_BINS, _FEW_TURNS = 10, 0.03


def are_serial(columns: Floats, z: float = _Z) -> bool:
    """Returns whether any column is correlated with its own preceding rows, beyond what chance gives."""
    rows = len(columns)
    if rows < FEWEST_ROWS or not columns.shape[1]:
        return False
    correlations = autocorrelations(columns, min(_WINDOWS[-1], rows // 8))
    windows = [window for window in _WINDOWS if window <= len(correlations)]
    means = np.array([correlations[:window].mean(axis=0).max() for window in windows])
    return bool((means > np.maximum(z / np.sqrt(rows * np.array(windows)), _LEAST_CORRELATION)).any())


def memory(features: Floats, labels: Floats) -> int:
    """Returns over how many rows the labels depend on each other, or 0 if the rows may be shuffled.

    Both arguments are standardised columns, in time order. A table that is sorted by a feature has independent labels
    once the features are accounted for, and one sorted by its label has independent features once the label is.
    """
    if not are_serial(labels):
        return 0
    score = labels @ np.arange(1, labels.shape[1] + 1)
    bins = np.searchsorted(np.quantile(score, np.linspace(0, 1, _LABEL_BINS + 1)[1:-1]), score)
    given = np.column_stack([np.ones(len(labels)), labels, np.eye(_LABEL_BINS)[bins]])
    unexplained = features - given @ np.linalg.lstsq(given, features)[0]
    if _is_sorted(score):
        # Within a class, rows often keep the order of collection, or of a second key. Only a strong drift counts.
        varied = [len(np.unique(column)) > MOST_LEVELS and not _is_sorted(column) for column in features.T]
        if autocorrelations(unexplained[:, varied], 1).max(initial=0) < _SORTED_DRIFT:
            return 0
    elif not are_serial(unexplained, z=3.0):
        return 0
    errors = _residuals(labels, features)
    # A faint order in what strong features leave over cannot make a win out of noise, unless they only drift along.
    faint = errors.var(axis=0).sum() < 0.5 and autocorrelations(errors, 1).max() < _FAINT
    real = any(map(_is_sorted, (score, *features.T)))
    real = real or any(_change_together(labels - errors, labels, lag) for lag in CHANGE_LAGS)
    if (faint and real) or not are_serial(errors, z=3.0):
        return 0
    correlations = autocorrelations(labels, len(labels) // 4).mean(axis=1)
    return int(1 + 2 * correlations[: np.argmax(np.r_[correlations, 0] <= 0)].sum()) + 1


def autocorrelations(columns: Floats, lags: int) -> Floats:
    """Returns each column's autocorrelations as lags × columns, from lag 1."""
    spectrum = np.fft.rfft(columns - columns.mean(axis=0), 2 * len(columns), axis=0)
    sums = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: lags + 1]
    return np.nan_to_num(ratio(sums[1:], np.where(sums[0] > 1e-9 * len(columns), sums[0], 0)))


def _residuals(columns: Floats, given: Floats) -> Floats:
    """Many drifting columns would explain any drift, so their slopes are then taken from row-to-row changes."""
    given = given - given.mean(axis=0)
    if 3 * given.shape[1] > len(given):
        return columns
    order = int(15 * given.shape[1] > len(given))
    slopes = np.linalg.lstsq(np.diff(given, order, axis=0), np.diff(columns, order, axis=0))[0]
    return np.asarray(columns - given @ slopes)


def _change_together(fitted: Floats, labels: Floats, lag: int) -> bool:
    """Whether both rise and fall together over `lag` rows, beyond chance. Overlapping changes count once."""
    products = ((fitted[lag:] - fitted[:-lag]) * (labels[lag:] - labels[:-lag])).sum(axis=1)
    return bool(products.mean() > _Z * products.std() * np.sqrt(lag / len(products)))


def _is_sorted(score: Floats) -> bool:
    """Whether the values nearly always rise, or fall, as in sorted batches, or come as one run for each class."""
    steps = np.diff(score)
    one_run_each = np.count_nonzero(steps) < len(np.unique(score)) <= len(score) / 5
    turns = min((steps > 0).sum(), (steps < 0).sum())
    return bool(one_run_each or turns <= _FEW_TURNS * np.count_nonzero(steps))

"""Tells rows that follow each other in time, without a date, from rows that are independent or merely sorted."""

import numpy as np

from engine.core.arrays import Floats, ratio

_FEWEST_ROWS = 20
_WINDOWS = (1, 4, 16)
_Z, _LEAST_CORRELATION = 3.5, 0.03
_SORTED_DRIFT, _FAINT = 0.8, 0.5
_LABEL_BINS = 10


def are_serial(columns: Floats, z: float = _Z) -> bool:
    """Returns whether any column is correlated with its own preceding rows, beyond what chance gives."""
    rows = len(columns)
    if rows < _FEWEST_ROWS or not columns.shape[1]:
        return False
    correlations = _autocorrelations(columns, min(_WINDOWS[-1], rows // 8))
    windows = [window for window in _WINDOWS if window <= len(correlations)]
    means = np.array([correlations[:window].mean(axis=0).max() for window in windows])
    return bool((means > np.maximum(z / np.sqrt(rows * np.array(windows)), _LEAST_CORRELATION)).any())


def memory(features: Floats, labels: Floats) -> int:
    """Returns over how many rows the labels depend on each other, or 0 if the rows may be shuffled.

    Both arguments are standardised columns in file order. A table that is sorted by a feature has independent labels
    once the features are accounted for, and one sorted by its label has independent features once the label is.
    """
    if not are_serial(labels):
        return 0
    score = labels @ np.arange(1, labels.shape[1] + 1)
    bins = np.searchsorted(np.quantile(score, np.linspace(0, 1, _LABEL_BINS + 1)[1:-1]), score)
    given = np.column_stack([np.ones(len(labels)), labels, np.eye(_LABEL_BINS)[bins]])
    unexplained = features - given @ np.linalg.lstsq(given, features)[0]
    if _is_sorted(score):
        # Within a class, rows often keep the order of collection. Only a strong drift shows a series.
        if _autocorrelations(unexplained, 1).max() < _SORTED_DRIFT:
            return 0
    elif not are_serial(unexplained, z=3.0):
        return 0
    errors = _residuals(labels, features)
    # A faint order in what strong features leave over cannot make a win out of noise.
    faint = errors.var(axis=0).sum() < 0.5 and _autocorrelations(errors, 1).max() < _FAINT
    if faint or not are_serial(errors, z=3.0):
        return 0
    correlations = _autocorrelations(labels, len(labels) // 4).mean(axis=1)
    return int(1 + 2 * correlations[: np.argmax(np.r_[correlations, 0] <= 0)].sum()) + 1


def _autocorrelations(columns: Floats, lags: int) -> Floats:
    """Lags × columns, from lag 1."""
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


def _is_sorted(score: Floats) -> bool:
    """Whether the values only rise, only fall, or come as one run for each of a few classes."""
    steps = np.diff(score)
    one_run_each = np.count_nonzero(steps) < len(np.unique(score)) <= len(score) / 5
    return bool(one_run_each or (steps >= 0).all() or (steps <= 0).all())

"""Whether the rows that are left out differ from those that are kept."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, spread_over
from engine.core.findings import Finding, Fix, counted
from engine.core.number_text import format_number, share_text
from engine.features.build import IMPUTE
from engine.features.labelled import LabelledData, is_due

_FEWEST_ROWS, _FEWEST_EXPECTED = 5, 2
_LEVEL = 0.01
_LEAST_GAP = 0.1
"""In standard deviations."""
_Column = tuple[str, Floats, tuple[str, ...]]


def left_out_findings(labelled: LabelledData, shown: Bools) -> Iterator[Finding]:
    """Compares rows that lack a feature by their outcome, and cases that lack an outcome by their features.

    Only the `shown` rows are read.
    """
    table, kept, has_label = labelled.table, shown & labelled.usable, ~np.isnan(labelled.labels)
    lost = shown & has_label & ~labelled.usable
    lost[lost] = np.isnan(labelled.features[lost]).any(axis=1)
    overlap = 1
    if table.is_series and lost.any():
        # A series' first rows always lack their lags, and a level differs between any two times.
        before: Ints = np.cumsum(labelled.usable) - labelled.usable
        lost &= (before > spread_over(before[table.bounds[:-1]], table.bounds)) & (not labelled.is_level)
        overlap = max(labelled.horizon.rough_bars(table.spacing), 1) * len(table.symbols)
    outcome = [(labelled.target_column, labelled.labels, labelled.classes)]
    yield from _compared("a feature", outcome, lost, kept, overlap, (IMPUTE,))
    if not table.is_series:
        features = [
            (name, labelled.features[:, at], labelled.categories.get(at, ()))
            for at, name in enumerate(labelled.feature_names)
        ]
        yield from _compared("an outcome", features, shown & ~has_label & is_due(labelled), kept)


def _compared(
    lacking: str, columns: list[_Column], lost: Bools, kept: Bools, overlap: int = 1, fixes: tuple[Fix, ...] = ()
) -> Iterator[Finding]:
    from scipy.special import ndtri

    if lost.sum() < _FEWEST_ROWS or not (gaps := [gap for each in columns for gap in _gaps(each, lost, kept)]):
        return
    z, column, words = max(gaps)
    rows = f"The {counted(int(lost.sum()), 'row')} left out for lack of {lacking}"
    if z / np.sqrt(overlap) > -ndtri(_LEVEL / 2 / len(gaps)):
        message = f"{rows} differ from the rest: {words}. The scores say nothing about such rows."
        yield Finding("left_out_differ", "warning", message, "", column, fixes)
    else:
        what = repr(column) if len(columns) == 1 else "any feature"
        yield Finding("left_out_alike", "info", f"{rows} do not clearly differ from the rest in {what}.")


def _gaps(column: _Column, lost: Bools, kept: Bools) -> Iterator[tuple[float, str, str]]:
    """For a number's mean, or each category's share: its z-score, the column's name, and the gap in words."""
    name, values, categories = column
    own, rest = (each[~np.isnan(each)] for each in (values[lost], values[kept]))
    if min(len(own), len(rest)) < _FEWEST_ROWS:
        return
    size = np.sqrt(1 / len(own) + 1 / len(rest))

    def z_score(gap: float, deviation: float) -> float:
        return float(abs(gap) / deviation / size) if abs(gap) > _LEAST_GAP * deviation > 0 else 0.0

    if not categories:
        words = f"{name!r} averages {format_number(own.mean())} against {format_number(rest.mean())}"
        yield z_score(own.mean() - rest.mean(), float(np.r_[own, rest].std())), name, words
        return
    counts = np.array([np.bincount(each.astype(np.int64), minlength=len(categories)) for each in (own, rest)])
    shares, overall = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    # Of two categories, the rarer says it all.
    codes = [overall.argmin()] if len(categories) == 2 else np.flatnonzero(overall * len(own) >= _FEWEST_EXPECTED)
    for code in codes:
        words = (
            f"{name!r} is {categories[code]!r} in {share_text(shares[0, code])} against {share_text(shares[1, code])}"
        )
        gap = max(abs(shares[0, code] - shares[1, code]) - 0.5 * size**2, 0)
        yield z_score(gap, np.sqrt(overall[code] * (1 - overall[code]))), name, words

"""Finds columns that together identify a subject, as a patient's age and height do when they stand on every visit."""

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.data.table import Table, column_values
from engine.splits.encoding import MOST_LEVELS

_FEWEST_SUBJECTS, _MOST_ROWS_EACH, _LEAST_REPEATED = 20, 50, 0.3
_MOST_STARTS, _MOST_COLUMNS, _MOST_TRAITS = 4, 30, 4
_LEAST_LIFT, _BEYOND_CHANCE = 1.5, 3


def fixed_traits(table: Table, columns: tuple[str, ...], rows: Ints) -> tuple[str, ...]:
    """Returns a few of the columns in which these rows repeat each other far more than chance gives, or none."""
    values = {name: column_values(table, name)[rows] for name in columns[:_MOST_COLUMNS]}
    codes = {name: np.unique(own, return_inverse=True)[1] for name, own in values.items()}
    codes = {name: own for name, own in codes.items() if own.any() and _repeats(own)}
    rates = {name: _match_rate(own) for name, own in codes.items()}
    for start in sorted(rates, key=rates.__getitem__)[:_MOST_STARTS]:
        if codes[start].max() < MOST_LEVELS:
            break
        traits, subject, chance = [start], codes[start], _near_miss_rate(values[start])
        while len(traits) < _MOST_TRAITS and not _identifies(subject, chance):
            joined = {name: _joined(subject, codes[name]) for name in codes if name not in traits}
            lifts = {name: _match_rate(own) / rates[name] for name, own in joined.items() if _repeats(own)}
            name = max(lifts, key=lifts.__getitem__, default=None)
            if name is None or lifts[name] < _LEAST_LIFT * _match_rate(subject):
                break
            traits, subject, chance = [*traits, name], joined[name], chance * rates[name]
        if _identifies(subject, chance):
            return tuple(traits)
    return ()


def trait_codes(table: Table, traits: tuple[str, ...]) -> Ints:
    """Returns a number for each row, which the rows with the same values in these columns share."""
    return np.asarray(table.frame.groupby(list(traits), observed=True, dropna=False).ngroup(), dtype=np.int64)


def _identifies(subject: Ints, chance: float) -> bool:
    sizes = np.bincount(subject)
    enough = len(sizes) >= _FEWEST_SUBJECTS and sizes.mean() <= _MOST_ROWS_EACH and sizes.max() <= len(subject) / 10
    return bool(enough and _match_rate(subject) > _BEYOND_CHANCE * chance)


def _joined(codes: Ints, others: Ints) -> Ints:
    return np.unique(codes * (others.max() + 1) + others, return_inverse=True)[1]


def _repeats(codes: Ints) -> bool:
    return bool((np.bincount(codes)[codes] > 1).mean() >= _LEAST_REPEATED)


def _match_rate(codes: Ints) -> float:
    """The chance that two different rows have the same code."""
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / (len(codes) * (len(codes) - 1)))


def _near_miss_rate(values: Floats) -> float:
    """The chance that a row is one smallest step above another. Rounding alone makes a match about as likely."""
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    gaps = np.diff(distinct)
    return float((sizes[1:] * sizes[:-1])[gaps < 1.5 * gaps.min()].sum() / len(values) ** 2)

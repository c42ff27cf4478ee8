"""From predictions to signals: the one place that knows what a prediction means for a trade."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.features.target_kinds import kind_of
from engine.results.results import ModelResult, Results
from engine.study.trading import TradingSettings

BASIS_POINT = 1e-4
_ROUNDING = 1e-12
_SIDES = ("up", "profit"), ("down", "stop")
"""The classes on which to buy, and those on which to sell."""


class Signals(NamedTuple):
    strength: Floats
    """What symbols are ranked by."""
    direction: Floats
    """1 to buy, -1 to sell, or 0."""
    strong: Bools
    """Whether the prediction reaches the threshold."""


def signals_of(results: Results, model: ModelResult, entries: Ints, settings: TradingSettings) -> Signals:
    """Returns a model's signals at these entries of `Results.tested`."""
    predicted = model.predicted[entries]
    columns = [each.column for each in results.study.models if each.name == model.name]
    # A rule has no size for a threshold to go by.
    is_rule = any(finding.code == "rule" and finding.column in columns for finding in results.findings)
    if model.probabilities is not None:
        rise, fall = (next(results.classes.index(name) for name in side if name in results.classes) for side in _SIDES)
        up, down, least = *model.probabilities[entries][:, [rise, fall]].T, settings.threshold_probability / 100
        direction = np.sign(up - down) if is_rule else (predicted == rise) * 1.0 - (predicted == fall)
        return Signals(up - down, direction, (np.where(direction > 0, up, down) >= least) | (least == 0.5 or is_rule))
    is_level = kind_of(results.study.target).is_level
    move = predicted / results.tested.reference_value[entries] - 1 if is_level else predicted
    move = np.where(np.abs(move) > _ROUNDING, move, 0.0)
    return Signals(move, np.sign(move), (np.abs(move) >= settings.threshold_bps * BASIS_POINT) | is_rule)


def ranked(strength: Floats, group: Ints, settings: TradingSettings) -> tuple[Floats, Floats]:
    """Buys the strongest share of each group and sells the weakest. Those that tie across a cut share its places.

    Returns the signals, from -1 to 1, and for each how many symbols its group has for each place.
    """
    order = np.lexsort((strength, group))
    group, strength = group[order], strength[order]
    sizes = np.bincount(group)
    count, first = sizes[group], (np.cumsum(sizes) - sizes)[group]
    tie = np.cumsum(np.append(False, (np.diff(strength) != 0) | (np.diff(group) != 0)))[: len(group)]
    tie_sizes = np.bincount(tie)
    tied, weaker = tie_sizes[tie], (np.cumsum(tie_sizes) - tie_sizes)[tie] - first
    places = np.maximum(1, (count * settings.top_percent / 100 + _ROUNDING).astype(np.int64))
    signal, leverage = np.empty((2, len(order)))
    signal[order] = ((weaker + tied - count + places).clip(0, tied) - (places - weaker).clip(0, tied)) / tied
    leverage[order] = np.maximum(1.0, count / (places * (1 if settings.side == "long_only" else 2)))
    return signal, leverage

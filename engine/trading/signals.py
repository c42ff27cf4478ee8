"""From predictions to signals: the one place that knows what a prediction means for a trade."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.features.target_kinds import kind_of
from engine.results.results import ModelResult, Results
from engine.study.trading import TradingSettings

BASIS_POINT = 1e-4
_ROUNDING = 1e-12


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
    if model.probabilities is not None:
        up, least = model.probabilities[entries, 1], settings.threshold_probability / 100
        return Signals(up, 2 * predicted - 1, (np.where(predicted == 1, up, 1 - up) >= least) | (least == 0.5))
    if is_rule(results, model):
        return Signals(predicted, np.sign(predicted), np.ones(len(entries), dtype=bool))
    is_level = kind_of(results.study.target).is_level
    move = predicted / results.tested.reference_value[entries] - 1 if is_level else predicted
    move = np.where(np.abs(move) > _ROUNDING, move, 0.0)
    return Signals(move, np.sign(move), np.abs(move) >= settings.threshold_bps * BASIS_POINT)


def is_rule(results: Results, model: ModelResult) -> bool:
    """Returns whether a model is a column that is not in the target's unit, so that only its sign and rank count."""
    if not any(each.name == model.name and each.column for each in results.study.models):
        return False
    known = ~np.isnan(model.predicted)
    predicted, reference = model.predicted[known], results.tested.reference_value[known]
    if not kind_of(results.study.target).is_level:
        return bool((np.abs(predicted) >= 1).mean() > 0.1) if known.any() else False
    return bool(((predicted <= 0) | (np.abs(predicted - reference) > reference / 2)).sum() > len(predicted) / 10)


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

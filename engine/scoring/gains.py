"""How good a score is: its gain over the best baseline's, or over chance. Tables and charts are shaded by it."""

import numpy as np

from engine.core.arrays import Floats, ratio
from engine.scoring.metrics import METRICS

CHANCE = {"skill": 0.0, "hit_rate": 0.5, "rank_correlation": 0.0, "mcc": 0.0, "roc_auc": 0.5}
"""The metrics that carry their own yardstick: the score of a model that knows nothing."""
_REACH = (0.02, 0.25)


def gains(metric: str, values: Floats, baseline: Floats) -> Floats:
    """Positive is better. For an error, it is the share of the baseline's that the model removes."""
    if metric in CHANCE:
        return values - CHANCE[metric]
    return values - baseline if METRICS[metric].higher_is_better else 1 - ratio(values, baseline)


def gain_title(metric: str) -> str:
    title = METRICS[metric].title
    if metric in CHANCE:
        return f"{title} above chance" if CHANCE[metric] else title
    return f"{title} gain"


def reach(gained: Floats) -> float:
    """The gain that gets the strongest shade. Wild gains do not wash out the rest, and tiny ones never look strong."""
    known = gained[np.isfinite(gained)]
    if not len(known):
        return _REACH[0]
    # A loss has no limit, and a gain does: only large gains may stretch the scale further.
    return float(max(np.clip(np.quantile(np.abs(known), 0.9), *_REACH), np.quantile(known, 0.9)))


def goodness(gained: Floats, strongest: float) -> Floats:
    """From -1 to 1."""
    return np.asarray(np.clip(gained / strongest, -1, 1))

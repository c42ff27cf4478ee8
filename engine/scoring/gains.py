"""How good a score is: its gain over the best baseline's, or over chance. Tables and charts are shaded by it."""

import numpy as np

from engine.arrays import Floats, ratio
from engine.scoring.metrics import METRICS

CHANCE = {"skill": 0.0, "hit_rate": 0.5, "rank_correlation": 0.0, "mcc": 0.0, "roc_auc": 0.5}
"""The metrics that carry their own yardstick: the score of a model that knows nothing."""
_REACH = (0.05, 1.0)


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


def goodness(gained: Floats) -> Floats:
    """From -1 to 1. A few wild gains do not wash out the rest, and tiny ones never look strong."""
    sizes = np.abs(gained[np.isfinite(gained)])
    reach = np.clip(np.quantile(sizes, 0.75) if len(sizes) else 0.0, *_REACH)
    return np.asarray(np.clip(gained / reach, -1, 1))

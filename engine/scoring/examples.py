"""The series that stand for a panel in a chart."""

import numpy as np

from engine.scoring.scores import Scores


def telling_series(scores: Scores, model: str) -> dict[str, int]:
    """Returns the positions of a `Typical`, the `Best` and the `Worst` series, by the model's skill on each.

    A baseline has no skill over itself, so its series are ordered by scaled error. No series is given twice.
    """
    merit = -scores.by_symbol(model, "mase") if model in scores.baselines else scores.by_symbol(model, "skill")
    order = np.argsort(-merit, kind="stable")[: np.isfinite(merit).sum()].tolist()
    if len(order) < 2:
        return {"Typical": scores.results.plan.fullest_symbol}
    return ({"Typical": order[len(order) // 2]} if len(order) > 2 else {}) | {"Best": order[0], "Worst": order[-1]}

"""Whether a model holds information that the baselines lack, even where it does not lower the error.

Estimation noise costs a model more than a faint signal gains it. The Clark–West test leaves that cost out: it asks
whether the model departs from a baseline in the direction of that baseline's error. For cases with classes it
ranks the departures, since a rare class leaves a few large products to decide everything.
"""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats, spread_over
from engine.features.questions import question_of
from engine.scoring.hurdles import hurdles, predictions_of
from engine.scoring.scores import Scores
from engine.scoring.significance import Estimate, Observations, paired_estimate

_DECIMALS = 10


def signal_p_values(scores: Scores, sample: Observations, models: Sequence[str]) -> Floats:
    """For each model, its largest Clark–West p-value over all that it must beat, not yet corrected for their number."""
    if scores.results.classes and question_of(scores.results.study) == "cases":
        return np.array([_ranking_p_value(scores, sample, name) for name in models])
    unit = spread_over(scores.scale**-0.5, scores.results.tested.bounds)
    across_symbols = scores.is_panel and sample.unit == "time"

    def errors(name: str) -> list[tuple[Floats, Floats | float]]:
        """The scaled errors, with their mean at each time, for a number or for each class."""
        columns = (column * unit for column in predictions_of(scores, name).errors)
        return [(column, sample.series(column) if across_symbols else 0.0) for column in columns]

    own, rivals = {name: errors(name) for name in models}, {name: hurdles(scores, name) for name in models}
    p_values = np.zeros((len(models), 1 + across_symbols))
    for rival in set().union(*rivals.values()):
        theirs = errors(rival)
        loss = np.sum([sample.series(error * error) for error, _ in theirs], axis=0)
        for at, name in enumerate(models):
            if rival in rivals[name]:
                pairs = list(zip(own[name], theirs, strict=True))
                views = [loss - sum(sample.series(mine[0] * other[0]) for mine, other in pairs)]
                if across_symbols:
                    # What moves all symbols together is most of the noise, and says nothing of which will do better.
                    views.append(views[0] - sum((other[1] - mine[1]) * other[1] for mine, other in pairs))
                found = [sample.estimate_of(view).p_above_zero(float(loss.mean())) for view in views]
                if sample.unit == "fold":
                    products = sum((other[0] - mine[0]) * other[0] for mine, other in pairs)
                    found[0] = max(found[0], _by_subject(scores, np.asarray(products)).p_above_zero(1.0))
                p_values[at] = np.maximum(p_values[at], found)
    return np.asarray(np.minimum(p_values.min(axis=1) * p_values.shape[1], 1))


def _ranking_p_value(scores: Scores, sample: Observations, model: str) -> float:
    """Against a constant baseline, this tests whether the ROC AUC within folds is above one half."""
    actuals, own, p_values = scores.actuals, predictions_of(scores, model).errors, []
    rows = actuals.spread(actuals.rows.astype(np.float64))
    for rival in hurdles(scores, model):
        products = np.zeros(len(rows))
        for mine, other in zip(own, predictions_of(scores, rival).errors, strict=True):
            # Rounding must not break ties: what it leaves of a difference of errors depends on the outcome.
            place = (actuals.rank((other - mine).round(_DECIMALS)) - 0.5) / rows - 0.5
            products += place * (other - actuals.spread(actuals.means(other)))
        p_values.append(sample.estimate(products).p_above_zero(1.0))
        if sample.unit == "fold":
            p_values.append(_by_subject(scores, products).p_above_zero(1.0))
    return max(p_values)


def _by_subject(scores: Scores, products: Floats) -> Estimate:
    """A chance pattern in a table shows in all its folds alike, so their spread misses it.

    Rows, or groups, are compared instead. Each both trains and is tested, which at most doubles the variance.
    """
    tested, known = scores.results.tested, ~np.isnan(products)
    subjects = np.unique((tested.row if tested.group is None else tested.group)[known], return_inverse=True)[1]
    sums = np.bincount(subjects, products[known]).astype(np.float64)
    return paired_estimate(sums, 1 / len(sums))

"""The smallest true improvement that a model's test would probably have found."""

import numpy as np

from engine.core.arrays import spread_over
from engine.scoring.scores import Scores
from engine.scoring.significance import LEVEL, Estimate, Observations

POWER = 0.8


def detectable_skill(
    scores: Scores, sample: Observations, model: str, baseline: str, losses: tuple[Estimate, Estimate], models: int
) -> float:
    """The share of the baseline's loss that the features must explain for this model to win four times in five.

    `losses` are the model's and the baseline's. With a signal s and an estimation noise c, both as shares of the loss,
    a model departs from the baseline by s + c and gains s − c. The gain's standard error grows with the root of the
    departure, so the observed one is scaled to the departure that a real signal would bring.
    """
    (loss, best), results = losses, scores.results
    pairs = zip(scores.predictions(model).errors, scores.predictions(baseline).errors, strict=True)
    distance = np.sum([np.square(mine - theirs) for mine, theirs in pairs], axis=0)
    departure = sample.estimate(distance / spread_over(scores.scale, results.tested.bounds))
    if not departure.mean * best.mean > 0:
        return np.nan
    gain = best.minus(loss)
    error = gain.minus(departure, -1.0).error / np.sqrt(departure.mean * best.mean)
    needed = (best.quantile(1 - LEVEL / models) + best.quantile(POWER)) * error
    noise = max((departure.mean - gain.mean) / (2 * best.mean), _least_noise(scores, model))
    odds = ((needed + np.sqrt(needed**2 + 8 * noise)) / 2) ** 2 - noise
    return float(odds / (1 + odds))


def _least_noise(scores: Scores, model: str) -> float:
    """A model that is shrunk to nothing shows no noise, but must estimate a slope for each feature to find a signal."""
    study, plan = scores.results.study, scores.results.plan
    if not (settings := next((each for each in study.models if each.name == model), None)):
        return 0.0
    rows = plan.train_rows.reshape(-1, plan.folds)
    if settings.scope == "pooled":
        rows = np.broadcast_to(rows.sum(axis=0), rows.shape)
    slopes = len(study.features) * settings.traits.uses_features
    return float(np.average(slopes / rows.ravel()[scores.common].clip(1), weights=plan.test_rows[scores.common]))

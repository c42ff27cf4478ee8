"""What a worker process does to explain a model. A loss is a weighted sum over a fit's test rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import UserError
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, failure_reason, fit, quietly
from engine.models.preprocessing import Preprocessor
from engine.models.spec import ModelSpec, Params
from engine.run.jobs import FoldBatch
from engine.scoring.predictions import brier

SHUFFLES = 5
LENGTHS = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
"""The learning curve's shares of the training rows."""
_MOST_SHUFFLED_ROWS = 10_000
_FEWEST_TRAINING_ROWS = 5


@dataclass(frozen=True, eq=False)
class Refit:
    """One of a run's fits, to be made again with the parameters that it chose."""

    spec: ModelSpec
    params: Params
    batch: FoldBatch
    weights: Floats
    """By cell of the batch: what makes its losses comparable with other symbols'; 0 if it is not scored."""


ExplainJob = Callable[[Dataset, Refit], Floats]


def attempt(work: ExplainJob, data: Dataset, refit: Refit) -> Floats:
    try:
        with quietly():
            return work(data.as_plain_arrays(), refit)
    except Exception as error:  # an estimator may raise anything
        raise UserError(f"{refit.spec.name} failed when it was fitted again: {failure_reason(error)}.") from None


def shuffled_losses(data: Dataset, refit: Refit) -> Floats:
    """The test loss as fitted, then with each feature in turn shuffled among its own symbol's test rows."""
    fitted = fit(Preprocessor(data, refit.spec, refit.batch.train.rows(data.usable_rows)), refit.spec, refit.params)
    random = np.random.default_rng([refit.spec.seed, int(refit.batch.cells[0])])
    rows, weights = _test_rows(data, refit)
    if len(rows) > _MOST_SHUFFLED_ROWS:
        kept = np.sort(random.choice(len(rows), _MOST_SHUFFLED_ROWS, replace=False))
        rows, weights = rows[kept], weights[kept] * len(rows) / len(kept)
    features, symbols = data.features.take(rows, axis=0), data.symbols_of(rows)
    orders = [np.lexsort((random.random(len(rows)), symbols)) for _ in range(SHUFFLES)]
    losses = [float(_row_losses(data, fitted, rows) @ weights)]
    for feature in range(features.shape[1]):
        own, total = features[:, feature].copy(), 0.0
        for order in orders:
            features[:, feature] = own[order]
            total += float(_row_losses(data, fitted, rows, features) @ weights)
        features[:, feature] = own
        losses.append(total / SHUFFLES)
    return np.array(losses)


def shortened_losses(data: Dataset, refit: Refit) -> Floats:
    """For each of `LENGTHS`: the training rows used and the test loss, or NaN where the model cannot be fitted."""
    train = refit.batch.train
    own_rows = np.split(train.rows(data.usable_rows), train.row_bounds[1:-1])
    if data.times is None:
        random = np.random.default_rng([refit.spec.seed, int(refit.batch.cells[0])])
        own_rows = [random.permutation(rows) for rows in own_rows]
    tests, weights = _test_rows(data, refit)
    found = np.full((len(LENGTHS), 2), np.nan)
    for line, length in zip(found, LENGTHS, strict=True):
        rows = np.sort(np.concatenate([own[-max(2, round(len(own) * length)) :] for own in own_rows]))
        if len(rows) < _FEWEST_TRAINING_ROWS and length < 1:
            continue
        try:
            fitted = fit(Preprocessor(data, refit.spec, rows), refit.spec, refit.params)
            line[:] = len(rows), _row_losses(data, fitted, tests) @ weights
        except Exception:  # too few rows for this estimator, which it may say in any way
            if length == 1:
                raise
    return found


def _test_rows(data: Dataset, refit: Refit) -> tuple[Ints, Floats]:
    """The scored rows, and the weight of each."""
    test = refit.batch.test
    weights = np.repeat(refit.weights, np.diff(test.row_bounds))
    return test.rows(data.usable_rows)[weights > 0], weights[weights > 0]


def _row_losses(data: Dataset, fitted: Fitted, rows: Ints, features: Floats | None = None) -> Floats:
    predicted, probabilities = fitted.predict(rows, features)
    actual = data.labels[rows]
    return np.square(predicted - actual) if probabilities is None else brier(probabilities, actual.astype(np.int64))

import numpy as np
import pytest

from engine.core.arrays import offsets
from engine.scoring.metrics import compute_score, compute_scores, computed_names
from engine.scoring.predictions import Actuals, Predictions


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_scores_in_parts_are_those_of_the_whole(seed, classes, monkeypatch):
    monkeypatch.setattr("engine.scoring.predictions._MOST_IN_ONE_PART", 100)
    monkeypatch.setattr("engine.scoring.predictions._ROWS_IN_A_PART", 50)
    draws = np.random.default_rng(seed)
    bounds = offsets(np.r_[0, draws.choice([0, 1, 7, 40, 130], 20), 0])
    actual, predicted = draws.integers(0, 3, (2, bounds[-1])).astype(float)
    chances = draws.dirichlet(np.ones(3), bounds[-1]) if classes else None
    predictions = Predictions(Actuals(actual, np.ones(bounds[-1]), bounds, classes), predicted, chances)
    assert len(list(predictions.in_parts())) > 3
    for name, values in compute_scores(computed_names(classes, ranks=True), predictions).items():
        np.testing.assert_allclose(values, compute_score(name, predictions), err_msg=name)

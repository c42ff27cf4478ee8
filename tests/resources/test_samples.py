import numpy as np
import pytest

from engine.pipeline import prepare
from engine.watch import Watch
from resources.samples import DATA_SETS, LESSONS
from resources.simulated import SIGNAL_COINS, coin_panel


@pytest.mark.parametrize("sample", LESSONS + DATA_SETS, ids=lambda sample: sample.name)
def test_every_sample_is_ready_to_run(sample):
    setup = prepare(sample.study(Watch()))
    assert len(setup.plan.scored_folds) == 5
    assert setup.study.models


def test_only_the_first_coins_have_a_signal():
    panel = coin_panel()
    assert len(panel) == 96 * 1470
    returns = np.log(panel.pivot(index="time", columns="symbol", values="close")).diff()
    assert list(returns.apply(lambda coin: coin.autocorr()).abs() > 0.2) == [coin < SIGNAL_COINS for coin in range(96)]

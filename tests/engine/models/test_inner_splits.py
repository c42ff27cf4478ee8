from types import SimpleNamespace

import numpy as np
import pytest

from engine.models.tuning import inner_splits


@pytest.mark.parametrize("seed", range(10))
def test_dated_cases_are_purged_by_their_own_ends_and_keep_their_groups_whole(seed):
    draws = np.random.default_rng(seed)
    times = np.sort(draws.integers(0, 100, 600))
    groups = draws.integers(0, draws.integers(2, 80), 600)
    data = SimpleNamespace(times=times, label_end=times + draws.integers(0, 15, 600), groups=groups)
    splits = inner_splits(data, np.arange(600), seed)
    assert len(splits) == 3
    for train, check in splits:
        assert data.label_end[train].max() < times[check].min()
        assert not set(groups[train]) & set(groups[check])


def test_two_groups_give_two_inner_folds():
    data = SimpleNamespace(times=None, label_end=None, groups=np.arange(40) % 2)
    assert [len(check) for _, check in inner_splits(data, np.arange(40), 0)] == [20, 20]

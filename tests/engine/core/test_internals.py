"""These fail when a new version of a library moves a private part that the engine relies on."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from engine.core.internals import unchecked_fit


def test_the_pipe_of_a_loky_pool_is_closed_only_once_the_pool_has_ended():
    program = """
from joblib.externals.loky import get_reusable_executor
from engine.core.internals import loky_pipe_closer
executor = get_reusable_executor(1)
pipe, close = executor._call_queue._reader, loky_pipe_closer()
close()
assert not pipe.closed
executor._flags.flag_as_shutting_down()
close()
assert pipe.closed
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_an_unchecked_fit_grows_the_same_tree_without_checking_its_settings(monkeypatch):
    features, target = np.random.default_rng(0).normal(size=(2, 50, 1))
    expected = DecisionTreeRegressor(max_depth=3).fit(features, target).predict(features)
    monkeypatch.setattr(DecisionTreeRegressor, "_validate_params", lambda _: pytest.fail("checked"))
    tree = DecisionTreeRegressor(max_depth=3)
    np.testing.assert_array_equal(unchecked_fit(tree)(tree, features, target).predict(features), expected)

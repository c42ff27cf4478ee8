"""A quick, seeded sample of the calibration benchmark: the real defaults, from a file to the verdict."""

import pytest

from tests.benchmarks import scenarios
from tests.benchmarks.defaults import NOTHING_TO_FIND, TO_FIND, count_verdicts


@pytest.mark.parametrize("name", scenarios.OWN)
def test_nothing_wins_where_a_simple_rule_is_all_there_is(name):
    assert count_verdicts(scenarios.OWN[name].write, [0])["beats_baseline"] == 0


@pytest.mark.parametrize("name", NOTHING_TO_FIND)
def test_nothing_wins_on_noise_or_by_a_leak(name, shared):
    assert count_verdicts(scenarios.outside()[name], [0])["beats_baseline"] == 0


@pytest.mark.parametrize("name", TO_FIND)
def test_what_is_there_is_found(name, shared):
    assert count_verdicts(scenarios.outside()[name], [0])[TO_FIND[name][0]] == 1

"""What the audit must ask about, beside honest data of the same shape that it must leave alone."""

import numpy as np
import pandas as pd
import pytest

from tests.benchmarks.scenarios import dated
from tests.leaks import answer_of, long_label, prepared_scenario
from tests.targets import audit_of

RIDGE = [{"kind": "ridge"}]


def answer(frame, settings):
    return answer_of(audit_of(prepared_scenario(frame, settings)))


@pytest.mark.parametrize(("form", "bars"), [("direction", 3), ("direction", 2), ("tercile", 2)])
def test_a_label_that_looks_just_past_its_horizon_is_asked_about_without_a_price(form, bars):
    for seed in range(4):
        assert answer(*long_label(np.random.default_rng(seed), form, bars, with_price=False)) == "question"


@pytest.mark.parametrize(("level", "noise", "expected"), [(100, 6, "clean"), (100, 3, "question"), (0, 6, "question")])
def test_a_strong_driver_of_a_quantity_is_not_asked_about_but_a_near_copy_or_one_of_returns_is(level, noise, expected):
    draws = np.random.default_rng(0)
    driver = draws.normal(size=500)
    frame = dated(level + 10 * np.roll(driver, 1) + draws.normal(0, noise, 500), "D", x=driver)
    target = {"column": "y", "kind": "future_value", "horizon": "1 bar"}
    assert answer(frame, {"target": target, "features": {"x": "x"}, "models": RIDGE}) == expected


def test_two_undated_running_totals_are_no_proof_of_a_copy():
    frame = pd.DataFrame(np.random.default_rng(0).poisson(20, (300, 2)).cumsum(axis=0), columns=["x", "y"])
    settings = {"target": {"column": "y", "kind": "as_is"}, "features": {"x": "x"}, "models": RIDGE}
    assert answer(frame, settings) == "question"
    assert answer(frame.assign(x=frame["y"] / 7), settings) == "leak"


def test_small_values_that_come_with_a_quiet_label_are_no_target_encoding():
    draws = np.random.default_rng(0)
    snow = draws.permutation(np.r_[np.zeros(1800), np.repeat(np.arange(1, 41) / 10, 5)])
    frame = pd.DataFrame({"x": snow, "y": draws.normal(0, np.where(snow > 0, 20, 300))})
    assert (
        answer(frame, {"target": {"column": "y", "kind": "as_is"}, "features": {"x": "x"}, "models": RIDGE}) == "clean"
    )

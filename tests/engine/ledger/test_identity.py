"""Which data the ledger takes for the same, and which of its rows count as seen."""

import numpy as np
import pytest

from engine.ledger.history import record_run, variant_count
from engine.ledger.openings import record_opening
from engine.workflow.seal import status_of
from tests.building import plain, prepared_of, walks


def study_of(frame, column="price", feature="x", holdout="15%", **target):
    target = {"column": column, "kind": "future_value", "horizon": "1 bar"} | target
    return prepared_of(frame, holdout=holdout, target=target, features={"f": feature})


def run_and_open(prepared):
    record_run(prepared)
    record_opening(prepared, "ridge", again=False)


def codes(prepared):
    return {finding.code for finding in status_of(prepared).findings}


@pytest.mark.parametrize("symbols", [1, 3, 100])
def test_the_record_outlives_the_old_target_column(symbols):
    frame = walks(symbols, 300).assign(volume=walks(symbols, 300, seed=1)["price"])
    run_and_open(study_of(frame))
    without = frame.drop(columns="price")
    for later in (
        study_of(without, "volume"),
        study_of(without.assign(change=frame["price"].diff()), "change"),
        study_of(without.rename(columns={"volume": "price"})),
    ):
        assert (status_of(later).state, codes(later), variant_count(later.table)) == ("opened", {"holdout_reused"}, 1)


def test_a_plain_table_outlives_its_old_target_column():
    run_and_open(prepared_of(frame := plain(500), holdout="15%"))
    later = prepared_of(frame.drop(columns="y"), holdout="15%", target={"column": "kind", "kind": "as_is"})
    assert status_of(later).state == "opened"


def test_a_shared_index_or_calendar_does_not_make_two_files_one():
    first, second = (walks(1, 300, seed=seed) for seed in (1, 2))
    calendar = {"hour": first["time"].dt.hour, "day": first["time"].dt.day, "count": np.arange(300)}
    run_and_open(study_of(first.assign(**calendar)))
    with_the_index = study_of(second.assign(x=first["x"], **calendar))
    renamed = study_of(second.assign(**calendar).rename(columns={"price": "sales"}), "sales")
    assert [status_of(each).state for each in (with_the_index, renamed)] == ["sealed", "sealed"]

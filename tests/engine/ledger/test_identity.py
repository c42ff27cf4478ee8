"""Which data the ledger takes for the same, and which of its rows count as seen."""

import numpy as np
import pytest

from engine.ledger.history import record_run, variant_count
from engine.ledger.openings import record_opening
from engine.workflow.forecast import latest_rows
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


def loans(seed=0, days=100, start="2020-01-01"):
    return plain(20 * days, seed).assign(time=np.repeat(pd.date_range(start, periods=days), 20))


def cases_of(frame, holdout="15%"):
    return study_of(frame, "y", "a", holdout, kind="as_is", horizon="2d")


def test_dated_cases_are_known_in_any_order_with_or_without_their_dates():
    run_and_open(cases_of(frame := loans()))
    shuffled = cases_of(frame.sample(frac=1, random_state=0))
    assert (status_of(shuffled).free_picks, codes(shuffled)) == (("ridge",), {"holdout_opened"})
    updated = frame.assign(y=frame["y"].mask(frame.index > 1800, 0.0))
    for same in (updated, frame.sample(frac=0.8, random_state=0), frame.assign(more=1.0)):
        assert status_of(cases_of(same)).state == "opened"
    assert status_of(prepared_of(frame.drop(columns="time"), holdout="15%")).state == "opened"
    assert status_of(cases_of(loans(seed=1))).state == "sealed"


def test_a_plain_table_stays_opened_when_it_gets_its_dates():
    run_and_open(prepared_of(loans().drop(columns="time"), holdout="15%"))
    assert status_of(cases_of(loans())).state == "opened"


def test_later_cases_can_be_a_fresh_holdout():
    run_and_open(cases_of(loans()))
    longer = pd.concat([loans(), loans(1, 30, "2020-04-10")]).sample(frac=1, random_state=0)
    [fix] = status_of(cases_of(longer, "40%")).findings[0].fixes
    fresh = cases_of(longer, {"start": fix.changes["holdout.start"]})
    assert (fix.label, status_of(fresh).state) == ("Seal the 30 newer dates instead", "sealed")
    assert codes(fresh) == {"holdout_opened"}


def test_every_dated_case_without_an_outcome_is_forecast():
    frame = loans()
    frame.loc[[5, 700, 1990], "y"] = np.nan
    assert list(latest_rows(cases_of(frame).labelled)) == [5, 700, 1990]

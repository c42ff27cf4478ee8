"""Which data the ledger takes for the same, and which of its rows count as seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.ledger.history import record_run, variant_count, variants_of
from engine.ledger.openings import record_opening
from engine.run.runner import RunOptions
from engine.workflow.final import final_spec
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


def test_the_same_rows_can_be_read_as_a_series_and_as_cases():
    series = cases_of(loans()[::20])
    cases = replace(series, labelled=replace(series.labelled, table=replace(series.table, dated_cases=True)))
    for prepared in (series, cases, series):
        run_and_open(prepared)
        assert (status_of(cases).state, codes(series)) == ("opened", {"holdout_opened"})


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
    too_recent = range(1960, 2000)  # The last two days' cases are still open, whatever their cells hold.
    assert list(latest_rows(cases_of(frame).labelled)) == [5, 700, *too_recent]


LONGER = walks(2, 440)
EARLIER = LONGER.groupby("symbol").head(400)
ADDED = {"start": LONGER["time"][400].isoformat()}


@pytest.mark.parametrize("feature", ["x", "-x"])
def test_rows_that_a_repeated_opening_showed_count_as_seen(feature):
    run_and_open(study_of(EARLIER))
    added = study_of(LONGER, feature=feature, holdout=ADDED)
    assert codes(added) == {"holdout_opened"}
    run_and_open(again := study_of(LONGER))
    assert (status_of(again).title, codes(again)) == ("Holdout: opened", {"holdout_opened"})
    assert not status_of(study_of(LONGER, feature="-x")).findings[0].fixes
    assert "holdout_reused" in codes(added)
    run_and_open(added)
    assert codes(added) == {"holdout_reused"}
    assert "opened once" not in status_of(added).detail


def test_rows_that_a_run_used_are_not_offered_as_a_fresh_holdout():
    run_and_open(study_of(EARLIER))
    record_run(study_of(LONGER.groupby("symbol").head(421), holdout="none"))
    [fix] = status_of(study_of(LONGER)).findings[0].fixes
    assert "holdout_reused" not in codes(study_of(LONGER, holdout={"start": fix.changes["holdout.start"]}))


def test_rows_with_no_label_are_not_offered_and_do_not_block_the_final_model():
    run_and_open(study_of(EARLIER, horizon="5 bars"))
    for rows, offers in ((405, 0), (406, 1)):
        assert (
            len(status_of(study_of(LONGER.groupby("symbol").head(rows), horizon="5 bars")).findings[0].fixes) == offers
        )
    unlabelled = study_of(LONGER.groupby("symbol").head(405), holdout=ADDED, horizon="5 bars")
    assert final_spec(unlabelled, "ridge", RunOptions()).name == "ridge"


def test_a_calculated_column_is_part_of_a_variant():
    study = study_of(EARLIER).study
    formulas = ({}, {"z": "x + 1"}, {"z": "x+1"}, {"z": "x + 2"})
    assert len({variants_of(study.changed({"columns": each}))["ridge"] for each in formulas}) == 3


@pytest.mark.parametrize("frame", [EARLIER, plain(500), loans()], ids=["series", "plain", "cases"])
def test_the_record_outlives_a_change_to_a_calculated_target(frame):
    def calculated(seed):
        settings = {"kind": "as_is", "horizon": "1 bar" if "time" in frame else None}
        made = frame.assign(z=np.random.default_rng(seed).normal(size=len(frame)))
        prepared = study_of(made, "z", "x" if "x" in frame else "a", **settings)
        table = replace(prepared.table, calculated={"z": ""})
        return replace(prepared, labelled=replace(prepared.labelled, table=table))

    run_and_open(calculated(1))
    assert status_of(calculated(2)).state == "opened"

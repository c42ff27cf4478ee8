import numpy as np
import pytest

from engine.splits.holdout import pinned
from engine.splits.plan import Role
from tests.building import plain, prepared_of, rows_in, walks


def held_values(prepared, column):
    return set(prepared.table.frame[column].to_numpy()[prepared.plan.holdout_rows])


@pytest.mark.parametrize(
    "split", [{}, {"clock": "per_symbol"}, {"strategy": "blocks"}, {"strategy": "blocks", "clock": "per_symbol"}]
)
def test_a_pinned_holdout_stays_put_when_rows_are_appended(split):
    longer = walks(2, 600).drop(range(600, 700))
    shorter = longer[longer["time"] < "2020-01-20"]
    first = prepared_of(shorter, holdout="15%", split=split)
    holdout = pinned(first.study, first.labelled).holdout
    assert held_values(prepared_of(shorter, holdout=holdout, split=split), "x") == held_values(first, "x")
    appended = set(longer["x"]) - set(shorter["x"])
    assert held_values(prepared_of(longer, holdout=holdout, split=split), "x") == held_values(first, "x") | appended


def test_a_holdout_by_duration_or_date():
    assert len(prepared_of(walks(), holdout="2d").plan.holdout_rows) == 48
    assert len(prepared_of(walks(), holdout={"start": "2020-01-08"}).plan.holdout_rows) == 200 - 7 * 24


def test_a_plain_holdout_ignores_the_seed_the_order_and_the_labels():
    frame = plain().drop(columns="kind")
    held = held_values(prepared_of(frame, holdout="15%"), "a")
    assert len(held) == 30
    assert held_values(prepared_of(frame.sample(frac=1, random_state=1), holdout="15%", seed=9), "a") == held
    assert held_values(prepared_of(frame.assign(y=-frame["y"]), holdout="15%"), "a") == held


def test_a_pinned_plain_holdout_survives_new_columns_and_rows():
    first = prepared_of(plain()[:150], holdout="15%")
    later = prepared_of(plain().assign(extra=np.arange(200)), holdout=pinned(first.study, first.labelled).holdout)
    assert held_values(later, "a") & set(plain()["a"][:150]) == held_values(first, "a")


def test_rows_that_look_alike_are_not_held_out_together():
    frame = plain(400).drop(columns="kind").assign(a=np.arange(400) % 2, b=0)
    prepared = prepared_of(frame, holdout="20%")
    assert len(prepared.plan.holdout_rows) == 80
    assert 0.3 < frame["a"].to_numpy()[prepared.plan.holdout_rows].mean() < 0.7


def test_a_group_is_never_on_both_sides_of_the_holdout():
    prepared = prepared_of(plain().assign(team=np.arange(200) % 40), holdout="15%", split={"group": "team"})
    teams = prepared.table.frame["team"].to_numpy()
    assert held_values(prepared, "team")
    assert not held_values(prepared, "team") & set(teams[rows_in(prepared.plan, Role.TRAIN)])

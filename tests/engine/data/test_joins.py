import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.progress import Progress
from engine.data.content_hash import content_hash
from engine.data.joins import proposed_join
from engine.ledger.openings import holdout_status, record_opening
from engine.storage.bundle import load_bundle, save_bundle
from engine.storage.saved import SavedStudy
from engine.study.study import Study
from engine.study.toml import load_study, save_study
from engine.workflow.pipeline import prepare
from tests.building import walks
from tests.reading import mended, messages_of, reading_of, refusal_of, saved, table_of

MAIN = walks(symbols=3, rows=400, freq="D")


def figures(times, symbols=None):
    keys = [times] if symbols is None else [symbols, times]
    frame = pd.MultiIndex.from_product(keys, names=["id", "when"][-len(keys) :]).to_frame(index=False)
    return frame.assign(v=np.arange(len(frame), dtype=float))


def join_of(other, name="other.csv", **keys):
    roles = {"time": "when" if "when" in other else None, "symbol": "id" if "id" in other else None}
    return {"path": str(saved(other.to_csv(index=False), name)), **roles, **keys}


def joined(other, main=MAIN, **keys):
    return table_of(main.to_csv(index=False), joins=[join_of(other, **keys)])


def study_of(other, **keys):
    data = {"path": str(saved(MAIN.to_csv(index=False))), "time": "time", "symbol": "symbol"}
    return Study.of(
        {
            "data": data | {"joins": [join_of(other, **keys)]},
            "target": {"column": "price", "kind": "future_return", "horizon": "1 bar"},
            "features": {"level": "v", "earlier": "lag(v, 3)"},
            "models": [{"kind": "ridge"}],
        }
    )


@pytest.mark.parametrize(
    ("freq", "delay", "known"),
    [
        ("MS", None, pd.DateOffset(months=1)),
        ("ME", None, pd.offsets.MonthBegin()),
        ("BME", None, pd.offsets.MonthBegin()),
        ("QS", None, pd.DateOffset(months=3)),
        ("W", None, pd.Timedelta(days=7)),
        ("B", None, pd.Timedelta(days=1)),
        ("B", "0d", pd.Timedelta(days=0).as_unit("us")),
        ("MS", "45d", pd.Timedelta(days=45)),
        ("ME", "1mo", pd.offsets.MonthEnd()),
        ("MS", "2 bars", pd.DateOffset(months=2)),
    ],
)
def test_the_match_is_that_of_merge_asof_on_when_each_value_was_known(freq, delay, known):
    other = figures(pd.date_range("2020-01-01", "2021-03-01", freq=freq), ["S00", "S02", "S99"])
    table = joined(other.sample(frac=1, random_state=0), delay=delay)
    right = other.assign(time=other.when + known, symbol=other.id).sort_values("time")
    expected = pd.merge_asof(MAIN.sort_values("time"), right, on="time", by="symbol").sort_values(["symbol", "time"])
    np.testing.assert_equal(table.frame.v.to_numpy(), expected.v.to_numpy())
    assert f"no rows for 'S01'. {expected.v.count():,} of 1,200 rows" in messages_of(table)


def test_a_quarterly_column_of_a_monthly_file_waits_for_its_quarter():
    other = figures(pd.date_range("2020-01-01", periods=15, freq="MS"))
    table = joined(other.assign(gdp=other.v.where(other.index % 3 == 0)))
    assert (table.frame.v.first_valid_index(), table.frame.gdp.first_valid_index()) == (31, 31 + 29 + 31)


def test_a_series_that_was_quarterly_at_first_waits_for_those_quarters():
    quarters, months = pd.date_range("2019-01", "2020-07", freq="QS"), pd.date_range("2020-10", "2022-01", freq="MS")
    values = joined(figures(quarters.append(months))).frame.v
    assert list(values[[0, 45, 90, 91]]) == [3, 3, 3, 4]


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from(["MS", "ME", "W", "D", "QS"]), st.integers(0, 10**6), st.booleans())
def test_changing_later_values_changes_no_earlier_feature(freq, seed, by_symbol):
    draws = np.random.default_rng(seed)
    times = pd.date_range("2019-06-01", "2021-03-01", freq=freq)
    other = figures(times, ["S00", "S01", "S02"] if by_symbol else None)
    cut = draws.choice(times[(times > "2020-02-15") & (times < "2020-11-01")])
    changed = other.assign(v=other.v.where(other.when < cut, draws.normal(size=len(other))))
    before, after = (prepare(study_of(frame)).labelled for frame in (other, changed))
    earlier = before.table.time <= pd.Timestamp(cut).value // 1000
    np.testing.assert_equal(before.features[earlier], after.features[earlier])
    assert not np.array_equal(before.features, after.features, equal_nan=True)
    assert content_hash(before.table) != content_hash(after.table)


def test_a_file_without_times_is_matched_by_a_column_or_by_part_of_the_symbol():
    stores = pd.DataFrame({"store": [2, 1], "kind": ["mall", "street"]})
    plain = joined(stores, pd.DataFrame({"store": [1, 3, 2, 1], "y": [1, 5, 2, 3]}), symbol="store")
    assert plain.frame.kind.cat.codes.tolist() == [1, -1, 0, 1]
    sales = "Date,store,dept,y\n2020-01-01,1,a,5\n2020-01-01,2,a,6\n2020-01-01,2,b,7\n"
    panel = table_of(sales, time="Date", symbol=["store", "dept"], joins=[join_of(stores, symbol="store")])
    assert list(panel.frame.kind) == ["street", "mall", "mall"]


@pytest.mark.parametrize(
    ("other", "keys", "words"),
    [
        (figures(pd.date_range("2030-01-01", periods=9)), {}, "0 of 1,200 rows"),
        (figures(pd.date_range("1990-01-01", periods=9)), {}, "runs from 1990-01-01 to 1990-01-09"),
        (figures(pd.date_range("2020-01-01", periods=9), ["X"]), {}, "0 of 1,200 rows match: it has 'X'"),
        (figures(pd.date_range("2020-01-01", periods=9), ["A", "B"]), {"symbol": None}, "18 of 18 share their time"),
        (figures(pd.date_range("2020-01-01", periods=9), ["S00"]), {"time": None}, "9 of 9 share their symbol"),
        (figures(pd.date_range("2020-01-01", periods=9)), {"columns": ["w"]}, "no column called 'w'"),
        (figures(range(1, 9)), {}, "counts steps"),
    ],
)
def test_a_join_that_cannot_work_says_why(other, keys, words):
    error = refusal_of(MAIN.to_csv(index=False), joins=[join_of(other, **keys)])
    assert words in str(error)
    assert "other.csv" in str(error) and error.key.startswith("data.joins.0.")
    assert list(table_of(MAIN.to_csv(index=False), **mended(error.fixes[-1])).frame) == ["price", "x"]


def test_a_name_that_is_taken_gets_a_prefix():
    other = figures(pd.date_range("2020-01-01", periods=400)).rename(columns={"v": "x"})
    error = refusal_of(MAIN.to_csv(index=False), joins=[join := join_of(other)])
    assert list(table_of(MAIN.to_csv(index=False), **mended(error.fixes[0])).frame) == ["price", "x", "other_x"]
    reading = reading_of(MAIN.to_csv(index=False))
    proposed = proposed_join(join["path"], reading.settings, table_of(MAIN.to_csv(index=False)), Progress())
    assert (proposed.time, proposed.prefix) == ("when", "other_")


def test_a_file_that_ends_early_is_warned_of():
    table = joined(figures(pd.date_range("2020-01-01", periods=100)))
    assert [finding.code for finding in table.findings if finding.severity == "warning"] == ["join_stale"]


def test_a_joined_file_has_a_relative_path_and_travels_in_a_bundle(home):
    study = study_of(figures(pd.date_range("2020-01-01", periods=400)))
    save_study(study, home / "study.toml")
    assert 'path = "other.csv"' in (home / "study.toml").read_text()
    assert load_study(home / "study.toml") == study
    table = prepare(study).table
    os.utime(home / "other.csv", (0, 0))
    save_bundle(SavedStudy(study), table, home / "all.foldwise", Progress())
    (home / "other.csv").unlink()
    assert content_hash(prepare(load_bundle(home / "all.foldwise", Progress()).study).table) == content_hash(table)


def test_an_opened_holdout_stays_opened_when_a_join_is_edited_or_removed():
    study = study_of(figures(pd.date_range("2020-01-01", periods=400))).changed({"features": {"x": "x"}})
    record_opening(prepare(study), "ridge", again=False)
    for changes in ({"delay": "9d", "prefix": "a_"}, None):
        edited = prepare(study.changed(study.data.changing_join(0, changes)))
        assert "holdout_opened" in [
            each.code for each in holdout_status(edited.table, edited.study, edited.plan).findings
        ]

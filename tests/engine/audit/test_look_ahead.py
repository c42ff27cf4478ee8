import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from engine.data.build import build_table
from engine.data.reader import read
from engine.features.build import build_labelled
from engine.features.sets import other_columns
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.study.data import DataSettings
from engine.workflow.pipeline import evaluate
from tests.building import plain, table_of, walks
from tests.leaks import among_unrelated_series, honest_lookalikes, planted_leaks, with_honest_signal
from tests.targets import audit_of, codes, leaks_in, prepared_for, study_for, with_columns

TABLE = table_of(walks(3, 700))


@pytest.mark.parametrize("kind", ["future_value", "future_return", "direction", "as_is"])
@pytest.mark.parametrize("horizon", [1, 6])
def test_every_planted_leak_is_named_and_no_honest_neighbour(kind, horizon):
    leaks, honest = planted_leaks(TABLE, "price", horizon), honest_lookalikes(TABLE, "price")
    names = {f"c{position}": name for position, name in enumerate(leaks)}
    columns = {column: leaks[name] for column, name in names.items()} | honest
    table = with_columns(TABLE, y=leaks["the later return"], **columns)
    found = leaks_in(prepared_for(table, "y" if kind == "as_is" else "price", kind, f"{horizon}h", list(columns)))
    assert {names.get(finding.column, finding.column) for finding in found} == set(leaks)
    assert all(finding.code == "future_feature" and finding.evidence and finding.fixes for finding in found)


def test_a_leak_makes_the_verdict_leaky_and_each_fix_mends_it():
    table = with_columns(TABLE, z=planted_leaks(TABLE, "price", 2)["logged"])
    prepared = prepared_for(table, features={"smooth": "rolling_mean(lag(z, 1), 5)", "x": "x"})
    evaluation = evaluate(prepared)
    (leak,) = [finding for finding in evaluation.results.findings if finding.severity == "leak"]
    assert evaluation.verdict.verdict == "leaky"
    assert leak.message.startswith("Feature 'smooth' reads 'z', which is 'price' 1 bar later")
    assert [fix.label for fix in leak.fixes] == ["Remove smooth", "Delay it by 1 bar", "It is known in advance"]
    for fix in leak.fixes:
        study = prepared.study.changed(fix.changes)
        labelled = build_labelled(table, study)
        found = audit_of(PreparedStudy(study, labelled, make_plan(labelled, study)))
        assert not [finding for finding in found if finding.severity == "leak"]
    assert "'z' is declared known in advance" in found[-1].message


@pytest.mark.parametrize(
    ("formula", "leaks"),
    [("y", True), ("lag(y, 4)", True), ("ewm(y, 9)", True), ("lag(y, 5)", False), ("lag(lag(y, '2h'), 3)", False)],
)
def test_a_label_may_be_used_only_once_it_is_known(formula, leaks):
    table = with_columns(TABLE, y=planted_leaks(TABLE, "price", 5)["the later return"])
    prepared = prepared_for(table, "y", "as_is", "5 bars", {"f": formula}, audit={"known_in_advance": ["y"]})
    assert codes(leaks_in(prepared)) == ["future_feature"] * leaks


def test_a_class_label_is_given_away_by_the_return_behind_it():
    frame = walks(rows=600).drop(columns="price")
    table = table_of(
        frame.assign(side=np.where(frame["x"] > 0, "buy", "sell"), faint=frame["x"] + frame["x"][::-1].to_numpy() * 2)
    )
    assert [found.column for found in leaks_in(prepared_for(table, "side", "as_is", "1 bar", ["x", "faint"]))] == ["x"]
    assert not leaks_in(prepared_for(table, "side", "as_is", "0 bars", ["x", "faint"]))


def test_in_a_plain_table_a_copy_leaks_and_a_strong_predictor_does_not():
    frame = plain(300)
    columns = {"scaled": 3 - 2 * frame["y"], "curved": np.exp(frame["y"]), "strong": frame["y"] + 0.05 * frame["b"]}
    table = table_of(frame.assign(**columns, code=(frame["y"] > 0) * 7))
    found = leaks_in(prepared_for(table, "y", features=["a", "y", *columns]))
    assert [finding.column for finding in found] == ["y", "scaled", "curved"]
    assert [finding.column for finding in leaks_in(prepared_for(table, "kind", features=["a", "y", "code"]))] == [
        "code"
    ]


@pytest.mark.parametrize(("share", "persistence", "horizon"), [(0.02, 0, 1), (0.3, 0, 1), (0.2, 0.95, 12)])
def test_a_real_signal_is_no_leak(share, persistence, horizon):
    table = table_of(with_honest_signal(share, persistence, rows=700))
    assert not leaks_in(prepared_for(table, "price", "future_return", f"{horizon} bars", ["signal"]))


@pytest.mark.parametrize("noise", [0, 0.01, 0.5])
@pytest.mark.parametrize("period", [7, 50, 168])
def test_smooth_and_seasonal_series_raise_no_alarm(period, noise):
    frame = walks(rows=1500)
    phase = frame.index.to_numpy() % period / period
    for shape in (np.sin(2 * np.pi * phase), phase, 1.0 * (phase < 0.1), lfilter([0.01], [1, -1.9, 0.905], frame["x"])):
        level = pd.Series(50 + shape + noise * np.roll(frame["x"], 700))
        columns = {
            "phase": phase,
            "wave": np.cos(2 * np.pi * phase + 1),
            "eve": 1.0 * (phase == phase.max()),
            "now": level,
            "season_before": level.shift(period - 1),
        }
        table = table_of(frame.assign(price=level, **columns))
        for kind in ("future_value", "direction"):
            assert not leaks_in(prepared_for(table, "price", kind, "1 bar", list(columns)))


def test_short_wandering_series_raise_no_alarm():
    for seed in range(12):
        table, target, features = among_unrelated_series(seed)
        assert not leaks_in(prepared_for(table, *target, features))


def test_a_close_that_is_the_next_open_is_no_leak():
    frame = walks(rows=600).rename(columns={"price": "Close"})
    frame = frame.assign(Open=frame["Close"].shift(), change=frame["Close"].pct_change())
    ends = frame[["Open", "Close"]]
    table = table_of(frame.assign(High=ends.max(axis=1) + 0.1, Low=ends.min(axis=1) - 0.1))
    for column in ("Open", "High", "Close"):
        assert not leaks_in(prepared_for(table, column, features=["Open", "High", "Low", "Close", "change"]))


def test_a_column_of_predictions_leaks_only_if_it_is_the_label():
    leaks = planted_leaks(TABLE, "price", 1)
    table = with_columns(TABLE, exact=leaks["the later return"], good=leaks["return with 50% noise"])
    models = [{"kind": "column", "name": name, "column": name} for name in ("exact", "good")]
    assert [finding.column for finding in leaks_in(prepared_for(table, models=models))] == ["exact"]


def test_a_leak_in_one_symbol_of_many_is_found():
    table = table_of(walks(60, 300))
    leak = planted_leaks(table, "price", 1)["the later return"].where(table.symbol_of_row == 41, table.frame["x"])
    assert [finding.symbol for finding in leaks_in(prepared_for(with_columns(table, z=leak), features=["z"]))] == [
        "S41"
    ]


def test_the_holdouts_values_change_no_finding():
    columns = planted_leaks(TABLE, "price", 4) | honest_lookalikes(TABLE, "price")
    columns = {f"c{position}": values for position, values in enumerate(columns.values()) if position % 3 == 1}
    table = with_columns(TABLE, **columns)
    for target in (("price", "direction", "4 bars"), ("c4", "as_is", "1 bar")):
        prepared = prepared_for(table, *target, list(columns))
        visible, noise = prepared.plan.visible(len(table)), np.random.default_rng(1).normal(size=len(table)) * 1e6
        changed = with_columns(table, **{name: table.frame[name].where(visible, noise) for name in table.frame})
        assert audit_of(prepared)
        assert audit_of(prepared_for(changed, *target, list(columns))) == audit_of(prepared)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("files/uci_dow_jones_index.data", {"next_weeks_open", "next_weeks_close", "percent_change_next_weeks_price"}),
        ("data/us_macro_monthly.csv", {"fwd_rtn_m", "y1"}),
    ],
)
def test_the_real_leaks_are_named(shared, name, expected):
    table = build_table(read(DataSettings(path=str(shared / name)), guess_roles=True))
    features = other_columns(study_for(table, "close").target, table)
    split = {"strategy": "walk_forward", "folds": 2, "min_train_rows": 5}
    prepared = prepared_for(table, "close", features=features, split=split, preparation={"impute": True})
    assert {finding.column for finding in leaks_in(prepared)} == expected

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import UserError
from engine.core.lengths import HOUR
from engine.features.build import build_labelled
from engine.features.checks import label_findings
from engine.workflow.previews import feature_costs, preview_formula, preview_target
from tests.building import plain, table_of, walks
from tests.targets import study_for

NAN = np.nan


def series(*prices):
    return table_of(walks(rows=len(prices)).assign(price=np.array(prices, dtype=float)))


def built(table, *target, **options):
    study = study_for(table, *target, **options)
    labelled = build_labelled(table, study)
    return labelled, {found.code: found for found in label_findings(labelled, study, np.ones(len(table), dtype=bool))}


@pytest.mark.parametrize("horizon", ["2 bars", "2h"])
def test_labels_equal_pandas_and_the_last_rows_have_none(horizon):
    frame = walks(2, 30)
    table, later = table_of(frame), frame.groupby("symbol")["price"].shift(-2)
    up = (later > frame["price"]).astype(float).where(later.notna())
    for kind, expected in {"future_value": later, "future_return": later / frame["price"] - 1, "direction": up}.items():
        labelled, _ = built(table, "PRICE", kind, horizon)
        np.testing.assert_allclose(labelled.labels, expected)
        np.testing.assert_array_equal(labelled.usable, later.notna())
        np.testing.assert_array_equal(labelled.label_end, table.time + 2 * HOUR)


def test_a_horizon_in_bars_waits_across_a_gap_and_a_duration_does_not():
    table = table_of(walks(rows=4).drop(index=2))
    in_bars, in_time = (built(table, "price", "future_value", horizon) for horizon in ("1 bar", "1h"))
    assert ((in_bars[0].label_end - table.time) // HOUR).tolist() == [1, 2, 1]
    assert in_time[0].usable.tolist() == [True, False, False]
    assert "exactly 1h later" in in_time[1]["missing_outcomes"].message


def test_flat_moves_are_down_and_counted():
    labelled, findings = built(series(1, 2, 2, 1), "price", "direction")
    assert labelled.classes == ("down", "up")
    np.testing.assert_array_equal(labelled.labels, [1, 0, 0, NAN])
    assert findings["flat_moves"].message.startswith("1 of 3 moves")


@pytest.mark.parametrize(
    ("formula", "usable"),
    [("log(price)", [0, 1, 3, 5, 6]), ("pct_change(price)", [1, 6]), ("1 / price", [0, 1, 3, 4, 5, 6])],
)
def test_zero_and_negative_prices_are_unusable_and_reported(formula, usable):
    labelled, findings = built(series(1, 2, 0, 3, -4, 5, 6, 7), "price", "future_value", features={"f": formula})
    assert labelled.usable.nonzero()[0].tolist() == usable
    assert not np.isinf(labelled.features).any()
    assert "first for S00 at 2020-01-01 02:00" in findings["undefined_values"].message


def test_a_fall_to_zero_is_an_outcome_but_no_return_starts_there():
    labelled, findings = built(series(2, 0, 1, np.inf, 2))
    np.testing.assert_array_equal(labelled.labels, [-1, NAN, NAN, NAN, NAN])
    assert "zero or negative in 1 row" in findings["undefined_values"].message


def test_classes_and_categories_are_named():
    table = table_of(plain(40).assign(code=[10, 2, 0.5, 2] * 10))
    labelled, _ = built(table, "code", task="classification", features=["a", "kind"])
    assert labelled.classes == ("0.5", "2", "10")
    assert labelled.labels[:4].tolist() == [2, 1, 0, 1]
    assert labelled.categories == {1: ("high", "low")}


def test_a_publication_delay_holds_back_features_and_the_label():
    table = series(1, 2, 3, 4, 5)
    labelled, _ = built(table, "price", "future_value", features=["price"], preparation={"delays": {"Price": "90min"}})
    np.testing.assert_array_equal(labelled.features[:, 0], [NAN, NAN, 1, 2, 3])
    np.testing.assert_array_equal(labelled.present, labelled.features[:, 0])
    np.testing.assert_array_equal(labelled.label_end, table.time + 2.5 * HOUR)


@pytest.mark.parametrize(
    ("frame", "changes", "key"),
    [
        (walks(), {"target.column": "cost"}, "target.column"),
        (walks(), {"target.horizon": None}, "target.horizon"),
        (walks(), {"target.horizon": "0 bars"}, "target.horizon"),
        (walks(), {"target.horizon": "30min"}, "target.horizon"),
        (walks(), {"target.horizon": "999999999 bars"}, "target.horizon"),
        (walks(), {"target.task": "classification"}, "target.task"),
        (walks(rows=300), {"target.kind": "as_is", "target.task": "classification"}, "target.task"),
        (walks().assign(price="a"), {}, "target.kind"),
        (walks(), {"features.f": "lag(price, '30min')"}, "features.f"),
        (walks(), {"features.f": "nothing"}, "features.f"),
        (walks(), {"preparation.delays": {"nothing": "1h"}}, "preparation.delays"),
        (plain().assign(price=1), {"target.kind": "direction"}, "target.kind"),
        (plain().assign(price=1), {"target.horizon": "1d"}, "target.horizon"),
    ],
)
def test_errors_name_their_key_and_their_fix_changes_the_study(frame, changes, key):
    table = table_of(frame)
    study = study_for(table).changed(changes)
    with pytest.raises(UserError) as raised:
        build_labelled(table, study)
    assert raised.value.key == key
    assert all(study.changed(fix.changes) != study for fix in raised.value.fixes)


def test_each_features_cost_in_rows_is_counted_and_can_be_won_back():
    frame = walks(rows=101)
    table = table_of(frame.assign(sparse=frame["x"].where(frame.index % 2 == 1)))
    study = study_for(table, features={"lag": "lag(price, 4)", "sparse": "sparse"}, holdout={"size": "none"})
    costs = feature_costs(build_labelled(table, study), study)
    assert (costs.rows, costs.usable, costs.missing, costs.missing_alone) == (100, 48, (4, 50), (2, 48))
    finding, compared = costs.findings
    assert (compared.code, compared.severity) == ("left_out_alike", "info")
    assert (finding.code, finding.severity, finding.column) == ("rows_lost", "warning", "sparse")
    assert [build_labelled(table, study.changed(fix.changes)).usable.sum() for fix in finding.fixes] == [96, 100]


def test_previews_costs_and_findings_show_nothing_of_the_holdout():
    frame = walks(2, 100)

    def shown(frame):
        table = table_of(frame)
        study = study_for(table, "price", "future_return", "5 bars", {"f": "log(price)"}, holdout={"size": "20 bars"})
        previews = preview_target(table, study, 1), preview_formula(table, study, "log(price)", 1)
        return repr((previews, feature_costs(build_labelled(table, study), study)))

    sealed = frame["time"] >= pd.Timestamp("2020-01-01") + pd.Timedelta(hours=80)
    assert shown(frame.assign(price=frame["price"].mask(sealed, -7.0))) == shown(frame)
    assert shown(frame.assign(price=frame["price"].mask(frame.index == 179, 7.0))) != shown(frame)


def test_a_long_preview_is_thinned_but_keeps_its_spikes():
    frame = walks(rows=30_000)
    frame.loc[12_345, "x"] = 99
    table = table_of(frame)
    chart = preview_formula(table, study_for(table), "x", 0).chart
    assert len(chart.x) <= 4000
    assert max(chart.y) == 99

"""Calculated columns, dated cases, columns of predictions and the question's words."""

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import UserError
from engine.core.lengths import DAY, Span
from engine.data.content_hash import content_hash
from engine.features.build import build_labelled
from engine.features.calculated import with_calculated
from engine.features.checks import label_findings
from engine.features.defaults import default_features
from engine.features.prediction_columns import aligned_predictions, alignment_finding
from engine.features.questions import question_of, question_sentence
from engine.study.study import Study
from tests import tables
from tests.building import plain, table_of, walks
from tests.targets import study_for


def test_a_calculated_column_is_a_target_and_an_input_with_its_look_back():
    frame = walks()
    table, columns = table_of(frame), {"move": "pct_change(price)", "swing": "rolling_std(move, 5)"}
    study = study_for(table, "swing", "future_value", "5 bars", {"old": "lag(swing, 2)"}, columns=columns)
    labelled, swing = build_labelled(table, study), frame["price"].pct_change().rolling(5).std()
    np.testing.assert_allclose(labelled.labels, swing.shift(-5))
    np.testing.assert_allclose(labelled.features[:, 0], swing.shift(2))
    assert labelled.look_backs == (Span(bars=8),)
    assert content_hash(labelled.table) == content_hash(table)


def test_a_calculated_column_respects_publication_delays():
    frame = walks()
    study = study_for(table := table_of(frame), columns={"twice": "2 * x"}, preparation={"delays": {"x": "3 bars"}})
    labelled = build_labelled(table, study.changed({"features": {"twice": "twice"}}))
    for values in (labelled.table.frame["twice"], labelled.features[:, 0]):
        np.testing.assert_allclose(values, 2 * frame["x"].shift(3))


def test_the_sources_of_a_calculated_label_are_no_default_features():
    study = study_for(table := table_of(plain()), "large", columns={"large": "y > 1", "half": "y / 2", "sum": "a + b"})
    assert list(default_features(study.target, with_calculated(table, study))) == ["a", "b", "kind", "sum"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"a": "b", "b": "x"}, "no column called 'b'"),
        ({"a": "a + 1"}, "no column called 'a'"),
        ({"Price": "x"}, "Another column has that name"),
        ({"c0": "x"} | {f"c{at + 1}": f"c{at} + c{at}" for at in range(60)}, "past the limit"),
    ],
)
def test_a_faulty_column_is_named(columns, words):
    with pytest.raises(UserError, match=f"Calculated column .*{words}") as raised:
        build_labelled(table := table_of(walks()), study_for(table, columns=columns))
    assert raised.value.key.startswith("columns.")


def loans(**target):
    frame = pd.DataFrame(tables.loans(np.random.default_rng(0), 600)).rename(columns={"issue_date": "time"})
    frame = frame.sort_values("time", kind="stable", ignore_index=True)
    table = table_of(frame.assign(closed_date=frame["closed_date"].dt.strftime("%Y-%m-%d")))
    values = {"question": "cases", "data": {"path": "a.csv", "time": "time"}, "target": {"column": "default"} | target}
    return frame, table, Study.of(values | {"features": {"amount": "amount", "month": "month()"}})


def test_cases_too_recent_to_have_an_outcome_are_not_counted():
    frame, table, study = loans(horizon="6mo")
    labelled, ends = build_labelled(table, study), frame["time"] + pd.DateOffset(months=6)
    np.testing.assert_array_equal(labelled.label_end.astype("M8[us]"), ends)
    np.testing.assert_array_equal(labelled.usable, ends <= frame["time"].max())
    (finding,) = label_findings(labelled, study, np.ones(600, bool))
    assert finding.message.startswith(f"{(~labelled.usable).sum()} cases are less than 6 months")


def test_each_case_is_known_on_its_own_date():
    frame, table, study = loans(known_at="closed_date")
    labelled, closed = build_labelled(table, study), frame["closed_date"].notna()
    np.testing.assert_array_equal(labelled.usable, closed)
    np.testing.assert_array_equal(labelled.label_end[closed].astype("M8[us]"), frame["closed_date"][closed])
    assert (labelled.label_end[~closed] > table.time.max()).all()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"features.past": "lag(amount)"}, "lag needs a series"),
        ({"target.kind": "future_value"}, "needs a series"),
        ({"preparation.delays": {"amount": "1d"}}, "needs a series"),
        ({"target.horizon": "9y"}, "No case is old enough"),
        ({"target.horizon": None}, "How long after"),
        ({"target.known_at": "closed_date"}, "not both"),
        ({"target.horizon": None, "target.known_at": "grade"}, "dates"),
    ],
)
def test_what_dated_cases_cannot_do_is_refused_with_the_reason(changes, words):
    _, table, study = loans(horizon="1mo")
    with pytest.raises(UserError, match=words):
        build_labelled(table, study.changed(changes))


@pytest.mark.parametrize("kind", ["future_value", "future_return", "direction"])
def test_a_forecast_of_its_own_rows_date_is_proposed_as_such_and_moved(kind):
    frame = walks(2)
    table = table_of(frame.assign(own=frame["price"], ahead=frame.groupby("symbol")["price"].shift(-2)))
    models = [{"kind": "column", "name": name, "column": name} for name in ("own", "ahead")]
    study = study_for(table, kind=kind, horizon="2 bars", models=models)
    labelled, visible = build_labelled(table, study), np.ones(400, bool)
    moved = aligned_predictions(labelled, study.target, table.frame["own"].to_numpy(), "own_row")
    np.testing.assert_allclose(moved, labelled.labels)
    assert alignment_finding(labelled, study, 0, visible).fixes[0].changes == {"models.0.predicts": "own_row"}
    assert alignment_finding(labelled, study.changed({"models.0.predicts": "own_row"}), 0, visible) is None
    if kind == "future_return":
        later = study.changed({"models.1.predicts": "later_row"})
        assert alignment_finding(labelled, later, 1, visible).code == "prediction_unit"
    if kind == "future_value":
        assert alignment_finding(labelled, study, 1, visible).fixes[0].changes == {"models.1.predicts": "later_row"}


@pytest.mark.parametrize(
    ("column", "kind", "question", "sentence"),
    [
        ("Close", "future_return", "price", "Predicting the return of Close over 3 trading days, for 2 symbols"),
        ("WTI", "direction", "price", "Predicting whether WTI is higher 3 trading days later, for 2 symbols"),
        ("orders", "future_return", "forecast", "Forecasting the return of orders over 3 days, for 2 series"),
        ("level", "future_value", "forecast", "Forecasting level 3 days ahead, for 2 series"),
    ],
)
def test_a_question_that_is_left_out_follows_from_the_target(column, kind, question, sentence):
    study = study_for(table_of(walks()), column, kind, "3 bars")
    assert (question_of(study), question_sentence(study, ("A", "B"), DAY)) == (question, sentence)

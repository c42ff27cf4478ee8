"""Study files that name only what they must."""

import runpy

import numpy as np
import pandas as pd
import pytest
import tomli_w

from engine.core.findings import UserError
from engine.core.lengths import Span
from engine.features.questions import question_sentence
from engine.features.target_choice import target_choice
from engine.models.season import own_season
from engine.run import pool
from engine.study.toml import load_study
from engine.workflow.pipeline import prepare
from main import main
from tests.building import plain, table_of, walks


def loans(rows=400):
    draws = np.random.default_rng(0)
    issued = pd.Timestamp("2020-01-01") + pd.to_timedelta(draws.integers(0, 300, rows), "D")
    score = draws.normal(size=rows)
    closed = issued + pd.to_timedelta(draws.integers(1, 20, rows), "D")
    bad = (score + draws.normal(size=rows) > 1).astype(int)
    return pd.DataFrame({"issued": issued, "closed": closed, "score": score, "bad": bad})


@pytest.fixture
def prepared(tmp_path):
    def of(frame, data=None, **tables):
        frame.to_csv(tmp_path / "data.csv", index=False)
        (tmp_path / "study.toml").write_text(tomli_w.dumps({"data": {"path": "data.csv", **(data or {})}, **tables}))
        return prepare(load_study(tmp_path / "study.toml"))

    return of


def test_a_plain_table_needs_no_kind(prepared):
    frame = plain()
    assert np.allclose(prepared(frame, target={"column": "y"}).labelled.labels, frame.y)


def test_a_kind_that_is_named_is_not_replaced(prepared):
    with pytest.raises(UserError, match="needs a time column"):
        prepared(plain(), target={"column": "y", "kind": "future_value"})


@pytest.mark.parametrize(
    ("target", "tables", "classes"),
    [
        ({}, {}, ("0", "1")),
        ({"kind": "as_is"}, {"question": "cases"}, ("0", "1")),
        ({"kind": "as_is", "positive": 0}, {}, ("1", "0")),
        ({"kind": "as_is"}, {"models": [{"kind": "logistic"}], "features": {"score": "score"}}, ("0", "1")),
        ({"kind": "as_is"}, {}, ()),
        ({"task": "regression"}, {"question": "cases"}, ()),
        ({}, {"question": "cases", "models": [{"kind": "ridge"}]}, ("0", "1")),
    ],
)
def test_zeros_and_ones_are_classes_where_the_study_implies_it(prepared, target, tables, classes):
    frame = loans()[["score", "bad"]]
    assert prepared(frame, target={"column": "bad", **target}, **tables).labelled.classes == classes


def test_dated_cases_that_are_guessed_get_default_models_and_features(prepared):
    study = prepared(loans(), {"time": "issued"}, target={"column": "bad", "kind": "as_is", "horizon": "7d"}).study
    assert (study.question, study.models[0].kind) == ("cases", "logistic")
    assert "score" in study.features


def test_the_dates_of_outcomes_are_no_identifier(prepared):
    found = prepared(loans(), {"time": "issued"}, target={"column": "bad", "known_at": "closed"})
    assert "shared_group" not in [finding.code for finding in found.plan.findings]


def test_steps_are_not_called_days(prepared):
    frame = walks().assign(time=np.arange(1, 201)).rename(columns={"time": "week"}).drop(columns="symbol")
    found = prepared(frame, {"time": "week"}, target={"column": "x", "horizon": "4 bars"})
    assert question_sentence(found.study, ("",), found.table.spacing) == "Forecasting x 4 steps ahead"


def test_a_subject_is_not_offered_as_the_target():
    frame = plain()[["a", "b"]].assign(individual=np.arange(200) // 4)
    assert set(target_choice(table_of(frame)).columns) == {"a", "b"}


@pytest.mark.parametrize(("pattern", "season"), [([0, 0, 0, 5, 10, 40, 30], Span(bars=7)), ([0], None)])
@pytest.mark.parametrize("named", [{}, {"features": {"before": "lag(y, 6)"}, "models": [{"kind": "ridge"}]}])
def test_steps_get_the_season_that_their_values_show(prepared, pattern, season, named):
    values = 100 + np.resize(pattern, 300) + np.random.default_rng(0).normal(0, 3, 300)
    values[-40:] += np.resize([900, 0, 0], 40)  # Sealed, so it has no say.
    frame = pd.DataFrame({"t": np.arange(1, 301), "y": values})
    ready = prepared(frame, {"time": "t"}, target={"column": "y", "horizon": "1 bar"}, **named)
    assert own_season(ready.study, ready.table) == season


def test_a_report_lists_a_model_that_must_be_beaten(prepared, tmp_path, monkeypatch, qapp):
    monkeypatch.setattr(pool, "shut_down", lambda: None)
    models = [{"kind": "column", "column": "a", "must_beat": True}, {"kind": "ridge"}]
    prepared(plain().drop(columns="kind"), target={"column": "y"}, models=models)
    assert main(["run", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), "--pdf"]) == 0
    assert (tmp_path / "out/report.pdf").stat().st_size


def test_a_model_without_a_scope_is_pooled_for_unseen_series(prepared):
    def scope(**model):
        tables = {"target": {"column": "price", "horizon": "1 bar"}, "split": {"group": "symbol"}}
        data = {"time": "time", "symbol": "symbol"}
        return prepared(walks(5), data, models=[{"kind": "ridge", **model}], **tables).study.models[0].scope

    assert scope() == "pooled"
    with pytest.raises(UserError, match="unseen series"):
        scope(scope="per_symbol")


def test_the_script_gives_a_column_of_predictions_for_unseen_series(prepared, tmp_path, monkeypatch):
    frame, data = walks(5).assign(x=lambda frame: frame.x / 1000), {"time": "time", "symbol": "symbol"}
    target = {"column": "price", "kind": "future_return", "horizon": "1 bar"}
    found = prepared(frame, data, target=target, split={"group": "symbol"}, models=[{"kind": "column", "column": "x"}])
    assert main(["script", str(tmp_path / "study.toml"), "--out", str(tmp_path / "script")]) == 0
    monkeypatch.chdir(tmp_path / "script")
    runpy.run_path("reproduce.py")
    made = pd.read_csv("predictions.csv")
    assert len(made) == found.plan.test_rows.sum()
    assert np.allclose(made["predicted"], frame.x[made["row"] - 1])


def test_cases_that_are_still_open_do_not_fill_the_holdout(prepared):
    frame = loans(1000)
    closed = frame.issued + pd.Timedelta(days=60)
    frame["closed"] = closed.where(closed <= frame.issued.max())
    by_date, by_wait = (
        prepared(frame, {"time": "issued"}, question="cases", target={"column": "bad", **wait})
        for wait in ({"known_at": "closed"}, {"horizon": "60d"})
    )
    assert list(by_date.plan.holdout_rows) == list(by_wait.plan.holdout_rows)
    assert by_date.labelled.usable[by_date.plan.holdout_rows].sum() > 100

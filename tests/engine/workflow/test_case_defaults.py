"""The defaults of a table of cases: its class of interest, its blanks and its models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from engine.core.findings import UserError
from engine.export.files import write_results
from engine.features.checks import label_findings
from engine.ledger.history import settings_text
from engine.run.runner import RunOptions
from engine.study.study import Study
from engine.study.toml import load_study, study_from_text, study_text
from engine.workflow.diagnostics import Diagnostics
from engine.workflow.pipeline import evaluate, prepare
from engine.workflow.staleness import answers


@pytest.fixture
def study_of(tmp_path):
    def make(frame, target=(), **tables):
        frame.to_csv(path := tmp_path / "data.csv", index=False)
        target = {"column": "y", "kind": "as_is", "task": "classification", **dict(target)}
        return Study.of({"data": {"path": str(path)}, "target": target, "features": {"x": "x"}, **tables})

    return make


def customers(rare="bad", common="good", rows=600):
    draws = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(1.5 - 1.5 * (x := draws.normal(size=rows))))
    return pd.DataFrame({"x": x, "chance": chance, "y": np.where(draws.random(rows) < chance, rare, common)})


@pytest.mark.parametrize(
    ("rare", "common", "named", "expected"),
    [
        ("bad", "good", None, "bad"),
        ("yes", "no", None, "yes"),
        (0, 1, None, "0"),
        (0, 1, 1, "1"),
        ("bad", "good", "GOOD", "good"),
        ("Down", "Up", None, "Up"),
    ],
)
def test_the_class_of_interest_is_the_rarer_unless_it_is_named(study_of, rare, common, named, expected):
    frame = customers(rare, common)
    labelled = prepare(study_of(frame, {"positive": named})).labelled
    assert labelled.classes[1] == expected
    assert (labelled.labels == (frame.y.astype(str) == expected)).all()


def test_the_holdout_has_no_say_in_the_class_of_interest(study_of):
    frame = pd.DataFrame({"time": pd.date_range("2020-01-01", periods=200), "x": np.arange(200) % 7})
    frame["y"] = np.where((frame.index % 9 < 4) | (frame.index >= 160), "a", "b")
    study = study_of(frame, {"horizon": "1d"}, question="cases", holdout={"size": "20%"})
    assert (frame.y == "a").mean() > 0.5 and prepare(study.changed({"data.time": "time"})).labelled.classes[1] == "a"


def test_a_class_that_does_not_exist_is_refused_with_the_choices(study_of):
    with pytest.raises(UserError, match="'bad' and 'good'") as raised:
        prepare(study_of(customers(), {"positive": "late"}))
    assert [fix.changes for fix in raised.value.fixes] == [{"target.positive": "bad"}, {"target.positive": "good"}]


def test_scores_and_files_follow_the_class_of_interest(study_of, tmp_path):
    models = [{"kind": "column", "column": "chance"}, {"kind": "logistic"}]
    study = study_of(customers(rows=4000), models=models, split={"folds": 5, "repeats": 1}, decision={"miss_cost": 3})
    evaluation = evaluate(prepared := prepare(study), RunOptions(jobs=1))
    assert evaluation.verdict.models["column"].wins
    write_results(evaluation, out := tmp_path / "out", diagnostics=Diagnostics(evaluation, prepared.table))
    rows = pd.read_csv(out / "predictions.csv").query("model == 'logistic'")
    assert [name for name in rows if name.startswith("p_")] == ["p_bad", "p_good"]
    recall = recall_score(rows.actual[rows.fold == 1], rows.predicted[rows.fold == 1], pos_label="bad")
    assert evaluation.scores.cells("logistic", "recall")[0] == pytest.approx(recall)
    line = pd.read_csv(out / "decisions.csv").set_index("model").loc["logistic"]
    assert line.threshold == 0.25 and line.true_positives == ((rows.p_bad > 0.25) & (rows.actual == "bad")).sum()
    assert all(len(pd.read_csv(out / f"{name}.csv")) for name in ("lift", "segments", "drift", "coefficients"))
    assert answers(evaluation.results, prepared.study.changed({"decision.threshold": 0.1}), None)


def test_the_shared_case_of_a_rare_first_class(shared):
    evaluation = evaluate(prepare(load_study(shared / "cases/positive-class-is-alphabetical/study.toml")))
    assert evaluation.verdict.models["mine"].wins
    assert evaluation.scores.summary("logistic", "recall").mean == pytest.approx(0.25, abs=0.06)


def left_out(prepared):
    findings = label_findings(prepared.labelled, prepared.study, prepared.visible)
    return [finding for finding in findings if finding.code.startswith("left_out")]


def test_rows_with_blanks_are_kept_and_their_blanks_inform(study_of):
    frame = customers()
    frame["x"] = np.where((frame.chance > 0.5) & (frame.index % 4 > 0), np.nan, np.arange(600) % 5)
    study = study_of(frame, models=[{"kind": "logistic"}], holdout={"size": "none"}, split={"folds": 5, "repeats": 1})
    prepared = prepare(study)
    assert prepared.labelled.usable.all() and not left_out(prepared)
    assert evaluate(prepared, RunOptions(jobs=1)).verdict.models["logistic"].has_signal
    strict = study_from_text(study_text(study.changed({"preparation.impute": False})))
    assert settings_text(strict.preparation) == settings_text(study.preparation) == "{}"
    [finding], shares = left_out(prepare(strict)), (frame.y == "bad").groupby(frame.x.isna()).mean()
    assert (
        finding.severity == "warning" and f"'bad' in {shares[True]:.1%} against {shares[False]:.1%}" in finding.message
    )


def test_rows_that_are_left_out_are_compared_with_the_rest(study_of):
    frame = customers()
    at_random = study_of(frame.assign(x=frame.x.where(frame.index % 8 > 0)), preparation={"impute": False})
    assert [finding.code for finding in left_out(prepare(at_random))] == ["left_out_alike"]
    [finding] = left_out(prepare(study_of(frame.assign(y=frame.y.where(frame.x < 1)))))
    assert (finding.code, finding.column) == ("left_out_differ", "x")


def test_the_default_models_find_an_interaction(study_of):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame(draws.normal(size=(1500, 2)), columns=["x", "z"])
    frame["y"] = draws.random(1500) < np.where(frame.x * frame.z > 0.3, 0.6, 0.1)
    study = study_of(frame, features={"x": "x", "z": "z"}, split={"folds": 5, "repeats": 1})
    verdict = evaluate(prepare(study), RunOptions(jobs=1)).verdict
    wins = {name: model.wins for name, model in verdict.models.items()}
    assert wins == {"logistic": False, "forest": True, "boosting": True}


def test_a_column_with_the_other_classs_probability_is_named_and_mended(study_of):
    frame = customers()
    study = study_of(frame.assign(chance=1 - frame.chance), models=[{"kind": "column", "column": "chance"}])
    [finding] = (each for each in evaluate(prepare(study)).results.findings if each.code == "reversed_column")
    assert evaluate(prepare(study.changed(finding.fixes[0].changes))).verdict.verdict == "beats_baseline"


def test_a_class_that_is_named_among_several_is_set_against_the_rest(study_of, tmp_path):
    frame = customers().assign(time=pd.date_range("2020-01-01", periods=600))
    frame.loc[frame.y.eq("good") & (frame.index % 3 == 0), "y"] = "late"
    frame.loc[590:, "y"] = "new"
    study = study_of(frame, {"positive": "bad", "horizon": "0d"}, question="cases", models=[{"kind": "logistic"}])
    prepared = prepare(study.changed({"data.time": "time"}))
    labelled = prepared.labelled
    assert labelled.classes == labelled.unsealed.classes == ("not bad", "bad")
    assert labelled.merged_from == ("bad", "good", "late")
    assert (labelled.unsealed.labels == frame.y.eq("bad")).all()
    evaluation = evaluate(prepared, RunOptions(jobs=1))
    write_results(evaluation, tmp_path, diagnostics=Diagnostics(evaluation, prepared.table))
    assert set(pd.read_csv(tmp_path / "decisions.csv").positive) == {"bad"}

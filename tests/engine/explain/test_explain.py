import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.explain.importance import importance
from engine.explain.learning import learning_curve
from engine.run.runner import RunOptions
from engine.scoring.scores import score
from engine.splits.plan import Role
from tests.building import plain, prepared_of, rows_in, run, walks
from tests.estimators import MOODY, moody, wait_until

SINGLE = {"strategy": "single", "train": "60%"}


def ask(question, prepared, symbol=None):
    return question(prepared, score(run(prepared)), prepared.study.models[0].name, symbol, RunOptions(), Progress())


def with_signal(symbols, rows):
    frame = walks(symbols, rows)
    returns = frame.groupby("symbol")["price"].shift(-1) / frame["price"] - 1
    return frame.assign(x=frame["x"] * 0.01 + returns.fillna(0), noise=frame["x"].to_numpy()[::-1])


def test_importance_agrees_with_scikit_learn():
    prepared = prepared_of(
        plain(5000).assign(c=plain(5000, 1)["a"]), split=SINGLE, features=dict(zip("cba", "cba", strict=True))
    )
    found, (features, labels) = ask(importance, prepared), (prepared.labelled.features, prepared.labelled.labels)
    train, test = (rows_in(prepared.plan, role) for role in (Role.TRAIN, Role.TEST))
    model = LinearRegression().fit(features[train], labels[train])
    theirs = permutation_importance(
        model, features[test], labels[test], scoring="neg_mean_squared_error", random_state=0
    )
    growth = theirs.importances_mean / mean_squared_error(labels[test], model.predict(features[test]))
    assert found.features == ("a", "b", "c")
    np.testing.assert_allclose(found.growth, growth[::-1], rtol=0.08, atol=0.01)


def test_the_learning_curve_equals_a_plain_loop_on_the_latest_rows():
    prepared = prepared_of(with_signal(1, 600), split=SINGLE, models=[{"kind": "linear"}])
    scores, labelled, curve = score(run(prepared)), prepared.labelled, ask(learning_curve, prepared)
    train, test = (
        [row for row in rows_in(prepared.plan, role) if labelled.usable[row]] for role in (Role.TRAIN, Role.TEST)
    )
    assert len(curve.skill) == 6 and curve.train_rows[-1] == len(train)
    for rows, skill in zip(curve.train_rows, curve.skill, strict=True):
        latest = train[-int(rows) :]
        predicted = (
            LinearRegression().fit(labelled.features[latest], labelled.labels[latest]).predict(labelled.features[test])
        )
        best = scores.cells(scores.best_baseline, "loss")[0]
        assert skill == pytest.approx(1 - mean_squared_error(labelled.labels[test], predicted) / best)


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("future_return", {"kind": "tree", "tune": {"max_depth": [8, 2]}}),
        ("future_value", {"kind": "ridge", "scope": "pooled"}),
        ("direction", {"kind": "logistic", "scope": "pooled"}),
    ],
)
def test_the_learning_curve_ends_at_the_skill_of_the_run(kind, model):
    prepared = prepared_of(with_signal(3, 300), kind=kind, models=[model])
    scores = score(run(prepared))
    assert ask(learning_curve, prepared).skill[-1] == pytest.approx(scores.skill(model["kind"]))
    assert ask(learning_curve, prepared, 1).skill[-1] == pytest.approx(scores.by_symbol(model["kind"], "skill")[1])


def test_values_in_the_holdout_change_no_answer():
    frame, answers = with_signal(8, 300), []
    for factor in (1, 50):
        frame.loc[frame.time >= frame.time[255], ["price", "x"]] *= factor
        prepared = prepared_of(frame, holdout="15%", features={"noise": "noise", "x": "x"})
        found = ask(importance, prepared)
        answers.append([*found.growth, *ask(learning_curve, prepared).skill])
    assert answers[0] == answers[1]
    assert (found.features, found.basis) == (("x", "noise"), "a sample of 30 of 40 fits")


def test_it_refuses_other_data_a_baseline_and_a_class_without_consent():
    prepared = prepared_of(plain(), models=[moody("0")])
    scores = score(run(prepared, trusted={MOODY}))
    for own, model, words in (
        (prepared, "moody", "would import"),
        (prepared, "train_mean", "nothing to explain"),
        (prepared_of(plain(seed=1)), "moody", "have changed"),
        (prepared_of(plain(), features={"a": "b", "b": "a"}), "moody", "have changed"),
    ):
        with pytest.raises(UserError, match=words):
            importance(own, scores, model, None, RunOptions(), Progress())


def test_stop_ends_a_fit_under_way(tmp_path):
    rows = int(prepared_of(plain(), split=SINGLE).plan.train_rows[0])
    prepared, progress = prepared_of(plain(), split=SINGLE, models=[moody("600", rows // 2, tmp_path)]), Progress()
    scores = score(run(prepared, trusted={MOODY}))
    for marker in tmp_path.iterdir():
        marker.unlink()
    threading.Thread(target=lambda: (wait_until(lambda: any(tmp_path.iterdir())), progress.stop())).start()
    with pytest.raises(Stopped):
        learning_curve(prepared, scores, "moody", None, RunOptions(trusted={MOODY}), progress)


@pytest.mark.parametrize(("act", "words"), [("raise", "fitted again: no luck today"), ("die", "'moody' crashed")])
def test_a_model_that_fails_when_fitted_again_gets_a_sentence(act, words):
    prepared, failing = (prepared_of(plain(), split=SINGLE, models=[moody(each)]) for each in ("0", act))
    scores = score(replace(run(prepared, trusted={MOODY}), study=failing.study))
    with pytest.raises(UserError, match=words):
        importance(failing, scores, "moody", None, RunOptions(trusted={MOODY}), Progress())


def test_a_changed_calculated_column_is_not_explained_with_the_old_scores():
    ran, edited = (prepared_of(plain(), columns={"c": text}, features={"c": "c"}) for text in ("a", "b"))
    with pytest.raises(UserError, match="Run again"):
        importance(edited, score(run(ran)), "ridge", None, RunOptions(), Progress())

"""The workflow as the window drives it, without Qt."""

import subprocess
import sys

import numpy as np
import pytest

from engine.core.findings import UserError
from engine.ledger.database import ledger_path
from engine.ledger.history import past_runs, variant_count
from engine.study.data import DataSettings
from engine.workflow.editing import Edit, EditedStudy
from engine.workflow.final import final_spec
from engine.workflow.holdout import checked_pick, next_look, open_holdout
from engine.workflow.pipeline import evaluate, prepare, up_to_date
from engine.workflow.seal import status_of
from engine.workflow.stages import Draft, Stage
from tests.building import walks
from tests.engine.export.studies import OPTIONS


@pytest.fixture
def work(tmp_path):
    walks(2, 300).to_csv(path := tmp_path / "prices.csv", index=False)
    work = EditedStudy(Draft(DataSettings(path=str(path)), fresh_data=True, guess_roles=True))
    work.catch_up()
    work.make(Edit({"models": [{"kind": "ridge"}, {"kind": "linear"}]}))
    work.catch_up()
    return work


def test_the_workflow_loads_neither_qt_nor_pandas_until_a_step_is_taken():
    code = "import sys, engine.workflow.editing; assert not {'PySide6', 'pandas', 'joblib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({"metric": "rmse"}, None),
        ({"split.folds": 3}, Stage.PLAN),
        ({"target.horizon": "3h"}, Stage.FEATURES),
        ({"data.duplicates": "last"}, Stage.TABLE),
        ({"data.types": {"x": "skip"}}, Stage.READING),
    ],
)
def test_an_edit_redoes_only_what_it_touches_and_ends_as_a_fresh_start_would(work, changes, first):
    work.make(Edit(changes))
    step = work.next_step()
    assert (step and step.stage) == first
    edited, fresh = work.catch_up(), prepare(work.study)
    assert edited.study == fresh.study
    np.testing.assert_array_equal(edited.labelled.labels, fresh.labelled.labels)
    np.testing.assert_array_equal(edited.labelled.features, fresh.labelled.features)
    np.testing.assert_array_equal(edited.plan.regions.start, fresh.plan.regions.start)


@pytest.mark.parametrize("metric", ["accuracy", "best"])
def test_a_metric_that_cannot_score_the_target_is_refused_with_a_fix(work, metric):
    work.make(Edit({"metric": metric}))
    with pytest.raises(UserError, match="cannot score a number") as refusal:
        work.catch_up()
    work.make(Edit(refusal.value.fixes[0].changes))
    assert work.catch_up().study.metric == "skill"


def test_pinning_moves_no_row_and_guards_them_from_then_on(work):
    visible, shrink = work.prepared.visible, Edit({"holdout": {"size": "5%"}})
    assert work.seal_check(shrink) is None
    np.testing.assert_array_equal(work.catch_up(pin=True).visible, visible)
    assert work.sealed
    release = work.seal_check(shrink)(None)
    assert release.question == "Shrink the sealed holdout?"
    assert "releases 60 of its 90 rows" in release.detail
    assert work.seal_check(Edit({}, back=True))(None) is None
    assert work.seal_check(Edit({"holdout": {"size": "30%"}}))(None) is None
    work.make(shrink, release=True)
    assert work.seal_check(Edit({"holdout": {"size": "none"}})) is None


def test_results_go_stale_with_the_fits_and_recover_with_undo(work):
    work.evaluation = evaluate(work.catch_up(pin=True), OPTIONS)
    for edit, stale in ((Edit({"metric": "rmse"}), False), (Edit({"seed": 1}), True), (Edit({}, back=True), False)):
        work.make(edit)
        work.review_results()
        assert work.stale == stale


def test_only_running_and_opening_write_to_the_ledger(work):
    prepared = work.catch_up(pin=True)

    def look_around():
        status_of(prepared), past_runs(prepared.table), variant_count(prepared.table)
        checked_pick(prepared, "ridge", again=False)
        with pytest.raises(UserError, match="sealed"):
            final_spec(prepared, "ridge", OPTIONS)

    look_around()
    assert not ledger_path().exists()
    evaluation = evaluate(prepared, OPTIONS)
    recorded = ledger_path().read_bytes()
    look_around()
    up_to_date(evaluation, prepared.table)
    assert next_look(status_of(prepared), evaluation, "ridge").action == "Open the holdout"
    assert ledger_path().read_bytes() == recorded
    open_holdout(prepared, evaluation, "ridge", options=OPTIONS)
    same, other = (next_look(status_of(prepared), evaluation, pick) for pick in ("ridge", "linear"))
    assert (same.warning, same.again, other.again) == ("", False, True)

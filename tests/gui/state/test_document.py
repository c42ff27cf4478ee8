import threading

import pandas as pd
import pytest

from engine.core.findings import Fix
from engine.study.toml import study_from_text
from engine.workflow import pipeline
from gui.state.document import RunState
from tests.gui.driving import settle, wait_until
from tests.reading import assert_same

RIDGE = {"models": [{"kind": "ridge"}]}


@pytest.fixture
def opened(document, prices_csv):
    document.open_data(prices_csv)
    settle(document)
    document.change(RIDGE)
    settle(document)
    return document


@pytest.fixture
def ran(opened):
    opened.run()
    settle(opened)
    return opened


@pytest.fixture
def gate(monkeypatch):
    """Holds a run at its start until it is set."""
    gate, evaluate = threading.Event(), pipeline.evaluate
    gate.reached = False

    def held(*arguments):
        gate.reached = True
        gate.wait(60)
        return evaluate(*arguments)

    monkeypatch.setattr(pipeline, "evaluate", held)
    yield gate
    gate.set()


def stages(document):
    return document.reading, document.table, document.labelled, document.prepared.plan


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({"models.0.params": {"alpha": 2.0}}, 4),
        ({"metric": "rmse"}, 4),
        ({"split.folds": 3}, 3),
        ({"target.horizon": "3h"}, 2),
        ({"data.duplicates": "last"}, 1),
        ({"data.types": {"volume": "skip"}}, 0),
    ],
)
def test_a_change_recomputes_only_the_stages_that_it_touches(opened, changes, kept):
    before = stages(opened)
    assert opened.change(changes)
    settle(opened)
    assert [old is new for old, new in zip(before, stages(opened), strict=True)] == [at < kept for at in range(4)]
    assert opened.prepared.study == opened.study


def test_of_quick_changes_only_the_last_lands(opened):
    seen = []
    opened.prepared_changed.connect(lambda: seen.append(opened.prepared.plan.folds))
    for folds in (2, 3, 4):
        opened.change({"split.folds": folds})
    settle(opened)
    assert seen == [4]


def test_a_refused_change_keeps_the_study_and_names_its_key(opened):
    study = opened.study
    assert not opened.change({"split.test": "soon"})
    assert opened.study is study
    assert "soon" in str(opened.error_under("split.test"))
    assert opened.error_under("split.te", "target") is None
    opened.change({"split.folds": 3})
    assert opened.error is None


def test_undo_mends_settings_that_leave_no_fold(opened):
    opened.change({"split.train": "900 bars"})
    settle(opened)
    assert opened.prepared is None
    assert opened.labelled
    assert opened.error_under("split")
    opened.undo()
    settle(opened)
    assert opened.error is None
    assert opened.prepared.plan.folds == 5
    opened.redo()
    assert opened.study.split.train == "900 bars"


def test_a_drag_is_one_step_of_undo(opened):
    for folds in (2, 3, 4):
        opened.change({"split.folds": folds}, merge=True)
    opened.undo()
    assert opened.study.split.folds == 5


def test_reordering_features_is_a_change(opened):
    names = list(opened.study.features)[::-1]
    opened.change({"features": {name: opened.study.features[name] for name in names}})
    settle(opened)
    assert list(opened.labelled.feature_names) == names


@pytest.mark.parametrize("content", [None, b"", bytes(range(256)) * 20])
def test_a_bad_file_keeps_the_earlier_set_up(opened, tmp_path, content):
    prepared, path = opened.prepared, tmp_path / "bad.csv"
    if content is not None:
        path.write_bytes(content)
    opened.open_data(path)
    settle(opened)
    assert "bad.csv" in str(opened.opening.error)
    assert opened.prepared is prepared


def test_data_without_the_target_asks_for_one_and_can_be_undone(opened, prices_csv, tmp_path):
    study, other = opened.study, tmp_path / "other.csv"
    pd.read_csv(prices_csv).rename(columns={"close": "price"}).to_csv(other, index=False)
    opened.change({"data.path": str(other)})
    settle(opened)
    assert (opened.study.target, opened.error.fixes[0].label) == (study.target, "Predict price")
    opened.undo()
    settle(opened)
    assert opened.prepared.study == study


def test_repeated_rows_are_mended_by_a_fix_before_there_is_a_study(document, prices_csv):
    frame = pd.read_csv(prices_csv)
    pd.concat([frame, frame.head(1).assign(close=1.0)]).to_csv(prices_csv, index=False)
    document.open_data(prices_csv)
    settle(document)
    assert document.study is None
    document.apply(document.error.fixes[0])
    settle(document)
    assert len(document.prepared.table) == len(frame)


def test_a_study_file_without_features_or_models_gets_those_that_the_command_gives(document, prices_csv):
    text = '[data]\npath = "prices.csv"\ntime = "time"\nsymbol = "symbol"\n[target]\ncolumn = "close"\nhorizon = "1h"'
    study = study_from_text(text, prices_csv.parent)
    document.open_study(study)
    settle(document)
    assert document.study.models
    assert document.study == pipeline.prepare(study).study


def test_the_first_run_fixes_the_holdout(ran):
    assert ran.run_state == RunState.DONE
    assert ran.study.holdout.start is not None
    assert ran.evaluation.results.study == ran.study
    assert not ran.stale


def test_only_changes_to_the_fits_make_results_stale(ran):
    predictions = ran.evaluation.results.models
    ran.change({"metric": "rmse", "trading.cost_bps": 7, "report.title": "Coins"})
    assert not ran.stale
    assert ran.evaluation.results.study == ran.study
    assert ran.evaluation.results.models is predictions
    ran.change({"seed": 1})
    assert ran.stale
    ran.undo()
    assert not ran.stale


def test_an_edit_during_a_run_reaches_the_plan_and_the_results_land_stale(opened, gate):
    opened.run()
    wait_until(lambda: gate.reached)
    opened.change({"split.folds": 3})
    wait_until(lambda: opened.prepared.plan.folds == 3)
    assert opened.run_state == RunState.RUNNING
    gate.set()
    settle(opened)
    assert opened.evaluation.results.plan.folds == 5
    assert opened.stale


def test_a_run_never_lands_on_another_file(opened, gate, prices_csv):
    opened.run()
    wait_until(lambda: gate.reached)
    opened.open_data(prices_csv)
    wait_until(lambda: not opened.busy)
    gate.set()
    settle(opened)
    assert (opened.evaluation, opened.run_state) == (None, RunState.IDLE)


def test_a_stopped_run_can_be_run_again(opened, gate):
    opened.run()
    wait_until(lambda: gate.reached)
    opened.stop()
    assert opened.run_state == RunState.STOPPING
    gate.set()
    settle(opened)
    assert opened.run_state == RunState.STOPPED
    opened.run()
    settle(opened)
    assert opened.evaluation.results.complete


def test_custom_models_are_trusted_when_typed_but_not_from_a_file(opened):
    opened.change({"models": [{"kind": "custom", "estimator": "sklearn.dummy.DummyRegressor"}]})
    assert not opened.untrusted
    opened.open_study(opened.study)
    opened.change({"models.1": opened.study.models[0].model_copy(update={"name": "copy"})})
    assert opened.untrusted == {"sklearn.dummy.DummyRegressor"}
    opened.run()
    assert opened.run_state == RunState.IDLE
    opened.apply(Fix("From a file", {"models": [{"kind": "custom", "estimator": "sklearn.svm.SVR"}]}))
    assert opened.untrusted == {"sklearn.svm.SVR"}


def test_symbols_are_left_out_and_brought_back_without_the_file(opened, prices_csv):
    whole = opened.table
    prices_csv.unlink()
    opened.change({"data.drop_symbols": whole.symbols[:1]})
    settle(opened)
    assert opened.table.frame.equals(whole.frame.iloc[whole.bounds[1] :].reset_index(drop=True))
    opened.undo()
    settle(opened)
    assert_same(opened.table, whole)

import pytest

from engine.core.number_text import share_text
from gui.dialogs.history import HistoryDialog
from gui.state.guard import KEEP
from tests.gui.driving import click, click_run, open_file, settle


@pytest.fixture
def history(window, prices_csv):
    open_file(window, prices_csv)
    for folds, kind in ((5, "ridge"), (3, "linear")):
        window.document.change({"split.folds": folds, "models": [{"kind": kind}]})
        click_run(window)
    window.menus.history.trigger()
    settle(window.document)
    return window.findChild(HistoryDialog)


def test_two_runs_are_compared_side_by_side(history, window):
    assert history.summary.text().startswith("2 runs")
    assert history.settings.shown_frame().to_dict("split", index=False) == {
        "columns": ["Setting", "Run 2", "Run 1"],
        "data": [
            ["Split: Folds", "3", "5"],
            ["Models: Linear", "kind = linear", ""],
            ["Models: Ridge", "", "kind = ridge"],
        ],
    }
    skill = window.document.evaluation.scores.skill("linear")
    assert history.scores.shown_frame().set_index("Model").loc["Linear", "Run 2"].startswith(share_text(skill))


def test_restoring_keeps_the_holdout_if_asked_and_is_one_step_of_undo(history, window, answers):
    document = window.document
    document.change({"holdout.start": "2024-01-13"})
    settle(document)
    click_run(window)
    before = document.study
    history.runs.view.selectRow(2)
    answers.give(KEEP)
    click(history.restore)
    settle(document)
    assert document.study == before.changed({"split.folds": 5, "models": [{"kind": "ridge"}]})
    document.undo()
    assert document.study == before


def test_runs_have_names_changes_and_curves(history, window):
    shown = history.runs.shown_frame()
    assert shown["What changed"][0].lower().endswith("folds 5 → 3; removed ridge; added linear")
    assert shown["What changed"][1] == "first run"
    assert shown["Name"][0].endswith(": linear")
    newest, older = history.chart.figure.series
    assert (newest.label, older.label) == ("Run 2: Linear", "Run 1: Ridge")
    assert newest.y[-1] == pytest.approx(window.document.evaluation.scores.skill("linear"))
    history.name.line.setText("Plain line")
    history.name.line.editingFinished.emit()
    settle(window.document)
    assert list(history.runs.shown_frame()["Name"]) == ["Plain line", shown["Name"][1]]


def test_restoring_brings_back_the_trading_and_metric_chosen_after_the_run(history, window):
    document = window.document
    document.change({"metric": "mae", "trading": {"cost_bps": 7}})
    settle(document)
    wanted = document.study
    document.change({"split.folds": 4, "metric": "skill", "trading": None})
    click_run(window)
    history.runs.view.selectRow(1)
    click(history.restore)
    settle(document)
    assert document.study == wanted == document.evaluation.results.study

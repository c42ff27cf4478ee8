"""The window and the commands accept the same studies, and give the same numbers."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QPushButton

import main
from engine.export.files import write_results
from engine.study.toml import load_study, save_study, study_from_text
from gui.state.document import RunState
from tests.gui.driving import settle, wait_until

TEXT = """models = [{kind = "ridge"}]
[data]
path = "prices.csv"
time = "time"
symbol = "symbol"
[target]
column = "close"
horizon = "1h"
"""


def run_both(document, prices_csv, changes):
    folder = prices_csv.parent
    study = study_from_text(TEXT, folder).changed({"features": {"volume": "volume"}} | changes)
    save_study(study, path := folder / "study.toml")
    document.open_study(load_study(path))
    document.run()
    settle(document)
    return main.main(["run", str(path), "--jobs", "1", "--out", str(folder / "out")])


@pytest.mark.parametrize(
    "changes",
    [
        {"metric": "accuracy"},
        {"metric": "best"},
        {"metric": "rmse", "target.kind": "direction"},
        {"target.column": "absent"},
        {"features": {"a": "absent + 1"}},
        {"split.train": "900 bars"},
    ],
)
def test_both_refuse_a_study_in_the_same_words(document, prices_csv, capsys, changes):
    assert run_both(document, prices_csv, changes) == 2
    assert (document.run_state, document.evaluation) == (RunState.FAILED, None)
    assert " ".join(str(document.error).split()) in " ".join(capsys.readouterr().err.split())


def test_both_give_the_same_predictions(document, prices_csv):
    assert run_both(document, prices_csv, {}) == 0
    write_results(document.evaluation, prices_csv.parent / "window")
    window, command = (pd.read_csv(prices_csv.parent / name / "predictions.csv") for name in ("window", "out"))
    assert len(window) and window.equals(command)


def test_the_window_offers_a_button_for_a_wrong_metric(window, prices_csv):
    document = window.document
    document.open_study(study_from_text('metric = "accuracy"\n' + TEXT, prices_csv.parent))
    document.run()
    settle(document)

    def buttons():
        return [each for each in window.findChildren(QPushButton) if each.isVisible() and "by skill" in each.text()]

    wait_until(buttons)
    buttons()[0].click()
    settle(document)
    assert (document.error, document.prepared.study.metric) == (None, "skill")

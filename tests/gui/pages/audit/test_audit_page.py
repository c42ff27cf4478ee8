import numpy as np
import pytest

from gui.charts.evidence import EvidenceChart
from tests.building import walks
from tests.gui.driving import click, click_run, find, find_button, open_file, settle, visible_text, wait_until
from tests.leaks import afterwards


@pytest.fixture
def page(window, tmp_path):
    frame = walks(2, 400)
    frame.assign(**{"<b>z": frame.groupby("symbol")["price"].shift(-1)}).to_csv(tmp_path / "data.csv", index=False)
    open_file(window, tmp_path / "data.csv")
    window.document.change({"features": {"x": "x", "<b>z": "<b>z"}, "models": [{"kind": "ridge"}]})
    click_run(window)
    page = window.show_step("results/Audit").view.panel
    settle(window.document)
    return page


def test_a_leak_shows_with_its_chart_and_is_mended_in_one_click(window, page):
    wait_until(lambda: page.findChild(EvidenceChart).figure)
    assert page.headline.text().startswith("1 leak found")
    assert "Feature '<b>z' is 'price' 1 bar later" in visible_text(page)
    click(find_button(page, "Remove <b>z"))
    settle(window.document)
    assert list(window.document.study.features) == ["x"]
    click(find_button(window, "Run again"))
    settle(window.document)
    window.show_step("results/Audit")
    settle(window.document)
    assert page.headline.text().startswith("No leak found")


def test_experiments_show_until_the_study_changes(window, page):
    for action, title in (
        ("Compare the splits", "Comparison with leaky splits"),
        ("Run the control", "No-signal control"),
    ):
        click(find_button(page, action))
        settle(window.document)
        wait_until(find(page, title).isVisible)
    assert "no model beats the baselines" in visible_text(page)
    window.document.change({"features.x": None})
    settle(window.document)
    assert "no model beats the baselines" not in visible_text(page)


@pytest.mark.parametrize(("answer", "wins"), [("Yes, known in time", True), ("No, remove it", False)])
def test_a_question_is_answered_with_a_button(window, tmp_path, answer, wins):
    afterwards(np.random.default_rng(0), rows=400)[0].rename(columns={"z": "refund", "y": "churn"}).to_csv(
        tmp_path / "data.csv", index=False
    )
    open_file(window, tmp_path / "data.csv")
    window.document.change({"models": [{"kind": "logistic"}]})
    settle(window.document)
    click_run(window)
    results = window.show_step("results/Audit")
    page = results.view.panel
    settle(window.document)
    assert results.header.sentence.text().startswith("Unconfirmed")
    assert page.headline.text().startswith("1 question to answer")
    wait_until(lambda: "Was 'refund' known at the time of the prediction?" in visible_text(page))
    assert "refund" not in visible_text(results.header).partition("\n")[2].partition("\n")[2]
    window.show_step("results/Audit" if wins else "results/Overview")
    settle(window.document)
    click(find_button(results, answer))
    window.show_step("results/Audit")
    settle(window.document)
    assert page.headline.text().startswith("No leak found")
    assert (window.document.evaluation.verdict.verdict == "beats_baseline") == wins

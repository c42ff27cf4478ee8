"""Five everyday jobs, from a raw file to a result, with the mouse alone."""

import pandas as pd
import pytest

from tests.gui.driving import visible_text, wait_until
from tests.gui.mouse import Mouse


@pytest.fixture
def start(window, answers, shared):
    mouse, expected = Mouse(window), []

    def start(name, clicks):
        expected.append(clicks)
        answers.give(shared / "data" / name)
        mouse.press("Open a file…")
        return mouse

    yield start
    # Each dialog takes one more click to answer.
    assert [mouse.clicks + len(answers.asked)] == expected


def use_preset(mouse, title):
    mouse.go_to("split")
    mouse.press(title)


def run(mouse):
    mouse.press("Run", mouse.window.toolbar)
    evaluation = mouse.window.document.evaluation
    assert evaluation.results.complete and not evaluation.results.leaky
    assert evaluation.verdict.headline.startswith(visible_text(mouse.page).splitlines()[1])
    return evaluation


def test_five_blocks_per_coin(start):
    mouse = start("crypto_hourly_2019.csv", clicks=6)
    mouse.press("Keep the last of each")
    use_preset(mouse, "Five blocks per symbol")
    plan = run(mouse).results.plan
    assert (len(plan.symbols), plan.folds, len(plan.scored_folds)) == (12, 5, 4)
    assert len(mouse.page.view.timeline.timeline.lanes) == 12


def test_rolling_300_6_on_the_macro_data(start):
    mouse = start("us_macro_monthly.csv", clicks=9)
    mouse.choose("Value", "fwd_rtn_m")
    mouse.go_to("question")
    mouse.press("1 bar later")
    use_preset(mouse, "Rolling 300/6")
    results = run(mouse).results
    assert results.study.target.column == "fwd_rtn_m"
    assert results.plan.test_rows.tolist() == [6] * ((899 - 300) // 6)


def test_apples_direction_with_its_confusion_matrix_in_2008(start, shared):
    mouse = start("aapl_daily.csv", clicks=11)
    mouse.go_to("question")
    mouse.choose("target.kind", "the direction, up or down")
    use_preset(mouse, "Stress periods")
    run(mouse)
    assert "2008 financial\ncrisis" in mouse.page.view.folds.shown_frame().columns
    mouse.show_tab("Predictions")
    mouse.choose("results.fold", "Fold 2 · 2008 financial crisis")
    prices = pd.read_csv(shared / "data/aapl_daily.csv", index_col="Date")["Adj Close"]
    rises = (prices.shift(-1) > prices).loc["2008-01-01":"2009-12-31"]
    cell = mouse.page.view.confusion.figure.text
    assert [int(cell(actual, 0)) + int(cell(actual, 1)) for actual in (0, 1)] == [(~rises).sum(), rises.sum()]


def test_cubist_against_linear_on_mtcars(start):
    pytest.importorskip("cubist")
    mouse = start("mtcars.csv", clicks=15)
    mouse.choose("Value", "mpg")
    use_preset(mouse, "Ten random 70/30")
    mouse.go_to("models")
    for kind in ("Linear", "Cubist"):
        mouse.press("Add model")
        mouse.press(f"Add {kind}")
    for _ in range(3):
        mouse.press("Remove", mouse.page)
    evaluation = run(mouse)
    assert evaluation.results.plan.folds == 10
    assert set(evaluation.verdict.models) == {"cubist", "linear"}
    assert min(map(evaluation.scores.skill, evaluation.verdict.models)) > 0.5


def test_70_15_15_with_one_opening_of_the_holdout_and_a_pdf(start, answers, tmp_path):
    mouse = start("aapl_daily.csv", clicks=12)
    use_preset(mouse, "70/15/15")
    assert len(run(mouse).results.plan.holdout_rows) == 4780 * 15 // 100
    mouse.go_to("holdout")
    answers.give("Open the holdout", report := tmp_path / "report.pdf")
    mouse.press("Open the holdout…")
    assert "opened once" in visible_text(mouse.page)
    mouse.press("Save PDF…", mouse.export("PDF report…"))
    wait_until(report.exists)
    assert report.read_bytes().startswith(b"%PDF")


def test_the_tabs_of_the_results_suit_each_new_study(window, prices_csv):
    mouse, document = Mouse(window), window.document
    window.opener.open([prices_csv])
    wait_until(lambda: document.prepared)
    document.change({"models": [{"kind": "ridge"}]})
    run(mouse)
    document.change({"target.kind": "direction", "models": [{"kind": "logistic"}]})
    run(mouse)
    mouse.show_tab("Predictions")
    assert "Precision and recall" in visible_text(mouse.page)

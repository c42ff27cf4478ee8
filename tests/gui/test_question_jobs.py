"""A job for each question, from a raw file to its answer, with the number of clicks that it takes."""

import numpy as np
import pandas as pd
import pytest

from resources.simulated import loans
from tests import walk_throughs
from tests.gui.driving import visible_text
from tests.gui.mouse import Mouse


@pytest.fixture
def start(window, answers):
    def start(path):
        answers.give(path)
        (mouse := Mouse(window)).press("Open a file…")
        return mouse

    return start


def clicks(mouse, answers):
    """Each dialog takes one more to answer."""
    return mouse.clicks + len(answers.asked)


def test_rank_the_dows_stocks(start, answers, shared, tmp_path):
    prices = pd.read_csv(shared / "data/dow_daily.csv.gz")
    prices[prices["Date"] >= "2014"].to_csv(tmp_path / "dow.csv", index=False)
    list(walk_throughs.rank_stocks(mouse := start(tmp_path / "dow.csv")))
    features = mouse.window.document.study.features
    assert sum(formula.startswith("rank_across_symbols(") for formula in features.values()) >= 4
    assert "has a mean rank IC of" in visible_text(mouse.page)
    assert clicks(mouse, answers) == 8


def test_a_crossover(start, answers, shared):
    list(walk_throughs.try_a_crossover(mouse := start(shared / "data/aapl_daily.csv")))
    results = mouse.window.document.evaluation.results
    (name,) = results.study.columns
    close = pd.read_csv(shared / "data/aapl_daily.csv")["Adj Close"]
    above = np.sign(close.rolling(50).mean() - close.rolling(200).mean()).to_numpy()
    np.testing.assert_array_equal(np.sign(results.model(name).predicted), above[results.tested.row])
    assert "beats holding" in visible_text(mouse.page)
    assert clicks(mouse, answers) == 10


def test_forecast_retail_for_a_year(start, answers, shared, tmp_path):
    sales = pd.read_csv(shared / "data/retail_monthly.csv.gz")
    sales = sales[(sales["State"] == "Victoria") & (sales["Month"] >= "2004")]
    sales[sales["Series ID"].isin(sales["Series ID"].unique()[:10])].to_csv(tmp_path / "retail.csv", index=False)
    list(walk_throughs.forecast_a_year(mouse := start(tmp_path / "retail.csv"), answers))
    assert len(mouse.page.forecast.table.shown_frame()) == 10 * 12
    assert "2019-12" in mouse.page.forecast.headline.text()
    assert clicks(mouse, answers) == 8


def test_validate_dated_loans_and_score_a_new_file(start, answers, tmp_path):
    loans(4000).to_csv(tmp_path / "loans.csv", index=False)
    (new := loans(200, seed=1)).drop(columns="defaulted").to_csv(tmp_path / "new.csv", index=False)
    mouse = start(tmp_path / "loans.csv")
    mouse.go_to("question")
    mouse.press("After 1 year")
    list(walk_throughs.validate_and_score(mouse, answers, tmp_path / "new.csv"))
    assert mouse.window.document.evaluation.verdict.verdict == "beats_baseline"
    scored = mouse.page.score.table.shown_frame()
    assert list(scored["loan_id"]) == list(new["loan_id"])
    chances = scored.filter(like="yes").iloc[:, 0].to_numpy()
    assert chances[new["defaulted"] == "yes"].mean() > 1.3 * chances[new["defaulted"] == "no"].mean()
    assert clicks(mouse, answers) == 13

"""Every step speaks of series, cases and lengths as the user's file does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import Finding
from engine.scoring.evaluation import evaluation_of
from gui.pages.data.health import HealthTab
from tests.gui.driving import find, open_file, settle, visible_text, wait_until
from tests.gui.mouse import Mouse
from tests.quantities import sales

SHOPS = {"S0": "North", "S1": "South", "S2": "West"}


@pytest.fixture
def mouse(window, tmp_path):
    frame = sales(3, 60).rename(columns={"price": "Turnover"}).drop(columns="promo")
    frame.assign(Shop=frame["symbol"].map(SHOPS)).to_csv(tmp_path / "sales.csv", index=False)
    open_file(window, tmp_path / "sales.csv")
    return Mouse(window)


def test_series_have_their_readable_names_before_any_run(mouse):
    mouse.go_to("data")
    health = mouse.page.findChild(HealthTab)
    mouse.page.tabs.setCurrentWidget(health)
    wait_until(lambda: health._table.model.rowCount() == 3)
    assert health._table.model.index(1, 0).data() == "South"
    wait_until(lambda: health.chart.series and health.chart.series.title.startswith("North "))
    mouse.go_to("question")
    wait_until(lambda: find(mouse.page, "preview.symbol").combo.itemText(1) == "South")
    mouse.go_to("split")
    wait_until(lambda: mouse.page.panel.timeline.lanes.titles == tuple(SHOPS.values()))


def test_the_audit_counts_monthly_sales_in_months(mouse):
    document = mouse.window.document
    mouse.press("Run", mouse.window.toolbar)
    results = replace(document.evaluation.results, findings=(Finding("late", "warning", "It looks 3 bars ahead."),))
    document.open_study(results.study, evaluation_of(results), None)
    settle(document)
    mouse.go_to("results")
    mouse.show_tab("Audit")
    assert "It looks 3 months ahead." in visible_text(mouse.page.view)


@pytest.mark.parametrize("identify", ["LN-{}".format, int])
def test_predicted_cases_go_by_their_identifier(window, answers, tmp_path, identify):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({"Loan ID": [identify(50_000 + row) for row in range(200)], "income": draws.normal(size=200)})
    frame["loss"] = (frame["income"] + draws.normal(size=200)).where(frame.index < 197)
    frame.to_csv(tmp_path / "loans.csv", index=False)
    open_file(window, tmp_path / "loans.csv")
    mouse = Mouse(window)
    mouse.go_to("data")
    mouse.choose("Value", "loss")
    window.document.change({"models": [{"kind": "ridge"}]})
    mouse.press("Run", window.toolbar)
    mouse.go_to("holdout")
    answers.give("Open the holdout")
    mouse.press("Open the holdout…")
    mouse.go_to("use")
    model = mouse.page.forecast.table.model
    wait_until(lambda: model.rowCount() == 3)
    assert [model.index(row, 0).data() for row in range(3)] == [str(identify(50_197 + row)) for row in range(3)]

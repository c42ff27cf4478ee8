"""The steps speak in the data's own words, show only what applies, and keep nothing of an earlier study."""

import pandas as pd
import pytest
from PySide6.QtTest import QTest

from engine.features.bar_words import in_own_words, shown_formula, stored_formula
from tests import walk_throughs
from tests.building import plain
from tests.gui.driving import find, open_file, settle, visible_text
from tests.gui.mouse import Mouse
from tests.quantities import sales


@pytest.fixture
def mouse(window):
    return Mouse(window)


@pytest.fixture
def shop():
    frame = sales(1, 96).rename(columns={"price": "Turnover"}).drop(columns="symbol")
    return frame.assign(time=frame["time"].dt.date)


@pytest.fixture
def load(window, tmp_path):
    def load(frame, name="data.csv", **changes):
        frame.to_csv(tmp_path / name, index=False)
        open_file(window, tmp_path / name)
        if changes:
            window.document.change(changes)
            settle(window.document)

    return load


def use(mouse, answers):
    walk_throughs.run(mouse)
    mouse.go_to("holdout")
    walk_throughs.open_holdout(mouse, answers)
    mouse.go_to("use")


def test_only_counted_bars_are_reworded():
    text = "Training on 1,200 bars, one bar or the next bar; write '1 bar' for 'top 3 bars'. A bar chart."
    expected = "Training on 1,200 days, one day or the next day; write '1 bar' for 'top 3 bars'. A bar chart."
    assert in_own_words(text, "day") == expected
    formula = "lag(diff(col('2 bars'), '1 bar'), '12 bars')"
    assert shown_formula(formula, "month") == "lag(diff(col('2 bars'), '1 row'), '12 rows')"
    assert stored_formula(shown_formula(formula, "month")) == shown_formula(formula, "bar") == formula


def test_sales_are_counted_in_months_and_the_study_is_unchanged(mouse, load, shop):
    load(shop)
    document = mouse.window.document
    before = document.study
    mouse.go_to("question")
    page = mouse.page
    assert find(page, "target.horizon").unit.combo.currentText() == "months"
    assert "rolling_mean(Turnover, '12 rows')" in set(page.features.table.shown_frame()["Formula"])
    assert "Momentum" not in [action.text() for action in page.features.sets.actions()]
    page.features.select("mean")
    mouse.press("Change", page)
    assert page.editor.formula.text() == "rolling_mean(Turnover, '12 rows')"
    mouse.press("Save", page)
    assert document.study == before
    document.change({"split.train": "900 bars"})
    mouse.go_to("split")
    assert find(mouse.page, "split.train").inner.unit.combo.currentText() == "months"
    assert visible_text(mouse.page).count("training on 900 months") == 1


def test_a_half_typed_formula_holds_up_closing(mouse, load, shop, answers):
    load(shop)
    window = mouse.window
    mouse.go_to("question")
    mouse.press("Add feature")
    assert not window.document.unadded_formula
    QTest.keyClicks(formula := mouse.page.editor.formula, " * (")
    mouse.go_to("split")
    answers.give("Cancel")
    assert not window.close()
    assert formula.isVisible() and formula.text() in answers.asked[-1]
    answers.give("Discard")
    assert window.close()


def test_later_steps_wait_for_the_data_and_the_question(mouse, load, shop):
    load(shop)
    mouse.go_to("question")
    load(pd.concat([shop, shop[:1].assign(Turnover=1.0)]), "repeated.csv")
    for step in ("question", "split", "models"):
        mouse.go_to(step)
        assert visible_text(mouse.page).startswith("The data needs fixing first")
    mouse.press("Go to Data")
    mouse.press("Keep the first of each")
    mouse.go_to("split")
    assert "walk-forward" in visible_text(mouse.page)
    mouse.window.document.change({"target.horizon": None})
    mouse.press("Go to Question")
    assert mouse.window.step == "question"


def test_use_shows_no_forecast_of_the_study_before(mouse, load, shop, answers):
    quick = {"models": [{"kind": "ridge"}]}
    load(shop, **quick, **{"target.horizon": "1 bar"})
    use(mouse, answers)
    page = mouse.page
    assert "Turnover on" in visible_text(page)
    answers.give("Discard")
    load(plain(), "plain.csv", **quick)
    use(mouse, answers)
    assert "Turnover" not in visible_text(page) and "Score a file of new rows" in visible_text(page)
    answers.give("Discard")
    load(shop.assign(Turnover=shop["Turnover"] ** 2), "other.csv", **quick, **{"target.horizon": "1 bar"})
    use(mouse, answers)
    assert page.tabs.tabRect(0).width() and "Turnover on" in visible_text(page)


def test_use_asks_for_the_coming_values_of_what_is_known_ahead(mouse, load, shop, answers, tmp_path):
    load(shop[:-1], **{"models": [{"kind": "ridge"}], "target.horizon": "1 bar"})
    mouse.go_to("question")
    mouse.page.known_ahead.list.toggled.emit("promo", True)
    walk_throughs.run(mouse)
    mouse.go_to("holdout")
    mouse.page.pick.combo.setCurrentText("Ridge")
    walk_throughs.open_holdout(mouse, answers)
    mouse.go_to("use")
    assert f"'promo'. Add rows up to {shop['time'].iloc[-1]:%Y-%m}" in visible_text(mouse.page)
    shop.assign(Turnover=shop["Turnover"][:-1]).to_csv(tmp_path / "longer.csv", index=False)
    answers.give(tmp_path / "longer.csv")
    mouse.press("Choose a longer file…")
    assert mouse.page.forecast.table.shown_frame()["Prediction"].notna().all()


def test_one_class_of_three_can_be_sought(mouse, load):
    frame = plain()
    load(frame.assign(y=pd.qcut(frame["y"], 3, ["low", "middle", "high"])))
    mouse.go_to("question")
    mouse.choose("target.positive", "high")
    assert mouse.window.document.prepared.labelled.classes == ("not high", "high")
    mouse.choose("target.positive", "every class")
    assert len(mouse.window.document.prepared.labelled.classes) == 3


def test_long_model_names_leave_every_folds_score_in_view(mouse, load, shop):
    load(shop, **{"models": [{"kind": "ridge", "name": "ridge with a very long name"}], "target.horizon": "1 bar"})
    walk_throughs.run(mouse)
    settle(mouse.window.document)
    view = mouse.page.view.folds.view
    assert view.horizontalHeader().length() <= view.viewport().width()


def test_skipped_series_go_by_their_names(mouse, load):
    frame = sales(3, 96).rename(columns={"price": "Turnover"})
    frame["Shop"] = frame["symbol"].map({"S0": "North", "S1": "South", "S2": "West"})
    late = frame[(frame["symbol"] != "S2") | (frame.groupby("symbol").cumcount() > 50)]
    load(late, **{"models": [{"kind": "ridge"}], "target.horizon": "1 bar"})
    walk_throughs.run(mouse)
    mouse.show_tab("Audit")
    assert "‘West’ has too few rows" in visible_text(mouse.page)

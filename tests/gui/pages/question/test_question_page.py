import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from gui.pages.question.columns import ColumnPicker
from tests import tables
from tests.building import plain, walks
from tests.gui.driving import click, find, find_button, open_file, settle, visible_text


@pytest.fixture
def open_page(window, tmp_path):
    def opened(frame):
        frame.to_csv(tmp_path / "data.csv", index=False)
        open_file(window, tmp_path / "data.csv")
        page = window.show_step("question")
        settle(window.document)
        return page

    return opened


@pytest.fixture
def page(open_page):
    frame = walks(2, 300)
    return open_page(frame.assign(z=frame.groupby("symbol")["price"].shift(-5) / frame["price"] - 1))


@pytest.fixture
def document(window):
    return window.document


def choose(page, document, name, text):
    combo = find(page, name).combo
    assert combo.findText(text) >= 0
    combo.setCurrentText(text)
    settle(document)


def press(page, document, text):
    click(find_button(page, text))
    settle(document)


def test_a_new_kind_takes_the_models_along_and_undoes_in_one_step(page, document):
    before = document.study
    choose(page, document, "target.kind", "the direction, up or down")
    assert (document.labelled.classes, document.study.models[0].kind) == (("down", "up"), "logistic")
    assert page.preview.chart.figure.rows == ("down", "up")
    document.undo()
    settle(document)
    assert document.study == before
    assert find(page, "target.kind").value() == "future_return"


def test_a_nested_feature_is_built_by_mouse(page, document):
    press(page, document, "Add feature")
    choose(page, document, "feature.function", "Earlier values: Return")
    press(page, document, "Build on it")
    page.editor.builder.function.combo.hidePopup()
    choose(page, document, "feature.function", "Windows: Rolling deviation")
    find(page, "feature.length").spin.setValue(6)
    press(page, document, "Add")
    assert list(document.study.features.items())[-1] == (
        "price_pct_change_1h_std_6h",
        "rolling_std(pct_change(price, '1h'), '6h')",
    )
    assert page.features.current == "price_pct_change_1h_std_6h"


def test_every_function_of_the_builder_writes_a_valid_formula(page, document):
    press(page, document, "Add feature")
    combo = find(page, "feature.function").combo
    for index in range(combo.count()):
        combo.setCurrentIndex(index)
        assert find_button(page, "Add").isEnabled(), page.editor.formula.text()
    settle(document)


def test_typing_completes_names_and_previews_only_rows_before_the_holdout(page, document):
    press(page, document, "Add feature")
    box = page.editor.formula
    box.clear()
    QTest.keyClicks(box, "rolling_me")
    settle(document)
    assert box.offers == ["rolling_mean(value, window)"]
    assert "no column called" in page.preview.chart.figure.message
    assert not find_button(page, "Add").isEnabled()
    QTest.keyClick(box.completion.popup(), Qt.Key.Key_Return)
    QTest.keyClicks(box, "price, 3)")
    choose(page, document, "preview.symbol", "S01")
    expected = document.table.frame["price"][300:555].rolling(3).mean()
    np.testing.assert_allclose(page.preview.chart.figure.series[0].y, expected)
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert "rolling_mean(price, 3)" in document.study.features.values()


def test_features_are_renamed_moved_and_removed(page, document):
    first, second, *others = document.study.features
    page.features.table.view.selectRow(0)
    press(page, document, "Change")
    page.editor.name.setText(second)
    assert "Another feature is called" in visible_text(page)
    page.editor.name.setText("<b>a.b")
    press(page, document, "Save")
    press(page, document, "Move down")
    assert list(document.study.features) == [second, "<b>a.b", *others]
    press(page, document, "Remove the selected features")
    assert list(document.study.features) == [second, *others]
    assert first not in document.labelled.feature_names


def test_a_ready_set_is_added_or_replaces_all_and_its_cost_shows(page, document):
    add, replace = (each for each in page.features.findChildren(QAction) if each.text() == "Price lags")
    add.trigger()
    settle(document)
    assert len(document.study.features) == 5 + 7
    replace.trigger()
    settle(document)
    assert page.features.table.shown_frame()["Rows lost"].tolist() == [0, 2, 4, 6, 12, 24, 48]
    assert page.usable.text() == "7 features: 460 of 508 rows with an outcome can be used"


def test_a_ready_made_labels_horizon_is_proposed(page, document):
    choose(page, document, "target.column", "z")
    assert "'z' is the return of 'price' over the next 5 hours" in visible_text(page)
    press(page, document, "Use it as the label")
    assert (document.study.target.kind, document.study.target.horizon) == ("as_is", "5 bars")
    assert document.study.features["value"] == "delayed(z, '5 bars')"


def test_a_faulty_horizon_is_explained_beside_its_control_and_mended(page, document):
    find(page, "target.horizon").spin.setValue(0)
    settle(document)
    assert "above zero" in page.target.rows["horizon"].notices.messages[0]
    press(page, document, "Use 1 bar")
    assert document.prepared


def test_delays_imputing_and_the_season_reach_the_study(page, document):
    press(page, document, "Delay a column")
    choose(page, document, "delay.column.x", "z")
    find(page, "delay.length.z").spin.setValue(5)
    find(page, "preparation.impute").box.click()
    find(page, "season").box.click()
    settle(document)
    assert document.study.preparation.delays == {"z": "5h"}
    assert document.study.preparation.impute
    assert document.study.season
    press(page, document, "Remove the delay of z")
    assert not document.study.preparation.delays


def test_a_plain_table_hides_what_needs_time(open_page, document):
    page = open_page(plain())
    assert not any(
        widget.isVisible() for widget in (page.target.rows["horizon"], page.target.rows["kind"], page.delays)
    )
    choose(page, document, "target.column", "kind")
    assert (list(document.study.features), document.study.models[0].kind) == (["a", "b", "y"], "logistic")


def test_columns_are_ticked_in_and_out(open_page, document):
    page = open_page(plain())
    page.features.sets.actions()[-1].trigger()
    columns = page.findChild(ColumnPicker).columns
    assert [columns.item(row).text() for row in range(columns.count())] == ["a", "b", "kind"]
    for row, state in ((2, Qt.CheckState.Unchecked), (0, Qt.CheckState.Unchecked), (0, Qt.CheckState.Checked)):
        columns.item(row).setCheckState(state)
    settle(document)
    assert document.labelled.feature_names == ("b", "a")


def made(make):
    return pd.DataFrame(make(np.random.default_rng(0)))


def test_run_asks_for_a_target_that_is_not_evident(open_page, window, document):
    page = open_page(made(tables.accounts))
    window.show_step("data")
    document.run()
    settle(document)
    assert (window.step, document.evaluation) == ("question", None)
    window.show_step("question")
    assert page.asking.isVisible() and not page.features.isVisible()
    press(page, document, "Predict debt")
    assert page.sentence.text() == "Forecasting debt 3, 6, 9 and 12 months ahead, for 20 series."
    assert document.prepared and not page.asking.isVisible()


def test_loans_are_set_up_by_mouse_with_the_date_of_their_outcome(open_page, document):
    page = open_page(made(tables.loans))
    assert page.asking.question.text() == "How long after a case's date is 'default' known?"
    press(page, document, "On closed_date")
    assert page.sentence.text() == "Predicting default for each row, known on the date in closed_date."
    choose(page, document, "target.known_at", "after a wait")
    find(page, "target.horizon").spin.setValue(30)
    settle(document)
    assert (document.prepared.study.target.horizon, document.study.target.known_at) == ("30d", None)
    press(page, document, "Add feature")
    assert find(page, "feature.function").combo.findText("Earlier values: Lag") == -1


def test_order_lines_turn_into_cases_and_back(open_page, document):
    page = open_page(made(tables.order_lines))
    summed = document.study
    choose(page, document, "question", "predict an outcome for each row")
    assert (len(document.table), document.study.target.column) == (1500, "Sales")
    choose(page, document, "question", "forecast a quantity")
    assert document.prepared.study == summed


def test_next_weeks_volatility_is_built_and_predicted_by_mouse(page, document):
    press(page, document, "Calculate a column")
    choose(page, document, "feature.function", "Earlier values: Return")
    press(page, document, "Build on it")
    page.editor.builder.function.combo.hidePopup()
    choose(page, document, "feature.function", "Windows: Rolling deviation")
    find(page, "feature.length").spin.setValue(5)
    page.editor.name.setText("swing")
    press(page, document, "Add")
    choose(page, document, "target.column", "swing")
    assert document.study.target.horizons == ("5 bars",)
    document.change({"target.horizon": "1..24 bars"})
    settle(document)
    QCoreApplication.processEvents()
    press(page, document, "Set the horizon to 5 hours")
    assert page.sentence.text() == "Forecasting swing 5 hours ahead, for 2 series."
    expected = document.table.frame["price"][:300].pct_change().rolling(5).std().shift(-5)
    np.testing.assert_allclose(document.labelled.labels[:300], expected)

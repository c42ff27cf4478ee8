import numpy as np
import pytest
from PySide6.QtTest import QTest

from engine.study.toml import study_from_text, study_text
from gui.charts.axes import days
from tests.gui.driving import click, find, find_button, open_file, settle, visible_text
from tests.reading import saved

ROWS = "".join(
    f"2020-{1 + day // 28:02}-{1 + day % 28:02};{symbol};{100 + day % 7 + day / 8};{-999 if day in (5, 9) else day}\n"
    for day in range(200)
    for symbol in ("A", "<b>B")
).replace(".", ",")
PRICES = "My prices\nDate;Ticker;Close;Heat\n" + ROWS


@pytest.fixture
def opened(window):
    def open_page(content):
        open_file(window, saved(content))
        page = window.show_step("data")
        settle(window.document)
        return page

    return open_page


def choose(page, document, name, text):
    combo = find(page, name).combo
    assert combo.findText(text) >= 0
    combo.setCurrentIndex(combo.findText(text))
    settle(document)


def press(page, document, text):
    click(find_button(page, text))
    settle(document)


def test_shows_the_guesses_beside_the_raw_lines_and_saves_them(window, opened):
    page = opened(PRICES)
    assert [find(page, name).combo.currentText() for name in ("data.time", "data.symbol", "Value")] == [
        "Date",
        "Ticker",
        "Close",
    ]
    assert "2│ Date;Ticker;Close;Heat" in find(page, "Raw lines").toPlainText()
    assert find(page, "Preview").shown_frame().iloc[2].tolist()[::3] == [5, 101.125]
    assert "400 rows, 2 symbols" in visible_text(page)
    saved_study = study_from_text(study_text(window.document.study))
    assert saved_study.data == window.document.reading.settings
    assert (saved_study.data.separator, saved_study.data.header_line, saved_study.data.decimal) == (";", 2, ",")


def test_repeats_are_mended_in_one_click(window, opened):
    page = opened(PRICES + "2020-01-01;A;7,5;1\n")
    assert "A at 2020-01-01 (lines 3 and 403)" in visible_text(page)
    assert "`data." not in visible_text(page)
    press(page, window.document, "Keep the last of each")
    assert window.document.table.frame.Close[200] == 7.5
    assert window.document.prepared is not None


def test_an_open_question_is_asked_over_the_raw_lines(window, opened):
    page = opened("Date,x\n01/02/2020,1\n01/03/2020,2\n")
    assert "01/02/2020,1" in find(page, "Raw lines").toPlainText()
    press(page, window.document, "Day first")
    assert "2020-02-01 to 2020-03-01" in visible_text(page)
    choose(page, window.document, "data.date_order", "Month first")
    assert "2020-01-02 to 2020-01-03" in visible_text(page)


def test_a_wrong_choice_can_be_taken_back(window, opened):
    page, document = opened(PRICES), window.document
    right = document.data
    choose(page, document, "data.separator", "Tab")
    assert document.table is None
    choose(page, document, "data.separator", "Semicolon")
    assert document.data == right
    choose(page, document, "data.time", "None: a plain table")
    assert (document.table.time, document.study.target.kind) == (None, "as_is")
    press(page, document, "Guess everything again")
    assert document.data == right


def test_the_value_column_becomes_the_target(window, opened):
    choose(opened(PRICES), window.document, "Value", "Heat")
    assert window.document.study.target.column == "Heat"
    assert any("Heat" in formula for formula in window.document.study.features.values())


def test_a_columns_type_role_and_codes_can_be_changed(window, opened):
    page, document = opened(PRICES), window.document
    page.tabs.setCurrentIndex(1)
    find(page, "Columns").view.selectRow(3)
    QTest.keyClicks(find(page, "Missing codes").line, "-999\r")
    settle(document)
    assert document.table.frame.Heat.isna().sum() == 4
    choose(page, document, "Read as", "Left out")
    assert list(document.table.frame) == ["Close"]
    choose(page, document, "Read as", "Part of the symbol")
    assert document.table.symbols[0] == "<b>B / -999"


def test_health_offers_its_fix_and_hides_the_holdout(window, opened):
    page, document = opened(PRICES), window.document
    page.tabs.setCurrentIndex(2)
    assert list(find(page, "Health").shown_frame().Codes) == [2, 2]
    find(page, "Health").view.selectRow(1)
    choose(page, document, "Charted column", "Heat")
    series = page.health.chart.series
    sealed = document.table.time[document.prepared.plan.holdout_rows]
    assert series.title == "A Heat, without the holdout"
    assert series.line[0].max() < days(sealed.min())
    assert list(series.marks["Likely missing code"][1]) == [-999, -999]
    press(page, document, "Treat -999 as missing")
    assert np.nanmin(page.health.chart.series.line[1]) == 0
    assert "looks like a code" not in visible_text(page)


def test_the_raw_lines_stand_beside_the_result_until_more_width_is_asked_for(opened):
    page = opened(PRICES)

    def corner(name):
        return find(page, name).mapTo(page, find(page, name).rect().topLeft())

    assert corner("Raw lines").y() == corner("Preview").y()
    assert corner("Raw lines").x() < corner("Preview").x()
    click(find_button(page, "Show full width"))
    assert corner("Raw lines").x() == corner("Preview").x()
    click(find_button(page, "Show side by side"))
    assert corner("Raw lines").x() < corner("Preview").x()


def test_a_health_fix_stays_on_its_tab(opened, window):
    page = opened(PRICES)
    page.tabs.setCurrentWidget(page.health)
    settle(window.document)
    click(find_button(page, "Treat -999 as missing"))
    settle(window.document)
    assert window.document.data.missing_codes
    assert page.tabs.currentWidget() is page.health


def test_while_another_file_is_read_stop_works_and_run_does_not(opened, window, monkeypatch):
    opened(PRICES)
    table = window.document.table

    def endless(settings, progress, guess_roles):
        assert progress.stopping.wait(20)
        progress.check()

    monkeypatch.setattr("engine.data.reader.read", endless)
    window.document.open_data(saved(PRICES, "other.csv"))
    assert not window.toolbar.run.isEnabled()
    click(window.toolbar.stop)
    settle(window.document)
    assert window.document.table is table
    assert window.toolbar.run.isEnabled()
    assert not window.toolbar.stop.isEnabled()

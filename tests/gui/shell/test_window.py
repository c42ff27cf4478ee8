from itertools import pairwise

import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QWidget,
)

from gui.core import theme
from gui.shell.steps import STEPS, step_states
from gui.state.document import RunState
from tests.gui.driving import click, click_run, find, find_button, open_file, settle, wait_until


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(300, 300), Qt.DropAction.CopyAction, mime, *buttons))
    settle(window.document)


def test_open_then_run_lands_on_results(window, prices_csv, answers):
    answers.give(prices_csv)
    click(find(window, "start.open"))
    wait_until(window.toolbar.run.isEnabled)
    click_run(window)
    assert window.step == "results"
    assert window.document.evaluation.results.complete
    assert [model.scope for model in window.document.study.models] == ["pooled", "pooled"]
    assert window.status.job.text() == "3 symbols, 5 folds, 2 models: 10 fits"
    assert step_states(window.document)["results"] == "good"
    assert window.toolbar.holdout.text() == "Holdout: sealed"


def test_the_status_bar_says_when_not_every_fold_is_fitted(window, prices_csv):
    open_file(window, prices_csv)
    models = [{"kind": kind} for kind in ("linear", "ridge", "tree")]
    window.document.change({"split": {"strategy": "blocks", "blocks": 5, "min_train_rows": 10}, "models": models})
    settle(window.document)
    assert window.status.job.text() == "3 symbols, 4 of 5 folds, 3 models: 36 fits"


def test_the_open_dialog_lists_packed_files_and_json(window, monkeypatch):
    offered = []
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *arguments: (offered.extend(arguments[3:]) or [], ""))
    window.opener.choose_files()
    assert "*.xz" in offered[0] and "*.json" in offered[0]


def test_files_and_folders_can_be_dropped(window, prices_csv, tmp_path):
    (folder := tmp_path / "coins").mkdir()
    for symbol, rows in pd.read_csv(prices_csv).groupby("symbol"):
        rows.drop(columns="symbol").to_csv(folder / f"{symbol}.csv", index=False)
    drop(window, folder)
    assert window.document.table.symbols == ("COIN1", "COIN2", "COIN3")
    drop(window, folder / "COIN1.csv", folder / "COIN3.csv")
    assert window.document.table.symbols == ("COIN1", "COIN3")


def test_a_table_can_be_pasted(window, prices_csv):
    QGuiApplication.clipboard().setText("just a word")
    window.menus.paste.trigger()
    assert "no table" in window.banners.messages["open"]
    QGuiApplication.clipboard().setText(pd.read_csv(prices_csv).to_csv(sep="\t", index=False))
    click(find_button(window, "Paste a table"))
    settle(window.document)
    assert len(window.document.table) == 1200
    assert not window.banners.messages


def test_a_missing_file_is_named_and_the_start_page_stays(window, tmp_path):
    open_file(window, tmp_path / "<b>gone.csv")
    assert "<b>gone.csv" in window.banners.messages["open"]
    assert window.pages.currentWidget() is window.pages.start


def test_run_leads_to_the_step_that_needs_mending(window, prices_csv):
    open_file(window, prices_csv)
    window.document.change({"split.train": "900 bars"})
    click_run(window)
    assert (window.step, window.document.run_state) == ("split", RunState.FAILED)
    assert step_states(window.document)["split"] == "error"


def test_custom_models_from_a_file_run_only_with_consent(window, prices_csv, answers):
    open_file(window, prices_csv)
    custom = {"kind": "custom", "estimator": "sklearn.dummy.DummyRegressor"}
    window.document.open_study(window.document.study.changed({"models": [custom]}))
    answers.give("Cancel", "Allow and run")
    click_run(window)
    assert window.document.evaluation is None
    click_run(window)
    assert "sklearn.dummy.DummyRegressor" in answers.asked[1]
    assert not window.document.evaluation.results.model("custom").failures


def test_the_keyboard_reaches_steps_and_undo(window, prices_csv):
    open_file(window, prices_csv)
    window.activateWindow()
    wait_until(window.isActiveWindow)
    window.document.change({"split.folds": 3})
    QTest.keySequence(window, QKeySequence("Ctrl+3"))
    QTest.keySequence(window, QKeySequence(QKeySequence.StandardKey.Undo))
    assert (window.step, window.document.study.split.folds) == ("split", 5)


def test_tab_follows_the_layout_of_a_form_that_was_rebuilt(window, prices_csv):
    open_file(window, prices_csv)
    page = window.show_step("split")
    window.document.change({"split": {"strategy": "kfold", "folds": 5}})
    settle(window.document)
    window.activateWindow()
    wait_until(window.isActiveWindow)
    find(page, "split.folds").setFocus()
    heights = []
    for _ in range(5):
        heights.append(window.focusWidget().mapTo(window, window.focusWidget().rect().center()).y())
        assert page.scroll_area.isAncestorOf(window.focusWidget())
        heights[-1] += page.scroll_area.verticalScrollBar().value()
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
    assert all(later > earlier - 5 for earlier, later in pairwise(heights))
    assert heights[-1] > heights[0]


def test_a_sample_opens_from_the_start_page(window):
    click(find(window, "sample.tumours"))
    settle(window.document)
    assert len(window.document.labelled.classes) == 2
    assert "press Run" in window.banners.messages["run"]


def test_every_page_fits_the_smallest_screen_and_names_its_controls(window, prices_csv):
    open_file(window, prices_csv)
    window.document.change({"models": [{"kind": "ridge"}]})
    click_run(window)
    nameless = []
    for step in STEPS:
        page = window.show_step(step)
        settle(window.document)
        assert page.minimumSizeHint().width() <= window.pages.width(), step
        assert page.minimumSizeHint().height() <= window.pages.height(), step
        for control in page.findChildren(QWidget):
            named = control.accessibleName() or (isinstance(control, QAbstractButton) and control.text())
            takes_input = isinstance(control, QAbstractButton | QAbstractItemView | QAbstractSpinBox | QComboBox)
            by_keyboard = control.isVisible() and control.focusPolicy() & Qt.FocusPolicy.TabFocus
            if takes_input and by_keyboard and not (named or isinstance(control, QHeaderView)):
                nameless.append((step, control))
    assert not nameless


def test_the_layout_is_remembered(new_window):
    first = new_window()
    first.resize(980, 620)
    first.close()
    assert type(first)().size().height() == 620


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_enough_contrast(colours):
    def luminance(colour):
        channels = [int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5)]
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    inks = colours.text, colours.muted, colours.accent, colours.good, colours.bad, colours.warning
    pairs = [(ink, paper) for ink in inks for paper in (colours.surface, colours.window)]
    pairs += [(colours.on_accent, colours.accent), *((colours.text, colours.shade(end).name()) for end in (-1, 1))]
    faint = [pair for pair in pairs if max(map(luminance, pair)) / min(map(luminance, pair)) < 4.5]
    assert not faint

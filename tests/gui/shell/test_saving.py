import shutil

import numpy as np
import pandas as pd
import pytest

from engine.storage.saved import results_path
from engine.study.toml import load_study
from engine.workflow import pipeline
from gui.core import preferences
from tests.gui.driving import click, click_run, find_button, open_file, settle, visible_text, wait_until


@pytest.fixture
def edited(window, prices_csv):
    open_file(window, prices_csv)
    assert not window.saver.modified
    window.document.change({"models": [{"kind": "ridge"}]})
    return window


@pytest.fixture
def saved(edited, answers, tmp_path):
    click_run(edited)
    assert edited.isWindowModified()
    answers.give(tmp_path / "coins")
    edited.menus.save.trigger()
    settle(edited.document)
    assert not edited.isWindowModified()
    return tmp_path / "coins.toml"


def predictions(window):
    return window.document.evaluation.results.model("ridge").predicted


def test_a_saved_study_reopens_on_its_results_without_a_run(edited, saved, new_window, monkeypatch):
    monkeypatch.delattr(pipeline, "evaluate")
    second = new_window()
    settle(second.document)
    click(find_button(second.pages.start, "coins.toml"))
    settle(second.document)
    assert second.step == "results"
    assert np.array_equal(predictions(second), predictions(edited))
    assert not (second.document.stale or second.saver.modified or second.banners.messages)


def test_saved_results_have_all_their_tabs_in_a_window_that_has_shown_others(saved, new_window):
    window, offered = new_window(), []
    for _ in range(2):
        open_file(window, saved)
        tabs = window.pages.page("results").navigation.tabs
        offered.append([tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)])
    assert offered[0] == offered[1] and "Audit" in offered[1]


def test_moved_data_is_asked_for_and_its_results_stay_fresh(saved, new_window, prices_csv, answers):
    moved = prices_csv.rename(prices_csv.with_name("moved.csv"))
    window = new_window()
    open_file(window, saved)
    assert "prices.csv" in window.banners.messages["moved"]
    assert window.document.evaluation
    window.document.go_to("data")
    settle(window.document)
    assert visible_text(window).count(str(prices_csv)) == 1
    answers.give(moved)
    click(find_button(window.banners, "Find the file…"))
    settle(window.document)
    assert window.document.prepared
    assert not (window.document.stale or window.banners.messages)


def test_changed_data_is_said_and_makes_the_results_stale(saved, new_window, prices_csv):
    frame = pd.read_csv(prices_csv)
    frame.loc[5, "close"] *= 1.01
    frame.to_csv(prices_csv, index=False)
    window = new_window()
    open_file(window, saved)
    assert window.document.stale
    wait_until(lambda: "the data has changed" in visible_text(window.pages.currentWidget()), 20)
    assert not window.banners.messages
    click(find_button(window.pages.currentWidget(), "Run again"))
    settle(window.document)
    assert not (window.document.stale or window.banners.messages)


def test_damaged_results_do_not_keep_the_study_from_opening(saved, new_window):
    results_path(saved).write_bytes(results_path(saved).read_bytes()[:500])
    window = new_window()
    open_file(window, results_path(saved))
    assert "damaged" in window.banners.messages["open"]
    assert window.document.prepared


def test_saving_over_another_study_does_not_adopt_its_results(saved, new_window, prices_csv, answers):
    window = new_window()
    open_file(window, prices_csv)
    answers.give(saved)
    window.menus.save_as.trigger()
    settle(window.document)
    assert not results_path(saved).exists()


def test_a_bundle_opens_on_another_machine(edited, answers, new_window, prices_csv, tmp_path, monkeypatch):
    click_run(edited)
    answers.give(tmp_path / "coins.foldwise")
    edited.menus.save_bundle.trigger()
    settle(edited.document)
    prices_csv.unlink()
    monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path / "colleague"))
    window = new_window()
    open_file(window, tmp_path / "coins.foldwise")
    assert np.array_equal(predictions(window), predictions(edited))
    assert window.document.prepared
    assert not window.document.stale


def test_closing_asks_about_unsaved_work(edited, answers, tmp_path):
    answers.give("Cancel", "Save", "", "Save", tmp_path / "kept.toml")
    for _ in range(2):
        edited.close()
        assert edited.isVisible()
    edited.close()
    wait_until(lambda: not edited.isVisible())
    assert load_study(tmp_path / "kept.toml") == edited.document.study


def test_new_asks_and_then_shows_the_start_page(edited, answers):
    answers.give("Discard")
    edited.menus.new.trigger()
    assert edited.pages.currentWidget() is edited.pages.start
    assert not edited.toolbar.run.isEnabled()


def test_a_failed_save_keeps_the_window_open(edited, answers, tmp_path):
    answers.give("Save", tmp_path / "no such folder" / "coins.toml")
    edited.close()
    settle(edited.document)
    assert edited.isVisible()
    assert edited.saver.modified
    assert "Cannot write" in edited.banners.messages["save"]


def test_a_second_window_does_not_overwrite_the_first_ones_save_unasked(edited, saved, new_window, answers):
    second = new_window()
    open_file(second, saved)
    for seed, window in enumerate((edited, second), 1):
        window.document.change({"seed": seed})
        answers.give(*["Cancel"] * (window is second))
        window.menus.save.trigger()
        settle(window.document)
    assert "has changed" in answers.asked[-1]
    assert load_study(saved).seed == 1


def test_a_living_windows_work_is_not_offered_but_an_abandoned_note_is(edited, new_window, home):
    def notes():
        return list(home.glob("recovery/[!.]*.zip"))

    wait_until(notes)
    assert not new_window().banners.messages
    shutil.copy(notes()[0], home / "recovery" / "abandoned.zip")
    window = new_window()
    click(find_button(window.banners, "Recover"))
    settle(window.document)
    assert window.document.study == edited.document.study
    assert window.saver.modified
    assert not new_window().banners.messages


def test_recent_files_are_those_that_opened_latest_first(edited, saved, prices_csv, tmp_path):
    open_file(edited, tmp_path / "missing.csv")
    assert preferences.recent_files() == [saved, prices_csv]

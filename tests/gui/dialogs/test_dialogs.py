import sys
import threading

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QGuiApplication

from engine.run.store import Store
from gui.core import theme
from gui.dialogs import manual
from gui.dialogs.crash import CrashDialog, log_path
from gui.dialogs.preferences import PreferencesDialog
from tests.gui.driving import click, find, find_button, open_file, settle, visible_text, wait_until


def test_preferences_reach_the_run_the_store_and_the_theme(window):
    store = Store()
    store.put({b"key": b"fit"})
    window.menus.preferences.trigger()
    dialog = window.findChild(PreferencesDialog)
    settle(window.document)
    find(dialog, "workers").combo.setCurrentText("1")
    find(dialog, "limit").spin.setValue(0.5)
    click(find_button(dialog, "Clear"))
    settle(window.document)
    assert (window.document.run_options().jobs, store.limit, store.size) == (1, 5 * 10**8, 0)
    store.close()
    for words, colours in (("Dark", theme.DARK), ("Light", theme.LIGHT)):
        find(dialog, "theme").combo.setCurrentText(words)
        wait_until(lambda: True)
        assert window.grab().toImage().pixelColor(5, 300).name() == colours.window


def test_an_unexpected_exception_is_logged_and_shown_and_the_work_survives(window, prices_csv, monkeypatch):
    open_file(window, prices_csv)
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    dialog = CrashDialog(window)
    dialog.catch_exceptions()
    QTimer.singleShot(0, lambda: 1 / 0)
    wait_until(dialog.isVisible)
    click(find_button(dialog, "Copy the details"))
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    assert "ZeroDivisionError" in log_path().read_text()
    assert window.document.prepared


def test_the_manual_follows_links_and_searches(window, tmp_path, monkeypatch):
    (tmp_path / "files.md").write_text("# Files\n\nSee [splits](splits.md#purge).")
    (tmp_path / "splits.md").write_text("# Splits\n\n## Purge\n\n| a | b |\n|---|---|\n| embargo | 2 |")
    monkeypatch.setattr(manual, "DOCS", tmp_path)
    window.menus.manual.trigger()
    dialog = window.findChild(manual.ManualDialog)
    dialog.browser.anchorClicked.emit(QUrl("splits.md#purge"))
    assert dialog.contents.currentItem().text() == "Splits"
    dialog.contents.setCurrentRow(0)
    dialog.search.setText("Embargo")
    assert dialog.browser.textCursor().selectedText() == "embargo"
    assert dialog.contents.item(0).isHidden()


def test_about_says_where_the_files_are(window, home):
    window.menus.about.trigger()
    assert str(home) in visible_text(window)

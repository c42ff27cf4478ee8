"""What Windows and macOS do differently, as far as any system can imitate it."""

import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QMenu, QTableView

from gui.core import theme
from gui.report import headless

ROOT = Path(__file__).parents[2]


def test_tables_and_menus_keep_our_font_where_the_system_has_its_own(window):
    for name in ("QMenu", "QAbstractItemView"):
        QApplication.setFont(QFont("Courier", 7), name)
    widgets = [QMenu(window), QTableView(window)]
    for widget in widgets:
        widget.ensurePolished()
    theme.apply("light")
    assert {(widget.font().family(), widget.font().pixelSize()) for widget in widgets} == {(theme.FONT, 14)}


def test_a_commands_pdf_uses_the_platform_that_has_fonts_on_windows(monkeypatch):
    class Started(Exception):
        instance = type(None)

        def __init__(self, arguments):
            raise LookupError(arguments[-1])

    monkeypatch.setattr(headless, "QApplication", Started)
    for system, platform in (("win32", "windows"), ("linux", "offscreen")):
        with monkeypatch.context() as patch, pytest.raises(LookupError, match=platform):
            patch.setattr(sys, "platform", system)
            headless.write_pdf(*[None] * 5)


def test_files_that_macos_hands_over_together_are_opened_together():
    script = """
from PySide6.QtGui import QFileOpenEvent
from gui import app
from gui.shell.opener import Opener

Opener.open = lambda _, paths: print(*(path.name for path in paths)) or app.QApplication.exit()
window, application = app.start(), app.QApplication.instance()
for name in ("a.csv", "b.csv"):
    application.sendEvent(application, QFileOpenEvent(name))
application.exec()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["a.csv", "b.csv"], done.stderr

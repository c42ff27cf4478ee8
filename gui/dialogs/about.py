"""The release, and where it keeps its files."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.core.files import home
from engine.run.keys import installed_version
from gui.widgets.dialog_window import Dialog
from gui.widgets.icon_label import IconLabel
from gui.widgets.text import Label


class AboutDialog(Dialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "About Foldwise")
        self.setMinimumWidth(420)
        folder = Label(f"Stored fits, the history, the holdout ledger and the log are in {home()}", "muted")
        folder.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(IconLabel("foldwise", size=56))
        self.body.addWidget(Label(f"Foldwise {installed_version('foldwise')}", "title"))
        self.body.addWidget(Label("Tells you whether a predictive model really works. It is built with Qt for Python."))
        self.body.addWidget(folder)

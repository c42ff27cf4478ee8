"""The form for a report's title, notes, paper and sections."""

from collections.abc import Container

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from engine.export.subject import Subject
from engine.features.questions import series_words
from engine.study.report import LONGEST_TITLE, MOST_SYMBOLS_LISTED, ReportSettings
from gui.core import theme
from gui.report.contents import SECTIONS
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import Label


class Options(QWidget):
    edited = Signal()

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        settings, symbols = subject.study.report, len(subject.plan.symbols)
        self.title = QLineEdit(settings.title, placeholderText=subject.default_title, maxLength=LONGEST_TITLE)
        self.title.textEdited.connect(self.edited)
        self.notes = QPlainTextEdit(settings.notes, placeholderText="For the reader, on page one")
        self.notes.setTabChangesFocus(True)
        self.notes.setMinimumHeight(48)
        self.notes.setMaximumHeight(110)
        self.notes.textChanged.connect(self.edited)
        self.paper = ChoiceEditor([("a4", "A4"), ("letter", "Letter")])
        self.paper.set_value(settings.paper)
        self.paper.edited.connect(self.edited)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP // 2)
        for title, editor in (("Title", self.title), ("Notes", self.notes), ("Paper", self.paper)):
            editor.setAccessibleName(title)
            column.addWidget(Label(title))
            column.addWidget(editor)
            column.addSpacing(theme.GAP // 2)
        column.addWidget(Label("Page one always has the verdict, any leak and the holdout’s state. Then:", "muted"))
        self.sections = {name: self._tick(title, name not in settings.omit) for name, (title, _) in SECTIONS.items()}
        self.every_symbol = self._tick(f"List all {series_words(subject.study, symbols)}", settings.every_symbol)
        for box in (*self.sections.values(), self.every_symbol):
            column.addWidget(box)
        column.addStretch()
        for name, box in self.sections.items():
            box.setVisible(name in settings.omit)
        self.every_symbol.setVisible(symbols > MOST_SYMBOLS_LISTED)

    def offer(self, sections: Container[str]) -> None:
        """Shows the boxes of these sections. One that has nothing to say about this run is never offered."""
        for name, box in self.sections.items():
            box.setVisible(name in sections or not box.isHidden())

    def settings(self) -> ReportSettings:
        values = {
            "title": self.title.text(),
            "notes": self.notes.toPlainText(),
            "paper": self.paper.value(),
            "omit": [name for name, box in self.sections.items() if not box.isChecked()],
            "every_symbol": self.every_symbol.isChecked(),
        }
        return ReportSettings.model_validate(values)

    def _tick(self, text: str, checked: bool) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(checked)
        box.toggled.connect(self.edited)
        return box

"""What the window shows before a file is open."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from gui.core import preferences, theme
from gui.shell.opener import Opener
from gui.widgets.buttons import button
from gui.widgets.flow import FlowLayout
from gui.widgets.frame import Card, scrolling
from gui.widgets.icon_label import IconLabel
from gui.widgets.text import Label, clear_layout, plain_tip
from resources.samples import BY_QUESTION, LESSONS, Sample

_WIDEST = 960
_RECENT_SHOWN = 6


class _SampleCard(QPushButton):
    def __init__(self, sample: Sample) -> None:
        super().__init__()
        self.setObjectName(f"sample.{sample.name}")
        self.setProperty("kind", "card")
        self.setAccessibleName(sample.title)
        self.setAccessibleDescription(sample.about)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(14, 10, 14, 10)
        self._column.setSpacing(2)
        self._column.addWidget(Label(sample.title, "heading"))
        self._column.addWidget(Label(sample.about, "muted"))
        self._column.addStretch()

    def sizeHint(self) -> QSize:
        return self._column.sizeHint()


class StartPage(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener = opener
        self._recent = FlowLayout()
        content = QWidget()
        content.setMaximumWidth(_WIDEST)
        column = QVBoxLayout(content)
        column.setSpacing(theme.GAP)
        column.addStretch(1)
        column.addLayout(self._heading())
        column.addSpacing(theme.GAP)
        column.addWidget(self._invitation())
        for headed in (BY_QUESTION, {"Learn to read a verdict": LESSONS}):
            column.addSpacing(theme.GAP)
            column.addLayout(self._cards(headed))
        column.addStretch(2)
        centred = QWidget()
        row = QHBoxLayout(centred)
        row.addStretch()
        row.addWidget(content, 100)
        row.addStretch()
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(scrolling(centred))

    def showEvent(self, event: QShowEvent) -> None:
        clear_layout(self._recent)
        paths = preferences.recent_files()[:_RECENT_SHOWN]
        if paths:
            self._recent.addWidget(title := Label("Recent:", wrap=False))
            title.setContentsMargins(0, 4, 0, 0)
        for path in paths:
            link = button(path.name, partial(self._opener.open, [path]), "link")
            link.setToolTip(plain_tip(str(path)))
            self._recent.addWidget(link)

    def _heading(self) -> QHBoxLayout:
        words = QVBoxLayout()
        words.setSpacing(0)
        words.addWidget(Label("Foldwise", "hero"))
        words.addWidget(Label("Find out whether a predictive model really works. Your data stays on this computer."))
        row = QHBoxLayout()
        row.setSpacing(theme.MARGIN)
        row.addWidget(IconLabel("foldwise", size=56))
        row.addLayout(words, 1)
        return row

    def _invitation(self) -> Card:
        choose = button("Open a file…", self._opener.choose_files, "primary", "open")
        choose.setObjectName("start.open")
        row = QHBoxLayout()
        row.setSpacing(theme.GAP)
        row.addWidget(choose)
        row.addWidget(button("Open a folder…", self._opener.choose_folder))
        row.addWidget(button("Paste a table", self._opener.paste))
        row.addSpacing(theme.GAP)
        row.addWidget(Label("Or drop prices or any table here: CSV, Excel, Parquet, or a saved study.", "muted"), 1)
        card = Card()
        card.body.setContentsMargins(*[theme.MARGIN] * 4)
        card.body.addLayout(row)
        card.body.addLayout(self._recent)
        return card

    def _cards(self, headed: Mapping[str, Sequence[Sample]]) -> QGridLayout:
        """Lays the samples out under their headings: in a column for each heading or, under only one, in a row."""
        grid = QGridLayout()
        grid.setSpacing(theme.GAP + 2)
        for group, (heading, samples) in enumerate(headed.items()):
            grid.addWidget(Label(heading, "heading"), 0, group)
            for at, sample in enumerate(samples):
                card = _SampleCard(sample)
                card.clicked.connect(lambda _=False, sample=sample: self._opener.open_sample(sample))
                row, column = (at, group) if len(headed) > 1 else (0, at)
                grid.addWidget(card, row + 1, column)
                grid.setColumnStretch(column, 1)
        return grid

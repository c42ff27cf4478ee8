"""The manual, read from the Markdown files that come with the app."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QImageReader,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListWidget, QTextBrowser, QVBoxLayout, QWidget

from gui.core import theme
from gui.widgets.dialog_window import Dialog

DOCS = theme.RESOURCES.parent / "docs"
_READING_ORDER = (
    "first", "prices", "forecasting", "cases", "files", "formulas", "splits", "models", "results", "verdict", "audit",
    "trading", "holdout", "use", "exports", "saving", "study-file", "cluster", "methods", "performance", "packaging",
)  # fmt: skip
_PAGE_OF_STEP = {"data": "files", "question": "formulas", "split": "splits"}
_WIDEST_IMAGE = 700


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        reader = QImageReader(str(DOCS / QUrl(name).path()))
        if reader.size().width() <= _WIDEST_IMAGE:
            return reader.read()
        pixels = round(_WIDEST_IMAGE * self.devicePixelRatio())
        image: QImage = reader.read().scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(self.devicePixelRatio())
        return image


class ManualDialog(Dialog):
    def __init__(self, window: QWidget, step: Callable[[], str]) -> None:
        """`step` gives the step on show, at whose page the manual opens."""
        super().__init__(window, "Foldwise manual")
        self._step = step
        self._texts = {path: path.read_text(encoding="utf-8") for path in sorted(DOCS.glob("*.md"), key=_place)}
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.browser = _Browser(openLinks=False)
        for widget, name in ((self.search, "Search"), (self.contents, "Contents"), (self.browser, "Page")):
            widget.setAccessibleName(name)
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts.values()])
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side = QVBoxLayout()
        for widget in (self.search, self.contents):
            widget.setFixedWidth(260)
            side.addWidget(widget)
        row = QHBoxLayout()
        row.addLayout(side)
        row.addWidget(self.browser, 1)
        self.body.addLayout(row)
        self.resize(1100, 680)
        self.contents.currentRowChanged.connect(self._show_page)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.browser.anchorClicked.connect(self._follow)
        theme.signals.changed.connect(self._show_page)
        self.contents.setCurrentRow(0)

    def present(self) -> None:
        self._follow(QUrl(f"{_PAGE_OF_STEP.get(self._step(), self._step())}.md"))
        super().present()

    def _show_page(self) -> None:
        if self.contents.currentRow() >= 0:
            self.browser.setMarkdown(list(self._texts.values())[self.contents.currentRow()])
            _dress(self.browser.document())
            self._find_next()

    def _filter(self, words: str) -> None:
        found = [words.casefold() in text.casefold() for text in self._texts.values()]
        for row, has_them in enumerate(found):
            self.contents.item(row).setHidden(not has_them)
        if any(found) and not found[self.contents.currentRow()]:
            with QSignalBlocker(self.contents):
                self.contents.setCurrentRow(found.index(True))
        self._show_page()

    def _find_next(self) -> None:
        if not self.browser.find(self.search.text()):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.search.text())

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        if (page := DOCS / link.path()) in self._texts:
            self.search.clear()
            self.contents.setCurrentRow(list(self._texts).index(page))
        self.browser.scrollToAnchor(link.fragment())


def _place(path: Path) -> tuple[int, str]:
    return next((at for at, start in enumerate(_READING_ORDER) if path.stem.startswith(start)), 99), path.stem


def _dress(document: QTextDocument) -> None:
    """Qt's Markdown ignores style sheets and gives headings no anchors."""
    colours = theme.colours()
    document.setDocumentMargin(theme.MARGIN)
    for number in range(document.blockCount()):
        block = document.findBlockByNumber(number)
        cursor, shape = QTextCursor(block), block.blockFormat()
        if shape.headingLevel():
            shape.setTopMargin(20)
            shape.setBottomMargin(6)
            cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
            letters = cursor.charFormat()
            letters.setAnchor(True)
            letters.setAnchorNames(
                ["".join(c for c in block.text().lower() if c.isalnum() or c in " -_").replace(" ", "-")]
            )
            cursor.setCharFormat(letters)
        elif shape.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            shape.setBackground(QColor(colours.window))
            shape.setNonBreakableLines(False)
        elif not cursor.currentTable():
            shape.setTopMargin(3 if block.textList() else theme.GAP)
            shape.setBottomMargin(3 if block.textList() else theme.GAP)
        cursor.setBlockFormat(shape)
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            grid = table.format()
            grid.setBorderCollapse(True)
            grid.setBorder(0)
            grid.setCellPadding(5)
            grid.setTopMargin(theme.GAP)
            grid.setBottomMargin(theme.GAP)
            table.setFormat(grid)
            _rule(table, QColor(colours.border))


def _rule(table: QTextTable, colour: QColor) -> None:
    for row, column in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(row, column)
        shape = cell.format().toTableCellFormat()
        shape.setBottomBorder(1)
        shape.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        shape.setBottomBorderBrush(colour)
        cell.setFormat(shape)

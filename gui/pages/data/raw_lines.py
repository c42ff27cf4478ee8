"""The first lines of a file as they are written, with the header marked."""

from PySide6.QtGui import QColor, QFontDatabase, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from engine.data.base.notes import RawPreview
from engine.study.data import DataSettings
from gui.core import theme


class RawLines(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("Raw lines")
        self.setAccessibleName("The file's first lines")
        self.setReadOnly(True)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setPlaceholderText("Nothing of the file can be shown.")
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.setStyleSheet(f"font-family: '{family}', 'DejaVu Sans Mono'; font-size: 12px")
        self._lines: list[str] = []
        self._header, self._skipped = range(0), range(0)
        theme.signals.changed.connect(self._mark)

    def show_lines(self, preview: RawPreview, settings: DataSettings) -> None:
        if preview.lines != self._lines:
            self._lines = preview.lines
            # Qt would start a new line at these, and the numbers would no longer match.
            breaks = str.maketrans("\r\n\u2028\u2029", "    ")
            self.setPlainText("\n".join(f"{at:>3}│ {line.translate(breaks)}" for at, line in enumerate(self._lines, 1)))
        first = settings.header_line or 0
        self._header = range(first, first + (settings.header_rows or 1) if first else 0)
        self._skipped = range(1, min(preview.first_data_line, len(self._lines) + 1))
        self._mark()

    def _mark(self) -> None:
        marks = []
        for line in {*self._skipped, *self._header}:
            mark = QTextEdit.ExtraSelection()
            cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            if line in self._header:
                mark.format.setBackground(QColor(theme.colours().selection))
                mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            else:
                cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                mark.format.setForeground(QColor(theme.colours().muted))
                mark.format.setFontStrikeOut(True)
            mark.cursor = cursor
            marks.append(mark)
        self.setExtraSelections(marks)

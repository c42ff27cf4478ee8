"""The report's type styles, and measuring text in them. A unit is a pixel at 96 to the inch."""

import re
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetricsF, QTextLayout, QTextOption

from gui.core.theme import FONT, LIGHT

_CONTROLS = re.compile(r"[\x00-\x1f\x7f\u2028\u2029]")


@dataclass(frozen=True)
class Style:
    size: int
    bold: bool = False
    colour: str = LIGHT.text

    @property
    def line_height(self) -> float:
        return round(self.size * (1.4 if self.size < 16 else 1.25))

    def font(self) -> QFont:
        font = QFont(FONT)
        font.setPixelSize(self.size)
        font.setWeight(QFont.Weight.DemiBold if self.bold else QFont.Weight.Normal)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        # A joined “fi” would be one letter to a reader who searches or copies.
        font.setFeature(QFont.Tag("liga"), 0)
        return font


TITLE = Style(28, bold=True)
SECTION = Style(19, bold=True)
LEAD = Style(17, bold=True)
QUESTION = Style(16)
HEADING = Style(14, bold=True)
BODY = Style(13)
MUTED = Style(13, colour=LIGHT.muted)
CELL = Style(12)
HEADER = Style(11, bold=True, colour=LIGHT.muted)
SMALL = Style(11, colour=LIGHT.muted)
CODE = Style(11)


class TextRuler:
    """Fonts belong to the thread that made them, so each layout has a ruler of its own."""

    def __init__(self) -> None:
        self._fonts: dict[tuple[int, bool], tuple[QFont, QFontMetricsF]] = {}

    def width(self, text: str, style: Style) -> float:
        return self._font(style)[1].horizontalAdvance(text)

    def lacks_letters(self, text: str) -> bool:
        """Whether no font on this computer has one of them."""
        metrics = self._font(BODY)[1]
        return not all(metrics.inFontUcs4(ord(letter)) for letter in set(text) if letter.isalpha())

    def shortened(self, text: str, style: Style, width: float) -> str:
        return self._font(style)[1].elidedText(_CONTROLS.sub(" ", text), Qt.TextElideMode.ElideRight, width)

    def lines(self, text: str, style: Style, width: float) -> list[str]:
        parts = (_CONTROLS.sub(" ", part) for part in text.splitlines() or [""])
        return [line for part in parts for line in self._wrapped(part, style, width)]

    def _wrapped(self, text: str, style: Style, width: float) -> list[str]:
        if self.width(text, style) <= width:
            return [text]
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setUseDesignMetrics(True)
        layout = QTextLayout(text, self._font(style)[0])
        layout.setTextOption(option)
        layout.beginLayout()
        units, lines = text.encode("utf-16-le"), []  # Qt counts in these
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start = 2 * line.textStart()
            lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le").rstrip())
        layout.endLayout()
        return lines

    def _font(self, style: Style) -> tuple[QFont, QFontMetricsF]:
        key = style.size, style.bold
        if key not in self._fonts:
            self._fonts[key] = (font := style.font()), QFontMetricsF(font)
        return self._fonts[key]

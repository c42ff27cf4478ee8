"""Text that stays text: Qt would take a name such as <b>BTC for markup."""

from html import escape
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLayout

TextStyle = Literal["body", "muted", "heading", "lead", "title", "hero"]


class Label(QLabel):
    def __init__(self, text: str = "", kind: TextStyle = "body", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.setWordWrap(wrap)
        self.setText(text)


def plain_tip(text: str) -> str:
    """Gives a tooltip that shows the text as it is, wrapped."""
    return f"<qt>{escape(text)}</qt>".replace("\n", "<br>") if text else ""


def without_mnemonic(text: str) -> str:
    """Escapes text for a button, a tab or a menu, where `S&P` would lose its ampersand."""
    return text.replace("&", "&&")


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)

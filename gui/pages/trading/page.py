"""The Trading page."""

from collections.abc import Iterator

from PySide6.QtWidgets import QVBoxLayout

from gui.core import theme
from gui.pages.trading.panel import TradingPanel
from gui.state.document import Document
from gui.widgets.frame import Page


class TradingPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.panel = TradingPanel(document)
        column = QVBoxLayout(self)
        column.setContentsMargins(theme.MARGIN, theme.MARGIN - 4, theme.MARGIN, theme.GAP)
        column.addWidget(self.panel)

    def assemble(self) -> Iterator[None]:
        yield from self.panel.assemble()

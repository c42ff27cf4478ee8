"""The views that follow the document by themselves: the audit and trading."""

from collections.abc import Iterator

from engine.results.results import Results
from engine.trading.tradable import not_a_price
from gui.pages.audit.panel import AuditPanel
from gui.pages.results.view import Focus, View
from gui.pages.trading.panel import TradingPanel
from gui.widgets.frame import Page


class _Embedded(View[None]):
    panel: Page

    def assemble(self) -> Iterator[None]:
        self.column.addWidget(self.panel)
        yield from self.panel.assemble()

    def prepare(self, focus: Focus) -> None:
        pass

    def display(self, focus: Focus, content: None) -> None:
        pass


class AuditView(_Embedded):
    title = "Audit"
    summary = "Whether a model could have seen its answers"

    def assemble(self) -> Iterator[None]:
        self.panel = AuditPanel(self.document)
        yield from super().assemble()


class TradingTab(_Embedded):
    title = "Trading"
    summary = "Whether trading on the predictions would have beaten holding"

    def assemble(self) -> Iterator[None]:
        self.panel = TradingPanel(self.document)
        yield from super().assemble()

    @staticmethod
    def applies(results: Results) -> bool:
        """A study that asks for trading is told why it cannot have it."""
        return results.study.trading is not None or not not_a_price(results)

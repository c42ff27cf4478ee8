"""Messages across the top of the window, for what concerns no single page."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError
from engine.study.titles import without_keys
from gui.core import theme
from gui.widgets.notices import Action, Notice


class Banners(QWidget):
    """One message for each topic."""

    def __init__(self) -> None:
        super().__init__()
        self._notices: dict[str, Notice] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(theme.MARGIN, theme.GAP, theme.MARGIN, 0)
        self.hide()

    @property
    def messages(self) -> dict[str, str]:
        return {topic: notice.label.text() for topic, notice in self._notices.items()}

    def say(self, topic: str, severity: str, message: str, actions: Sequence[Action] = ()) -> None:
        self.withdraw(topic)
        self._notices[topic] = Notice(severity, message, actions, on_close=lambda: self.withdraw(topic))
        self._column.addWidget(self._notices[topic])
        self.show()

    def say_error(self, topic: str, error: UserError, on_fix: Callable[[Fix], object]) -> None:
        def mend(fix: Fix) -> None:
            self.withdraw(topic)
            on_fix(fix)

        self.say(topic, "error", without_keys(str(error)), [(fix.label, partial(mend, fix)) for fix in error.fixes])

    def withdraw(self, *topics: str) -> None:
        for topic in topics:
            if notice := self._notices.pop(topic, None):
                notice.hide()
                notice.deleteLater()
        if not self._notices:
            self.hide()

"""What a page shows while it has nothing to show: why, and what to do next."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.study.titles import without_keys
from gui.core import theme
from gui.widgets.buttons import button
from gui.widgets.icon_label import IconLabel
from gui.widgets.text import Label, without_mnemonic


class EmptyState(QWidget):
    def __init__(
        self,
        title: str = "",
        text: str = "",
        action: str = "",
        on_action: Callable[[], object] | None = None,
        icon: str = "chart",
    ) -> None:
        super().__init__()
        self.title, self.text = Label(kind="lead"), Label()
        self.button = button("", lambda: self._on_action and self._on_action(), "primary")
        centre = Qt.AlignmentFlag.AlignHCenter
        column = QVBoxLayout()
        column.setSpacing(theme.GAP)
        column.addStretch(2)
        column.addWidget(IconLabel(icon, "baseline", 44), 0, centre)
        for label in (self.title, self.text):
            label.setAlignment(centre)
            column.addWidget(label)
        column.addSpacing(theme.GAP)
        column.addWidget(self.button, 0, centre)
        column.addStretch(3)
        row = QHBoxLayout(self)
        row.addStretch(1)
        row.addLayout(column, 3)
        row.addStretch(1)
        self.say(title, text, action, on_action)

    def say(self, title: str, text: str = "", action: str = "", on_action: Callable[[], object] | None = None) -> None:
        self.title.setText(title)
        self.text.setText(without_keys(text))
        self.button.setText(without_mnemonic(action))
        self.button.setVisible(bool(action))
        self._on_action = on_action

"""What the window's dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from gui.core import theme
from gui.widgets.buttons import button
from gui.widgets.closing import may_close
from gui.widgets.tab_order import order_tabs


class Dialog(QDialog):
    """Add content to `body`, and buttons to `buttons`, where they stand left of Close."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body, self.buttons = QVBoxLayout(), QHBoxLayout()
        self.body.setSpacing(theme.GAP + 2)
        footer = QHBoxLayout()
        footer.addStretch()
        footer.addLayout(self.buttons)
        footer.addWidget(button("Close", self.close))
        column = QVBoxLayout(self)
        column.setContentsMargins(*[theme.MARGIN] * 4)
        column.setSpacing(theme.MARGIN)
        column.addLayout(self.body, 1)
        column.addLayout(footer)

    def reject(self) -> None:
        if may_close(self):
            super().reject()

    def present(self) -> None:
        self.show()
        order_tabs(self)[0].setFocus()
        self.raise_()
        self.activateWindow()

"""The containers that pages are made of."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QSplitter, QToolButton, QVBoxLayout, QWidget

from gui.core import theme
from gui.widgets.empty import EmptyState
from gui.widgets.text import Label, without_mnemonic

_SETTINGS_WIDTH = 360
_MILLISECONDS_TO_LAY_OUT = 50


class Page(QWidget):
    def assemble(self) -> Iterator[None]:
        """Builds the page's widgets. The window answers the user at each `yield`, and the document may then change."""
        yield

    def show_view(self, title: str) -> None:
        """Brings one of the page's views to the front, if it has several."""


class PageFrame(Page):
    """Add controls to `settings`, which scrolls on the left, and what they lead to to `effect`, on the right."""

    def __init__(self, title: str, intro: str = "") -> None:
        super().__init__()
        self.settings = QVBoxLayout()
        self.settings.setSpacing(theme.GAP + 2)
        left = QWidget()
        column = QVBoxLayout(left)
        column.setContentsMargins(theme.MARGIN, theme.MARGIN - 4, theme.GAP, theme.MARGIN)
        column.setSpacing(2)
        column.addWidget(Label(title, "title"))
        if intro:
            column.addWidget(Label(intro, "muted"))
        column.addSpacing(theme.GAP)
        column.addLayout(self.settings)
        column.addStretch()
        self.scroll_area = scrolling(left)
        self.scroll_area.setMinimumWidth(_SETTINGS_WIDTH - 40)

        right = QWidget()
        self.effect = QVBoxLayout(right)
        self.effect.setContentsMargins(4, theme.MARGIN, theme.MARGIN, theme.MARGIN)
        self.effect.setSpacing(theme.GAP)

        splitter = QSplitter(childrenCollapsible=False)
        splitter.setObjectName(f"{title}.splitter")
        splitter.addWidget(self.scroll_area)
        splitter.addWidget(right)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([_SETTINGS_WIDTH, 2 * _SETTINGS_WIDTH])
        whole = QHBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(splitter)
        self._halves, self.cover = splitter, EmptyState(icon="todo")
        whole.addWidget(self.cover)
        self.cover.hide()

    def reveal(self, widget: QWidget) -> None:
        """Scrolls the settings to one of their widgets, once the layout has made room for it."""
        QTimer.singleShot(_MILLISECONDS_TO_LAY_OUT, widget, lambda: self.scroll_area.ensureWidgetVisible(widget))

    def set_covered(self, covered: bool) -> None:
        """Shows `cover` in place of the whole page, while an earlier step holds this one up."""
        self._halves.setVisible(not covered)
        self.cover.setVisible(covered)


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


class Card(QFrame):
    """A bordered surface. Add to `body`."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 10, 12, 10)
        self.body.setSpacing(theme.GAP)
        if title:
            self.body.addWidget(Label(title, "heading"))


class Fold(QWidget):
    """Content that is folded away until its title is clicked."""

    def __init__(self, title: str, content: QWidget, unfolded: bool = False) -> None:
        super().__init__()
        self.content = content
        self.header = QToolButton()
        self.header.setText(without_mnemonic(title))
        self.header.setCheckable(True)
        self.header.setProperty("kind", "fold")
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.toggled.connect(self.set_unfolded)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addWidget(self.header)
        column.addWidget(content)
        self.set_unfolded(unfolded)

    def set_unfolded(self, unfolded: bool) -> None:
        self.header.setChecked(unfolded)
        self.header.setIcon(theme.icon("down" if unfolded else "right", "muted"))
        self.content.setVisible(unfolded)

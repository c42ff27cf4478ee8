"""Tab follows the layout, however late a control was made."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QTabWidget, QWidget


def order_tabs(window: QWidget) -> list[QWidget]:
    """Returns the controls in their new order."""
    stops = list(_stops(window))
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)
    return stops


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
        yield widget
    laid_out = [widget.tabBar()] if isinstance(widget, QTabWidget) else list(_laid_out(widget.layout()))
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    others = sorted((child for child in children if child not in laid_out), key=lambda child: (child.y(), child.x()))
    for child in laid_out + others:
        if child.isVisible() and not child.isWindow():
            yield from _stops(child)


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for item in map(layout.itemAt, range(layout.count())) if layout else ():
        if item and (widget := item.widget()):
            yield widget
        elif item:
            yield from _laid_out(item.layout())

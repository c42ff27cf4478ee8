"""Tabs that are absent where they do not apply."""

from PySide6.QtWidgets import QTabBar


def show_tabs(bar: QTabBar, applies: dict[int, bool]) -> None:
    """Shows or hides the tabs at these positions. If the current one goes, the first that is left takes its place."""
    current = bar.currentIndex()
    for tab, shown in applies.items():
        # A call that changes nothing would make Qt forget to lay out an earlier change.
        if bar.isTabVisible(tab) != shown:
            bar.setTabVisible(tab, shown)
    if not bar.isTabVisible(current):
        bar.setCurrentIndex(next(filter(bar.isTabVisible, range(bar.count()))))
    bar.updateGeometry()

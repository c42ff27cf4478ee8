"""Reads and clicks the Results page."""

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtTest import QTest

from tests.gui.driving import settle

LEFT = Qt.MouseButton.LeftButton


def tab_titles(page):
    return [page.tabs.tabText(at) for at in range(page.tabs.count()) if page.tabs.isTabVisible(at)]


def open_tab(window, title):
    page = window.show_step("results")
    at = next(at for at in range(page.tabs.count()) if page.tabs.isTabVisible(at) and page.tabs.tabText(at) == title)
    QTest.mouseClick(page.tabs, LEFT, pos=page.tabs.tabRect(at).center())
    settle(window.document)
    # Widgets that the view has just added appear on the next turn of the event loop.
    QCoreApplication.processEvents()
    assert page.tabs.currentIndex() == at and page.view.isVisible()
    return page.view


def cell(table, start, title):
    """In the row that starts with these texts."""
    model = table.model
    start = [start] if isinstance(start, str) else start
    rows = (
        row for row in range(model.rowCount()) if [model.index(row, at).data() for at in range(len(start))] == start
    )
    return model.index(next(rows), [model.title(at) for at in range(model.columnCount())].index(title))


def click_cell(window, table, start, title):
    table.view.scrollTo(index := cell(table, start, title))
    QTest.mouseClick(table.view.viewport(), LEFT, pos=table.view.visualRect(index).center())
    settle(window.document)

"""Reads and clicks the Results page."""

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtTest import QTest

from gui.pages.results.navigation import VIEWS
from tests.gui.driving import settle
from tests.gui.mouse import Mouse

LEFT = Qt.MouseButton.LeftButton


def tab_titles(page):
    """Of every view on offer, in whichever tab."""
    return [view.title for view in VIEWS if view.applies(page.view.document.evaluation.results)]


def open_tab(window, title):
    page = window.show_step("results")
    Mouse(window).show_tab(title)
    # Widgets that the view has just added appear on the next turn of the event loop.
    QCoreApplication.processEvents()
    assert page.view.title == title and page.view.isVisible()
    return page.view


def fold_scores(table):
    return table.shown_frame().rename(columns=lambda title: title.partition("\n")[0])


def cell(table, start, title):
    """In the row that starts with these texts."""
    model = table.model
    start = [start] if isinstance(start, str) else start
    rows = (
        row for row in range(model.rowCount()) if [model.index(row, at).data() for at in range(len(start))] == start
    )
    return model.index(
        next(rows), [model.title(at).partition("\n")[0] for at in range(model.columnCount())].index(title)
    )


def click_cell(window, table, start, title):
    table.view.scrollTo(index := cell(table, start, title))
    QTest.mouseClick(table.view.viewport(), LEFT, pos=table.view.visualRect(index).center())
    settle(window.document)

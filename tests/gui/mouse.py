"""A user with only a mouse, whose clicks are counted. It can click only what is on show."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea

from gui.pages.results.navigation import TABS, VIEWS
from gui.shell.steps import STEPS
from tests.gui.driving import find, find_button, settle


class Mouse:
    def __init__(self, window):
        self.window, self.clicks = window, 0

    @property
    def page(self):
        return self.window.pages.currentWidget()

    def click(self, widget, at=None):
        # A view that was just filled is laid out in the next turn of the event loop, before anyone could click.
        settle(self.window.document)
        assert widget.isVisible() and widget.isEnabled()
        for area in self.page.findChildren(QScrollArea):
            if area.widget().isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        at = at or widget.rect().center()
        assert widget.visibleRegion().contains(at), "it is covered or cut off"
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at)
        self.clicks += 1
        settle(self.window.document)

    def press(self, text, within=None):
        self.click(find_button(within or self.window, text))

    def go_to(self, step):
        steps = self.window.steps
        self.click(steps.viewport(), steps.visualItemRect(steps.item(STEPS.index(step))).center())

    def choose(self, name, text):
        combo = find(self.page, name).combo
        self.click(combo)
        assert combo.findText(text) >= 0, f"{text!r} is not offered"
        entries, entry = combo.view(), combo.model().index(combo.findText(text), 0)
        entries.scrollTo(entry)
        # Qt ignores a click that follows the opening at once, unless the pointer has moved.
        for at in (entries.visualRect(entry).topRight(), entries.visualRect(entry).center()):
            QTest.mouseMove(entries.viewport(), at)
        self.click(entries.viewport(), at)
        assert combo.currentText() == text

    def show_tab(self, title):
        """A view of the results: its tab, then the view if that is not the tab's first."""
        navigation, results = self.page.navigation, self.window.document.evaluation.results
        (view,) = (view for view in VIEWS if view.title == title and view.applies(results))
        (tab,) = (at for at, views in enumerate(TABS) if view in views)
        for bar, at in ((navigation.tabs, tab), (navigation.views, VIEWS.index(view))):
            if bar.currentIndex() != at:
                self.click(bar, bar.tabRect(at).center())
        settle(self.window.document)
        assert navigation.current is view

    def pick_from_menu(self, button, text, tick=None):
        """`tick` is a box in the menu, to click first."""
        menu = button.menu()
        # A button's own menu would block until it is closed.
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
        self.clicks += 1
        if tick:
            self.click(tick, QPoint(22, tick.height() // 2))
        action = next(action for action in menu.actions() if action.text().replace("&", "").strip() == text)
        self.click(menu, menu.actionGeometry(action).center())

    def export(self, text):
        self.pick_from_menu(self.window.toolbar.export, text)
        return QApplication.activeModalWidget()

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from gui.core import theme
from tests.gui.driving import open_file, settle, wait_until

STEPS = ("data", "question", "split", "models", "holdout", "use")


def pictures(window):
    for step in STEPS:
        page = window.show_step(step)
        for _ in range(3):
            settle(window.document)
        # Neither where an earlier test left the pointer nor the machine's speed may count.
        for widget in page.findChildren(QWidget):
            widget.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        if step == "models":
            page.estimate.setText("Some time")
        yield page.grab().toImage()


def test_pages_that_were_built_in_one_theme_look_as_if_built_in_the_other(new_window, prices_csv):
    sheet = QApplication.instance().styleSheet()
    open_file(switched := new_window(), prices_csv)
    light = list(pictures(switched))
    try:
        theme.apply("dark")
        wait_until(lambda: not theme.signals.restyling.busy)
        open_file(fresh := new_window(), prices_csv)
        for step, before, after, expected in zip(STEPS, light, pictures(switched), pictures(fresh), strict=True):
            assert before != after == expected, step
        assert QApplication.instance().styleSheet() == sheet, "a new sheet restyles every widget in one stall"
    finally:
        theme.apply("light")

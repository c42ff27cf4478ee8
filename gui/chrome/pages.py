"""The pages, each built on its first visit."""

import sys
from contextlib import suppress
from importlib import import_module

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from engine.watch import Watch
from gui import preferences
from gui.chrome.steps import STEPS, page_class, page_module
from gui.document import Document
from gui.tasks import Task


class Pages(QStackedWidget):
    def __init__(self, document: Document, start: QWidget) -> None:
        super().__init__()
        self._document, self.start = document, start
        self._built: dict[str, QWidget] = {}
        self._importing = Task(self)
        self.addWidget(start)

    def page(self, step: str) -> QWidget:
        if step not in self._built:
            self._built[step] = page = page_class(step)(self._document)
            self.addWidget(page)
            for key, splitter in _splitters(step, page).items():
                if isinstance(state := preferences.stored().value(key), QByteArray):
                    splitter.restoreState(state)
        return self._built[step]

    def import_ahead(self) -> None:
        """Off the UI thread, so that no first visit waits for the libraries behind its page."""
        if any(page_module(step) not in sys.modules for step in STEPS) and not self._importing.busy:
            self._importing.start(_import_pages)

    def remember_layout(self) -> None:
        for step, page in self._built.items():
            for key, splitter in _splitters(step, page).items():
                preferences.put(key, splitter.saveState())


def _splitters(step: str, page: QWidget) -> dict[str, QSplitter]:
    return {f"layout/{step}-{at}": splitter for at, splitter in enumerate(page.findChildren(QSplitter))}


def _import_pages(watch: Watch) -> None:
    for step in STEPS:
        watch.check()
        with suppress(ModuleNotFoundError):  # UNTIL ALL PAGES EXIST
            import_module(page_module(step))

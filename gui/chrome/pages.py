"""The pages, each built on its first visit."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from engine.watch import Watch
from gui import preferences
from gui.chrome.steps import STEPS
from gui.document import Document
from gui.tasks import Task

_SECONDS_TO_ANSWER = 0.005
_imported: set[str] = set()


class Pages(QStackedWidget):
    def __init__(self, document: Document, start: QWidget) -> None:
        super().__init__()
        self._document, self.start = document, start
        self._built: dict[str, QWidget] = {}
        self._awaited, self._ahead = Task(self), Task(self)
        self.blank = QWidget()
        self.addWidget(start)
        self.addWidget(self.blank)

    def page(self, step: str) -> QWidget:
        page = self._build(step)
        if self.indexOf(page) < 0:
            self.addWidget(page)
            for key, splitter in _splitters(step, page).items():
                if isinstance(state := preferences.stored().value(key), QByteArray):
                    splitter.restoreState(state)
            page.ensurePolished()
        return page

    def when_ready(self, step: str, then: Callable[[], object]) -> None:
        """Calls back once a page is built. A later call replaces it.

        Its libraries are imported off the UI thread, and the window answers between building, styling and showing it.
        """

        def proceed(stages: list[Callable[[], object]], _: object = None) -> None:
            stages[0]()
            if stages[1:]:
                self._awaited.start(lambda _: time.sleep(_SECONDS_TO_ANSWER), partial(proceed, stages[1:]))

        if step in self._built:
            self.stop_waiting()
            then()
        else:
            stages: list[Callable[[], object]] = [partial(self._build, step), partial(self.page, step), then]
            self._awaited.start(partial(_import_pages, [step]), partial(proceed, stages))

    def _build(self, step: str) -> QWidget:
        if step not in self._built:
            self._built[step] = page = _page_class(step)(self._document)
            self.destroyed.connect(page.deleteLater)
        return self._built[step]

    def stop_waiting(self) -> None:
        self._awaited.cancel()

    def import_ahead(self) -> None:
        if _imported != set(STEPS) and not self._ahead.busy:
            self._ahead.start(partial(_import_pages, STEPS))

    def remember_layout(self) -> None:
        for step, page in self._built.items():
            for key, splitter in _splitters(step, page).items():
                preferences.put(key, splitter.saveState())


def _splitters(step: str, page: QWidget) -> dict[str, QSplitter]:
    return {f"layout/{step}-{at}": splitter for at, splitter in enumerate(page.findChildren(QSplitter))}


def _import_pages(steps: Sequence[str], watch: Watch) -> None:
    for step in steps:
        watch.check()
        _page_class(step)


def _page_class(step: str) -> Callable[[Document], QWidget]:
    page: Callable[[Document], QWidget] = getattr(import_module(f"gui.pages.{step}.page"), f"{step.capitalize()}Page")
    _imported.add(step)
    return page

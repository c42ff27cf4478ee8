"""The pages, each built on its first visit."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from importlib import import_module

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from engine.core.progress import Progress
from gui.core import preferences
from gui.core.stepper import Stepper, finish
from gui.core.tasks import Task
from gui.shell.steps import STEPS, holdup
from gui.state.document import Document
from gui.widgets.frame import Page, PageFrame

_imported: set[str] = set()


class Pages(QStackedWidget):
    def __init__(self, document: Document, start: QWidget) -> None:
        super().__init__()
        self._document, self.start = document, start
        self._built: dict[str, Page] = {}
        self._assembling: dict[str, Iterator[None]] = {}
        self._awaited, self._ahead, self._stepper = Task(self), Task(self), Stepper(self)
        self.blank = QWidget()
        self.addWidget(start)
        self.addWidget(self.blank)
        document.changed.connect(self._cover_waiting)
        document.opened.connect(self._scroll_to_top)

    def page(self, step: str) -> Page:
        finish(self._assemble(step))
        return self._built[step]

    def when_ready(self, step: str, then: Callable[[], object]) -> None:
        """Calls back once a page is built. A later call replaces it.

        Its libraries are imported off the UI thread, and it is built a little at a time.
        """
        self.stop_waiting()
        if step in self._built:
            then()
        else:
            assemble = partial(self._stepper.start, self._assemble(step), then)
            self._awaited.start(partial(_import_pages, [step]), lambda _: assemble())

    def _assemble(self, step: str) -> Generator[None, None, None]:
        """Goes on from where an earlier call was left."""
        if step in self._built:
            return
        parts = self._assembling.pop(step, None) or self._parts(step)
        for _ in parts:
            # They are kept only while paused, so that a page whose building fails is started afresh.
            self._assembling[step] = parts
            yield
            self._assembling.pop(step, None)

    def _parts(self, step: str) -> Iterator[None]:
        self.addWidget(page := _page_class(step)(self._document))
        yield from page.assemble()
        yield
        for key, splitter in _splitters(step, page).items():
            if isinstance(state := preferences.value(key), QByteArray):
                splitter.restoreState(state)
        page.ensurePolished()
        self._built[step] = page
        self._cover_waiting()

    def _frames(self) -> dict[str, PageFrame]:
        return {step: page for step, page in self._built.items() if isinstance(page, PageFrame)}

    def _cover_waiting(self) -> None:
        for step, page in self._frames().items():
            if waiting := holdup(self._document, step):
                title, text, earlier = waiting
                action = earlier and f"Go to {earlier.capitalize()}"
                page.cover.say(title, text, action, partial(self._document.go_to, earlier))
            page.set_covered(waiting is not None)

    def _scroll_to_top(self) -> None:
        for page in self._frames().values():
            page.scroll_area.verticalScrollBar().setValue(0)

    def stop_waiting(self) -> None:
        self._awaited.cancel()
        self._stepper.cancel()

    def import_ahead(self) -> None:
        if _imported != set(STEPS) and not self._ahead.busy:
            self._ahead.start(partial(_import_pages, STEPS))

    def remember_layout(self) -> None:
        for step, page in self._built.items():
            for key, splitter in _splitters(step, page).items():
                preferences.put(key, splitter.saveState())


def _splitters(step: str, page: QWidget) -> dict[str, QSplitter]:
    return {f"layout/{step}-{at}": splitter for at, splitter in enumerate(page.findChildren(QSplitter))}


def _import_pages(steps: Sequence[str], progress: Progress) -> None:
    for step in steps:
        progress.check()
        _page_class(step)


def _page_class(step: str) -> Callable[[Document], Page]:
    page: Callable[[Document], Page] = getattr(import_module(f"gui.pages.{step}.page"), f"{step.capitalize()}Page")
    _imported.add(step)
    return page

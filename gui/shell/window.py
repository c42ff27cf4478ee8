"""The window: it puts the parts together and leads from one step to the next."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError
from engine.core.progress import Progress
from engine.run.pool import warm_up
from gui.core import preferences, theme
from gui.core.tasks import Task
from gui.shell.banners import Banners
from gui.shell.menus import Menus
from gui.shell.opener import Opener, dropped_paths
from gui.shell.pages import Pages
from gui.shell.recovery import Recovery
from gui.shell.saver import Saver
from gui.shell.start import StartPage
from gui.shell.status import StatusBar
from gui.shell.steps import STEPS, StepList, step_of
from gui.shell.toolbar import Toolbar
from gui.state.document import Document, RunState
from gui.widgets import dialogs
from gui.widgets.closing import may_close
from gui.widgets.frame import Page
from gui.widgets.tab_order import order_tabs

if TYPE_CHECKING:
    from engine.splits.prepared import PreparedStudy

_FIRST_SIZE = QSize(1400, 880)
_MILLISECONDS_TO_PAINT = 200
_LEAST_SIZE = QSize(1060, 600)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = document = Document(self)
        self.step = ""
        """Empty on the start page."""
        self.banners = Banners()
        self.saver = Saver(self, document)
        self.opener = Opener(self, document, self.saver, self.banners)
        self.recovery = Recovery(document, self.saver, self.opener, self.banners)
        self.menus = Menus(self)
        self.toolbar = Toolbar(document, self.menus)
        self.status = StatusBar(document)
        self.steps = StepList(document)
        self.pages = Pages(document, StartPage(self.opener))
        self._warming = Task(self)
        self._warm_up_soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_PAINT)
        self._may_close = False
        self._lay_out()
        self._connect()
        self._show_opened()
        self.recovery.offer()

    def show_step(self, place: str) -> Page:
        """Shows a step, or with `step/view` one of its views."""
        step, _, view = place.partition("/")
        self._mark(step)
        self.pages.stop_waiting()
        first = self.pages.currentWidget() is self.pages.blank
        self.pages.setCurrentWidget(page := self.pages.page(step))
        if view:
            page.show_view(view)
        if first:
            self._warm_up_soon.start()
        return page

    def _go_to(self, place: str) -> None:
        """Unlike `show_step`, it does not make the window wait for the page's libraries."""
        self._mark(step := place.partition("/")[0])
        self.pages.when_ready(step, partial(self.show_step, place))

    def _mark(self, step: str) -> None:
        self.step = step
        with QSignalBlocker(self.steps):
            self.steps.setCurrentRow(STEPS.index(step))

    def _lay_out(self) -> None:
        column = QVBoxLayout()
        column.addWidget(self.banners)
        column.addWidget(self.pages, 1)
        self.setCentralWidget(centre := QWidget())
        row = QHBoxLayout(centre)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.steps)
        row.addLayout(column, 1)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setWindowIcon(theme.icon("foldwise"))
        self.setAcceptDrops(True)
        self.setMinimumSize(_LEAST_SIZE)
        geometry = preferences.value("layout/window")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize()))
            if self.size() != _FIRST_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _connect(self) -> None:
        document = self.document
        self.steps.chosen.connect(self._go_to)
        document.step_wanted.connect(self._go_to)
        document.opened.connect(self._show_opened)
        document.preview.settled.connect(self._warm_up_soon.start)
        self._warm_up_soon.timeout.connect(self._warm_up)
        document.run_changed.connect(self._follow_run)
        document.runner.shortened.connect(self._run_shortened)
        document.consent_needed.connect(self._ask_consent)
        document.typing_refused.connect(self._show_refusal)
        document.changed.connect(self._show_title)
        self.saver.changed.connect(self._show_title)
        self.saver.saved.connect(self._show_saved)
        for task in (document.opening, document.preview.task):
            self.status.progress(task)
        for task in (self.saver.task, self.saver.bundling):
            self.status.progress(task)
            task.failed.connect(self._show_failure)

    def _show_opened(self) -> None:
        document = self.document
        self.steps.setVisible(document.data is not None)
        if document.data:
            self.pages.setCurrentWidget(self.pages.blank)
            self._go_to("results" if document.evaluation else "data")
            self.steps.setFocus()
        else:
            self.step = ""
            self.pages.stop_waiting()
            self.pages.setCurrentWidget(self.pages.start)
        self._show_title()

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.saver.name}[*] – Foldwise" if self.saver.name else "Foldwise[*]")
        self.setWindowModified(self.saver.modified)

    def _show_saved(self, path: object) -> None:
        self.banners.withdraw("save")
        self.status.tell(f"Saved {path}")

    def _show_failure(self, error: UserError) -> None:
        self.banners.say("save", "error", str(error))

    def _show_refusal(self) -> None:
        self.status.tell("The value that you typed cannot be used. Correct it first.")

    def check_targets(self, paths: Iterable[Path]) -> None:
        """Raises UserError if writing one of these files would replace the open data, or add to it."""
        from engine.export.folder import check_targets

        if data := self.document.data:
            check_targets(paths, data)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        returned = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if returned and self.document.can_run:
            # The user may have edited the data in another program.
            self.document.check_files()

    def _warm_up(self) -> None:
        """Not before the first page is painted and the plan is made: each thread more slows the window."""
        waiting = self.pages.currentWidget() is self.pages.blank or self.document.busy
        if self.document.table and not (waiting or self._warming.busy or self.document.run_state.active):
            self.pages.import_ahead()
            self._warming.start(partial(_prepare_for_a_run, self.document.prepared))

    def _follow_run(self) -> None:
        runner = self.document.runner
        if runner.state == RunState.RUNNING:
            self.banners.withdraw("run")
            self._go_to("results")
        elif runner.error:
            self._go_to(step_of(runner.error) if runner.error.key else self.step or "data")
            if runner.error is self.document.stage_error:
                self.status.tell("Settle this first, then run again.")
            else:
                self.banners.say_error("run", runner.error, self.document.apply)

    def _run_shortened(self, fix: Fix) -> None:
        self.document.apply(fix)
        self.document.run()

    def _ask_consent(self) -> None:
        names = self.document.untrusted
        detail = (
            "Running it imports and calls these classes, which can do anything that a program can. Allow them only if "
            "you trust the study's author.\n\n" + "\n".join(sorted(names))
        )
        answer = dialogs.ask(self, "This study has custom models.", detail, ["Allow and run"], dialogs.CANCEL)
        if answer != dialogs.CANCEL:
            self.document.trusted |= names
            self.document.run()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        focused = self.focusWidget()
        if focused and not (focused.isVisible() and focused.isEnabled()) and self.steps.isVisible():
            # A button that goes when pressed would hand the space bar to the next one, such as Undo.
            self.steps.setFocus()
            return True
        order_tabs(self)
        return super().focusNextPrevChild(forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # A question about unsaved work must not hold up the program that the files came from.
        QTimer.singleShot(0, self, partial(self.opener.open, dropped_paths(event.mimeData())))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and may_close(self):
            # The answer may be to save, which ends later.
            self.saver.when_safe(self._allow_closing)
        event.setAccepted(self._may_close)
        if self._may_close:
            self.document.runner.cancel()
            self.recovery.close()
            self.pages.remember_layout()
            preferences.put("layout/window", self.saveGeometry())

    def _allow_closing(self) -> None:
        self._may_close = True
        self.close()


def _prepare_for_a_run(prepared: "PreparedStudy | None", _: Progress) -> None:
    """Starts the workers, and fits the smoothing that the first leaderboard would otherwise wait for."""
    if not preferences.text("cluster"):
        warm_up(preferences.workers())
    if prepared:
        from engine.models.baseline_inputs import smooth_ahead

        smooth_ahead(prepared.study, prepared.labelled)

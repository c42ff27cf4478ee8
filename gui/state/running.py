"""A run of the study, from the click to its outcome."""

from __future__ import annotations

import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from engine.core.findings import UserError
from engine.core.progress import Progress
from gui.core.tasks import Task
from gui.widgets import dialogs

if TYPE_CHECKING:
    from engine.run.estimate import RunEstimate
    from engine.run.runner import RunOptions
    from engine.scoring.evaluation import Evaluation
    from engine.splits.prepared import PreparedStudy

RUN_ANYWAY = "Run anyway"
_SECONDS_BEFORE_AN_ESTIMATE = 1.0


class RunState(Enum):
    IDLE = auto()
    WAITING = auto()
    """For the plan, and for the holdout to be pinned."""
    RUNNING = auto()
    STOPPING = auto()
    DONE = auto()
    STOPPED = auto()
    FAILED = auto()

    @property
    def active(self) -> bool:
        return self in (RunState.WAITING, RunState.RUNNING, RunState.STOPPING)


class Runner(QObject):
    changed = Signal()
    produced = Signal(object)
    """An `Evaluation`: partial ones, then the last."""
    shortened = Signal(object)
    """The `Fix` that the user chose instead of a long run."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = RunState.IDLE
        self.error: UserError | None = None
        self.task = Task(self)
        self.task.failed.connect(self.fail)
        self.task.stopped.connect(lambda: self._enter(RunState.STOPPED))
        self._started = 0.0

    @property
    def seconds_left(self) -> float | None:
        spent, share = time.monotonic() - self._started, self.task.share_done
        return spent * (1 - share) / share if share > 0 and spent > _SECONDS_BEFORE_AN_ESTIMATE else None

    def wait(self) -> None:
        self._enter(RunState.WAITING)

    def start(self, prepared: PreparedStudy, options: Callable[[], RunOptions]) -> None:
        """Runs the study, after asking the user if that will take over ten minutes on this machine."""

        def estimated(_: Progress) -> RunEstimate | None:
            import joblib  # noqa: F401 (entering it by a submodule while the warm-up imports it can deadlock)

            from engine.run.estimate import estimate_run

            chosen = options()
            return None if chosen.cluster else estimate_run(prepared, chosen.jobs)

        self._started = time.monotonic()
        self.task.start(estimated, partial(self._confirm, prepared, options), "Starting")
        self._enter(RunState.RUNNING)

    def _confirm(
        self, prepared: PreparedStudy, options: Callable[[], RunOptions], estimate: RunEstimate | None
    ) -> None:
        if estimate and estimate.advice and self.state == RunState.RUNNING:
            fixes = {fix.label: fix for fix in estimate.fixes}
            detail = f"{estimate.advice} Fits that are stored are not made again, and a stopped run resumes."
            answer = dialogs.ask(QApplication.activeWindow(), estimate.sentence, detail, [RUN_ANYWAY, *fixes])
            if answer != RUN_ANYWAY:
                self._enter(RunState.IDLE)
                if answer in fixes:
                    self.shortened.emit(fixes[answer])
        if self.state == RunState.RUNNING:
            self._run(prepared, options)
        elif self.state == RunState.STOPPING:
            self._enter(RunState.STOPPED)

    def _run(self, prepared: PreparedStudy, options: Callable[[], RunOptions]) -> None:
        def work(progress: Progress) -> Evaluation:
            from engine.workflow.pipeline import evaluate

            return evaluate(prepared, options(), progress, partial(self._show, progress))

        self._started = time.monotonic()
        self.task.start(work, self._finish, "Starting")

    def stop(self) -> None:
        if self.state == RunState.WAITING:
            self._enter(RunState.STOPPED)
        elif self.state == RunState.RUNNING:
            self.task.stop()
            self._enter(RunState.STOPPING)

    def cancel(self) -> None:
        self.task.cancel()
        self._enter(RunState.IDLE)

    def fail(self, error: UserError) -> None:
        self._enter(RunState.FAILED, error)

    def _show(self, progress: Progress, evaluation: Evaluation) -> None:
        self.task.post(progress, partial(self.produced.emit, evaluation))

    def _finish(self, evaluation: Evaluation) -> None:
        self.state = RunState.DONE if evaluation.results.complete else RunState.STOPPED
        self.produced.emit(evaluation)
        self.changed.emit()

    def _enter(self, state: RunState, error: UserError | None = None) -> None:
        self.state, self.error = state, error
        self.changed.emit()

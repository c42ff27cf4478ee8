"""A run of the study, from the click to its outcome."""

from __future__ import annotations

import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.core.findings import UserError
from engine.core.progress import Progress
from gui.core.tasks import Task

if TYPE_CHECKING:
    from engine.run.runner import RunOptions
    from engine.scoring.evaluation import Evaluation
    from engine.splits.prepared import PreparedStudy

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
        def work(progress: Progress) -> Evaluation:
            import joblib  # noqa: F401 (entering it by a submodule while the warm-up imports it can deadlock)

            from engine.workflow.pipeline import evaluate

            return evaluate(prepared, options(), progress, partial(self._show, progress))

        self._started = time.monotonic()
        self.task.start(work, self._finish, "Starting")
        self._enter(RunState.RUNNING)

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

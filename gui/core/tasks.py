"""Work off the UI thread, with progress and Stop."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped

T = TypeVar("T")

_SECONDS_BETWEEN_REPORTS = 0.05
_threads = ThreadPoolExecutor(32, thread_name_prefix="task")
_under_way: dict[Future[Any], Progress] = {}


class _Courier(QObject):
    """Carries calls to the UI thread. It outlives every task, so a thread never signals a deleted object."""

    sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


_courier = _Courier()


class Task(QObject):
    """Runs one function at a time. A newer `start` stops the older one, whose result never lands."""

    changed = Signal()
    """`busy`, `error` or the progress has changed."""
    failed = Signal(object)
    stopped = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.error: UserError | None = None
        self.share_done = 0.0
        self.doing = ""
        self.writes = False
        self._wanted: Progress | None = None
        self._waiting: Callable[[], None] | None = None
        self._occupied: Future[Any] | None = None
        self._reported_at = 0.0

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def start(
        self,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        doing: str = "",
        writes: bool = False,
    ) -> None:
        """Runs `work`, which must touch no widget, on another thread, and `on_done` with its result on this one.

        Work that `writes` a file for the user is not abandoned without asking.
        """
        self.stop()
        self.writes = writes
        progress: Progress = Progress(lambda share, doing: self._report(progress, share, doing))
        self._wanted, self.error, self.share_done, self.doing = progress, None, 0.0, doing
        self._waiting = partial(self._submit, work, progress, on_done)
        self._submit_next()
        self.changed.emit()

    def stop(self) -> None:
        """Asks the work to end. If it still returns something, that lands."""
        if self._wanted:
            self._wanted.stop()

    def cancel(self) -> None:
        """Stops the work and forgets it."""
        self.stop()
        self._wanted = self._waiting = self.error = None
        self.changed.emit()

    def finish(self) -> None:
        """Cancels, and waits for the thread. Only for work that is known to be brief."""
        self.cancel()
        if self._occupied:
            wait([self._occupied])

    def post(self, progress: Progress, call: Callable[[], object]) -> None:
        """Lets the work's thread make a call on the UI thread, unless that work is no longer wanted."""
        _courier.sent.emit(lambda: isValid(self) and progress is self._wanted and call())

    def _submit_next(self) -> None:
        if self._waiting and not self._occupied:
            submit, self._waiting = self._waiting, None
            submit()

    def _submit(self, work: Callable[[Progress], T], progress: Progress, on_done: Callable[[T], object] | None) -> None:
        self._occupied = future = _threads.submit(work, progress)
        _under_way[future] = progress
        future.add_done_callback(lambda done: _courier.sent.emit(partial(self._land, done, on_done)))

    def _land(self, future: Future[T], on_done: Callable[[T], object] | None) -> None:
        progress = _under_way.pop(future, None)
        self._occupied = None
        if progress is None or not isValid(self):
            return
        if progress is not self._wanted:
            self._submit_next()
            return
        self._wanted = None
        error = future.exception()
        try:
            if isinstance(error, Stopped):
                self.stopped.emit()
            elif error is not None:
                self.error = _for_the_user(error)
                self.failed.emit(self.error)
            elif on_done:
                on_done(future.result())
        finally:
            if isValid(self):
                self.changed.emit()

    def _report(self, progress: Progress, share_done: float, doing: str) -> None:
        if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            self.post(progress, partial(self._show_progress, share_done, doing))

    def _show_progress(self, share_done: float, doing: str) -> None:
        self.share_done, self.doing = share_done, doing
        self.changed.emit()


def _for_the_user(error: BaseException) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, MemoryError):
        return UserError("There is not enough memory for this. Close other programs, or use fewer rows or features.")
    sys.excepthook(type(error), error, error.__traceback__)
    return UserError(f"Foldwise met an unexpected error ({type(error).__name__}: {error}). Your work is unchanged.")


def any_under_way() -> bool:
    return bool(_under_way)


def end_all(seconds: float | None = None) -> bool:
    """Stops every task for good and waits. Returns whether all of them ended in time."""
    futures = dict(_under_way)
    _under_way.clear()
    for progress in futures.values():
        progress.stop()
    return not wait(futures, seconds).not_done

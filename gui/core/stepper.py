"""Work that must be done on the UI thread, in steps short enough that the window stays alive."""

from collections.abc import Callable, Generator, Iterable
from time import perf_counter

from PySide6.QtCore import QObject, QTimer

_SECONDS_AT_A_TIME = 0.01


def finish(steps: Iterable[object]) -> None:
    """Takes all the steps at once."""
    for _ in steps:
        pass


class Stepper(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._work: tuple[Generator[object, None, None], Callable[[], object]] | None = None
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._advance)

    @property
    def busy(self) -> bool:
        return self._work is not None

    def start(self, steps: Generator[object, None, None], on_done: Callable[[], object]) -> None:
        self.cancel()
        self._work = steps, on_done
        self._timer.start()

    def soon(self, call: Callable[[], object]) -> None:
        """Makes the call once the window has caught up with what it has to do now."""
        self.start((_ for _ in ()), call)

    def cancel(self) -> None:
        self._timer.stop()
        if self._work:
            self._work[0].close()
        self._work = None

    def _advance(self) -> None:
        assert self._work
        (steps, on_done), deadline = self._work, perf_counter() + _SECONDS_AT_A_TIME
        try:
            for _ in steps:
                if perf_counter() > deadline:
                    return
        except BaseException:
            self.cancel()
            raise
        self.cancel()
        on_done()

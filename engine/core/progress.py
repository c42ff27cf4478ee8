"""Progress out of long work, and Stop into it."""

import threading
from collections.abc import Callable
from time import perf_counter

_LEAST_PAUSE_SECONDS = 0.4


class Stopped(Exception):
    """The user pressed Stop."""


class Progress:
    """Long work calls `report` often. Any thread may call `stop`."""

    def __init__(self, on_progress: Callable[[float, str], None] | None = None) -> None:
        self._on_progress = on_progress
        self.stopping = threading.Event()

    def stop(self) -> None:
        self.stopping.set()

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def report(self, share_done: float, doing: str) -> None:
        self.check()
        if self._on_progress:
            self._on_progress(share_done, doing)

    def part(self, position: int, parts: int, name: str) -> "Progress":
        """Gives the progress of one of several equal parts of this work. Stopping either stops both."""
        part = Progress(lambda done, doing: self.report((position + done) / parts, f"{name}: {doing}"))
        part.stopping = self.stopping
        return part


class Throttle:
    """Keeps the showing of partial results to a small share of the work, however large they are."""

    def __init__(self) -> None:
        self._due = perf_counter() + _LEAST_PAUSE_SECONDS

    def maybe(self, show: Callable[[], None], now: bool = False) -> None:
        """Calls `show` if enough time has passed since the last call, or if it is wanted `now`."""
        if (began := perf_counter()) > self._due or now:
            show()
            self._due = perf_counter() + max(_LEAST_PAUSE_SECONDS, 10 * (perf_counter() - began))

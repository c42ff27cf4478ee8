"""Arrow's and NumPy's work on one block or column releases the interpreter, so several can go on at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = min(os.cpu_count() or 1, 8)


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = _THREADS
) -> Iterator[tuple[Item, Result]]:
    """In order. Unlike `Executor.map`, it takes only so many items ahead, so a large file is never all in memory."""
    items = iter(items)
    first_two = list(islice(items, 2))
    if len(first_two) < 2:
        yield from ((item, work(item)) for item in first_two)
        return
    waiting: deque[tuple[Item, Future[Result]]] = deque()
    try:
        with ThreadPoolExecutor(ahead, thread_name_prefix="blocks") as threads:
            for item in chain(first_two, items):
                waiting.append((item, threads.submit(work, item)))
                if len(waiting) > ahead:
                    yield waiting[0][0], waiting.popleft()[1].result()
            while waiting:
                yield waiting[0][0], waiting.popleft()[1].result()
    finally:
        # A future that has failed would otherwise form a cycle with this frame, and keep the work's arrays alive.
        waiting.clear()

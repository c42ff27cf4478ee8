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


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """In order. Unlike `Executor.map`, it takes only a few items ahead, so a large file is never all in memory."""
    items = iter(items)
    first_two = list(islice(items, 2))
    if len(first_two) < 2:
        yield from ((item, work(item)) for item in first_two)
        return
    waiting: deque[tuple[Item, Future[Result]]] = deque()
    with ThreadPoolExecutor(_THREADS, thread_name_prefix="reading") as threads:
        for item in chain(first_two, items):
            waiting.append((item, threads.submit(work, item)))
            if len(waiting) > _THREADS:
                first, future = waiting.popleft()
                yield first, future.result()
        yield from ((item, future.result()) for item, future in waiting)

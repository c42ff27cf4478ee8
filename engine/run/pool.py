"""The worker processes. They stay warm between runs, and none outlives this process."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from engine.core.garbage import collect_less_often
from engine.core.internals import loky_pipe_closer
from engine.core.streams import supply_missing_streams

_IDLE_SECONDS = 3600
_NICENESS = 5
"""Enough to let the window go first, and too little to starve a run beside other busy programs."""
# A pool serves one caller at a time, so that stopping it cannot end another caller's work.
lock = threading.Lock()
in_background = threading.Event()
"""Once it is set, new workers give way to other processes, such as the window's."""


def worker_count(jobs: int | None) -> int:
    from joblib import cpu_count

    return jobs or int(cpu_count(only_physical_cores=False))


def run_in_processes(calls: Iterable[Any], workers: int) -> Iterator[Any]:
    """Yields the calls' results as they finish. Even one worker is a process, since a model may hang or crash."""
    from joblib import Parallel

    from engine.run.backend import Backend

    backend = Backend(
        nesting_level=0,
        inner_max_num_threads=1,
        idle_worker_timeout=_IDLE_SECONDS,
        initializer=_set_up_worker,
        initargs=(os.getpid(), in_background.is_set()),
    )
    parallel = Parallel(
        max(2, workers),
        backend,
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch=1 if workers == 1 else 2 * workers,
        max_nbytes="256K",
        mmap_mode="c",
    )
    return _releasing(parallel(calls), loky_pipe_closer())


def _releasing(results: Iterator[Any], release: Callable[[], None]) -> Iterator[Any]:
    try:
        yield from results
    finally:
        release()


def warm_up(jobs: int | None = None, estimators: bool = True) -> None:
    """Starts the workers, and waits until they have imported what fitting needs. Does nothing while they are busy."""
    from joblib import delayed
    from joblib.externals.loky import BrokenProcessPool

    modules = ["engine.run.work", "engine.models.estimators", "engine.models.baselines"]
    modules += ["sklearn.linear_model", "sklearn.ensemble", "sklearn.neighbors"] * estimators
    if lock.acquire(blocking=False):
        try:
            workers = worker_count(jobs)
            list(run_in_processes((delayed(_import)(modules) for _ in range(workers)), workers))
        except BrokenProcessPool:
            pass
        finally:
            lock.release()


def shut_down() -> None:
    """Ends the workers at once, whatever they are doing. The next run starts new ones."""
    import multiprocessing

    for process in multiprocessing.active_children():
        if process.name.startswith("LokyProcess"):
            process.terminate()


def _import(modules: list[str]) -> None:
    for module in modules:
        import_module(module)


def _set_up_worker(parent: int, gives_way: bool) -> None:
    supply_missing_streams()
    collect_less_often()
    if gives_way and sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    elif gives_way:
        os.nice(_NICENESS)
    # Ctrl-C reaches the whole process group, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if os.name == "nt":
            import psutil

            psutil.Process(parent).wait()
        else:
            while os.getppid() == parent:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

"""The same tasks on a Dask cluster, through a joblib backend."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from joblib import Parallel, ParallelBackendBase, delayed

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.models.dataset import Dataset
from engine.run.dispatch import Workers
from engine.run.keys import installed_version

_CONNECT_SECONDS = 5
_ENGINE = Path(__file__).parents[1]


class _WorkLost(Exception):
    """A task killed every worker that tried it, or the data went down with them."""


@contextmanager
def cluster_workers(address: str, data: Dataset, progress: Progress) -> Iterator[Workers]:
    if find_spec("distributed") is None:
        raise UserError('Running on a cluster needs Dask. In the Foldwise folder, run: pip install ".[cluster]"')
    from distributed import Client

    progress.report(0, f"Connecting to {address}")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address}. Check the address, and that `dask scheduler` runs there."
        ) from error
    try:
        cluster = _Cluster(client, address, data)
        yield Workers(cluster.count, cluster.run, cluster.cancel, _WorkLost, hold_the_data=True)
    finally:
        # Closing also cancels whatever is still queued.
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def _with_data(batch: Callable[[], list[Any]], data: Dataset) -> list[Any]:
    return [call(data=data) for call in batch()]


class _Cluster(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend waits for ever on a task that Dask gave up on, and cannot be stopped."""

    supports_retrieve_callback = True

    def __init__(self, client: Any, address: str, data: Dataset) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address, self._data = client, address, data
        self._shared: Any = None
        self._wait_for_a_worker()
        self.count = sum(client.nthreads().values())
        self._check_versions()
        self._send_engine()

    def run(self, calls: Iterable[Any]) -> Iterator[Any]:
        if self._shared is None or self._shared.status != "finished":
            self._wait_for_a_worker()
            [self._shared] = self._client.scatter([self._data], broadcast=True, hash=False)
        parallel = Parallel(-1, backend=self, return_as="generator_unordered", batch_size=1)
        # The calls go without their `data`, which the workers hold already.
        yield from parallel(delayed(partial)(function, *arguments) for function, arguments, _ in calls)

    def cancel(self) -> None:
        """Cancelling the data cancels every task that needs it."""
        if self._shared is not None:
            self._shared.cancel()

    def effective_n_jobs(self, n_jobs: int) -> int:
        """At least two, or joblib would run the tasks on this machine."""
        return max(2, self.count)

    def submit(self, func: Callable[[], list[Any]], callback: Callable[[Any], None]) -> Any:
        future = self._client.submit(_with_data, func, self._shared, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        from distributed import KilledWorker

        try:
            return out.result()
        except (KilledWorker, CancelledError) as error:
            raise _WorkLost from error

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except Exception as error:
            raise UserError(
                f"The Dask cluster at {self._address} has no workers, or has gone. Start one with `dask worker "
                f"{self._address}`, and run again to resume."
            ) from error

    def _check_versions(self) -> None:
        """Other versions would give other numbers, which would be stored as if they were ours."""

        def versions() -> dict[str, str]:
            from importlib.metadata import distributions

            return {found.name: found.version for found in reversed(list(distributions()))}

        for worker, theirs in self._client.run(versions).items():
            for name in ("numpy", "scipy", "scikit-learn", "joblib"):
                if theirs.get(name) != installed_version(name):
                    raise UserError(
                        f"The Dask worker {worker} has {name} {theirs.get(name, 'missing')}, and this machine has "
                        f"{installed_version(name)}. Install the same version there."
                    )

    def _send_engine(self) -> None:
        """So the cluster runs this very code, with no Foldwise installed on it."""
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "foldwise_engine.zip")
            with zipfile.ZipFile(archive, "w") as packed:
                for source in _ENGINE.rglob("*.py"):
                    packed.write(source, source.relative_to(_ENGINE.parent))
            self._client.upload_file(str(archive))

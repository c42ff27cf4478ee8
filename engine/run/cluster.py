"""The same tasks on a Dask cluster, through joblib's Dask backend."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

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
        cluster = _Cluster(client, address, data, progress)
        yield Workers(cluster.count, cluster.run, cluster.cancel, _WorkLost, hold_the_data=True)
    finally:
        # Closing also cancels whatever is still queued.
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


class _Cluster:
    def __init__(self, client: Any, address: str, data: Dataset, progress: Progress) -> None:
        self._client, self._address, self._data, self._progress = client, address, data, progress
        self._parallel: Any = None
        self._shared: list[Any] = []
        self._lost = False
        self._wait_for_a_worker()
        self.count = sum(client.nthreads().values())
        self._check_versions()
        self._send_engine()

    def run(self, calls: Iterable[Any]) -> Iterator[Any]:
        from joblib import Parallel, parallel_config

        if self._lost or not self._shared:
            self._wait_for_a_worker()
            self._shared = self._client.scatter([self._data], broadcast=True, hash=False)
        self._lost = False
        with parallel_config("dask", client=self._client) as config:
            self._adapt(config["backend"])
            self._parallel = Parallel(-1, return_as="generator_unordered", batch_size=1)
        with_shared_data = (
            (function, [self._shared[0] if argument is self._data else argument for argument in arguments], keywords)
            for function, arguments, keywords in calls
        )
        try:
            yield from self._parallel(with_shared_data)
        except Exception as error:
            self._progress.check()
            if self._lost:
                raise _WorkLost from error
            raise

    def cancel(self) -> None:
        """joblib has no call to stop from another thread, but it checks its timeout all the time."""
        if self._parallel:
            self._parallel.timeout = 0

    def _adapt(self, backend: Any) -> None:
        """joblib would wait for ever on a task that Dask gave up on, and run a one-core cluster's tasks here."""
        submit = backend.submit

        def note_loss(future: Future[object]) -> None:
            if future.exception() or isinstance(future.result(), BaseException):
                self._lost = True
                self.cancel()

        def watched(*arguments: Any, **keywords: Any) -> Future[object]:
            future: Future[object] = submit(*arguments, **keywords)
            future.add_done_callback(note_loss)
            return future

        backend.submit = watched
        backend.effective_n_jobs = lambda n_jobs: max(2, self.count)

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

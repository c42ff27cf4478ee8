"""The same tasks on a Dask cluster, through a joblib backend."""

import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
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
from engine.models.spec import ModelSpec
from engine.run.dispatch import Workers
from engine.run.keys import installed_version, versions_for

_CONNECT_SECONDS = 5
_CERTIFICATES = (
    "Name their files under distributed.comm.tls in Dask’s configuration: ca-file, client.cert and client.key."
)
_ENGINE = Path(__file__).parents[1]


class _WorkLost(Exception):
    """A task killed every worker that tried it, or the data went down with them."""


@contextmanager
def cluster_workers(
    address: str, data: Dataset, progress: Progress, specs: Iterable[ModelSpec] = ()
) -> Iterator[Workers]:
    """Connects to a Dask scheduler and gives its workers. Raises UserError unless they can fit these models."""
    if find_spec("distributed") is None:
        raise UserError('Running on a cluster needs Dask. In the Foldwise folder, run: pip install ".[cluster]"')
    from distributed import Client

    _check_certificates(address)
    progress.report(0, f"Connecting to {address}")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address}. Check the address, and that `dask scheduler` runs there."
        ) from error
    try:
        cluster = _Cluster(client, address, data, specs)
        yield Workers(cluster.count, cluster.run, cluster.cancel, _WorkLost, hold_the_data=True)
    finally:
        # Closing also cancels whatever is still queued.
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def check_worker(worker: str, versions: Mapping[str, str], packages: Collection[str], specs: list[ModelSpec]) -> None:
    """Raises UserError if a worker with these versions and packages lacks a library, or has another version.

    Other versions would give other numbers, which would be stored as if they were this machine's.
    """
    ours = {name: installed_version(name) for name in ("numpy", "scipy", "scikit-learn", "joblib")}
    for spec in specs:
        if _package(spec) and _package(spec) not in packages:
            raise UserError(
                f"The Dask worker {worker} lacks {_package(spec)}, which the model {spec.name!r} needs. Install it "
                "there, or remove that model."
            )
        ours |= versions_for(spec)
    ours.pop("foldwise", None)
    for name, version in ours.items():
        # XGBoost is also published as xgboost-cpu, with the same numbers.
        stem = name.removesuffix("-cpu")
        theirs = versions.get(name) or versions.get(stem) or versions.get(f"{stem}-cpu")
        if theirs != version:
            has = f"has {name} {theirs}" if theirs else f"lacks {name}"
            raise UserError(
                f'The Dask worker {worker} {has}, and this machine has {version}. There, run: pip install "{name}=='
                f'{version}"'
            )


def _package(spec: ModelSpec) -> str:
    return spec.estimator.partition(".")[0]


def _check_certificates(address: str) -> None:
    from distributed import Security

    if not address.startswith(("tls://", "wss://")):
        return
    try:
        context = Security().get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise UserError(f"The certificates for {address} cannot be read ({error}). {_CERTIFICATES}") from error
    if context is None:
        raise UserError(f"{address} is encrypted, and Dask has no certificates for it. {_CERTIFICATES}")


def _with_data(batch: Callable[[], list[Any]], data: Dataset) -> list[Any]:
    return [call(data=data) for call in batch()]


class _Cluster(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend waits for ever on a task that Dask gave up on, and cannot be stopped."""

    supports_retrieve_callback = True

    def __init__(self, client: Any, address: str, data: Dataset, specs: Iterable[ModelSpec]) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address, self._data = client, address, data
        self._shared: Any = None
        self._wait_for_a_worker()
        self.count = sum(client.nthreads().values())
        self._check_libraries(specs)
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

    def _check_libraries(self, specs: Iterable[ModelSpec]) -> None:
        def installed(packages: list[str]) -> tuple[dict[str, str], list[str]]:
            from importlib.metadata import distributions
            from importlib.util import find_spec

            versions = {found.name: found.version for found in reversed(list(distributions()))}
            return versions, [package for package in packages if package and find_spec(package)]

        specs = list(specs)
        for worker, (versions, packages) in self._client.run(installed, [_package(spec) for spec in specs]).items():
            check_worker(worker, versions, packages, specs)

    def _send_engine(self) -> None:
        """So the cluster runs this very code, with no Foldwise installed on it."""
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "foldwise_engine.zip")
            with zipfile.ZipFile(archive, "w") as packed:
                for source in _ENGINE.rglob("*.py"):
                    packed.write(source, source.relative_to(_ENGINE.parent))
            self._client.upload_file(str(archive))

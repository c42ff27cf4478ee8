"""On a real scheduler and two workers, each a process of its own on loopback."""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.results.results import Status
from engine.run.runner import RunOptions, run_study
from engine.run.store import Store
from tests import estimators
from tests.building import prepared_of, run, walks
from tests.estimators import moody, wait_until

MOODY = "estimators.Moody"


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Its address and its workers. They can import the test's estimator, and the engine only once it is sent."""
    from distributed import Client

    folder = Path(estimators.__file__).parent
    (tmp_path / "estimators.py").write_text((folder / "estimators.py").read_text())
    monkeypatch.syspath_prepend(tmp_path)
    without_checkout = f"import sys; sys.path[:] = [p for p in sys.path if p != {str(folder.parent)!r}]"

    def start(role, *arguments):
        program = f"{without_checkout}; from distributed.cli.dask_{role} import main; main()"
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-c", program, *common, "--scheduler-file", "scheduler.json", *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)]
    try:
        described = tmp_path / "scheduler.json"
        wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        address = json.loads(described.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def slow_study(seconds, marker):
    marker.mkdir()
    models = [
        moody(seconds, marker=marker) | {"estimator": MOODY},
        {"kind": "ridge"},
        {"kind": "tree", "scope": "pooled"},
    ]
    return prepared_of(walks(8), models=models)


def test_the_numbers_are_a_local_runs_also_when_a_worker_is_killed(cluster, tmp_path):
    address, workers = cluster
    prepared = slow_study("0.05", tmp_path / "busy")
    batches = []

    def kill_one_midway():
        wait_until((tmp_path / "busy" / str(workers[0].pid)).exists)
        workers[0].kill()

    threading.Thread(target=kill_one_midway, daemon=True).start()
    remote = run_study(
        prepared, RunOptions(cluster=address, trusted={MOODY}), Progress(lambda batch, _: batches.append(batch))
    )
    assert workers[0].poll() is not None
    assert len(set(batches)) > 3
    Store().clear()
    local = run(prepared_of(walks(8), models=[{"kind": "ridge", "name": "moody"}, *prepared.study.models[1:]]))
    for there, here in zip(remote.models, local.models, strict=True):
        assert (there.status == Status.OK).all()
        np.testing.assert_allclose(there.predicted, here.predicted, rtol=1e-9)


def test_stop_returns_while_the_cluster_is_busy(cluster, tmp_path):
    prepared, progress = slow_study("600", tmp_path / "busy"), Progress()
    threading.Thread(
        target=lambda: (wait_until(lambda: any((tmp_path / "busy").iterdir())), progress.stop()), daemon=True
    ).start()
    assert not run_study(prepared, RunOptions(cluster=cluster[0], trusted={MOODY}), progress).complete


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("engine.run.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"Cannot reach a Dask scheduler at tcp://127\.0\.0\.1"):
            run(prepared_of(walks()), cluster=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")

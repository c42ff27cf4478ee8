import gc
import sqlite3
import threading
import weakref
from contextlib import closing

import numpy as np
import psutil
import pytest

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.results.results import Status
from engine.run import dispatch
from engine.run.runner import RunOptions, run_study
from engine.run.shards import shard_for
from engine.run.store import Store
from engine.scoring.scores import score
from tests.building import prepared_of, run, walks
from tests.estimators import MOODY, moody, wait_until

MODELS = [{"kind": "ridge"}, {"kind": "forest", "params": {"n_estimators": 5}}, {"kind": "tree", "scope": "pooled"}]


def assert_same(first, second):
    for one, other in zip(first.models, second.models, strict=True):
        np.testing.assert_array_equal(one.predicted, other.predicted)
        np.testing.assert_array_equal(one.train_scores["loss"], other.train_scores["loss"])


def test_one_job_or_many_and_any_row_order_give_the_same_numbers():
    frame = walks(3, 200)
    many = run(prepared_of(frame, models=MODELS), jobs=2)
    Store().clear()
    one = run(prepared_of(frame.sample(frac=1, random_state=0), models=MODELS), jobs=1)
    assert one.info.reused == 0
    assert_same(one, many)


def test_tasks_that_take_only_their_own_rows_give_the_same_numbers(monkeypatch):
    models = [*MODELS, {"kind": "knn", "tune": {"n_neighbors": [2, 3]}}]
    prepared = prepared_of(walks(12, 200), kind="future_value", features={"p": "lag(price, '2h')"}, models=models)
    shared, made = run(prepared), []
    Store().clear()
    monkeypatch.setattr("engine.run.shards.LARGE_BYTES", 0)
    monkeypatch.setattr("engine.run.schedule._TASK_SECONDS", (1e-9, 1e-9))
    monkeypatch.setattr(dispatch, "shard_for", lambda *given: made.append(shard_for(*given)) or made[-1])
    assert_same(run(prepared), shared)
    assert sum(map(bool, made)) >= 36


@pytest.mark.parametrize(("act", "reason"), [("raise", "no luck today"), ("starve", "memory"), ("die", "crashed")])
def test_a_fit_that_fails_fails_alone(act, reason):
    results = run(prepared_of(walks(rows=300), models=[moody(act, rows=99), {"kind": "ridge"}]), trusted={MOODY})
    failing, ridge = results.models[:2]
    assert list(failing.status) == [Status.OK, Status.FAILED, Status.OK, Status.OK, Status.OK]
    assert reason in results.reason(failing, 1)
    assert (ridge.status == Status.OK).all()
    assert score(results).summary("moody", "mse").mean == pytest.approx(score(results).summary("ridge", "mse").mean)
    assert [finding.code for finding in results.findings] == ["fit_failed"]


def test_stop_ends_a_long_fit_and_the_next_run_resumes(tmp_path):
    progress, shown = Progress(), []
    prepared = prepared_of(walks(), models=[{"kind": "ridge"}, moody("600", marker=tmp_path)])

    def stop_once_it_hangs():
        wait_until(lambda: any(tmp_path.iterdir()) and Store().size)
        progress.stop()

    threading.Thread(target=stop_once_it_hangs, daemon=True).start()
    stopped = run_study(prepared, RunOptions(trusted={MOODY}), progress, shown.append)
    assert not stopped.complete
    assert (stopped.model("moody").status == Status.PENDING).all()
    wait_until(lambda: not any(psutil.pid_exists(int(marker.name)) for marker in tmp_path.iterdir()))
    assert run(prepared_of(walks())).info.reused == 5


def test_a_stopped_run_lets_go_of_its_data(tmp_path):
    # Each task is larger than a pipe, so one is still being sent when the workers are ended.
    progress, prepared = Progress(), prepared_of(walks(12, 1500), models=[moody("600", marker=tmp_path)])
    features = weakref.ref(prepared.labelled.features)

    def stop_once_both_hang():
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        progress.stop()

    threading.Thread(target=stop_once_both_hang, daemon=True).start()
    assert not run_study(prepared, RunOptions(jobs=2, trusted={MOODY}), progress).complete
    del prepared
    wait_until(lambda: gc.collect() >= 0 and features() is None, seconds=10)


def test_progress_rises_to_the_end():
    # On a busy machine, new workers can take so long over their imports that the share rightly falls.
    run(prepared_of(walks(6, seed=1), models=MODELS))
    reports = []
    run_study(
        prepared_of(walks(6), models=MODELS), progress=Progress(lambda batch, doing: reports.append((batch, doing)))
    )
    batches = [batch for batch, _ in reports]
    assert batches == sorted(batches)
    assert reports[-1] == (pytest.approx(1), "65 of 65 fits")


def test_a_change_refits_only_what_it_touches():
    frame = walks(2, 200)

    def fitted(data, models, **tables):
        return run(prepared_of(data, models=models, holdout={"start": "2020-01-08"}, **tables)).info.fitted

    assert fitted(frame, MODELS) == 25
    assert fitted(frame, MODELS) == 0
    assert fitted(frame, [MODELS[0] | {"name": "renamed"}, {"kind": "knn"}]) == 10
    assert fitted(frame.assign(x=np.where(frame["time"] >= "2020-01-08", 0, frame["x"])), MODELS) == 0
    assert fitted(frame.assign(x=np.where(frame.index == 3, 0, frame["x"])), MODELS) == 5 + 5 + 5
    assert fitted(frame, MODELS[1:2], seed=1) == 10


@pytest.mark.parametrize("damage", ["value", "file"])
def test_a_damaged_stored_fit_is_made_again(damage):
    prepared = prepared_of(walks(2), models=MODELS)
    first = run(prepared)
    assert_same(run(prepared), first)
    if damage == "file":
        Store().path.write_bytes(b"not a database" * 500)
    else:
        with closing(sqlite3.connect(Store().path)) as connection, connection:
            connection.execute("update fits set value = zeroblob(size)")
    again = run(prepared)
    assert again.info.fitted == 25
    assert_same(again, first)
    assert run(prepared).info.fitted == 0


def test_a_store_that_cannot_be_written_does_not_fail_the_run():
    Store().path.mkdir()
    results = run(prepared_of(walks()))
    assert results.complete
    assert [finding.code for finding in results.findings] == ["store_unavailable"]


def test_the_store_drops_the_fits_used_longest_ago():
    store = Store()
    for key in (b"a", b"b", b"c"):
        store.put({key: bytes(1000)})
    assert dict(store.get([b"a"]))
    store.limit = 2000
    assert (store.size, set(dict(store.get([b"a", b"b", b"c"])))) == (2000, {b"a", b"c"})
    store.clear()
    assert (store.size, store.limit) == (0, 2000)


def test_a_run_that_will_not_fit_in_memory_is_refused(monkeypatch):
    free = psutil.virtual_memory()._replace(available=1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    with pytest.raises(UserError, match=r"needs about .* GB of memory.*fewer"):
        run(prepared_of(walks()))

import io
import json
import os
import random
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from engine.core.findings import Evidence, Finding, Fix, UserError
from engine.core.progress import Progress
from engine.ledger.openings import holdout_status
from engine.run.runner import RunOptions
from engine.scoring.evaluation import evaluation_of
from engine.storage.bundle import load_bundle, save_bundle
from engine.storage.recovery import load_unsaved
from engine.storage.saved import SavedStudy, load_work, results_path, save_work
from engine.study.study import Study
from engine.workflow.pipeline import evaluate, prepare
from resources.simulated import coin_panel

ROOT = Path(__file__).parents[3]
FIXTURES = Path(__file__).with_name("fixtures")
KILLS = int(os.environ.get("FOLDWISE_SOAK", 3))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    coin_panel(coins=2, hours=200).to_csv(folder / "coins.csv", index=False)
    study = Study.of(
        {
            "data": {"path": str(folder / "coins.csv"), "time": "time", "symbol": "symbol"},
            "target": {"column": "close", "kind": "direction", "horizon": "1h"},
            "features": {"move": "pct_change(close, '1h')"},
            "models": [{"kind": "logistic", "tune": {"C": [0.1, 1.0]}}],
        }
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOLDWISE_HOME", str(folder / "home"))
        prepared = prepare(study)
        results = evaluate(prepared, RunOptions(jobs=1)).results
    fix = Fix("Mend", {"models.0.tune": {"C": [1.0]}, "features.move": None})
    finding = Finding("a", "info", "Ä", fixes=(fix,), evidence=Evidence("line", "x", "y", (0.0,), (float("inf"),)))
    failed = replace(results.models[0], failures={3: "It raised."})
    return prepared, SavedStudy(
        study, replace(results, findings=(finding,), models=(failed, *results.models[1:])), results
    )


@pytest.fixture
def work(ran):
    return ran[1]


@pytest.fixture
def saved(work, tmp_path):
    save_work(work, tmp_path / "coins.toml")
    return tmp_path / "coins.toml"


def plain(value):
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return type(value)(map(plain, value)) if isinstance(value, tuple | list) else "nan" if value != value else value


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def from_the_future(members):
    members["contents.json"] = json.dumps(json.loads(members["contents.json"]) | {"format": 99})


def python(code, *arguments):
    start = "import sys, pathlib\nfrom engine.storage.saved import *\npath = pathlib.Path(sys.argv[1])\n"
    command = [sys.executable, "-c", start + "work = load_work(path)\n" + code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_saved_work_comes_back_bit_for_bit(work, saved):
    assert plain(load_work(saved)) == plain(work)


def test_a_bundle_holds_the_data_and_no_path_of_this_machine(ran, tmp_path):
    prepared, work = ran
    save_bundle(work, prepared.table, tmp_path / "a.foldwise", Progress())
    opened, source = load_bundle(tmp_path / "a.foldwise", Progress()), Path(work.study.data.path)
    assert Path(opened.study.data.path) != source
    assert Path(opened.study.data.path).read_bytes() == source.read_bytes()
    assert plain(opened.results.models) == plain(work.results.models)
    assert source.parent.name not in zipfile.ZipFile(tmp_path / "a.foldwise").read("contents.json").decode()


def in_a_folder(ran, folder):
    folder.mkdir()
    shutil.copy(ran[1].study.data.path, folder)
    return replace(ran[1], study=ran[1].study.with_paths(lambda _: str(folder)))


def test_a_bundle_of_a_folder_takes_only_what_is_read_as_data(ran, tmp_path):
    work = in_a_folder(ran, tmp_path / "prices")
    (tmp_path / "prices" / "private notes.pdf").write_bytes(b"%PDF")
    save_work(work, tmp_path / "prices" / "coins.toml")
    save_bundle(work, ran[0].table, tmp_path / "a.foldwise", Progress())
    unpacked = Path(load_bundle(tmp_path / "a.foldwise", Progress()).study.data.path)
    assert [file.name for file in unpacked.iterdir()] == ["coins.csv"]


def test_work_saved_in_a_folder_of_data_is_not_read_as_data(ran, tmp_path):
    work = in_a_folder(ran, tmp_path / "prices")
    save_work(work, tmp_path / "prices" / "coins.toml")
    save_bundle(work, ran[0].table, tmp_path / "prices" / "a.foldwise", Progress())
    table = prepare(work.study).table
    assert (len(table), table.findings) == (len(ran[0].table), ran[0].table.findings)


def test_a_bundle_takes_a_hidden_data_file(ran, tmp_path):
    hidden = shutil.copy(ran[1].study.data.path, tmp_path / ".coins.csv")
    save_bundle(
        SavedStudy(ran[1].study.with_paths(lambda _: str(hidden))), ran[0].table, tmp_path / "a.foldwise", Progress()
    )
    assert Path(load_bundle(tmp_path / "a.foldwise", Progress()).study.data.path).read_bytes() == hidden.read_bytes()


def test_a_bundle_brings_the_record_of_its_opened_holdout():
    prepared = prepare(load_bundle(FIXTURES / "v1.foldwise", Progress()).study)
    assert holdout_status(prepared.table, prepared.study, prepared.plan).state == "opened"


def test_a_bundle_writes_nothing_outside_its_own_folder(ran, tmp_path, home):
    save_bundle(ran[1], ran[0].table, tmp_path / "a.foldwise", Progress())
    rewrite(tmp_path / "a.foldwise", lambda members: members.update({"data/../../../stray.txt": b"x"}))
    with pytest.raises(UserError, match="damaged"):
        load_bundle(tmp_path / "a.foldwise", Progress())
    assert not list(home.rglob("stray.txt"))


def test_files_from_a_newer_release_are_refused(ran, saved, tmp_path):
    rewrite(results_path(saved), from_the_future)
    assert "newer Foldwise" in load_work(saved).trouble
    save_bundle(ran[1], ran[0].table, tmp_path / "a.foldwise", Progress())
    rewrite(tmp_path / "a.foldwise", from_the_future)
    with pytest.raises(UserError, match="newer Foldwise"):
        load_bundle(tmp_path / "a.foldwise", Progress())


def test_a_pickled_array_is_never_loaded(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    rewrite(results_path(saved), lambda members: members.update({"arrays/0.npy": pickled.getvalue()}))
    assert "damaged" in load_work(saved).trouble


def test_a_flipped_byte_never_gives_other_results(work, saved):
    whole, draw = results_path(saved).read_bytes(), random.Random(0)
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] ^= 0xFF
        results_path(saved).write_bytes(damaged)
        loaded = load_work(saved)
        assert (loaded.trouble and loaded.results is None) or plain(loaded) == plain(work)


def test_the_first_releases_files_still_open():
    saved, bundled = load_work(FIXTURES / "v1.toml"), load_bundle(FIXTURES / "v1.foldwise", Progress())
    assert load_unsaved(FIXTURES / "v1.recovery.zip").study.target == saved.study.target
    fresh = evaluate(prepare(bundled.study), RunOptions(jobs=1))
    for work in (saved, bundled):
        assert work.holdout.info.pick == "ridge"
        # Skill would differ, since a fresh run has more baselines.
        error = evaluation_of(work.results).scores.cells("ridge", "loss")
        assert error == pytest.approx(fresh.scores.cells("ridge", "loss"))
        assert work.results.info.data_hash == fresh.results.info.data_hash


def test_a_kill_during_a_save_leaves_whole_files(work, saved):
    draw = random.Random(0)
    for _ in range(KILLS):
        process = python("print(flush=True)\nwhile True: save_work(work, path)", saved)
        process.stdout.readline()
        time.sleep(draw.uniform(0, 0.1))
        assert process.poll() is None
        process.kill()
        process.communicate()
        assert plain(load_work(saved)) == plain(work)


@posix_only
def test_a_disk_that_fills_up_leaves_the_earlier_results(work, saved):
    code = (
        "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))\n"
        "try: save_work(work, path)\nexcept UserError as error: print(error)"
    )
    assert "Cannot write" in python(code, saved).communicate()[0]
    assert plain(load_work(saved)) == plain(work)
    assert sorted(saved.parent.iterdir()) == [results_path(saved), saved]


@posix_only
def test_a_read_only_folder_is_named_and_its_files_stay(work, saved):
    saved.parent.chmod(0o555)
    try:
        if os.access(saved.parent, os.W_OK):
            pytest.skip("this user may write anywhere")
        with pytest.raises(UserError, match=r"Cannot write .*coins\.toml"):
            save_work(replace(work, study=work.study.changed({"seed": 1})), saved)
    finally:
        saved.parent.chmod(0o755)
    assert load_work(saved).study == work.study

import errno
import os
from pathlib import Path

import numpy as np
import pytest

from engine.core.findings import UserError
from engine.export.folder import replacing_together
from engine.run.runner import RunOptions
from engine.storage.saved import SavedStudy, results_path, save_work
from engine.workflow.pipeline import evaluate
from tests.building import prepared_of, walks


@pytest.fixture
def work():
    prepared = prepared_of(walks(1, 200), models=[{"kind": "ridge"}])
    return SavedStudy(prepared.study, evaluate(prepared, RunOptions(jobs=1)).results)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("step", [(np.lib.format, "write_array"), (Path, "write_text"), (os, "fsync")])
def test_a_full_disk_changes_neither_the_study_nor_its_results(work, tmp_path, monkeypatch, step):
    save_work(work, path := tmp_path / "study.toml")
    before = contents(tmp_path)
    monkeypatch.setattr(*step, fail)
    with pytest.raises(UserError, match=r"No space left on device\. Any earlier file is unchanged"):
        save_work(SavedStudy(work.study.changed({"seed": 9}), work.results), path)
    assert contents(tmp_path) == before


def test_a_save_that_could_replace_only_the_study_says_so(work, tmp_path):
    results_path(path := tmp_path / "study.toml").mkdir()
    with pytest.raises(UserError, match=r"study\.results\.zip: .* Only study\.toml was written"):
        save_work(work, path)


def test_an_export_makes_no_private_folder_and_gives_up_at_once_where_it_may_not_write(tmp_path, monkeypatch):
    study, make, modes = prepared_of(walks(1, 200)).study, os.mkdir, []

    def refuse(path, mode=0o777):
        if Path(path) == tmp_path:
            return make(path, mode)
        modes.append(mode)
        raise PermissionError(errno.EACCES, "Access is denied", str(path))

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(UserError, match="Access is denied"), replacing_together(tmp_path, study):
        pass
    assert modes == [0o777]
